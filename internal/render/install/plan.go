package install

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

// Plan is everything that the inputs install.
type Plan struct {
	// Steps happen one after the other.
	Steps []Step
	// Findings are those of the render stage.
	Findings []finding.Finding
	Gaps     []finding.Gap
	// Notes say what was left out, such as a file in a folder that holds no object.
	Notes []string
	// Unseen is what would install objects and could not be rendered. MayBring says what follows from it.
	Unseen []Unseen
	// Routing is set where Applications go by the names of a fleet.
	Routing Routing
	// Context holds the applications that are in the plan only as parents and siblings of those that were asked for.
	Context map[string]bool
	// Resources are the Applications and Flux resources, by their application's name.
	Resources map[string]*Resource
	// Earlier is set where the plan is compared with that of an earlier revision.
	Earlier []Earlier
	// Unrendered then has a digest of what each application is given that could not be rendered.
	Unrendered map[string]string
	// Uninstalled are the applications whose release is to be removed, whether or not the cluster shows it.
	Uninstalled []string

	routes        map[routeKey]Route
	order         installOrder
	unknownValues []unknownValue
	// unknownObjects are those that a chart has made from a value which a snapshot does not keep.
	unknownObjects []finding.Object
}

// Fork returns a plan that one cluster may change. The objects never change, and stay shared.
func (p *Plan) Fork() Plan {
	fork := *p
	fork.Findings, fork.Gaps, fork.Notes = slices.Clone(p.Findings), slices.Clone(p.Gaps), slices.Clone(p.Notes)
	fork.Steps, fork.Unseen = slices.Clone(p.Steps), slices.Clone(p.Unseen)
	for i := range fork.Steps {
		fork.Steps[i].Objects = slices.Clone(fork.Steps[i].Objects)
	}
	return fork
}

// Route is what an object passes through between its file and the cluster.
type Route struct {
	// Kustomization is the file of the outermost kustomization that builds it, or "".
	Kustomization string
	// Installer is the Application or Flux resource that delivers it, if one does.
	Installer *manifest.Object
	// File is the file on the command line that an installer was given for it, such as a Chart.yaml, or "".
	File string
	// Input names the input that holds it.
	Input string
}

type routeKey struct {
	source manifest.Source
	object string
}

// RouteOf returns the route of one of the steps' objects.
func (p *Plan) RouteOf(object *manifest.Object) Route {
	return p.routes[routeKey{object.Source, object.String()}]
}

// NoteRoute changes what is known of an object's route.
func (o *Output) NoteRoute(object *manifest.Object, note func(*Route)) {
	route := o.RouteOf(object)
	note(&route)
	o.routes[routeKey{object.Source, object.String()}] = route
}
