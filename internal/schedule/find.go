package schedule

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// Placement is where a pod goes. Node is "" if no node takes it.
type Placement struct {
	Node string
	// Victims must be evicted to make room.
	Victims []*corev1.Pod
}

// enoughNodes is how many feasible nodes are scored. It is the real scheduler's minimum.
const enoughNodes = 100

// Find runs one scheduling cycle for a pod whose claims were settled. It changes nothing.
// Among nodes of equal score, where the real scheduler draws lots, it takes the first by name.
// In a long run of like pods with room to spare, one search serves several; see batch.
func (s *Scheduler) Find(ctx context.Context, pod *corev1.Pod) (Placement, error) {
	pod = s.asSeen(pod)
	nodes, err := s.nodes()
	if err != nil {
		return Placement{}, err
	}
	state := framework.NewCycleState()
	narrowed, status, _ := s.framework.RunPreFilterPlugins(ctx, state, pod)
	if status.IsRejected() {
		return Placement{}, nil
	} else if !status.IsSuccess() {
		return Placement{}, status.AsError()
	}
	s.batch.join(pod)
	fits := func(node fwk.NodeInfo) bool { return s.framework.RunFilterPlugins(ctx, state, pod, node).IsSuccess() }
	if !narrowed.AllNodes() {
		nodes = s.named(sets.List(narrowed.NodeNames))
	} else if len(s.Vacated) > 0 {
		first := s.named(s.Vacated[:1])
		if s.Vacated = s.Vacated[1:]; len(first) > 0 && fits(first[0]) {
			return Placement{Node: first[0].Node().Name}, nil
		}
	}
	if node, found := s.batch.take(fits); found {
		return Placement{Node: node}, nil
	}
	var feasible, crowded []fwk.NodeInfo
	for range nodes {
		s.nextNode = (s.nextNode + 1) % len(nodes)
		node := nodes[s.nextNode]
		switch status := s.framework.RunFilterPlugins(ctx, state, pod, node); status.Code() {
		case fwk.Success:
			feasible = append(feasible, node)
		case fwk.Unschedulable:
			crowded = append(crowded, node)
		case fwk.Error:
			return Placement{}, status.AsError()
		}
		if len(feasible) == enoughNodes {
			break
		}
	}
	if len(feasible) == 0 {
		return s.preempt(ctx, state, pod, crowded), nil
	}
	best, err := s.best(ctx, state, pod, feasible)
	return Placement{Node: best}, err
}

func (s *Scheduler) named(names []string) []fwk.NodeInfo {
	var nodes []fwk.NodeInfo
	for _, name := range names {
		if node, err := s.snapshot.Get(name); err == nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func (s *Scheduler) best(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, feasible []fwk.NodeInfo) (string, error) {
	if len(feasible) == 1 {
		return feasible[0].Node().Name, nil
	}
	if status := s.framework.RunPreScorePlugins(ctx, state, pod, feasible); !status.IsSuccess() {
		return "", status.AsError()
	}
	scores, status := s.framework.RunScorePlugins(ctx, state, pod, feasible)
	if !status.IsSuccess() {
		return "", status.AsError()
	}
	slices.SortFunc(scores, func(a, b fwk.NodePluginScores) int {
		return cmp.Or(cmp.Compare(b.TotalScore, a.TotalScore), cmp.Compare(a.Name, b.Name))
	})
	s.batch.offer(s.named(s.batch.runnersUp(scores)))
	return scores[0].Name, nil
}
