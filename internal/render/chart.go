package render

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// chartJob is everything that decides what a chart renders, whoever installs it.
type chartJob struct {
	chart   *source.Chart
	layers  []valueLayer
	release install.Release
	upgrade bool
	target  install.Target
	// skipCRDs leaves out the crds folder, and skipSchema the check against values.schema.json.
	skipCRDs, skipSchema bool
	// templateOnly is `helm template`: the crds folder is not installed first, so it does not count in .Capabilities.
	templateOnly bool
	// experiment marks a render whose objects are only compared, and never installed.
	experiment bool
	// owner is the Application or HelmRelease that asks for the render, and ownerAt where it is written.
	owner   finding.Object
	ownerAt manifest.Source
	// inline is where the owner takes values that are written in it.
	inline Home
}

// noOwner is the owner of what the command line names.
var noOwner finding.Object

// renderedChart is what a chart's templates give.
type renderedChart struct {
	crds []*manifest.Object
	// objects are in Helm's install order, and hooks in its order of kinds.
	objects []*manifest.Object
	hooks   []chartHook
	notes   string
}

type chartHook struct {
	*releasev1.Hook
	object *manifest.Object
}

// renderChart is the one way in which a chart is rendered, for the command line, Argo CD and Flux alike.
// It reports what would stop Helm, and returns nil if that leaves nothing to check.
func (r *renderer) renderChart(job chartJob) *renderedChart {
	words := r.learnChart(job)
	if !r.checkChart(job) {
		return nil
	}
	r.reportWriting(job)
	values, err := mergeLayers(job.layers)
	if err != nil {
		r.reportChartError(job, err)
		return nil
	}
	if known := r.part.chart; known != nil && known.chart == job.chart.Chart {
		known.values = values
	}
	if why := unfollowedReference(job.chart.Chart, r.options.Offline); why != "" && !job.skipSchema {
		job.skipSchema = true
		r.plan.Gaps = append(r.plan.Gaps, finding.Gap{What: "values.schema.json of chart " + job.chart.Name(), Why: why})
	}
	lookups := lookupRecord{}
	job.target = lookups.recording(job.target)
	rendered, err := job.run(values)
	if invalid := (*schemaError)(nil); errors.As(err, &invalid) {
		// The rest is still worth checking, if the templates can take these values.
		r.reportChartError(job, err)
		job.skipSchema = true
		if rendered, err = job.run(values); err != nil {
			limit.Stop(r.ctx, err)
			return nil
		}
	} else if err != nil {
		r.reportChartError(job, err)
		r.doubtFailure(job, lookups)
	}
	if limit.IsExceeded(err) {
		return nil
	}
	if rendered != nil {
		r.learnRendered(rendered.all(), words)
	}
	job.target = lookups.replaying(job.target)
	r.judgeValues(job, values, rendered, err)
	return rendered
}

// run renders the chart with merged values. It changes neither the job nor the values, and reports nothing.
func (job chartJob) run(values map[string]any) (*renderedChart, error) {
	watch := &limit.Watch{What: job.chart.Path + ": the render of chart " + job.chart.Name()}
	if lookup := job.target.Lookup; lookup != nil {
		job.target.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			defer watch.Pause()()
			return lookup(apiVersion, kind, namespace, name)
		}
	}
	return limit.Run(watch, func() (*renderedChart, error) { return job.runUnwatched(values) })
}

// runUnwatched follows Helm's action.Install.RunWithContext and renderResources, which cannot run without a cluster's client.
func (job chartJob) runUnwatched(values map[string]any) (*renderedChart, error) {
	chart, values := job.chart.Copy(), copyValues(values)
	if err := chartutil.ProcessDependencies(chart, values); err != nil {
		return nil, err
	}
	rendered := &renderedChart{}
	capabilities, err := job.capabilities()
	if err != nil {
		return nil, err
	}
	if !job.skipCRDs {
		if rendered.crds, err = job.chart.CRDsOf(chart); err != nil {
			return nil, err
		}
	}
	if !job.upgrade && !job.templateOnly {
		capabilities.APIVersions = append(capabilities.APIVersions, definedAPIVersions(rendered.crds)...)
	}
	release := common.ReleaseOptions{
		Name: job.release.Name, Namespace: job.release.Namespace, Revision: 1, IsInstall: !job.upgrade, IsUpgrade: job.upgrade,
	}
	if job.upgrade {
		release.Revision = 2
	}
	top, err := commonutil.ToRenderValuesWithSchemaValidation(chart, values, release, capabilities, true)
	if err != nil {
		return nil, err
	}
	if coalesced, ok := top["Values"].(common.Values); ok && !job.skipSchema {
		if err := validateValues(chart, coalesced); err != nil {
			return nil, err
		}
	}
	paths := job.chart.TemplatePaths(chart)
	var bounds templateBounds
	funcs := bounds.on(templateFuncs(job.target))
	if job.experiment {
		maps.Copy(funcs, standInCryptography())
	}
	files, err := engine.Engine{CustomTemplateFuncs: funcs}.Render(chart, top)
	if err != nil && bounds.exceeded != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(locateTemplateError(err, paths).at, job.chart.Locate("")), bounds.exceeded)
	} else if err == nil {
		err = rendered.addFiles(files, paths)
	}
	if err != nil {
		return nil, locateTemplateError(err, paths)
	}
	return rendered, nil
}

func (job chartJob) capabilities() (*common.Capabilities, error) {
	capabilities := common.DefaultCapabilities.Copy()
	if job.target.KubeVersion != "" {
		version, err := common.ParseKubeVersion(job.target.KubeVersion)
		if err != nil {
			return nil, fmt.Errorf("%q is not a Kubernetes version", job.target.KubeVersion)
		}
		capabilities.KubeVersion = *version
	}
	if job.templateOnly {
		// `helm template` adds --api-versions to the list that is compiled into it.
		capabilities.APIVersions = slices.Concat(capabilities.APIVersions, job.target.APIVersions)
	} else {
		capabilities.APIVersions = slices.Clone(job.target.APIVersions)
	}
	return capabilities, nil
}

func (c *renderedChart) addFiles(files, paths map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			c.notes += files[name]
			delete(files, name)
		}
	}
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return err
	}
	parse := func(name, text string) ([]*manifest.Object, error) {
		objects, err := manifest.Reader{Generated: true}.Parse(paths[path.Clean(name)], []byte(text))
		if err != nil {
			return nil, refuse(finding.ChartTemplateFailed, manifest.Source{File: paths[name]}, "%v", err)
		}
		return objects, nil
	}
	for _, one := range manifests {
		objects, err := parse(one.Name, one.Content)
		if err != nil {
			return err
		}
		c.objects = append(c.objects, objects...)
	}
	for _, hook := range hooks {
		objects, err := parse(hook.Path, hook.Manifest)
		if err != nil {
			return err
		}
		for _, object := range objects {
			c.hooks = append(c.hooks, chartHook{Hook: hook, object: object})
		}
	}
	return nil
}

// all lists every object, as `helm template --include-crds` prints them.
func (c *renderedChart) all() []*manifest.Object {
	objects := slices.Concat(c.crds, c.objects)
	for _, hook := range c.hooks {
		objects = append(objects, hook.object)
	}
	return objects
}

func missingDependencies(chart *chartv2.Chart) []*chartv2.Dependency {
	var missing []*chartv2.Dependency
	for _, wanted := range chart.Metadata.Dependencies {
		if !slices.ContainsFunc(chart.Dependencies(), func(held *chartv2.Chart) bool { return held.Name() == wanted.Name }) {
			missing = append(missing, wanted)
		}
	}
	return missing
}
