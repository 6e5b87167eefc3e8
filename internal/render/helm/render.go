package helm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
	"github.com/willrun/willrun/internal/scrub"
)

// Job is everything that decides what a chart renders, whoever installs it.
type Job struct {
	Chart   *source.Chart
	Layers  []Layer
	Release install.Release
	Upgrade bool
	// Revision is that of an upgrade. It is 0 for a chart that does not read it.
	Revision int
	Target   install.Target
	// SkipCRDs leaves out the crds folder, and SkipSchema the check against values.schema.json.
	SkipCRDs, SkipSchema bool
	// HelmVersion is the major version of the Helm that reads the values files, or 0 for the one that is built in.
	HelmVersion int
	// TemplateOnly is `helm template`: the crds folder is not installed first, so it does not count in .Capabilities.
	TemplateOnly bool
	// AppliesCRDs means that the installer sends the crds folder before it renders an upgrade, as Flux does and Helm does not.
	AppliesCRDs bool
	// IsPatched means that a post-renderer changes what the templates give.
	IsPatched bool
	// RunsTests means that the chart's tests are a part of its install.
	RunsTests bool
	// Action holds the settings of the install that no object shows. A release is not the same in two revisions if they differ.
	Action any
	// experiment marks a render whose objects are only compared, and never installed.
	experiment bool

	// unjudged marks one whose values are the same as in another revision.
	unjudged bool
	// Owner is the Application or HelmRelease that asks for the render, and OwnerAt where it is written.
	Owner   finding.Object
	OwnerAt manifest.Source
	// Inline is where the owner takes values that are written in it.
	Inline Location

	// runaway keeps the limit that a render of this job was left behind at. That render goes on, so no other is started.
	runaway *atomic.Pointer[error]
}

// Rendered is what a chart's templates give.
type Rendered struct {
	CRDs []*manifest.Object
	// Objects are in Helm's install order, and Hooks in its order of kinds.
	Objects []*manifest.Object
	Hooks   []Hook
	// Texts holds the YAML of each object that has a document to itself, for a post-renderer.
	Texts map[*manifest.Object]string
	// IsRough marks a render for a trial, in which the faults of its objects are of no interest.
	IsRough bool
	// notes and manifest are as Helm keeps them in its record.
	notes, manifest string
	lookups         []install.Lookup
	// derived is nil unless revisions share the render.
	derived map[derivation]any
}

// Hook is an object that Helm sends at an event of the release.
type Hook struct {
	*releasev1.Hook
	Object *manifest.Object
}

// IsTest reports whether `helm test` runs the hook.
func (h Hook) IsTest() bool { return slices.Contains(h.Events, releasev1.HookTest) }

