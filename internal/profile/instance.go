package profile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

func (o *Operator) prepare() (err error) {
	if err := o.Detect.prepare(); err != nil {
		return fmt.Errorf("detect.%w", err)
	}
	if err := cmp.Or(o.Wiring.prepare(), o.preparePlain()); err != nil {
		return err
	}
	if o.Versions == "" {
		return nil
	}
	if o.versions, err = semver.NewConstraint(o.Versions); err != nil {
		return fmt.Errorf("versions: %w", err)
	}
	return nil
}

func (d *Detect) prepare() (err error) {
	if d.Kinds == nil {
		d.Kinds = serverKinds
	}
	if d.image, err = regexp.Compile("^(" + d.Image + ")$"); err != nil {
		return fmt.Errorf("image: %w", err)
	}
	return nil
}

func (d *Detect) picks(container corev1.Container) bool {
	isGiven := func(pattern string) bool {
		return slices.ContainsFunc(slices.Concat(container.Command, container.Args), func(word string) bool { return fits(pattern, word) })
	}
	return d.image.MatchString(ImageName(container.Image)) && strings.Contains(container.Image, d.Repository) &&
		(d.Argument == nil || slices.ContainsFunc(d.Argument, isGiven))
}

// component returns nil for a name that the profile does not have.
func (o *Operator) component(name string) *Detect {
	if name == mainComponent {
		return &o.Detect
	}
	return o.Components[name]
}

// Predicts reports whether the profile says which workloads the add-on makes.
func (o *Operator) Predicts() bool { return len(o.Workloads)+len(o.Pods) > 0 }

// Instance is a workload that runs an add-on which has a profile.
type Instance struct {
	Profile *Operator
	Object  finding.Object
	// Version is "" if it is not known.
	Version string
	// Gaps grow with what its methods could not work out.
	Gaps []finding.Gap

	// set is the one that it was found in, or nil.
	set       *Set
	view      *View
	workload  kube.Object
	detect    *Detect
	pod       *corev1.PodSpec
	container corev1.Container
	scope     *scope
	// What the plain format has read of the container.
	words, env            *answer
	hidesFlags, hasScript bool
	files                 map[*File]answer
}

// Recognise returns the add-ons that a workload runs.
func (s *Set) Recognise(v *View, workload kube.Object) (instances []*Instance) {
	pod := podSpecOf(workload)
	for _, operator := range s.operators(func(e *entry) bool { return e.mayRun(pod) }) {
		if instance := operator.Recognise(v, workload); instance != nil {
			instances, instance.set = append(instances, instance), s
		}
	}
	return instances
}

// Concerned returns the add-ons that the input installs, and those of the cluster that read something of the input.
func (s *Set) Concerned(v *View) (instances []*Instance) {
	names := slices.SortedFunc(maps.Keys(v.sent), func(a, b finding.Object) int { return strings.Compare(a.String(), b.String()) })
	var pods []*corev1.PodSpec
	kinds := map[schema.GroupKind]bool{}
	for _, sent := range v.sent {
		if kinds[kube.KindOf(sent.object)] = true; podSpecOf(sent.object) != nil {
			pods = append(pods, podSpecOf(sent.object))
		}
	}
	mayConcern := func(e *entry) bool {
		return slices.ContainsFunc(pods, e.mayRun) || v.pageSizes != nil && e.mayHave("\nusesPages:") ||
			e.mayHave("\nworkloads:", "\npods:") && slices.ContainsFunc(slices.Collect(maps.Keys(kinds)), e.mayRead)
	}
	for _, operator := range s.operators(mayConcern) {
		before := len(instances)
		for _, name := range names {
			if instance := operator.Recognise(v, v.sent[name].object); instance != nil {
				instances = append(instances, instance)
			}
		}
		reads := func(name finding.Object) bool { return operator.reads(v, v.sent[name].object) }
		justMeasured := operator.UsesPages && v.pageSizes != nil && v.cluster.Taken.IsZero()
		if len(instances) == before && (justMeasured || operator.Predicts() && slices.ContainsFunc(names, reads)) {
			instances = append(instances, operator.installed(v)...)
		}
	}
	for _, instance := range instances {
		instance.set = s
	}
	return instances
}

// Measured returns the cluster's add-ons whose checks use the sizes of pages.
func (s *Set) Measured(v *View) (instances []*Instance) {
	for _, operator := range s.operators(func(e *entry) bool { return e.mayHave("\nusesPages:") }) {
		if operator.UsesPages {
			instances = append(instances, operator.installed(v)...)
		}
	}
	return instances
}

// reads reports whether an object is a reason to look for the operator in the cluster.
func (o *Operator) reads(v *View, object kube.Object) bool {
	switch kind := kube.KindOf(object); {
	case kind == configMapKind:
		return matchesAny(o.Reads.ConfigMaps, object.GetName())
	case o.ReadsKind(kind) && kube.IsBuiltInGroup(kind.Group):
		// Many an input has an Ingress. That counts only where the operator's own kinds are in use.
		return slices.ContainsFunc(o.Reads.Kinds, func(name string) bool {
			own := schema.ParseGroupKind(name)
			return !kube.IsBuiltInGroup(own.Group) && v.cluster.Has(own)
		})
	default:
		return o.ReadsKind(kind)
	}
}

// ReadsKind reports whether the profile knows what the add-on makes of objects of a kind.
func (o *Operator) ReadsKind(kind schema.GroupKind) bool {
	isFor := func(pods Pods) bool {
		isRelated := func(r *Related) bool { return r.objects.kind == kind && o.owns(kind) }
		return slices.Contains(pods.forKinds, kind) || slices.ContainsFunc(slices.Collect(maps.Values(pods.With)), isRelated)
	}
	return matchesAny(o.Reads.Kinds, kind.String()) || slices.ContainsFunc(o.Pods, isFor)
}

