// Package schedule places pods with the scheduler's own plugins, and explains why a node does not take one.
package schedule

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/dynamic-resource-allocation/resourceslice/tracker"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/kube"
)

// Scheduler is the default scheduler profile over a cluster, whose changes it follows.
type Scheduler struct {
	cluster   *cluster.Cluster
	templates []surroundings.NodeTemplate
	logger    klog.Logger
	snapshot  *nodeInfos
	framework framework.Framework
	// plugins are the framework's own instances, to be run one by one.
	plugins map[string]fwk.Plugin
	// Vacated are nodes that pods like the next ones have just left. Find takes one for each pod, and searches only if it does not do.
	Vacated []string
	// nextNode is where the search for feasible nodes goes on.
	nextNode int
	// peers and batch spare a large cluster's nodes from being gone through for each replica.
	peers   *peers
	batch   batch
	pools   poolView
	volumes *volumeIndex
	// residences spare a small cluster's pods from it, and are nil in a large one. They are not taken back when a pod goes.
	residences map[residence]bool
	// usedLabels are the label keys that any node has.
	usedLabels map[string]bool
}

// New returns a scheduler whose goroutines end with ctx. The templates are the pools that the user has declared.
func New(ctx context.Context, c *cluster.Cluster, templates []surroundings.NodeTemplate) (*Scheduler, error) {
	metrics.Register()
	s := &Scheduler{
		cluster: c, templates: templates, logger: klog.FromContext(ctx), plugins: map[string]fwk.Plugin{},
		snapshot: newNodeInfos(ctx), volumes: newVolumeIndex(),
	}
	if err := s.startFramework(ctx); err != nil {
		return nil, fmt.Errorf("setting up the scheduler: %w", err)
	}
	nodes := cluster.List[corev1.Node](c, "")
	if len(nodes) <= enoughNodes {
		s.residences = map[residence]bool{}
	}
	for _, node := range nodes {
		s.follow(nil, node)
	}
	if err := s.snapshot.update(); err != nil {
		return nil, err
	}
	for _, pod := range cluster.List[corev1.Pod](c, "") {
		s.follow(nil, pod)
	}
	for _, volume := range c.Readable("", cluster.KindFor[corev1.PersistentVolume]()) {
		s.volumes.follow(nil, volume)
	}
	c.Watch(s.follow)
	c.Watch(s.volumes.follow)
	c.Watch(s.pools.follow)
	return s, nil
}

func (s *Scheduler) startFramework(ctx context.Context) error {
	configuration, err := latest.Default()
	if err != nil {
		return err
	}
	registry := plugins.NewInTreeRegistry()
	registry[names.PodTopologySpread] = s.narrowedSpread(registry[names.PodTopologySpread])
	registry[names.VolumeBinding] = s.narrowedBinding(registry[names.VolumeBinding])
	for name, build := range registry {
		registry[name] = func(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
			plugin, err := build(ctx, args, handle)
			s.plugins[name] = plugin
			return plugin, err
		}
	}
	informers := s.cluster.Informers()
	slices, err := tracker.StartTracker(ctx, tracker.Options{SliceInformer: informers.Resource().V1().ResourceSlices()})
	if err != nil {
		return err
	}
	claims := assumecache.NewAssumeCache(s.logger, informers.Resource().V1().ResourceClaims().Informer(), "ResourceClaim", "", nil)
	s.framework, err = frameworkruntime.NewFramework(ctx, registry, &configuration.Profiles[0],
		frameworkruntime.WithClientSet(cluster.EmptyClient()),
		frameworkruntime.WithInformerFactory(informers),
		frameworkruntime.WithSnapshotSharedLister(s.snapshot),
		frameworkruntime.WithSharedDRAManager(dynamicresources.NewDRAManager(ctx, claims, slices, informers)),
		frameworkruntime.WithSharedCSIManager(nodevolumelimits.NewCSIManager(informers.Storage().V1().CSINodes().Lister())),
		frameworkruntime.WithPodNominator(noNominations{}),
		frameworkruntime.WithParallelism(1),
	)
	return err
}

// noNominations is true of a simulation in which a preempting pod is bound at once.
type noNominations struct{ fwk.PodNominator }

func (noNominations) NominatedPodsForNode(string) []fwk.PodInfo { return nil }

// follow keeps the plugins' view in step.
func (s *Scheduler) follow(old, current kube.Object) {
	if pod, ok := old.(*corev1.Pod); ok && HoldsRoom(pod) && s.snapshot.removePod(pod) && s.peers != nil {
		s.peers.remove(pod)
	}
	if pod, ok := current.(*corev1.Pod); ok && HoldsRoom(pod) {
		if s.snapshot.addPod(s.asSeen(pod)); s.peers != nil {
			s.peers.add(pod)
		}
	}
	if pod, ok := current.(*corev1.Pod); ok && s.residences != nil {
		s.residences[residence{pod.Namespace, pod.Spec.NodeName}] = true
	}
	oldNode, _ := old.(*corev1.Node)
	node, _ := current.(*corev1.Node)
	if oldNode != nil || node != nil {
		s.peers, s.batch = nil, batch{}
		s.snapshot.changeNode(oldNode, node)
	}
}

// HoldsRoom reports whether a pod counts against its node.
func HoldsRoom(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && !podutil.IsPodTerminal(pod)
}

// nodes returns every node as it stands now.
func (s *Scheduler) nodes() ([]fwk.NodeInfo, error) {
	if err := s.snapshot.update(); err != nil {
		return nil, err
	}
	return s.snapshot.List()
}
