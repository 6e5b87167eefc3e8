package render

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// applications gives the application of each object by the name that findings call it.
func (p *Plan) applications() map[finding.Object]string {
	of := map[finding.Object]string{}
	for _, step := range p.Steps {
		for _, object := range step.Objects {
			application := p.ApplicationOf(step, object)
			prefix := gjson.GetBytes(object.JSON, "metadata.generateName").Str
			name := finding.Object{Kind: object.GVK.Kind, Name: cmp.Or(object.Name, prefix)}
			// The scope of a kind is not known here, so both readings count.
			of[name] = cmp.Or(application, of[name])
			name.Namespace = cmp.Or(object.Namespace, step.Namespace, "default")
			of[name] = cmp.Or(application, of[name])
		}
	}
	return of
}

// ApplicationOf names the application that reports give an object of a step.
func (p *Plan) ApplicationOf(step install.Step, object *manifest.Object) string {
	if installers.Role(object.GVK.GroupKind()) == install.Deploys {
		// What is wrong with an Application belongs with what it deploys.
		return install.KeyOf(object, step.Namespace).String()
	}
	return cmp.Or(step.Application, p.RouteOf(object).Input)
}

// Attribute gives each workload, finding and gap its application, and lists the applications. Owners name, for what
// an operator will make, the objects of the plan that it may follow from.
func (p *Plan) Attribute(result *finding.Cluster, owners map[finding.Object][]finding.Object) {
	of := p.applications()
	application := func(object finding.Object) string {
		for _, candidate := range slices.Concat([]finding.Object{object}, owners[object]) {
			if name := of[candidate]; name != "" {
				return name
			}
		}
		return ""
	}
	for i := range result.Workloads {
		result.Workloads[i].Application = application(result.Workloads[i].Object)
	}
	for i := range result.Findings {
		found := &result.Findings[i]
		found.Application = cmp.Or(found.Application, application(found.Object))
	}
	for i := range result.Gaps {
		gap := &result.Gaps[i]
		gap.Application = cmp.Or(gap.Application, application(gap.Subject))
	}
	for i := range result.Removals {
		removal := &result.Removals[i]
		removal.Application = cmp.Or(removal.Application, application(removal.Object))
	}
	listed := map[string]bool{"": true}
	for _, step := range p.Steps {
		for _, object := range step.Objects {
			// An installer may go to another cluster. One that comes here has steps or findings of its own.
			if name := p.ApplicationOf(step, object); !listed[name] && !installers.Own(object.GVK.GroupKind()) {
				listed[name], result.Applications = true, append(result.Applications, finding.Application{Name: name})
			}
		}
	}
	p.dropContext(result)
}
