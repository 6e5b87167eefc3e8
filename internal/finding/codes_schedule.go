package finding

// The codes of the stage schedule: why a pod finds no node.
var (
	TaintNotTolerated = Define(Entry{
		Code:    "taint-not-tolerated",
		Summary: "The nodes that the pod could use have a taint that it does not tolerate.",
		Explanation: `The pod stays Pending. A toleration must match the taint's key, value and effect. The scheduler's event gives only
each node's first reason, and since 1.34 does not name the taint.`,
		Advice: "Tolerate that taint, and no other.",
	})
	NodeNotSelected = Define(Entry{
		Code:    "node-not-selected",
		Summary: "No node has the labels that the pod selects.",
		Explanation: `The pod's nodeSelector or required node affinity matches no node, and it stays Pending. A RuntimeClass or a mutating
policy may have added to the selector.`,
		Advice: "Label the nodes that are meant, or select a label that they have.",
	})
	NodeUnavailable = Define(Entry{
		Code:        "node-unavailable",
		Summary:     "The nodes that the pod could use are cordoned or unhealthy.",
		Explanation: `A node that is cordoned, not ready, unreachable or under pressure takes no new pod until that ends.`,
		Advice:      "Uncordon or repair the nodes.",
	})
	InsufficientResources = Define(Entry{
		Code:    "insufficient-resources",
		Summary: "No node has enough left for the pod's requests.",
		Explanation: `The scheduler adds up requests, not use. A limit with no request is the request, init containers count by their peak,
and a LimitRange or a RuntimeClass may add to the pod. Where an autoscaler could add a node that fits, this is a warning.`,
		Advice: "Lower the requests, free some room or add a node. A DaemonSet needs room on each node, which a higher priority " +
			"class can make.",
	})
	TooManyPods = Define(Entry{
		Code:        "too-many-pods",
		Summary:     "The node holds all the pods that it may.",
		Explanation: `Each node has an allocatable number of pods, often set by how many addresses its network gives it.`,
		Advice:      "Move pods off the node, raise its maxPods, or give the pod a higher priority class.",
	})
	HostPortTaken = Define(Entry{
		Code:        "host-port-taken",
		Summary:     "Another pod on the node holds the host port.",
		Explanation: `A host port belongs to one pod on each node. With hostNetwork, every container port is a host port.`,
		Advice:      "Use another port, or remove the pod that holds it.",
	})
	PodAffinityUnmet = Define(Entry{
		Code:    "pod-affinity-unmet",
		Summary: "The pod must be near a pod that is not there.",
		Explanation: `A required pod affinity is met only where a matching pod runs, in the namespaces that the term names (by default the
pod's own).`,
		Advice: "Install what it depends on, correct the term's selector, or make the affinity preferred.",
	})
	PodAntiAffinity = Define(Entry{
		Code:    "pod-anti-affinity",
		Summary: "An anti-affinity keeps the pod off every node that it could use.",
		Explanation: `A required anti-affinity allows one matching pod in each node or zone, so it needs as many of those as there are
replicas. It works both ways: a running pod's rule keeps new pods out too.`,
		Advice: "Run fewer replicas, add nodes, or make the anti-affinity preferred.",
	})
	TopologySpreadUnmet = Define(Entry{
		Code:    "topology-spread-unmet",
		Summary: "One more pod would break a topology spread constraint.",
		Explanation: `A zone or node that the pod cannot use, because of a taint or lack of room, still counts as having zero pods, and
holds the others to maxSkew.`,
		Advice: "Set nodeTaintsPolicy: Honor, raise maxSkew, or use whenUnsatisfiable: ScheduleAnyway.",
	})
	ClaimMissing = Define(Entry{
		Code:        "claim-missing",
		Summary:     "The pod mounts a claim that does not exist.",
		Explanation: `The pod stays Pending until a PersistentVolumeClaim of that name is in its namespace.`,
		Advice:      "Create the claim, or correct claimName.",
	})
	ClaimCannotBind = Define(Entry{
		Code:        "claim-cannot-bind",
		Summary:     "A claim that the pod mounts gets no volume.",
		Explanation: `No free volume fits the claim and no storage class will make one. The claim and the pod both stay Pending.`,
		Advice:      "Create a volume that fits the claim, or name a storage class that provisions.",
	})
	VolumeUnavailable = Define(Entry{
		Code:    "volume-unavailable",
		Summary: "The pod's volumes cannot be used on the nodes that it could go to.",
		Explanation: `A local or zonal volume ties a pod to some nodes; a class without a provisioner needs a free volume on the node; a
node attaches only so many; and a ReadWriteOncePod claim serves one pod.`,
		Advice: "Add volumes where the pod can go, or let the pod go where its volumes are.",
	})
	NodeRefusesPod = Define(Entry{
		Code:        "node-refuses-pod",
		Summary:     "Another of the scheduler's filters refuses the nodes.",
		Explanation: `The message is the filter's own: for instance a kubelet that does not declare a feature which the pod needs.`,
		Advice:      "Change the pod as the message says.",
	})
	RolloutStuck = Define(Entry{
		Code:    "rollout-stuck",
		Summary: "The rollout will never finish replacing the old pods.",
		Explanation: "A rolling update starts a new pod before it stops an old one. If the new pod fits only after the old one is " +
			"gone, the rollout waits for ever. The cause can be a host port, an anti-affinity or a full node. A rollout also waits for " +
			"pods that are not ready. A StatefulSet with the policy OrderedReady waits for any old pod, even one that the upgrade would " +
			"mend. A DaemonSet stops when maxUnavailable nodes have no ready pod.",
		Advice: "Let an old pod go first: set maxUnavailable: 1 and maxSurge: 0.",
	})
	NothingChanges = Define(Entry{
		Code:    "nothing-changes",
		Summary: "The workload does not run, and the apply makes no new pod.",
		Explanation: `An unchanged template replaces no pod, a finished Job or Pod does not run again, and a paused Deployment rolls nothing
out. The apply succeeds, and the workload stays as it is.`,
		Advice: "Find the cause with `willrun why`, and change what fails.",
	})
	PreemptsPods = Define(Entry{
		Code:        "preempts-pods",
		Summary:     "The pod gets its room by evicting others.",
		Explanation: `No node has room, and the pod's priority is higher than that of pods which hold some. The scheduler evicts them.`,
		Advice:      "Make sure that the evicted pods can go elsewhere, or free some room first.",
	})
	NodesMissed = Define(Entry{
		Code:    "nodes-missed",
		Summary: "Taints keep a DaemonSet off some of the nodes that it selects.",
		Explanation: `Kubernetes leaves such nodes out of the DaemonSet's desired count, so it looks complete and healthy. This is a
warning, or an error if the DaemonSet reaches no node at all.`,
		Advice: "If it should run there, tolerate those taints.",
	})
	NoNodeSelected = Define(Entry{
		Code:    "no-node-selected",
		Summary: "A DaemonSet selects none of the cluster's nodes.",
		Explanation: "The DaemonSet makes no pod. That is normal for a DaemonSet of another operating system or processor, and is " +
			"then only information. It is a warning if the DaemonSet asks for any other label that no node or pool has.",
		Advice: "If it is meant for these nodes, correct its selector or label them.",
	})
)
