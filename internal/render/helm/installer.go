// Package helm renders charts for every installer, judges their values, and installs those of the command line.
package helm

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// Installer installs the charts that the command line names, as `helm upgrade --install` with the user's flags would.
type Installer struct {
	install.NoResources
	// Applying says which Helm it is, and how that applies.
	Applying  install.Flags
	options   Options
	namespace string

	loaded []*source.Chart
	// unread counts the charts that are gaps, or that are left to another tool.
	unread int
	// usedRepo is set once a chart is taken from --repo, and usedVersion once --version has chosen one.
	usedRepo, usedVersion bool
}

// New returns the installer of the charts that share one set of flags.
func New(options Options, namespace string) *Installer {
	return &Installer{options: options, namespace: cmp.Or(namespace, "default")}
}

func (*Installer) Name() string { return "Helm" }

// Sources is nil: `fix` changes a chart through its values, and ChartValues.Layers says where those are written.
func (*Installer) Sources(finding.Object) *install.Sources { return nil }

func (*Installer) HasInstalled(object kube.Object) bool {
	return install.ReleaseNamedBy(object).Name != ""
}

// Read takes a Chart.yaml for its chart.
func (i *Installer) Read(env install.Env, path string) ([]install.Input, error) {
	if filepath.Base(path) != ChartFile {
		return nil, nil
	}
	chart, err := env.Files.Fetcher.ChartAt(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	return []install.Input{i.Add(chart)}, nil
}

// Add returns the input that installs a chart.
func (i *Installer) Add(chart *source.Chart) install.Input {
	i.loaded = append(i.loaded, chart)
	release := install.Release{Name: cmp.Or(i.options.Release, defaultReleaseName(chart.Name())), Namespace: i.namespace}
	return install.Input{
		Path:        chart.File(ChartFile),
		Application: "release " + release.Namespace + "/" + release.Name,
		Install:     func(env install.Env) ([]install.Step, error) { return i.installChart(env, chart, release) },
		// A survey must not use up standard input.
		MayDeliver: MayRenderResources(chart) && !slices.Contains(i.options.Values.ValueFiles, "-"),
	}
}

// AddUnread counts a chart that is not rendered, so that its flags are no mistake.
func (i *Installer) AddUnread() { i.unread++ }

// Fetch is Add for a chart in a repository or a registry.
func (i *Installer) Fetch(files *install.Files, ref source.ChartRef) (install.Input, error) {
	flags := i.options
	ref.Access = flags.Access
	i.usedRepo = i.usedRepo || ref.Repository == flags.Repo
	switch {
	case flags.Version != "" && ref.Version != "" && flags.Version != ref.Version:
		return install.Input{}, fmt.Errorf("%s: --version asks for %s", ref, flags.Version)
	case flags.Version != "":
		ref.Version, i.usedVersion = flags.Version, true
	case flags.Devel && ref.Version == "":
		ref.Version = ">0.0.0-0"
	}
	chart, err := files.Fetcher.Chart(files.Ctx, ref)
	if errors.Is(err, source.ErrOffline) {
		i.AddUnread()
		gap := install.CannotCheck(finding.SourceUnavailable, ref.String(), "%v", err)
		return install.Input{Path: ref.String(), Install: func(env install.Env) ([]install.Step, error) {
			i.noteGiven(&env.Out.Part.Given)
			return nil, gap
		}}, nil
	} else if err != nil {
		return install.Input{}, fmt.Errorf("%s: %w", ref, err)
	}
	return i.Add(chart), nil
}

// action holds the flags that say how a chart is installed.
func (i *Installer) action() []any {
	flags := i.options
	return []any{i.Applying, flags.CreateNamespace, flags.NoHooks, flags.TakeOwnership}
}

func (i *Installer) noteGiven(given *install.Given) {
	flags, set := i.options, i.options.Values
	given.AddPaths(set.ValueFiles...)
	for _, assignment := range set.FileValues {
		key, path, _ := strings.Cut(assignment, "=")
		given.AddSettings(key)
		given.AddPaths(path)
	}
	given.AddSettings(i.action(), i.namespace, flags.Release, flags.SkipCRDs)
	given.AddSettings(set.Values, set.StringValues, set.JSONValues, set.LiteralValues)
}

func (i *Installer) installChart(env install.Env, chart *source.Chart, release install.Release) ([]install.Step, error) {
	i.noteGiven(&env.Out.Part.Given)
	env.Out.Part.Given.AddPaths(chart.Dir)
	flags, target := i.options, env.Cluster.Target
	env.Out.Part.Chart = ContentOf(chart)
	layers, err := flagLayers(env.Files, flags)
	if err == nil && flags.DependencyUpdate {
		err = FetchDependencies(env.Files, chart, nil)
	}
	if err != nil {
		return nil, err
	}
	job := ReleaseJob(target, chart, release, layers)
	if given, _ := MergeLayers(layers); job.Upgrade && len(given) == 0 && target.StoredValues != nil {
		// As in Helm's reuseValues. They are kept in a Secret, and the user did not write them now.
		if stored := target.StoredValues(release); len(stored) > 0 {
			job.Layers = []Layer{StoredLayer(stored)}
		}
	}
	how, err := i.Applying.ForHelm()
	if err != nil {
		return nil, err
	}
	job.HelmVersion, job.Action = i.Applying.HelmVersion, i.action()
	job.SkipCRDs, job.SkipSchema = flags.SkipCRDs, flags.SkipSchemaValidation
	rendered, err := Render(env, job)
	if err != nil || rendered == nil {
		return nil, err
	}
	if len(rendered.All()) == 0 {
		return nil, fmt.Errorf("%s: with these values the chart renders no Kubernetes object", chart.Path)
	}
	action := Action{
		CreateNamespace: flags.CreateNamespace, NoHooks: flags.NoHooks, TakeOwnership: flags.TakeOwnership,
		CRDs: install.Keep, RecordedIn: release.Namespace, MaxHistory: 10, Apply: how, Version: i.Applying.HelmVersion,
		NamespaceAdvice: "Give Helm --create-namespace, for the release's own namespace." + install.OtherNamespaces,
	}
	if job.Upgrade {
		action.CRDs = install.Skip
	}
	return Steps(job, rendered, action)
}

var notInReleaseName = regexp.MustCompile(`[^a-z0-9]+`)

// defaultReleaseName is the chart's name, made valid: a name that the user never chose must not be an error.
func defaultReleaseName(chartName string) string {
	if validReleaseName(chartName) {
		return chartName
	}
	name := notInReleaseName.ReplaceAllString(strings.ToLower(chartName), "-")
	if name = strings.Trim(name[:min(len(name), MaxReleaseName)], "-"); name == "" {
		return "release"
	}
	return name
}
