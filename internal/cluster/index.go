package cluster

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// place is one kind in one namespace.
type place struct {
	kind      schema.GroupKind
	namespace string
}

// controller is the kind and name of an object's controller. The zero value stands for none.
type controller struct{ kind, name string }

func controllerOf(object kube.Object) controller {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return controller{owner.Kind, owner.Name}
	}
	return controller{}
}

// stem leaves out the last part of the name, which gives a ReplicaSet's Deployment and a Job's CronJob.
func (c controller) stem() controller {
	return controller{c.kind, c.name[:max(strings.LastIndex(c.name, "-"), 0)]}
}

// index holds the objects of a place, so that no reader has to sort or search them all.
type index struct {
	sorted []kube.Object
	// controlled has the objects by their controller and their name. stems has the names of those controllers by their stem.
	controlled map[controller]map[string]kube.Object
	stems      map[controller]map[string]bool
}

func (x *index) position(name string) (int, bool) {
	return slices.BinarySearchFunc(x.sorted, name, func(held kube.Object, name string) int { return strings.Compare(held.GetName(), name) })
}

// follow takes in a change. Either object may be nil.
func (x *index) follow(old, current kube.Object) {
	if old != nil {
		at, _ := x.position(old.GetName())
		x.sorted = slices.Delete(x.sorted, at, at+1)
		x.release(old)
	}
	if current != nil {
		at, _ := x.position(current.GetName())
		x.sorted = slices.Insert(x.sorted, at, current)
		x.control(current)
	}
}

func (x *index) control(object kube.Object) {
	if x.controlled == nil {
		return
	}
	by := controllerOf(object)
	if x.controlled[by] == nil {
		x.controlled[by] = map[string]kube.Object{}
		if x.stems[by.stem()] == nil {
			x.stems[by.stem()] = map[string]bool{}
		}
		x.stems[by.stem()][by.name] = true
	}
	x.controlled[by][object.GetName()] = object
}

func (x *index) release(object kube.Object) {
	by := controllerOf(object)
	if delete(x.controlled[by], object.GetName()); len(x.controlled[by]) == 0 {
		delete(x.controlled, by)
		delete(x.stems[by.stem()], by.name)
	}
}

// indexOf indexes a place when it is first read. It fetches nothing.
func (c *Cluster) indexOf(kind schema.GroupKind, namespace string) *index {
	at, objects := place{kind, namespace}, c.objects[kind][namespace]
	if c.indexes[at] != nil {
		return c.indexes[at]
	}
	x := &index{}
	if len(objects) == 0 {
		return x
	}
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		x.sorted = append(x.sorted, objects[name])
	}
	if c.indexes == nil {
		c.indexes = map[place]*index{}
	}
	c.indexes[at] = x
	return x
}

// byController is indexOf with the controllers filled in, which few kinds need.
func (c *Cluster) byController(kind schema.GroupKind, namespace string) *index {
	c.noteRead(Query{Kind: kind, Namespace: namespace})
	x := c.indexOf(kind, namespace)
	if x.controlled == nil {
		x.controlled, x.stems = map[controller]map[string]kube.Object{}, map[controller]map[string]bool{}
		for _, object := range x.sorted {
			x.control(object)
		}
	}
	return x
}

// ControlledBy returns, by name, the objects of a built-in type that name a controller. With "" for its kind and name, it
// returns those that name none.
func ControlledBy[T any, P pointerTo[T]](c *Cluster, kind, namespace, name string) (objects []P) {
	c.need(Query{Kind: KindFor[T, P](), Namespace: namespace})
	controlled := c.byController(KindFor[T, P](), namespace).controlled[controller{kind, name}]
	for _, name := range slices.Sorted(maps.Keys(controlled)) {
		if typed, ok := controlled[name].(P); ok {
			objects = append(objects, typed)
		}
	}
	return objects
}

// mayControl returns the names of the ReplicaSets or Jobs that have pods and may be the owner's.
func (c *Cluster) mayControl(owner kube.Object, between schema.GroupKind) (names []string) {
	namespace, pods := owner.GetNamespace(), KindFor[corev1.Pod]()
	all := Query{Kind: between, Namespace: namespace}
	c.Prefetch(all)
	ofPods := c.byController(pods, namespace)
	if c.source != nil && !c.covered(all) {
		for by := range ofPods.controlled {
			if by.kind == between.Kind {
				names = append(names, by.name)
			}
		}
	} else {
		names = slices.Collect(maps.Keys(ofPods.stems[controller{between.Kind, owner.GetName()}]))
		owned := c.byController(between, namespace).controlled[controller{kube.KindOf(owner).Kind, owner.GetName()}]
		names = slices.AppendSeq(names, maps.Keys(owned))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
