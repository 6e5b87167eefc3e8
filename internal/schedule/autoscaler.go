package schedule

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
)

// Growth says whether a node could be added for a pod that no node takes.
type Growth struct {
	// Autoscaler is "" where there is none, or where it can do nothing for the pod.
	Autoscaler string
	// Like is a node whose fresh twin would take the pod. Where it is "", the autoscaler may make nodes of other shapes.
	Like string
}

const karpenterLabel = "karpenter.sh/nodepool"

var karpenterPools = schema.GroupKind{Group: "karpenter.sh", Kind: "NodePool"}

// Grow looks for an autoscaler, and for a node that is only too full and whose twin would do.
func (s *Scheduler) Grow(ctx context.Context, pod *corev1.Pod) (Growth, error) {
	growth, scales := s.autoscaler()
	if growth.Autoscaler == "" {
		return Growth{}, nil
	}
	refusals, err := s.Explain(ctx, pod, nil, nil)
	if err != nil {
		return Growth{}, err
	}
	tried := 0
	for _, refusal := range refusals {
		node := s.named([]string{refusal.Node})[0]
		if !scales(node.Node()) || slices.ContainsFunc(refusal.Reasons, outlastsNewNode) {
			continue
		}
		if fits, err := s.twinTakes(ctx, pod, node); err != nil || fits {
			growth.Like = refusal.Node
			return growth, err
		}
		if tried++; tried == enoughNodes {
			break
		}
	}
	if s.cluster.Has(karpenterPools) {
		return growth, nil
	}
	return Growth{}, nil
}

// Autoscaler names what adds nodes to the cluster, or is "".
func (s *Scheduler) Autoscaler() string {
	growth, _ := s.autoscaler()
	return growth.Autoscaler
}

func outlastsNewNode(reason Reason) bool {
	return reason.Code == finding.NodeNotSelected || reason.Code == finding.TaintNotTolerated
}

// autoscaler also returns which nodes the autoscaler makes more of.
func (s *Scheduler) autoscaler() (Growth, func(*corev1.Node) bool) {
	byKarpenter := func(node *corev1.Node) bool { return node.Labels[karpenterLabel] != "" }
	if s.cluster.Has(karpenterPools) || slices.ContainsFunc(cluster.List[corev1.Node](s.cluster, ""), byKarpenter) {
		return Growth{Autoscaler: "Karpenter"}, byKarpenter
	}
	if !s.clusterAutoscalerHasRoom() {
		return Growth{}, nil
	}
	return Growth{Autoscaler: "the cluster autoscaler"}, func(node *corev1.Node) bool {
		_, controlPlane := node.Labels["node-role.kubernetes.io/control-plane"]
		return !controlPlane
	}
}

// groupSize matches a node group's target and maximum in both layouts of the autoscaler's status.
var groupSize = regexp.MustCompile(`(?s)cloudProviderTarget[=:] ?(\d+).*?maxSize[=:] ?(\d+)`)

func (s *Scheduler) clusterAutoscalerHasRoom() bool {
	if status := cluster.Get[corev1.ConfigMap](s.cluster, metav1.NamespaceSystem, "cluster-autoscaler-status"); status != nil {
		groups := groupSize.FindAllStringSubmatch(status.Data["status"], -1)
		return len(groups) == 0 || slices.ContainsFunc(groups, func(group []string) bool {
			target, _ := strconv.Atoi(group[1])
			maximum, _ := strconv.Atoi(group[2])
			return target < maximum
		})
	}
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

// twinTakes tries the pod on a healthy copy of a node that runs only its DaemonSets' pods, as the autoscaler's own simulation does.
func (s *Scheduler) twinTakes(ctx context.Context, pod *corev1.Pod, original fwk.NodeInfo) (bool, error) {
	twin := *original.Node()
	twin.Name = "new-node.willrun.invalid"
	twin.Labels = map[string]string{}
	maps.Copy(twin.Labels, original.Node().Labels)
	twin.Labels[corev1.LabelHostname] = twin.Name
	twin.Spec.Unschedulable = false
	twin.Spec.Taints = slices.DeleteFunc(slices.Clone(twin.Spec.Taints), func(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, "node.kubernetes.io/") })
	s.follow(nil, &twin)
	defer s.follow(&twin, nil)
	for _, neighbour := range original.GetPods() {
		if owner := metav1.GetControllerOf(neighbour.GetPod()); owner != nil && owner.Kind == "DaemonSet" {
			daemon := *neighbour.GetPod()
			daemon.UID, daemon.Spec.NodeName = daemon.UID+"-twin", twin.Name
			s.follow(nil, &daemon)
			defer s.follow(&daemon, nil)
		}
	}
	if _, err := s.nodes(); err != nil {
		return false, err
	}
	state := framework.NewCycleState()
	if _, status, _ := s.framework.RunPreFilterPlugins(ctx, state, pod); !status.IsSuccess() {
		return false, nil
	}
	return s.framework.RunFilterPlugins(ctx, state, pod, s.named([]string{twin.Name})[0]).IsSuccess(), nil
}