// OperatorOf returns the profile that reads a kind, or nil.
func (s *Set) OperatorOf(kind schema.GroupKind) *Operator {
	for _, operator := range s.operators(func(e *entry) bool { return e.mayRead(kind) }) {
		if operator.ReadsKind(kind) {
			return operator
		}
	}
	return nil
}

func (o *Operator) installed(v *View) (instances []*Instance) {
	for _, kind := range o.Detect.Kinds {
		for _, workload := range v.cluster.List(workloadKinds[kind], "") {
			if instance := o.Recognise(v, workload); instance != nil {
				instances = append(instances, instance)
			}
		}
	}
	return instances
}

// Recognise returns the add-on as a workload runs it, or nil.
func (o *Operator) Recognise(v *View, workload kube.Object) *Instance {
	return o.recognise(v, workload, &o.Detect)
}

func (o *Operator) recognise(v *View, workload kube.Object, detect *Detect) *Instance {
	pod := podSpecOf(workload)
	if pod == nil || !slices.Contains(detect.Kinds, kube.KindOf(workload).Kind) {
		return nil
	}
	for _, container := range pod.Containers {
		if !detect.picks(container) {
			continue
		}
		_, tag := imageNameAndTag(container.Image)
		instance := &Instance{
			Profile: o, Object: cluster.ObjectOf(workload),
			view: v, workload: workload, detect: detect, pod: pod, container: container, files: map[*File]answer{},
		}
		instance.bind(workload, container)
		r := reading{scope: instance.scope}
		if !r.holds(detect.When) && r.err == nil {
			continue
		}
		for _, text := range []string{r.text(detect.Version), tag, workload.GetLabels()["app.kubernetes.io/version"]} {
			if version := parseVersion(text); version != nil && instance.Version == "" {
				instance.Version = version.String()
			}
		}
		instance.scope.set("version", instance.Version)
		instance.failed("whether "+instance.Object.String()+" is "+o.Name, r.err, false)
		return instance
	}
	return nil
}

var versionText = regexp.MustCompile(`^v?(\d+\.\d+(\.\d+)?|\d{1,3}\b)`)

// parseVersion drops a suffix, which in a tag is as often a base image as a pre-release.
func parseVersion(text string) *semver.Version {
	version, err := semver.NewVersion(versionText.FindString(text))
	if err != nil {
		return nil
	}
	return version
}

func (i *Instance) bind(workload kube.Object, container corev1.Container) {
	v, s := i.view, newScope(i.Profile.File)
	i.scope = s
	s.define(i.Profile.Variables)
	for name, setting := range i.Profile.Settings {
		s.lazy[name] = func() (any, error) { return setting.decode(s) }
	}
	s.set("cluster", handle{v})
	s.set("input", handle{input{v, i.Object}})
	s.lazy["operator"] = func() (any, error) { return v.content(workload), nil }
	s.set("ns", workload.GetNamespace())
	s.lazy["container"] = func() (any, error) { return asJSON(container) }
	s.lazy["env"] = func() (any, error) { return v.environment(workload.GetNamespace(), i.pod, container) }
	s.lazy["flags"] = func() (any, error) {
		env, _ := v.environment(workload.GetNamespace(), i.pod, container)
		return flagsOf(container, env), nil
	}
	s.lazy["nodes"] = func() (any, error) { return v.list(nodeKind.Kind, ""), nil }
	s.lazy["reachable"] = func() (any, error) {
		reachable := []any{}
		for _, node := range cluster.List[corev1.Node](v.cluster, "") {
			if selects(i.pod, node) && tolerates(i.pod, node) {
				reachable = append(reachable, v.content(node))
			}
		}
		return reachable, nil
	}
	s.lazy["pods"] = func() (any, error) {
		pods := []any{}
		for _, pod := range v.PodsOf(workload) {
			pods = append(pods, v.content(pod))
		}
		return pods, nil
	}
}

// ID is that of its workload.
func (i *Instance) ID() cluster.ID { return cluster.IDOf(i.workload) }

// User is the name under which the operator sends its requests.
func (i *Instance) User() (namespace, serviceAccount string) {
	return i.Object.Namespace, cmp.Or(i.pod.ServiceAccountName, "default")
}

// Doubt says why the profile may not hold for this version, or is "".
func (i *Instance) Doubt() string {
	known := i.Profile.versions
	if version := parseVersion(i.Version); known == nil || version != nil && known.Check(version) {
		return ""
	}
	return fmt.Sprintf("the profile of %s is for %s, and this is %s",
		i.Profile.Name, i.Profile.Versions, cmp.Or(i.Version, "an unknown version"))
}

func (i *Instance) failed(what string, err error, blocking bool) {
	if err != nil {
		i.Gaps = append(i.Gaps, finding.Gap{
			Code: finding.ProfileUndecided, Subject: i.Object,
			What: what, Why: brief(err), Blocking: blocking,
		})
	}
}

// Soften turns errors into warnings that give the reason for the doubt, if there is one.
func Soften(findings []finding.Finding, doubt string) {
	for i := range findings {
		if found := &findings[i]; found.Severity == finding.Error && doubt != "" {
			found.Severity, found.Message = finding.Warning, found.Message+" (not certain: "+doubt+")"
			if entry, _ := finding.Lookup(found.Code); len(found.Reasons) > 0 {
				// A text report shows the reasons in the place of the message.
				found.Advice = cmp.Or(found.Advice, entry.Advice) + " It is not certain: " + doubt + "."
			}
		}
	}
}
