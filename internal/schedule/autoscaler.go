package schedule

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule/nodepool"
)

// autoscaler is what a cluster shows of the thing that adds its nodes.
type autoscaler struct {
	name string
	// spareNodes is how many it may still add. It is 0 where there is no autoscaler.
	spareNodes int
	// scales reports whether it makes more nodes like one.
	scales func(*corev1.Node) bool
	// doubt says why it may not add a node after all, and unseenShapes why it may add one unlike any there is.
	doubt, unseenShapes string
}

// unlimited is more nodes or pods than any cluster has.
const unlimited = 1 << 20

// poolView holds the pools until a node or a pool changes, and the cluster autoscaler's pod until that does.
type poolView struct {
	pools      nodepool.Pools
	current    bool
	autoscaler *corev1.PodSpec
	searched   bool
}

func (v *poolView) follow(old, changed kube.Object) {
	if changed == nil {
		changed = old
	}
	switch changed := changed.(type) {
	case *corev1.Pod:
		v.searched = v.searched && !isAutoscaler(changed.Name, changed.Spec)
	case *appsv1.Deployment:
		v.searched = false
	}
	_, isNode := changed.(*corev1.Node)
	v.current = v.current && !isNode && changed.GetObjectKind().GroupVersionKind().Group != nodepool.KarpenterKind.Group
}

// NodePools returns the pools that can add nodes to the cluster as it stands.
func (s *Scheduler) NodePools() nodepool.Pools {
	if !s.pools.current {
		s.pools.pools, s.pools.current = nodepool.Of(s.cluster, s.templates), true
	}
	return s.pools.pools
}

// Autoscaler names what may add nodes to the cluster, or is "".
func (s *Scheduler) Autoscaler() string {
	if scaler := s.autoscaler(); scaler.spareNodes > 0 {
		return scaler.name
	} else if slices.ContainsFunc(s.NodePools(), isKarpenters) {
		return nodepool.Karpenter
	}
	return ""
}

func isKarpenters(pool *nodepool.Pool) bool { return pool.Maker == nodepool.Karpenter }

// autoscaler is the one behind the nodes whose pools are not known.
func (s *Scheduler) autoscaler() autoscaler {
	pools := s.NodePools()
	if slices.ContainsFunc(pools, isKarpenters) {
		return s.clusterAutoscaler(pools)
	}
	scaler := autoscaler{name: nodepool.Karpenter, spareNodes: unlimited, scales: nodepool.MadeByKarpenter}
	served := slices.ContainsFunc(s.cluster.Discovered, func(api kube.API) bool { return api.GroupKind() == nodepool.KarpenterKind })
	hasNodes := slices.ContainsFunc(cluster.List[corev1.Node](s.cluster, ""), nodepool.MadeByKarpenter)
	if why := s.cluster.Unlisted(nodepool.KarpenterKind, ""); why != "" && (served || hasNodes) {
		scaler.unseenShapes = "its NodePools are not known: " + why
	} else if !hasNodes {
		return s.clusterAutoscaler(pools)
	}
	return scaler
}

// groupSize matches a node group's target and maximum in both layouts of the cluster autoscaler's status.
var groupSize = regexp.MustCompile(`(?s)cloudProviderTarget[=:] ?(\d+).*?maxSize[=:] ?(\d+)`)

// failingGroup matches, in both layouts, the states in which the cluster autoscaler does not grow a group.
var failingGroup = regexp.MustCompile(`(?i)(status|scaleUp|health): +(Backoff|Unhealthy)\b`)

