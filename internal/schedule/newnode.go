package schedule

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/controller/daemon"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// What bears on a node that does not exist yet: the DaemonSets that will come to it, and the pods and volumes that decide its place.

// daemonsFor returns the pods that DaemonSets will put on a new node. Where a dump has left those out, a node of its pool shows them.
func (s *Scheduler) daemonsFor(node *newNode, except string) (pods []*corev1.Pod) {
	known := map[string]bool{except: true}
	for _, set := range cluster.List[appsv1.DaemonSet](s.cluster, "") {
		name := set.Namespace + "/" + set.Name
		if runs, _ := daemon.NodeShouldRunDaemonPod(s.logger, node.Node, set); runs && name != except {
			pod := daemon.NewPod(set, "").DeepCopy()
			pod.Namespace, pod.Annotations = set.Namespace, map[string]string{PlannedFor: "DaemonSet " + name}
			kube.Scheme.Default(pod)
			pods = append(pods, pod)
		}
		known[name] = true
	}
	if _, err := s.nodes(); err != nil || len(node.pool.Nodes) == 0 {
		return pods
	}
	for _, neighbour := range s.named([]string{node.pool.Nodes[0].Name})[0].GetPods() {
		pod := neighbour.GetPod()
		if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == "DaemonSet" && !known[pod.Namespace+"/"+owner.Name] {
			pods = append(pods, pod)
		}
	}
	return pods
}

// varyingLabels returns the labels by which a pod's neighbours and volumes tell nodes apart, with the values that they name.
func (s *Scheduler) varyingLabels(pod *corev1.Pod) map[string][]string {
	varying := map[string][]string{}
	note := func(key string, values ...string) { varying[key] = append(varying[key], values...) }
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		note(constraint.TopologyKey)
	}
	for _, term := range slices.Concat(fwk.GetPodAffinityTerms(pod.Spec.Affinity), fwk.GetPodAntiAffinityTerms(pod.Spec.Affinity)) {
		note(term.TopologyKey)
	}
	for _, claim := range s.claimsOf(pod) {
		volume := cluster.Get[corev1.PersistentVolume](s.cluster, "", claim.Spec.VolumeName)
		class := cluster.Get[storagev1.StorageClass](s.cluster, "", storagehelpers.GetPersistentVolumeClaimClass(claim))
		if volume != nil && volume.Spec.NodeAffinity != nil && volume.Spec.NodeAffinity.Required != nil {
			for _, term := range volume.Spec.NodeAffinity.Required.NodeSelectorTerms {
				for _, requirement := range term.MatchExpressions {
					note(requirement.Key, requirement.Values...)
				}
			}
		} else if volume == nil && class != nil {
			for _, term := range class.AllowedTopologies {
				for _, requirement := range term.MatchLabelExpressions {
					note(requirement.Key, requirement.Values...)
				}
			}
		}
	}
	return varying
}

// amongWaiting drops a pod's affinity for other pods that wait for a node too, since Karpenter places them together.
func (s *Scheduler) amongWaiting(pod *corev1.Pod) *corev1.Pod {
	terms, _ := fwk.GetAffinityTerms(pod, fwk.GetPodAffinityTerms(pod.Spec.Affinity))
	for _, term := range terms {
		if s.termMatches(term, pod) || !slices.ContainsFunc(cluster.List[corev1.Pod](s.cluster, ""), func(other *corev1.Pod) bool {
			return other.Spec.NodeName == "" && s.termMatches(term, other)
		}) {
			return s.asSeen(pod)
		}
	}
	if len(terms) > 0 {
		pod = pod.DeepCopy()
		pod.Spec.Affinity.PodAffinity = nil
	}
	return s.asSeen(pod)
}

// PoolCoverage returns the titles of the pools whose next node would run a DaemonSet's pod, and the pools that it selects
// in vain. It leaves out a pool of which the DaemonSet selects a node today, since that node speaks for it.
func (s *Scheduler) PoolCoverage(
	ctx context.Context, set *appsv1.DaemonSet, admitted *corev1.Pod,
) (reached []string, missed []Refusal, err error) {
	// The controller chooses nodes by the template, before admission has changed the pod.
	pod, template := *withoutClaims(admitted), daemon.NewPod(set, "")
	pod.Spec.NodeSelector, pod.Spec.Tolerations, pod.Spec.Affinity = template.Spec.NodeSelector, template.Spec.Tolerations, nil
	if affinity := template.Spec.Affinity; affinity != nil {
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: affinity.NodeAffinity}
	}
	trial := s.newTrial(nil)
	defer trial.undo()
	for _, pool := range trial.pools {
		shapes, _ := pool.Shapes(&pod.Spec, nil)
		addsNode := pool.Closed == "" && len(shapes) > 0 && shapes[0].Doubt == ""
		if set.Spec.Template.Spec.NodeName != "" || !addsNode || slices.ContainsFunc(pool.Nodes, Selects(&pod)) {
			continue
		}
		reasons, _, err := trial.judge(ctx, s.asSeen(&pod), trial.add(pool, shapes[0], set.Namespace+"/"+set.Name))
		if trial.undo(); err != nil {
			return nil, nil, err
		} else if len(reasons) > 0 {
			missed = append(missed, Refusal{Node: pool.Title(), Reasons: reasons})
		} else {
			reached = append(reached, pool.Title())
		}
	}
	return reached, missed, nil
}

func withoutClaims(pod *corev1.Pod) *corev1.Pod {
	plain := *pod
	plain.Spec.Volumes, plain.Spec.ResourceClaims, plain.Spec.TopologySpreadConstraints = nil, nil, nil
	return &plain
}

// Candidates returns every node that a pod selects and tolerates, whatever its room: those of today that are not departing,
// and under a pool's title one for each architecture that the pool would give it.
func (s *Scheduler) Candidates(pod *corev1.Pod) []*corev1.Node {
	pools, selects := s.NodePools(), Selects(pod)
	var nodes []*corev1.Node
	for _, node := range cluster.List[corev1.Node](s.cluster, "") {
		if selects(node) && !kube.IsDeparting(node) {
			nodes = append(nodes, pools.Started(node))
		}
	}
	for _, pool := range pools {
		byArchitecture := map[string]*corev1.Node{}
		shapes, _ := pool.Shapes(&pod.Spec, nil)
		for _, shape := range shapes {
			architecture := shape.Labels[corev1.LabelArchStable]
			if pool.Closed == "" && byArchitecture[architecture] == nil && shape.Doubt == shapes[0].Doubt {
				byArchitecture[architecture] = pool.Node(pool.Title(), shape)
			}
		}
		for _, architecture := range slices.Sorted(maps.Keys(byArchitecture)) {
			nodes = append(nodes, byArchitecture[architecture])
		}
	}
	return slices.DeleteFunc(nodes, func(node *corev1.Node) bool {
		return len(UntoleratedTaints(pod, node, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)) > 0
	})
}
