package workload

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule"
	"github.com/willrun/willrun/internal/schedule/nodepool"
)

// The values that a kubelet can report. A selector for any other, such as x86_64, is a mistake.
var (
	systems       = []string{"linux", "windows"}
	architectures = []string{"amd64", "arm64", "arm", "386", "ppc64le", "s390x", "riscv64", "loong64"}
)

// noNodeSelected is the finding of a DaemonSet that makes no pod and misses no node.
func (c *checker) noNodeSelected(daemons *daemonSet) finding.Finding {
	spec, nodes := daemons.set.Spec.Template.Spec, cluster.List[corev1.Node](c.cluster, "")
	found := finding.Finding{
		Code: finding.NoNodeSelected, Severity: finding.Info, Field: "spec.nodeSelector",
		Message: "it selects none of the cluster's nodes" + selectorOf(daemons.set),
	}
	if len(spec.NodeSelector) == 0 && len(kube.RequiredNodeTerms(&spec)) > 0 {
		found.Field = "spec.affinity.nodeAffinity"
	}
	selectsNode := spec.NodeName == "" && slices.ContainsFunc(nodes, schedule.Selects(&corev1.Pod{Spec: spec}))
	selectsPool := spec.NodeName == "" && slices.ContainsFunc(c.scheduler.NodePools(), func(pool *nodepool.Pool) bool {
		shapes, _ := pool.Shapes(&spec, nil)
		return len(shapes) > 0
	})
	// An operator labels the nodes that its DaemonSets are for.
	if !selectsNode && !selectsPool && c.Prediction == nil && !isForOtherPlatform(spec, nodes) {
		found.Severity, found.Message = finding.Warning, found.Message+", so it makes no pod"
	}
	return found
}

// isForOtherPlatform reports whether a pod asks for an operating system or a processor that exists, and that no node has.
func isForOtherPlatform(spec corev1.PodSpec, nodes []*corev1.Node) bool {
	selects := schedule.Selects(&corev1.Pod{Spec: platformSelectors(spec)})
	fits := func(system, architecture string) bool {
		return (spec.OS == nil || string(spec.OS.Name) == system) && selects(platformNode(system, architecture))
	}
	for _, node := range nodes {
		if fits(kube.SystemOf(node), cmp.Or(node.Labels[corev1.LabelArchStable], node.Status.NodeInfo.Architecture, "amd64")) {
			return false
		}
	}
	return slices.ContainsFunc(systems, func(system string) bool {
		return slices.ContainsFunc(architectures, func(architecture string) bool { return fits(system, architecture) })
	})
}

func platformNode(system, architecture string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{
		corev1.LabelOSStable: system, "beta.kubernetes.io/os": system,
		corev1.LabelArchStable: architecture, "beta.kubernetes.io/arch": architecture,
	}}}
}

// platformSelectors keeps, of a pod's node selector and required affinity, what is about the system and the processor.
func platformSelectors(spec corev1.PodSpec) corev1.PodSpec {
	platform := platformNode("", "").ObjectMeta
	kept := corev1.PodSpec{NodeSelector: map[string]string{}, Affinity: spec.Affinity.DeepCopy()}
	for key, value := range spec.NodeSelector {
		if metav1.HasLabel(platform, key) {
			kept.NodeSelector[key] = value
		}
	}
	isUnrelated := func(r corev1.NodeSelectorRequirement) bool { return !metav1.HasLabel(platform, r.Key) }
	terms := kube.RequiredNodeTerms(&kept)
	for i, term := range terms {
		about := slices.DeleteFunc(term.MatchExpressions, isUnrelated)
		// An empty term would match no node.
		always := corev1.NodeSelectorRequirement{Key: corev1.LabelOSStable, Operator: corev1.NodeSelectorOpExists}
		terms[i] = corev1.NodeSelectorTerm{MatchExpressions: append(about, always)}
	}
	return kept
}
