package render

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// installInput installs a chart that the command line names, as `helm upgrade --install` with the user's flags would.
func (r *renderer) installInput(chart *source.Chart) error {
	helm := r.options.Helm
	r.part.chart = &chartContent{chart: chart.Chart}
	layers, err := r.flagLayers()
	if err == nil && helm.DependencyUpdate {
		err = r.fetchDependencies(chart, nil)
	}
	var refused *refusal
	if errors.As(err, &refused) {
		r.report(refused, noOwner)
		return nil
	} else if err != nil {
		return err
	}
	release := r.inputRelease(chart)
	job := r.releaseJob(chart, release, layers)
	if given, _ := mergeLayers(layers); job.upgrade && len(given) == 0 && r.target.StoredValues != nil {
		// As in Helm's reuseValues. They are kept in a Secret, and the user did not write them now.
		if stored := r.target.StoredValues(release); len(stored) > 0 {
			job.layers = []valueLayer{{document: stored, origin: valueOrigin{name: "the installed release's values", secret: true, chartsOwn: true}}}
		}
	}
	job.skipCRDs, job.skipSchema = helm.SkipCRDs, helm.SkipSchemaValidation
	rendered := r.renderChart(job)
	if rendered == nil {
		return nil
	}
	if len(rendered.crds)+len(rendered.objects)+len(rendered.hooks) == 0 {
		return fmt.Errorf("%s: with these values the chart renders no Kubernetes object", chart.Path)
	}
	action := helmInstall{createNamespace: helm.CreateNamespace, noHooks: helm.NoHooks, takeOwnership: helm.TakeOwnership, crds: install.Keep}
	if job.upgrade {
		action.crds = install.Skip
	}
	action.recordedIn = job.release.Namespace
	return r.addRelease(job, rendered, action)
}

func (r *renderer) inputRelease(chart *source.Chart) install.Release {
	return install.Release{Name: cmp.Or(r.options.Helm.Release, defaultReleaseName(chart.Name())), Namespace: r.namespace()}
}

var notInReleaseName = regexp.MustCompile(`[^a-z0-9]+`)

// defaultReleaseName is the chart's name, made valid: a name that the user never chose must not be an error.
func defaultReleaseName(chartName string) string {
	if validReleaseName(chartName) {
		return chartName
	}
	name := notInReleaseName.ReplaceAllString(strings.ToLower(chartName), "-")
	if name = strings.Trim(name[:min(len(name), maxReleaseName)], "-"); name == "" {
		return "release"
	}
	return name
}

// flagLayers reads the value flags in Helm's order of precedence, which is not their order on the command line.
func (r *renderer) flagLayers() ([]valueLayer, error) {
	flags := r.options.Helm.Values
	var layers []valueLayer
	for _, path := range flags.ValueFiles {
		text, err := r.readValuesFile(path)
		if err != nil {
			return nil, err
		}
		name := source.Redact(path)
		if path == "-" {
			name = stdinName
		}
		layer, err := fileLayer(name, text)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	readOnce := remember(r.readValuesFile)
	for _, flag := range []struct {
		syntax setSyntax
		texts  []string
	}{
		{setJSON, flags.JSONValues}, {setTyped, flags.Values}, {setString, flags.StringValues},
		{setFile, flags.FileValues}, {setLiteral, flags.LiteralValues},
	} {
		for _, text := range flag.texts {
			origin := valueOrigin{name: string(flag.syntax) + " " + text, home: Home{Form: InFlag}}
			layers = append(layers, valueLayer{origin: origin, assignment: text, syntax: flag.syntax, readFile: readOnce})
		}
	}
	// A flag that does not parse is a mistake in the command, not a finding.
	_, err := mergeLayers(layers)
	return layers, err
}
