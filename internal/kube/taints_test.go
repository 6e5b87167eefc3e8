package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestKindOfTaint(t *testing.T) {
	for want, keys := range map[TaintKind][]string{
		Dedicated: {"dedicated", "node-role.kubernetes.io/control-plane", "karpenter.sh/controller", "node.ocs.openshift.io/storage",
			"nvidia.com/gpu"},
		Virtual: {"eks.amazonaws.com/compute-type", "virtual-kubelet.io/provider"},
		Joining: {"karpenter.sh/unregistered", "startup-taint.cluster-autoscaler.kubernetes.io/agent-not-ready"},
		Starting: {
			"ebs.csi.aws.com/agent-not-ready", "efs.csi.aws.com/agent-not-ready", "node.cilium.io/agent-not-ready",
			"cni.istio.io/not-ready",
			"node.cloudprovider.kubernetes.io/uninitialized", "node.cluster.x-k8s.io/uninitialized", "readiness.k8s.io/network",
		},
		NotReady:  {corev1.TaintNodeNotReady},
		Unfit:     {corev1.TaintNodeDiskPressure},
		Lost:      {corev1.TaintNodeUnreachable, corev1.TaintNodeOutOfService},
		Departing: {"karpenter.sh/disrupted", "ToBeDeletedByClusterAutoscaler", "aws-node-termination-handler/spot-itn"},
		Temporary: {corev1.TaintNodeUnschedulable, corev1.TaintNodeMemoryPressure, "status-taint.cluster-autoscaler.kubernetes.io/busy"},
	} {
		for _, key := range keys {
			if got := KindOfTaint(corev1.Taint{Key: key}); got != want {
				t.Errorf("%s is of kind %d, want %d", key, got, want)
			}
		}
	}
}
