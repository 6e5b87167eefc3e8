package schedule

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
)

// PlannedFor is the annotation that gives a simulated pod's workload. Its own name would mean nothing to a user.
const PlannedFor = "willrun.invalid/planned-for"

// DescribePod names a pod that stands in another's way.
func DescribePod(pod *corev1.Pod) string {
	if workload := pod.Annotations[PlannedFor]; workload != "" {
		return "a new pod of " + workload
	}
	return "pod " + pod.Namespace + "/" + pod.Name
}

func (s *Scheduler) unmetPodAffinity(status *fwk.Status, pod *corev1.Pod, node *corev1.Node) []Reason {
	var reasons []Reason
	if slices.Contains(status.Reasons(), interpodaffinity.ErrReasonAffinityRulesNotMatch) {
		var needs []string
		for _, term := range fwk.GetPodAffinityTerms(pod.Spec.Affinity) {
			selector := metav1.FormatLabelSelector(term.LabelSelector)
			needs = append(needs, fmt.Sprintf("a pod with %s in the same %s", selector, term.TopologyKey))
		}
		reasons = append(reasons, Reason{
			Code: finding.PodAffinityUnmet, Field: "spec.affinity.podAffinity",
			Text: "its pod affinity needs " + strings.Join(needs, " and "),
		})
	}
	// The plugin stops at the first kind of rule that fails, so the others are looked for whatever it said.
	own, _ := fwk.GetAffinityTerms(pod, fwk.GetPodAntiAffinityTerms(pod.Spec.Affinity))
	for _, term := range own {
		matches := func(other fwk.PodInfo) bool { return s.termMatches(term, other.GetPod()) }
		if other := s.firstNear(node, term.TopologyKey, matches); other != nil {
			return append(reasons, Reason{
				Code: finding.PodAntiAffinity, Field: "spec.affinity.podAntiAffinity",
				Text: fmt.Sprintf("its anti-affinity keeps it from %s in the same %s", DescribePod(other), term.TopologyKey),
			})
		}
	}
	repelling, _ := s.snapshot.HavePodsWithRequiredAntiAffinityList()
	for _, neighbour := range repelling {
		for _, other := range neighbour.GetPodsWithRequiredAntiAffinity() {
			for _, term := range other.GetRequiredAntiAffinityTerms() {
				if sameDomain(node, neighbour.Node(), term.TopologyKey) && s.termMatches(term, pod) {
					return append(reasons, Reason{
						Code: finding.PodAntiAffinity, Field: "metadata.labels",
						Text: fmt.Sprintf("the anti-affinity of %s keeps it out of this %s", DescribePod(other.GetPod()), term.TopologyKey),
					})
				}
			}
		}
	}
	return reasons
}

func sameDomain(a, b *corev1.Node, topologyKey string) bool {
	first, inFirst := a.Labels[topologyKey]
	second, inSecond := b.Labels[topologyKey]
	return inFirst && inSecond && first == second
}

// firstNear returns a matching pod in the node's topology domain, on the node itself if there is one.
func (s *Scheduler) firstNear(node *corev1.Node, topologyKey string, matches func(fwk.PodInfo) bool) *corev1.Pod {
	all, _ := s.snapshot.List()
	for _, neighbours := range [][]fwk.NodeInfo{s.named([]string{node.Name}), all} {
		for _, neighbour := range neighbours {
			if !sameDomain(node, neighbour.Node(), topologyKey) {
				continue
			}
			if index := slices.IndexFunc(neighbour.GetPods(), matches); index >= 0 {
				return neighbour.GetPods()[index].GetPod()
			}
		}
	}
	return nil
}

func (s *Scheduler) termMatches(term fwk.AffinityTerm, pod *corev1.Pod) bool {
	var namespaceLabels labels.Set
	if namespace := cluster.Get[corev1.Namespace](s.cluster, "", pod.Namespace); namespace != nil {
		namespaceLabels = namespace.Labels
	}
	return term.Matches(pod, namespaceLabels)
}

func unmetSpread(status *fwk.Status, pod *corev1.Pod, node *corev1.Node) []Reason {
	unlabelled := slices.Contains(status.Reasons(), podtopologyspread.ErrReasonNodeLabelNotMatch)
	var texts []string
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		domain, labelled := node.Labels[constraint.TopologyKey]
		switch {
		case constraint.WhenUnsatisfiable != corev1.DoNotSchedule:
		case !labelled:
			texts = append(texts, "it spreads over "+constraint.TopologyKey+", a label that the node lacks")
		case !unlabelled && constraint.TopologyKey == corev1.LabelHostname:
			texts = append(texts, fmt.Sprintf("one more pod on the node would pass maxSkew %d", constraint.MaxSkew))
		case !unlabelled:
			where := constraint.TopologyKey + "=" + domain
			texts = append(texts, fmt.Sprintf("one more pod in %s would pass maxSkew %d", where, constraint.MaxSkew))
		}
	}
	return []Reason{{Code: finding.TopologySpreadUnmet, Field: "spec.topologySpreadConstraints", Text: strings.Join(texts, ", or ")}}
}