// Render is the one way in which a chart is rendered, for the command line, Kustomize, Argo CD and Flux alike.
// It reports what would stop Helm, and returns nil if that leaves nothing to check. The error is that of a limit.
func Render(env install.Env, job Job) (*Rendered, error) {
	job.runaway = &atomic.Pointer[error]{}
	if env.Files.Surveying() {
		// A survey needs no findings, and so none of the work behind them.
		job.SkipSchema = true
		values, _ := MergeLayers(job.Layers)
		rendered, err := job.run(values)
		return rendered, onlyExceeded(err)
	}
	revision, _ := env.Files.Revision.(*Revision)
	ahead, _ := env.Files.Ahead.(*Ahead)
	met := revision.treatmentOf(job)
	if met.isRough {
		job = job.withoutTests()
	}
	if env.Files.Rehearsing {
		if !met.isLeft && !met.wasRendered {
			job.SkipSchema = job.SkipSchema || unfollowedReference(job.Chart.Chart, env.Files.Offline) != ""
			ahead.start(job)
		}
		return nil, nil
	}
	revision.meet(met)
	if met.isLeft {
		return nil, nil
	}
	job = job.withAppliedCRDs()
	words := scrub.Words{}
	if !met.wasRendered {
		words = learnChart(env.Scrubber, job)
	}
	if !checkChart(env.Out, job) {
		return nil, nil
	}
	reportWriting(env.Out, job)
	values, err := MergeLayers(job.Layers)
	if err != nil {
		reportChartError(env, job, err)
		return nil, onlyExceeded(err)
	}
	if known, isChart := env.Out.Part.Chart.(*content); isChart && known.chart == job.Chart {
		known.values = values
	}
	if why := unfollowedReference(job.Chart.Chart, env.Files.Offline); why != "" && !job.SkipSchema {
		job.SkipSchema = true
		env.Out.AddGap(job.valuesGap("values.schema.json", why))
	}
	lookups := lookupRecord{}
	job.Target = lookups.recording(job.Target)
	rendered, err := revision.run(job, met, lookups, func() (*Rendered, error) { return ahead.run(job, values) })
	switch _, invalid := errors.AsType[*schemaError](err); {
	case limit.IsExceeded(err):
		return nil, err
	case invalid:
		// The rest is still worth checking, if the templates can take these values.
		reportChartError(env, job, err)
		job.SkipSchema = true
		if rendered, err = job.run(values); err != nil {
			return nil, onlyExceeded(err)
		}
	case err != nil:
		reportChartError(env, job, err)
		doubtFailure(env.Out, job, lookups)
	}
	if rendered != nil && met.isRough {
		rendered.IsRough = true
		return rendered, nil
	} else if rendered != nil {
		if !met.wasRendered || len(lookups) > 0 {
			learnRendered(env.Scrubber, rendered.All(), words)
		}
		doubtRedacted(env.Out, job, values, rendered, lookups)
		rendered.lookups = lookups.made()
	}
	job.Target, job.unjudged = lookups.replaying(job.Target), met.isUnjudged
	judgeValues(env.Out, job, values, rendered, err)
	return rendered, job.exceeded()
}

func (job Job) withAppliedCRDs() Job {
	if job.AppliesCRDs {
		definitions, _ := job.Chart.CRDsOf(job.Chart.Chart) // The render reports a file that does not parse.
		job.Target.APIVersions = slices.Concat(job.Target.APIVersions, install.DefinedAPIVersions(definitions))
	}
	return job
}

func onlyExceeded(err error) error {
	if limit.IsExceeded(err) {
		return err
	}
	return nil
}

// exceeded returns the limit that a render of the job ran away at, or nil.
func (job Job) exceeded() error {
	if err := job.runaway.Load(); err != nil {
		return *err
	}
	return nil
}

func (job Job) valuesGap(part, why string) finding.Gap {
	subject := cmp.Or(job.Owner, finding.SourceNamed(job.Chart.Path))
	return finding.Gap{Code: finding.ValuesNotChecked, Subject: subject, What: part + " of chart " + job.Chart.Name(), Why: why}
}

// run renders the chart with merged values. It changes neither the job nor the values, and reports nothing.
func (job Job) run(values map[string]any) (*Rendered, error) {
	if err := job.exceeded(); err != nil {
		return nil, err
	}
	watch := &limit.Watch{What: job.Chart.Path + ": the render of chart " + job.Chart.Name()}
	if lookup := job.Target.Lookup; lookup != nil {
		job.Target.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			defer watch.Pause()()
			return lookup(apiVersion, kind, namespace, name)
		}
	}
	var failure error
	rendered, runaway := limit.Run(watch, func() (rendered *Rendered, _ error) {
		rendered, failure = job.runUnwatched(values)
		return rendered, nil
	})
	if runaway != nil {
		job.runaway.Store(&runaway)
		return nil, runaway
	}
	return rendered, failure
}

