package profile

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Judge holds the profiles' plain rules against a view. It keeps what it has read, so the cluster must not change meanwhile.
type Judge struct {
	set  *Set
	view *View
	// Gaps grow with what could not be decided.
	Gaps []finding.Gap

	sites   func() Sites
	before  *Judge
	byImage map[string]map[string][]kube.Object // by namespace, then by the last part of the image's name
	// found are the instances of the cluster, and among those of the objects that are judged.
	found, among map[*Detect][]*Instance
	documents    map[[2]string]any
	depth        int
	registering  bool
}

// Judge returns one for a view.
func (s *Set) Judge(v *View) *Judge {
	return &Judge{
		set: s, view: v, sites: sync.OnceValue(func() Sites { return s.Sites(v) }),
		byImage: map[string]map[string][]kube.Object{}, documents: map[[2]string]any{},
		found: map[*Detect][]*Instance{}, among: map[*Detect][]*Instance{},
	}
}

// earlier returns the judge of the cluster as it was before the input.
func (j *Judge) earlier() *Judge {
	if j.before == nil {
		view := *j.view
		view.isEarlier = true
		j.before = j.set.Judge(&view)
	}
	return j.before
}

// Ruling is the finding of a rule. The setting at fault may stand in another object than the finding's, such as a ConfigMap.
type Ruling struct {
	finding.Finding
	Holder      finding.Object
	HolderField string
	// IsValue means that the rule has read the finding's Value among the user's.
	IsValue bool
}

var workloadKinds = map[string]schema.GroupKind{
	"Deployment": {Group: "apps", Kind: "Deployment"}, "DaemonSet": {Group: "apps", Kind: "DaemonSet"},
	"StatefulSet": {Group: "apps", Kind: "StatefulSet"}, "Job": {Group: "batch", Kind: "Job"},
	"CronJob": {Group: "batch", Kind: "CronJob"}, "Pod": podKind,
}

// serverKinds are the workloads that run an add-on unless its profile names others.
var serverKinds = []string{"Deployment", "StatefulSet", "DaemonSet"}

func indexByImage(workloads []kube.Object) map[string][]kube.Object {
	index := map[string][]kube.Object{}
	for _, workload := range workloads {
		if pod := podSpecOf(workload); pod != nil {
			for _, container := range pod.Containers {
				index[ImageName(container.Image)] = append(index[ImageName(container.Image)], workload)
			}
		}
	}
	return index
}

// running returns the long-running workloads of a namespace, or of all, that have such an image.
func (j *Judge) running(matches func(imageName string) bool, namespace string) (workloads []kube.Object) {
	if j.byImage[namespace] == nil {
		var all []kube.Object
		for _, kind := range serverKinds {
			all = append(all, j.view.peek(workloadKinds[kind], namespace)...)
		}
		j.byImage[namespace] = indexByImage(all)
	}
	for name, with := range j.byImage[namespace] {
		if matches(name) {
			workloads = append(workloads, with...)
		}
	}
	slices.SortFunc(workloads, compareObjects)
	return slices.Compact(workloads)
}

func compareObjects(a, b kube.Object) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()),
		cmp.Compare(kube.KindOf(a).Kind, kube.KindOf(b).Kind))
}

// instances returns the workloads that run some components of an add-on.
func (j *Judge) instances(o *Operator, components ...string) (all []*Instance) {
	for _, component := range components {
		detect := o.component(component)
		if _, isKnown := j.found[detect]; !isKnown {
			workloads := j.running(detect.image.MatchString, "")
			for _, kind := range detect.Kinds {
				if !slices.Contains(serverKinds, kind) {
					workloads = append(workloads, j.view.peek(workloadKinds[kind], "")...)
				}
			}
			j.found[detect] = nil
			for _, workload := range workloads {
				if instance := o.recognise(j.view, workload, detect); instance != nil {
					j.found[detect] = append(j.found[detect], instance)
				}
			}
		}
		all = append(all, j.found[detect]...)
	}
	return all
}

// Input judges the objects of the input, and those of the cluster for which the input makes a rule hold that did not.
func (j *Judge) Input() []Ruling {
	var objects []kube.Object
	for _, sent := range j.view.sent {
		objects = append(objects, sent.object)
	}
	slices.SortFunc(objects, compareObjects)
	return j.judge(objects, true)
}

// Installed judges some objects of a cluster that has no input.
func (j *Judge) Installed(objects []kube.Object) []Ruling { return j.judge(objects, false) }

func (j *Judge) judge(objects []kube.Object, isInput bool) (rulings []Ruling) {
	byImage, byKind, configured := indexByImage(objects), map[schema.GroupKind][]kube.Object{}, map[string]bool{}
	for _, object := range objects {
		kind := kube.KindOf(object)
		if kind != podKind && podSpecOf(object) != nil {
			byKind[podKind] = append(byKind[podKind], object)
		}
		if byKind[kind] = append(byKind[kind], object); holdsData(kind) && isInput {
			configured[object.GetNamespace()] = true
		}
	}
	images, kinds := slices.Collect(maps.Keys(byImage)), slices.Collect(maps.Keys(byKind))
	for _, e := range j.set.entries {
		if e.kind != OperatorKind || !e.mayHave("\nrules:") {
			continue
		}
		isOwn := func(kind schema.GroupKind) bool { return !kube.IsBuiltInGroup(kind.Group) && e.mayHave(kind.Group) }
		isChanged := slices.ContainsFunc(images, e.mayBeImage) || slices.ContainsFunc(kinds, isOwn)
		for namespace := range configured {
			isChanged = isChanged || len(j.running(e.mayBeImage, namespace)) > 0
		}
		if !isChanged && (!slices.ContainsFunc(kinds, e.mayBeFor) || len(j.running(e.mayBeImage, "")) == 0) {
			continue
		}
		o := e.load().(*Operator)
		for i := range o.Rules {
			rule := &o.Rules[i]
			for _, t := range j.trials(o, &rule.Circumstances, byKind, false) {
				rulings = append(rulings, t.rule(rule, false)...)
			}
			if isChanged && isInput {
				for _, t := range j.trials(o, &rule.Circumstances, nil, true) {
					rulings = append(rulings, t.rule(rule, true)...)
				}
			}
		}
	}
	return rulings
}

