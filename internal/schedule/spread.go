package schedule

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// spreadPlugin is the PodTopologySpread plugin, which counts every pod of every node in each cycle. In a large
// cluster it is shown only those that can make a difference.
type spreadPlugin struct {
	*podtopologyspread.PodTopologySpread
	scheduler *Scheduler
	// shown is what the plugin takes for the scheduler's snapshot.
	shown *shownNodes
}

func (s *Scheduler) narrowedSpread(build frameworkruntime.PluginFactory) frameworkruntime.PluginFactory {
	return func(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		shown := &shownNodes{Handle: handle, SharedLister: s.snapshot, NodeInfoLister: s.snapshot}
		plugin, err := build(ctx, args, shown)
		if err != nil {
			return nil, err
		}
		return &spreadPlugin{plugin.(*podtopologyspread.PodTopologySpread), s, shown}, nil
	}
}

func (p *spreadPlugin) PreFilter(
	ctx context.Context, state fwk.CycleState, pod *corev1.Pod, nodes []fwk.NodeInfo,
) (*fwk.PreFilterResult, *fwk.Status) {
	if slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, isHard) {
		nodes = p.scheduler.nodesThatCount(pod, nodes)
	}
	return p.PodTopologySpread.PreFilter(ctx, state, pod, nodes)
}

func (p *spreadPlugin) PreScore(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, feasible []fwk.NodeInfo) *fwk.Status {
	nodes, err := p.scheduler.snapshot.List()
	if err != nil {
		return fwk.AsStatus(err)
	}
	// The plugin scores nothing in a cluster that seems to have no node.
	if p.shown.nodes = p.scheduler.nodesThatCount(pod, nodes); len(p.shown.nodes) == 0 {
		p.shown.nodes = feasible
	}
	return p.PodTopologySpread.PreScore(ctx, state, pod, feasible)
}

func (p *spreadPlugin) Score(ctx context.Context, state fwk.CycleState, pod *corev1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	return p.PodTopologySpread.Score(ctx, state, pod, p.scheduler.emptyIfForeign(node, pod.Namespace))
}

// residence says that a node has had a pod of a namespace.
type residence struct{ namespace, node string }

// emptyIfForeign hides the pods of a node that has none of a namespace, since the plugin counts only those.
func (s *Scheduler) emptyIfForeign(node fwk.NodeInfo, namespace string) fwk.NodeInfo {
	if s.residences == nil || s.residences[residence{namespace, node.Node().Name}] {
		return node
	}
	return &thinNode{NodeInfo: node}
}

func (s *Scheduler) withoutForeignPods(all []fwk.NodeInfo, namespace string) (nodes []fwk.NodeInfo) {
	for _, node := range all {
		nodes = append(nodes, s.emptyIfForeign(node, namespace))
	}
	return nodes
}

func isHard(constraint corev1.TopologySpreadConstraint) bool {
	return constraint.WhenUnsatisfiable == corev1.DoNotSchedule
}

// shownNodes is the framework's handle, but for the list of all nodes.
type shownNodes struct {
	fwk.Handle
	fwk.SharedLister
	fwk.NodeInfoLister
	nodes []fwk.NodeInfo
}

func (s *shownNodes) SnapshotSharedLister() fwk.SharedLister { return s }
func (s *shownNodes) NodeInfos() fwk.NodeInfoLister          { return s }
func (s *shownNodes) List() ([]fwk.NodeInfo, error)          { return s.nodes, nil }

// nodesThatCount returns nodes from which the plugin gets the same counts and minima as from all.
func (s *Scheduler) nodesThatCount(pod *corev1.Pod, all []fwk.NodeInfo) []fwk.NodeInfo {
	if len(all) <= enoughNodes {
		return s.withoutForeignPods(all, pod.Namespace)
	}
	selectors, err := s.spreadSelectors(pod)
	if err != nil {
		return all
	}
	if s.peers == nil || !s.peers.serves(pod, selectors) {
		s.peers = newPeers(pod, selectors, all)
	}
	return s.peers.nodes()
}

// spreadSelectors select at least the pods that the plugin counts. It takes an empty selector to match none.
func (s *Scheduler) spreadSelectors(pod *corev1.Pod) (selectors []labels.Selector, err error) {
	if len(pod.Spec.TopologySpreadConstraints) == 0 {
		core, apps := s.cluster.Informers().Core().V1(), s.cluster.Informers().Apps().V1()
		selector := helper.DefaultSelector(pod,
			core.Services().Lister(), core.ReplicationControllers().Lister(), apps.ReplicaSets().Lister(), apps.StatefulSets().Lister())
		if !selector.Empty() {
			selectors = append(selectors, selector)
		}
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector)
		if err != nil {
			return nil, err
		}
		selectors = append(selectors, selector)
	}
	return selectors, nil
}
