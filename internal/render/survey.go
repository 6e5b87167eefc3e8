package render

import (
	"path/filepath"
	"slices"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// survey is what a first, quick pass over the installers finds out. It fetches no chart.
//
// A folder that holds an Application often holds what the Application deploys too. Read on their own, those files
// would be checked a second time, without their namespace, values and variables.
type survey struct {
	// claimed holds the files that installers read.
	claimed map[string]bool
	// roots are the installers that deliver themselves, as Flux's bootstrap does.
	roots map[objectKey]bool
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func (r *renderer) claim(path string) {
	if r.survey != nil {
		r.survey.claimed[realPath(path)] = true
	}
}

func (r *renderer) markRoot(key objectKey) {
	if r.survey != nil {
		r.survey.roots[key] = true
	}
}

// withoutClaimed leaves out the inputs that an installer among the inputs deploys.
func (r *renderer) withoutClaimed(items []inputItem) []inputItem {
	holdsInstaller := func(item inputItem) bool {
		return slices.ContainsFunc(item.objects, func(object *manifest.Object) bool { return isInstaller(object.GVK.GroupKind()) })
	}
	if !slices.ContainsFunc(items, holdsInstaller) {
		return items
	}
	scout := newRenderer(r.ctx, r.options, r.target, r.fetcher)
	scout.survey = &survey{claimed: map[string]bool{}, roots: map[objectKey]bool{}}
	for _, item := range items {
		scout.addStep(install.Step{Objects: item.objects, Namespace: item.namespace()})
	}
	scout.settle(Plan{}, "", "", nil)
	scout.followInstallers()
	r.destinations.foresee(scout.destinations)

	var kept []inputItem
	var roots []*installer
	for _, item := range items {
		if !scout.survey.claimed[realPath(item.path)] {
			kept = append(kept, item)
			continue
		}
		for _, object := range item.objects {
			switch key := keyOf(object, item.namespace()); {
			case scout.survey.roots[key]:
				roots = append(roots, &installer{Object: object, key: key, locate: object.Locate})
			case belongsToInstaller(key.GroupKind) && !isInstaller(key.GroupKind), key.Kind == "ConfigMap" && key.namespace == fluxHome:
				// A root reads its source and its variables before it has delivered them.
				r.known[key] = object
			}
		}
	}
	r.enqueue(roots)
	return kept
}

// renderFor renders an installer's chart. A survey needs no findings, and so none of the work behind them.
func (r *renderer) renderFor(job chartJob) *renderedChart {
	if r.survey == nil {
		return r.renderChart(job)
	}
	job.skipSchema = true
	values, _ := mergeLayers(job.layers)
	rendered, err := job.run(values)
	limit.Stop(r.ctx, err)
	return rendered
}