// trials pairs an item with each object that it is about: among some, or else among those of the cluster that are not in the input.
// An object that several instances may act on has a trial for each.
func (j *Judge) trials(o *Operator, c *Circumstances, among map[schema.GroupKind][]kube.Object, others bool) (all []hearing) {
	isSent := func(object kube.Object) bool { _, isSent := j.view.sent[cluster.ObjectOf(object)]; return isSent }
	if c.For == nil {
		var instances []*Instance
		if others {
			instances = slices.DeleteFunc(j.instances(o, c.Component...), func(i *Instance) bool { return isSent(i.workload) })
		}
		for _, component := range c.Component {
			instances = append(instances, j.recogniseAmong(o, o.component(component), among[podKind])...)
		}
		for _, i := range instances {
			all = append(all, hearing{{Judge: j, operator: o, about: c, instance: i, object: i.workload}})
		}
		return all
	}
	for _, kind := range c.forKinds {
		objects := among[kind]
		if served, _ := j.view.cluster.Scope(kind); others && kind == podKind {
			objects = slices.DeleteFunc(j.running(func(string) bool { return true }, ""), isSent)
		} else if others && served {
			objects = slices.DeleteFunc(j.view.peek(kind, ""), isSent)
		}
		for _, object := range objects {
			var h hearing
			for _, i := range j.actingOn(o, c, object) {
				h = append(h, &trial{Judge: j, operator: o, about: c, instance: i, object: object, asPod: kind == podKind})
			}
			if h != nil {
				all = append(all, h)
			}
		}
	}
	return all
}

// recogniseAmong keeps its answer, since every rule of a profile asks.
func (j *Judge) recogniseAmong(o *Operator, detect *Detect, workloads []kube.Object) (instances []*Instance) {
	if len(workloads) == 0 {
		return nil
	} else if known, isKnown := j.among[detect]; isKnown {
		return known
	}
	for _, workload := range workloads {
		if instance := o.recognise(j.view, workload, detect); instance != nil {
			instances = append(instances, instance)
		}
	}
	j.among[detect] = instances
	return instances
}

// actingOn returns the instances that may act on an object. For a kind of the add-on's own, that is one nil where none is seen.
func (j *Judge) actingOn(o *Operator, c *Circumstances, object kube.Object) []*Instance {
	instances, kind := j.instances(o, c.Component...), kube.KindOf(object)
	if len(instances) == 0 && o.owns(kind) {
		return []*Instance{nil}
	}
	return slices.DeleteFunc(instances, func(i *Instance) bool { return !i.watches(object) })
}

// owns reports whether a kind is of the add-on's group, or of one beside it, and so is not one that many add-ons act on.
func (o *Operator) owns(kind schema.GroupKind) bool {
	return !kube.IsBuiltInGroup(kind.Group) && (kind.Group == o.Group || o.Controls(kind) || !strings.HasSuffix(kind.Group, "k8s.io"))
}

// watches is true where that is not known.
func (i *Instance) watches(object kube.Object) bool {
	if i.detect != &i.Profile.Detect || object.GetNamespace() == "" {
		return true
	}
	watch, err := i.Watch(kube.KindOf(object).Kind)
	return err != nil || watch.Has(object.GetNamespace())
}

// Registrar is a workload that creates a CRD when it starts.
type Registrar struct {
	*Instance
	Namespaced bool
}

// Registrars returns the workloads that create the CRD of a kind.
func (j *Judge) Registrars(kind schema.GroupKind) (registrars []Registrar) {
	mayRegister := func(e *entry) bool { return e.mayHave("\nregisters:") && e.mayHave(kind.Group) }
	if kube.IsBuiltInGroup(kind.Group) || j.registering {
		return nil
	}
	j.registering = true // A condition may ask what is served.
	defer func() { j.registering = false }()
	for _, o := range j.set.operators(mayRegister) {
		has := func(names Words) bool {
			return slices.ContainsFunc(names, func(name string) bool {
				return o.KindNamed(name).Group == kind.Group && fits(o.KindNamed(name).Kind, kind.Kind)
			})
		}
		for n := range o.Registers {
			r := &o.Registers[n]
			if !has(r.Kinds) && !has(r.ClusterKinds) {
				continue
			}
			for _, i := range j.instances(o, r.Component...) {
				t := &trial{Judge: j, operator: o, about: &r.Circumstances, instance: i, object: i.workload}
				if isFor(r.versions, i.Version) && t.decideAll() != no {
					isNamed := slices.ContainsFunc(r.Kinds, func(name string) bool { return o.KindNamed(name) == kind })
					registrars = append(registrars, Registrar{i, isNamed || !has(r.ClusterKinds)})
				}
			}
		}
	}
	return registrars
}
