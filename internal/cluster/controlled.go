package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/kube"
)

// podIndex holds one namespace's pods by their controller's kind, its name, and their own. "" stands for no controller.
type podIndex map[string]map[string]map[string]*corev1.Pod

func controllerOf(pod *corev1.Pod) (kind, name string) {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return owner.Kind, owner.Name
	}
	return "", ""
}

func (x podIndex) add(pod *corev1.Pod) {
	kind, name := controllerOf(pod)
	if x[kind] == nil {
		x[kind] = map[string]map[string]*corev1.Pod{}
	}
	if x[kind][name] == nil {
		x[kind][name] = map[string]*corev1.Pod{}
	}
	x[kind][name][pod.Name] = pod
}

func (x podIndex) remove(pod *corev1.Pod) {
	kind, name := controllerOf(pod)
	if delete(x[kind][name], pod.Name); len(x[kind][name]) == 0 {
		delete(x[kind], name)
	}
}

// reindex follows a change. Either object may be nil.
func (c *Cluster) reindex(old, current kube.Object) {
	if pod, isPod := old.(*corev1.Pod); isPod && c.podIndexes[pod.Namespace] != nil {
		c.podIndexes[pod.Namespace].remove(pod)
	}
	if pod, isPod := current.(*corev1.Pod); isPod && c.podIndexes[pod.Namespace] != nil {
		c.podIndexes[pod.Namespace].add(pod)
	}
}

// podsIn indexes a namespace when it is first asked about.
func (c *Cluster) podsIn(namespace string) podIndex {
	c.need(Query{Kind: KindFor[corev1.Pod](), Namespace: namespace})
	if c.podIndexes[namespace] == nil {
		index := podIndex{}
		for _, object := range c.objects[KindFor[corev1.Pod]()][namespace] {
			if pod, isPod := object.(*corev1.Pod); isPod {
				index.add(pod)
			}
		}
		if c.podIndexes == nil {
			c.podIndexes = map[string]podIndex{}
		}
		c.podIndexes[namespace] = index
	}
	return c.podIndexes[namespace]
}

// PodsControlledBy returns, in no order, the pods that name a controller, or with "" for kind and name those that name none.
func (c *Cluster) PodsControlledBy(kind, namespace, name string) []*corev1.Pod {
	return slices.Collect(maps.Values(c.podsIn(namespace)[kind][name]))
}

// PodControllers returns, in no order, the names of the controllers of a kind that a namespace's pods name.
func (c *Cluster) PodControllers(kind, namespace string) []string {
	return slices.Collect(maps.Keys(c.podsIn(namespace)[kind]))
}
