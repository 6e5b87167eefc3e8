package nodepool

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestNameOf(t *testing.T) {
	const role = "node-role.kubernetes.io/"
	for _, test := range []struct {
		want   string
		labels map[string]string
		taint  string
	}{
		{"spot", map[string]string{"karpenter.sh/nodepool": "spot", role + "worker": ""}, "gpu"},
		{"control-plane", map[string]string{role + "master": "", role + "control-plane": ""}, "is_control"},
		{"infra, worker", map[string]string{role + "worker": "", role + "infra": ""}, ""},
		{"is_edge", nil, "is_edge"},
		{"worker", nil, corev1.TaintNodeUnschedulable},
		{"worker (Windows)", map[string]string{corev1.LabelOSStable: "windows"}, ""},
	} {
		node := &corev1.Node{}
		node.Labels = test.labels
		if test.taint != "" {
			node.Spec.Taints = []corev1.Taint{{Key: test.taint, Value: "true", Effect: corev1.TaintEffectNoSchedule}}
		}
		if got := NameOf(node); got != test.want {
			t.Errorf("%v with the taint %q is in %q, want %q", test.labels, test.taint, got, test.want)
		}
	}
}
