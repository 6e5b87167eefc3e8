package propose

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/podgroup"
	"github.com/willrun/willrun/internal/remedy"
)

// standIn is the workload that was judged in the place of some pods of a custom resource.
type standIn struct {
	resource finding.Object
	group    *podgroup.Group
	object   *manifest.Object
}

// standIns are by the workload's name.
type standIns map[finding.Object]standIn

// withStandIns returns an input in which each finding about a custom resource's pods is about their stand-in.
func (in Input) withStandIns() (Input, standIns) {
	all, object := standIns{}, in.Object
	in.Findings = slices.Clone(in.Findings)
	for i, found := range in.Findings {
		name := found.StandIn.Workload
		if _, isKnown := all[name]; !isKnown && name.Name != "" {
			all.add(in, found.Object, name.Namespace)
		}
		if _, isKnown := all[name]; isKnown {
			in.Findings[i].Object, in.Findings[i].Field, in.Findings[i].StandIn.Field = name, found.StandIn.Field, found.Field
		}
	}
	in.Object = func(name finding.Object) *manifest.Object {
		if s, isStandIn := all[name]; isStandIn {
			return s.object
		}
		return object(name)
	}
	return in, all
}

func (all standIns) add(in Input, name finding.Object, namespace string) {
	written := in.Object(name)
	if written == nil {
		return
	}
	content, err := written.Unstructured()
	if err != nil {
		return
	}
	resource := podgroup.Read(content, in.Cluster.Definition(written.GVK.GroupKind()))
	if resource == nil {
		return
	}
	for _, g := range resource.Groups {
		if object, err := manifest.FromContent(g.Content(namespace), written.Source); err == nil {
			all[g.Name(namespace)] = standIn{name, g, object}
		}
	}
}

// restate turns the remedies for stand-ins into those for their resources, and drops the ways that a resource has no field for.
func (all standIns) restate(remedies []remedy.Remedy) (restated []remedy.Remedy) {
	for _, r := range remedies {
		r.Answers = slices.Clone(r.Answers)
		for i, found := range r.Answers {
			if s, isStandIn := all[found.Object]; isStandIn {
				r.Answers[i].Object, r.Answers[i].Field, r.Answers[i].StandIn.Field = s.resource, found.StandIn.Field, found.Field
			}
		}
		if s, isStandIn := all[r.Object]; isStandIn {
			ways := r.Ways
			r.Object, r.Ways = s.resource, nil
			for _, way := range ways {
				if goals, exist := s.group.Goals(way); exist && len(goals) > 0 {
					r.Ways = append(r.Ways, goals)
				}
			}
			if len(r.Ways) == 0 {
				continue
			}
			if len(s.group.Path) > 1 {
				r.Summary += " in " + s.group.Path.String()
			}
		}
		restated = append(restated, r)
	}
	return restated
}
