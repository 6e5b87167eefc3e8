package schedule

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/core"
	"k8s.io/client-go/informers/internalinterfaces"
	"k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// narrowedBinding gives the VolumeBinding plugin, which tries every volume of a class on every node, only a node's candidates.
func (s *Scheduler) narrowedBinding(build frameworkruntime.PluginFactory) frameworkruntime.PluginFactory {
	return func(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		factory := handle.SharedInformerFactory()
		informer := factory.Core().V1().PersistentVolumes().Informer()
		shown := &shownVolumes{Indexer: informer.GetIndexer()}
		plugin, err := build(ctx, args, volumeHandle{handle, volumeFactory{factory, volumeInformer{informer, shown}}})
		if err != nil {
			return nil, err
		}
		binding := plugin.(*volumebinding.VolumeBinding)
		binding.Binder = &narrowedBinder{SchedulerVolumeBinder: binding.Binder, scheduler: s, shown: shown}
		return binding, nil
	}
}

type narrowedBinder struct {
	volumebinding.SchedulerVolumeBinder
	scheduler *Scheduler
	shown     *shownVolumes
	// unbound are those claims of pod that have no volume.
	pod     *corev1.Pod
	unbound []*corev1.PersistentVolumeClaim
}

// GetPodVolumeClaims begins a cycle. It sees no free volume.
func (b *narrowedBinder) GetPodVolumeClaims(logger klog.Logger, pod *corev1.Pod) (*volumebinding.PodVolumeClaims, error) {
	b.pod = nil
	return b.SchedulerVolumeBinder.GetPodVolumeClaims(logger, pod)
}

func (b *narrowedBinder) FindPodVolumes(
	logger klog.Logger, pod *corev1.Pod, claims *volumebinding.PodVolumeClaims, node *corev1.Node,
) (*volumebinding.PodVolumes, volumebinding.ConflictReasons, error) {
	if b.pod != pod {
		isBound := func(claim *corev1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName != "" }
		b.pod, b.unbound = pod, slices.DeleteFunc(b.scheduler.claimsOf(pod), isBound)
	}
	if b.shown.volumes = b.scheduler.volumes.candidatesOfAll(b.unbound, node); len(b.shown.volumes) > 0 {
		var err error
		claims, err = b.SchedulerVolumeBinder.GetPodVolumeClaims(logger, pod)
		if b.shown.volumes = nil; err != nil {
			return nil, nil, err
		}
	}
	return b.SchedulerVolumeBinder.FindPodVolumes(logger, pod, claims, node)
}

// shownVolumes finds any volume by its name, but by their class only the ones that it is given.
type shownVolumes struct {
	cache.Indexer
	volumes volumeList
}

func (*shownVolumes) AddIndexers(cache.Indexers) error { return nil }

func (s *shownVolumes) ByIndex(_, class string) (volumes []any, _ error) {
	for _, volume := range s.volumes {
		if storagehelpers.GetPersistentVolumeClass(volume) == class {
			volumes = append(volumes, volume)
		}
	}
	return volumes, nil
}

// The plugin takes its volumes from the handle's factory's informer's indexer.
type (
	volumeHandle struct {
		fwk.Handle
		factory volumeFactory
	}
	volumeFactory struct {
		informers.SharedInformerFactory
		volumes volumeInformer
	}
	volumeInformer struct {
		cache.SharedIndexInformer
		shown *shownVolumes
	}
)

func (h volumeHandle) SharedInformerFactory() informers.SharedInformerFactory { return h.factory }
func (f volumeFactory) Core() core.Interface                                  { return core.New(f, "", nil) }
func (i volumeInformer) GetIndexer() cache.Indexer                            { return i.shown }

func (f volumeFactory) InformerFor(example runtime.Object, build internalinterfaces.NewInformerFunc) cache.SharedIndexInformer {
	if _, isVolume := example.(*corev1.PersistentVolume); isVolume {
		return f.volumes
	}
	return f.SharedInformerFactory.InformerFor(example, build)
}
