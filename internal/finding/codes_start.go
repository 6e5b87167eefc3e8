package finding

// The codes of the stage start: why a kubelet cannot start a pod. One that only a rule gives is in that rule's file.
var (
	ConfigMissing = Define(Entry{
		Code:    "config-missing",
		Summary: "A ConfigMap, a Secret or one of their keys does not exist.",
		Explanation: `The pod is placed and then waits, in ContainerCreating for a volume and in CreateContainerConfigError for a variable.
Where a Job, an operator or a custom resource may yet create the object, this is no error.`,
		Advice: "Create it, correct the name, or mark the reference optional.",
	})
	RootWithRunAsNonRoot = Define(Entry{
		Code:    "root-with-run-as-non-root",
		Summary: "A container must not run as root, and is told to.",
		Explanation: `The kubelet refuses a container whose effective runAsNonRoot is true and whose effective runAsUser is 0. Each may come
from the pod or from the container.`,
		Advice: "Set runAsUser to another ID, or set runAsNonRoot: false on that container if it needs root.",
	})
	NodeRejectsPod = Define(Entry{
		Code:    "node-rejects-pod",
		Summary: "The pod is bound to a node that rejects or evicts it.",
		Explanation: `A pod with nodeName passes no scheduler. The kubelet still rejects it for a NoExecute taint, a selector, a taken port
or lack of room, and for another operating system than spec.os names. Its controller then makes one pod after another.`,
		Advice: "Give the pod what the node demands, or let the scheduler choose a node.",
	})
	CSIDriverMissing = Define(Entry{
		Code:    "csi-driver-missing",
		Summary: "The volume's CSI driver does not run on the nodes.",
		Explanation: `A StorageClass, and even a CSIDriver object, can exist without the driver. A node lists the drivers that really run on
it in its CSINode. An in-tree class such as kubernetes.io/aws-ebs needs its CSI driver too.`,
		Advice: "Install the CSI driver, or use a storage class whose driver runs.",
	})
	VolumeOnOneNode = Define(Entry{
		Code:    "volume-on-one-node",
		Summary: "Pods on several nodes share a ReadWriteOnce claim.",
		Explanation: `Most such volumes attach to one node at a time. The scheduler does not know that, and the other pods wait with a
Multi-Attach error.`,
		Advice: "Run one replica with maxSurge: 0 and maxUnavailable: 1, use a StatefulSet, or use a ReadWriteMany volume.",
	})
)
