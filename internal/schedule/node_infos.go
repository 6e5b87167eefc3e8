package schedule

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// nodeInfos is what the plugins see of the nodes and their pods.
//
// The scheduler's own cache has the nodes, with their order and images. The pods go straight into its snapshot, since the cache
// would add up each replica's requests anew, and copy a node for each pod that it gets.
type nodeInfos struct {
	*cache.Snapshot
	cache  cache.Cache
	logger klog.Logger
	// hosts has the pods of each node. Its entry is that of the snapshot, unless the node is missing or among the changed.
	hosts   map[string]*framework.NodeInfo
	changed sets.Set[string]
	// last is the pod that was added last.
	last *framework.PodInfo
	// withAffinity and withAntiAffinity are nil until they are asked for.
	withAffinity, withAntiAffinity []fwk.NodeInfo
}

func newNodeInfos(ctx context.Context) *nodeInfos {
	return &nodeInfos{
		Snapshot: cache.NewEmptySnapshot(), cache: cache.New(ctx, nil, false), logger: klog.FromContext(ctx),
		hosts: map[string]*framework.NodeInfo{}, changed: sets.New[string](),
	}
}

// changeNode takes nil for a node that is new or gone. The change shows after update.
func (n *nodeInfos) changeNode(old, node *corev1.Node) {
	switch {
	case old == nil:
		n.cache.AddNode(n.logger, node)
	case node == nil:
		_ = n.cache.RemoveNode(n.logger, old) // It fails only on what it never had.
		node = old
	default:
		n.cache.UpdateNode(n.logger, old, node)
	}
	if host := n.hosts[node.Name]; host != nil && !n.changed.Has(node.Name) {
		n.hosts[node.Name] = host.SnapshotConcrete() // The cache will write over its own.
	}
	n.changed.Insert(node.Name)
}

func (n *nodeInfos) update() error {
	if n.changed.Len() == 0 {
		return nil
	} else if err := n.cache.UpdateSnapshot(n.logger, n.Snapshot); err != nil {
		return err
	}
	for name := range n.changed {
		if fresh, err := n.Get(name); err == nil {
			for _, pod := range n.host(name).Pods {
				fresh.AddPodInfo(pod)
			}
			n.hosts[name] = fresh.(*framework.NodeInfo)
		}
	}
	n.changed, n.withAffinity, n.withAntiAffinity = sets.New[string](), nil, nil
	return nil
}

func (n *nodeInfos) host(name string) *framework.NodeInfo {
	if n.hosts[name] == nil {
		n.hosts[name] = framework.NewNodeInfo()
		n.hosts[name].SetNode(&corev1.Node{})
	}
	return n.hosts[name]
}

func (n *nodeInfos) addPod(pod *corev1.Pod) {
	if n.last != nil && weighsAlike(n.last.Pod, pod) {
		// The copy keeps the requests and the affinity terms that were worked out.
		like := *n.last
		like.Pod, n.last = pod, &like
	} else {
		n.last, _ = framework.NewPodInfo(pod) // As in the scheduler, a term that does not parse is left out.
	}
	n.host(pod.Spec.NodeName).AddPodInfo(n.last)
	n.noteAffinity(pod)
}

// removePod reports whether the pod was there.
func (n *nodeInfos) removePod(pod *corev1.Pod) bool {
	n.noteAffinity(pod)
	return n.host(pod.Spec.NodeName).RemovePod(n.logger, pod) == nil
}

func (n *nodeInfos) noteAffinity(pod *corev1.Pod) {
	if affinity := pod.Spec.Affinity; affinity != nil && (affinity.PodAffinity != nil || affinity.PodAntiAffinity != nil) {
		n.withAffinity, n.withAntiAffinity = nil, nil
	}
}

func (n *nodeInfos) NodeInfos() fwk.NodeInfoLister       { return n }
func (n *nodeInfos) StorageInfos() fwk.StorageInfoLister { return n }

func (n *nodeInfos) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) {
	return n.having(&n.withAffinity, fwk.NodeInfo.GetPodsWithAffinity)
}

func (n *nodeInfos) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	return n.having(&n.withAntiAffinity, fwk.NodeInfo.GetPodsWithRequiredAntiAffinity)
}

func (n *nodeInfos) having(known *[]fwk.NodeInfo, pods func(fwk.NodeInfo) []fwk.PodInfo) ([]fwk.NodeInfo, error) {
	all, err := n.List()
	if *known == nil {
		*known = []fwk.NodeInfo{}
		for _, node := range all {
			if len(pods(node)) > 0 {
				*known = append(*known, node)
			}
		}
	}
	return *known, err
}

func (n *nodeInfos) IsPVCUsedByPods(key string) bool {
	all, _ := n.List() // A snapshot's list cannot fail.
	return slices.ContainsFunc(all, func(node fwk.NodeInfo) bool { return node.GetPVCRefCounts()[key] > 0 })
}
