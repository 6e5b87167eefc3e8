package schedule

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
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

const karpenterLabel = "karpenter.sh/nodepool"

var karpenterPools = schema.GroupKind{Group: "karpenter.sh", Kind: "NodePool"}

// Autoscaler names what may add nodes to the cluster, or is "".
func (s *Scheduler) Autoscaler() string {
	if scaler := s.autoscaler(); scaler.spareNodes > 0 {
		return scaler.name
	}
	return ""
}

func (s *Scheduler) autoscaler() autoscaler {
	byKarpenter := func(node *corev1.Node) bool { return node.Labels[karpenterLabel] != "" }
	if s.cluster.Has(karpenterPools) || slices.ContainsFunc(cluster.List[corev1.Node](s.cluster, ""), byKarpenter) {
		return s.karpenter()
	}
	return s.clusterAutoscaler()
}

func (s *Scheduler) karpenter() autoscaler {
	full := map[string]bool{"": true}
	scaler := autoscaler{name: "Karpenter", spareNodes: unlimited, scales: func(node *corev1.Node) bool { return !full[node.Labels[karpenterLabel]] }}
	for _, object := range s.cluster.List(karpenterPools, "") {
		var pool struct {
			Spec struct {
				Limits corev1.ResourceList `json:"limits"`
			} `json:"spec"`
			Status struct {
				Resources corev1.ResourceList `json:"resources"`
			} `json:"status"`
		}
		if custom, ok := object.(*unstructured.Unstructured); ok && runtime.DefaultUnstructuredConverter.FromUnstructured(custom.Object, &pool) == nil {
			for name, limit := range pool.Spec.Limits {
				used := pool.Status.Resources[name]
				full[object.GetName()] = full[object.GetName()] || (name == corev1.ResourceCPU || name == corev1.ResourceMemory) && used.Cmp(limit) >= 0
			}
		}
		if !full[object.GetName()] {
			scaler.unseenShapes = "willrun does not work out which nodes its pools can make"
		}
	}
	return scaler
}

// groupSize matches a node group's target and maximum in both layouts of the cluster autoscaler's status.
var groupSize = regexp.MustCompile(`(?s)cloudProviderTarget[=:] ?(\d+).*?maxSize[=:] ?(\d+)`)

func (s *Scheduler) clusterAutoscaler() autoscaler {
	scaler := autoscaler{name: "the cluster autoscaler", scales: func(node *corev1.Node) bool {
		_, controlPlane := node.Labels["node-role.kubernetes.io/control-plane"]
		return !controlPlane
	}}
	status := cluster.Get[corev1.ConfigMap](s.cluster, metav1.NamespaceSystem, "cluster-autoscaler-status")
	var groups [][]string
	if status != nil {
		groups = groupSize.FindAllStringSubmatch(status.Data["status"], -1)
	}
	if len(groups) == 0 && (status != nil || s.runsClusterAutoscaler()) {
		scaler.spareNodes = unlimited
	}
	for _, group := range groups {
		target, _ := strconv.Atoi(group[1])
		maximum, _ := strconv.Atoi(group[2])
		scaler.spareNodes += max(maximum-target, 0)
		if target >= maximum && maximum > 0 {
			scaler.doubt = "a node group is at its maximum, and nothing shows which nodes are in it"
		} else if target == 0 && maximum > 0 {
			scaler.unseenShapes = "a node group is empty, so nothing shows what its nodes are like"
		}
	}
	return scaler
}

func (s *Scheduler) runsClusterAutoscaler() bool {
	isAutoscaler := func(name string, spec corev1.PodSpec) bool {
		return strings.Contains(name, "cluster-autoscaler") ||
			slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, "/cluster-autoscaler") })
	}
	return slices.ContainsFunc(cluster.List[corev1.Pod](s.cluster, ""), func(pod *corev1.Pod) bool {
		return HoldsRoom(pod) && isAutoscaler(pod.Name, pod.Spec)
	}) || slices.ContainsFunc(cluster.List[appsv1.Deployment](s.cluster, metav1.NamespaceSystem), func(d *appsv1.Deployment) bool {
		return *d.Spec.Replicas > 0 && isAutoscaler(d.Name, d.Spec.Template.Spec)
	})
}
