package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// TaintKind says why a node has a taint. It decides whether the taint goes by itself, and whether a toleration is a cure.
type TaintKind int

const (
	// Dedicated keeps a node for some pods. It is the only kind that a pod should be told to tolerate.
	Dedicated TaintKind = iota
	// Virtual marks for good a node that is no ordinary machine.
	Virtual
	// Joining is one that an autoscaler expects its new node to shed.
	Joining
	// Starting is lifted by an agent or a controller once the node is fit for pods, which may be never.
	Starting
	// NotReady is that of a kubelet which reports a fault, as every kubelet does at first.
	NotReady
	// Unfit marks a node that would reject a new pod, or leave it without a network.
	Unfit
	// Lost marks a node whose kubelet is gone.
	Lost
	// Departing marks a node that is about to be deleted.
	Departing
	// Temporary is any other state of a node, such as a cordon. A pod that tolerates it runs.
	Temporary
)

type taintRule struct {
	// key is a whole key, or with a * at one end a part of one.
	key   string
	kind  TaintKind
	state string
}

const (
	isStarting = "the node is not initialised yet"
	isRemoved  = "the node is being removed"
)

// taintRules is the one account of taints. The first rule that matches holds, and any other taint is Dedicated.
var taintRules = []taintRule{
	{corev1.TaintNodeNotReady, NotReady, "the node is not ready"},
	{corev1.TaintNodeUnreachable, Lost, "the node is unreachable"},
	{corev1.TaintNodeOutOfService, Lost, "the node is out of service"},
	{"node.cloudprovider.kubernetes.io/shutdown", Lost, "the node is shut down"},
	{corev1.TaintNodeNetworkUnavailable, Unfit, "the node has no pod network"},
	{corev1.TaintNodeDiskPressure, Unfit, "the node is short of disk, so its kubelet rejects new pods"},
	{corev1.TaintNodePIDPressure, Unfit, "the node is short of process IDs, so its kubelet rejects new pods"},

	{"ToBeDeletedByClusterAutoscaler", Departing, isRemoved},
	{"karpenter.sh/disrupted", Departing, isRemoved},
	{"karpenter.sh/disruption", Departing, isRemoved},
	{"aws-node-termination-handler/*", Departing, isRemoved},
	{"cloud.google.com/impending-node-termination", Departing, isRemoved},

	{"karpenter.sh/unregistered", Joining, isStarting},
	{"startup-taint.cluster-autoscaler.kubernetes.io/*", Joining, isStarting},
	{"ignore-taint.cluster-autoscaler.kubernetes.io/*", Joining, isStarting},

	// Network plugins, CSI drivers, meshes and cloud controllers name theirs alike: ebs.csi.aws.com/agent-not-ready.
	{"*not-ready", Starting, isStarting},
	{"*uninitialized", Starting, isStarting},
	{"*unregistered", Starting, isStarting},
	{"*startup", Starting, isStarting},
	{"*startup-taint", Starting, isStarting},
	{"readiness.k8s.io/*", Starting, isStarting},

	{"node.kubernetes.io/*", Temporary, ""},
	{"node.cloudprovider.kubernetes.io/*", Temporary, ""},
	{"node.cluster.x-k8s.io/*", Temporary, ""},
	{"status-taint.cluster-autoscaler.kubernetes.io/*", Temporary, ""},
	{"DeletionCandidateOfClusterAutoscaler", Temporary, ""},

	{"eks.amazonaws.com/compute-type", Virtual, ""},
	{"virtual-kubelet.io/*", Virtual, ""},
}

func (r taintRule) matches(key string) bool {
	if suffix, open := strings.CutPrefix(r.key, "*"); open {
		return strings.HasSuffix(key, suffix)
	}
	if prefix, open := strings.CutSuffix(r.key, "*"); open {
		return strings.HasPrefix(key, prefix)
	}
	return key == r.key
}

func ruleFor(taint corev1.Taint) taintRule {
	for _, rule := range taintRules {
		if rule.matches(taint.Key) {
			return rule
		}
	}
	return taintRule{kind: Dedicated}
}

// KindOfTaint says why a node has the taint.
func KindOfTaint(taint corev1.Taint) TaintKind { return ruleFor(taint).kind }

// IsPassingTaint tells a taint that describes a node's state from one that says what the node is for.
func IsPassingTaint(taint corev1.Taint) bool {
	kind := KindOfTaint(taint)
	return kind != Dedicated && kind != Virtual
}

// WhyNoPodRuns describes a node on which a new pod would not run even if it tolerated the taint. For any other taint it is "".
func WhyNoPodRuns(taint corev1.Taint) string { return ruleFor(taint).state }

func hasTaintOfKind(node *corev1.Node, kind TaintKind) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && KindOfTaint(taint) == kind
	})
}

// IsDeparting reports whether a node is on its way out.
func IsDeparting(node *corev1.Node) bool {
	return node.DeletionTimestamp != nil || hasTaintOfKind(node, Departing)
}

// IsLost reports whether a node's kubelet is gone, so that no pod runs there whatever its status says. The node may be nil.
func IsLost(node *corev1.Node) bool { return node != nil && hasTaintOfKind(node, Lost) }