// runUnwatched follows Helm's action.Install.RunWithContext and renderResources, which cannot run without a cluster's client.
func (job Job) runUnwatched(values map[string]any) (*Rendered, error) {
	chart, values := job.Chart.Copy(), copyValues(values)
	if err := chartutil.ProcessDependencies(chart, values); err != nil {
		return nil, err
	}
	rendered := &Rendered{}
	capabilities, err := job.capabilities()
	if err != nil {
		return nil, err
	}
	if !job.SkipCRDs {
		if rendered.CRDs, err = job.Chart.CRDsOf(chart); err != nil {
			return nil, err
		}
	}
	if !job.Upgrade && !job.TemplateOnly {
		capabilities.APIVersions = append(capabilities.APIVersions, install.DefinedAPIVersions(rendered.CRDs)...)
	}
	release := common.ReleaseOptions{
		Name: job.Release.Name, Namespace: job.Release.Namespace, Revision: 1, IsInstall: !job.Upgrade, IsUpgrade: job.Upgrade,
	}
	if job.Upgrade {
		release.Revision = max(job.Revision, 2)
	}
	top, err := commonutil.ToRenderValuesWithSchemaValidation(chart, values, release, capabilities, true)
	if err != nil {
		return nil, err
	}
	if coalesced, ok := top["Values"].(common.Values); ok && !job.SkipSchema {
		if err := validateValues(chart, coalesced); err != nil {
			return nil, err
		}
	}
	paths := job.Chart.TemplatePaths(chart)
	var bounds TemplateBounds
	funcs := bounds.On(TemplateFuncs(job.Target))
	if job.experiment {
		maps.Copy(funcs, standInCryptography())
	}
	files, err := engine.Engine{CustomTemplateFuncs: funcs}.Render(chart, top)
	if err != nil && bounds.Exceeded != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(locateTemplateError(err, paths).At, job.Chart.Locate("")), bounds.Exceeded)
	} else if err == nil {
		err = rendered.addFiles(files, paths)
	}
	if err != nil {
		return nil, locateTemplateError(err, paths)
	}
	return rendered, nil
}

func (job Job) capabilities() (*common.Capabilities, error) {
	capabilities := common.DefaultCapabilities.Copy()
	if job.Target.KubeVersion != "" {
		version, err := common.ParseKubeVersion(job.Target.KubeVersion)
		if err != nil {
			return nil, fmt.Errorf("%q is not a Kubernetes version", job.Target.KubeVersion)
		}
		capabilities.KubeVersion = *version
		if !job.TemplateOnly {
			// Only --kube-version is cut down to its numbers. An install compares the server's whole string.
			capabilities.KubeVersion = common.KubeVersion{Version: version.Version, Major: version.Major, Minor: version.Minor}
		}
	}
	if job.TemplateOnly {
		// `helm template` adds --api-versions to the list that is compiled into it.
		capabilities.APIVersions = slices.Concat(capabilities.APIVersions, job.Target.APIVersions)
	} else {
		capabilities.APIVersions = slices.Clone(job.Target.APIVersions)
	}
	return capabilities, nil
}

func (c *Rendered) addFiles(files, paths map[string]string) error {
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
			return nil, install.Refuse(finding.ChartTemplateFailed, manifest.Source{File: paths[name]}, "%v", err)
		}
		if len(objects) == 1 && !strings.Contains(text, "\nitems:") {
			c.Texts[objects[0]] = text
		}
		return objects, nil
	}
	c.Texts = map[*manifest.Object]string{}
	var text strings.Builder
	for _, one := range manifests {
		fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", one.Name, one.Content)
		// The line break that Helm adds becomes a part of a block scalar that ends the file.
		objects, err := parse(one.Name, one.Content+"\n")
		if err != nil {
			return err
		}
		c.Objects = append(c.Objects, objects...)
	}
	c.manifest = text.String()
	for _, hook := range hooks {
		objects, err := parse(hook.Path, strings.TrimSuffix(hook.Manifest, "\n")+"\n")
		if err != nil {
			return err
		}
		for _, object := range objects {
			c.Hooks = append(c.Hooks, Hook{Hook: hook, Object: object})
		}
	}
	return nil
}

// All lists every object, as `helm template --include-crds` prints them.
func (c *Rendered) All() []*manifest.Object {
	objects := slices.Concat(c.CRDs, c.Objects)
	for _, hook := range c.Hooks {
		objects = append(objects, hook.Object)
	}
	return objects
}
