package render

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// credit gives what was found since before to an application, unless it has one.
func (p *Plan) credit(before Plan, application string) {
	for i := len(before.Findings); i < len(p.Findings); i++ {
		p.Findings[i].Application = cmp.Or(p.Findings[i].Application, application)
	}
	for i := len(before.Gaps); i < len(p.Gaps); i++ {
		p.Gaps[i].Application = cmp.Or(p.Gaps[i].Application, application)
	}
}

// applications gives the application of each object by the name that findings call it.
func (p *Plan) applications() map[finding.Object]string {
	of := map[finding.Object]string{}
	for _, step := range p.Steps {
		for _, object := range step.Objects {
			application := p.applicationOf(step, object)
			name := finding.Object{Kind: object.GVK.Kind, Name: cmp.Or(object.Name, gjson.GetBytes(object.JSON, "metadata.generateName").Str)}
			// The scope of a kind is not known here, so both readings count.
			of[name] = cmp.Or(application, of[name])
			name.Namespace = cmp.Or(object.Namespace, step.Namespace, "default")
			of[name] = cmp.Or(application, of[name])
		}
	}
	return of
}

func (p *Plan) applicationOf(step install.Step, object *manifest.Object) string {
	if isInstaller(object.GVK.GroupKind()) {
		// What is wrong with an Application belongs with what it deploys.
		return keyOf(object, step.Namespace).String()
	}
	return cmp.Or(step.Application, p.RouteOf(object).input)
}

// Attribute gives each workload and finding its application, and lists the applications. Owners name, for what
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
	listed := map[string]bool{"": true}
	for _, step := range p.Steps {
		for _, object := range step.Objects {
			// An installer may go to another cluster. One that comes here has steps or findings of its own.
			if name := p.applicationOf(step, object); !listed[name] && !belongsToInstaller(object.GVK.GroupKind()) {
				listed[name], result.Applications = true, append(result.Applications, finding.Application{Name: name})
			}
		}
	}
}
