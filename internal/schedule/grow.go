package schedule

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Growth says whether nodes could be added for a pod that no node takes, from pools that only their nodes show.
type Growth struct {
	// Autoscaler is "" where there is none, or where it can do nothing for the pod.
	Autoscaler string
	// Like is a node whose fresh twin would take the pod, or "".
	Like string
	// Room is how many such pods the nodes that may still be added would take.
	Room int
	// Doubt says why it is not known that a fitting node may be added.
	Doubt string
	// Ignored says why an autoscaler that has nodes to spare passes the pod over.
	Ignored string
}

// Grow looks for an autoscaler, and for a node that is only too full and whose twin would do.
func (s *Scheduler) Grow(ctx context.Context, pod *corev1.Pod) (Growth, error) {
	scaler := s.autoscaler()
	if scaler.spareNodes == 0 {
		return Growth{}, nil
	}
	if ignored := s.ignores(scaler.name, pod); ignored != nil {
		return Growth{Ignored: ignored.Text}, nil
	}
	refusals, err := s.Explain(ctx, pod, nil, nil)
	if err != nil {
		return Growth{}, err
	}
	tried := 0
	for _, refusal := range refusals {
		node := s.named([]string{refusal.Node})[0]
		if !scaler.scales(node.Node()) || slices.ContainsFunc(refusal.Reasons, outlastsNewNode) {
			continue
		}
		if each, err := s.twinTakes(ctx, pod, node); err != nil || each > 0 {
			return Growth{Autoscaler: scaler.name, Like: refusal.Node, Room: each * scaler.spareNodes, Doubt: scaler.doubt}, err
		}
		if tried++; tried == enoughNodes {
			break
		}
	}
	if scaler.unseenShapes != "" {
		return Growth{Autoscaler: scaler.name, Room: unlimited, Doubt: scaler.unseenShapes}, nil
	}
	return Growth{}, nil
}

func outlastsNewNode(reason Reason) bool {
	return reason.Code == finding.NodeNotSelected || reason.Code == finding.TaintNotTolerated
}

// twinTakes counts the pods like this one that a healthy copy of a node would take beside its DaemonSets' pods,
// as the autoscaler's own simulation does.
func (s *Scheduler) twinTakes(ctx context.Context, pod *corev1.Pod, original fwk.NodeInfo) (int, error) {
	twin := *original.Node()
	twin.Name = "new-node.willrun.invalid"
	twin.Labels = map[string]string{}
	maps.Copy(twin.Labels, original.Node().Labels)
	twin.Labels[corev1.LabelHostname] = twin.Name
	twin.Spec.Unschedulable = false
	twin.Spec.Taints = slices.DeleteFunc(slices.Clone(twin.Spec.Taints), kube.IsPassingTaint)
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
	for taken := 0; ; taken++ {
		if _, err := s.nodes(); err != nil {
			return 0, err
		}
		state := framework.NewCycleState()
		if _, status, _ := s.framework.RunPreFilterPlugins(ctx, state, pod); !status.IsSuccess() ||
			!s.framework.RunFilterPlugins(ctx, state, pod, s.named([]string{twin.Name})[0]).IsSuccess() {
			return taken, nil
		}
		placed := *pod
		placed.UID, placed.Spec.NodeName = types.UID(fmt.Sprint(pod.UID, "-twin-", taken)), twin.Name
		s.follow(nil, &placed)
		defer s.follow(&placed, nil)
	}
}