func (s *Scheduler) clusterAutoscaler(pools nodepool.Pools) autoscaler {
	scaler := autoscaler{name: "the cluster autoscaler", scales: func(node *corev1.Node) bool {
		return !kube.IsControlPlane(node) && pools.Owner(node) == nil
	}}
	status := cluster.Get[corev1.ConfigMap](s.cluster, metav1.NamespaceSystem, "cluster-autoscaler-status")
	var groups [][]string
	if status != nil {
		groups = groupSize.FindAllStringSubmatch(status.Data["status"], -1)
	}
	if len(groups) == 0 && (status != nil || s.clusterAutoscalerPod() != nil) {
		scaler.spareNodes = unlimited
	}
	// Nothing ties a group to a template, but each empty template accounts for one.
	isAccountedFor := func(pool *nodepool.Pool) bool { return isKarpenters(pool) || len(pool.Nodes) > 0 }
	declared := len(slices.DeleteFunc(slices.Clone(pools), isAccountedFor))
	for _, group := range groups {
		target, _ := strconv.Atoi(group[1])
		maximum, _ := strconv.Atoi(group[2])
		if target == 0 && maximum > 0 && declared > 0 {
			declared--
			continue
		}
		scaler.spareNodes += max(maximum-target, 0)
		if target >= maximum && maximum > 0 {
			scaler.doubt = "a node group is at its maximum, and nothing shows which nodes are in it"
		} else if target == 0 && maximum > 0 {
			scaler.unseenShapes = "a node group is empty, so nothing shows what its nodes are like"
		}
	}
	if status != nil && failingGroup.MatchString(status.Data["status"]) {
		scaler.doubt = "its status shows a node group that is unhealthy or has failed to grow"
	}
	if scaler.spareNodes == 0 {
		return scaler
	}
	if most := s.clusterAutoscalerFlag("max-nodes-total", 0); most > 0 {
		scaler.spareNodes = min(scaler.spareNodes, max(most-len(cluster.List[corev1.Node](s.cluster, "")), 0))
	}
	return scaler
}

// clusterAutoscalerPod returns nil where it runs outside the cluster, or not at all.
func (s *Scheduler) clusterAutoscalerPod() *corev1.PodSpec {
	if !s.pools.searched {
		s.pools.autoscaler, s.pools.searched = s.findClusterAutoscaler(), true
	}
	return s.pools.autoscaler
}

func isAutoscaler(name string, spec corev1.PodSpec) bool {
	return strings.Contains(name, "cluster-autoscaler") ||
		slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, "/cluster-autoscaler") })
}

func (s *Scheduler) findClusterAutoscaler() *corev1.PodSpec {
	for _, pod := range cluster.List[corev1.Pod](s.cluster, "") {
		if HoldsRoom(pod) && isAutoscaler(pod.Name, pod.Spec) {
			return &pod.Spec
		}
	}
	for _, d := range cluster.List[appsv1.Deployment](s.cluster, metav1.NamespaceSystem) {
		if *d.Spec.Replicas > 0 && isAutoscaler(d.Name, d.Spec.Template.Spec) {
			return &d.Spec.Template.Spec
		}
	}
	return nil
}

// clusterAutoscalerFlag returns the last value that its command line gives a numeric flag.
func (s *Scheduler) clusterAutoscalerFlag(name string, byDefault int) int {
	spec, value := s.clusterAutoscalerPod(), byDefault
	if spec == nil {
		return value
	}
	for _, container := range spec.Containers {
		line := strings.Join(slices.Concat(container.Command, container.Args), " ")
		words := strings.Fields(strings.ReplaceAll(line, "=", " "))
		for i := 1; i < len(words); i++ {
			if number, err := strconv.Atoi(words[i]); err == nil && words[i-1] == "--"+name {
				value = number
			}
		}
	}
	return value
}

// ignores says why an autoscaler adds no node for a pod, whatever its pools are, or is nil.
func (s *Scheduler) ignores(maker string, pod *corev1.Pod) *Reason {
	if maker == nodepool.Karpenter {
		if why := nodepool.KarpenterIgnores(&pod.Spec); why != "" {
			return &Reason{Code: finding.NodeNotSelected, Field: selectorField(pod), Text: "not selected: " + why}
		}
		return nil
	}
	cutoff := s.clusterAutoscalerFlag("expendable-pods-priority-cutoff", -10)
	if priority := int(corev1helpers.PodPriority(pod)); priority < cutoff {
		return &Reason{
			Code: finding.PoolCannotGrow, Field: "spec.priorityClassName",
			Text: fmt.Sprintf("the cluster autoscaler adds no node for a pod of priority %d, which is below its cutoff of %d",
				priority, cutoff),
		}
	}
	return nil
}
