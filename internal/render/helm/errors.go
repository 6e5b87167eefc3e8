package helm

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// MaxReleaseName is the length of the longest name that Helm takes.
const MaxReleaseName = 53

func validReleaseName(name string) bool { return chartutil.ValidateReleaseName(name) == nil }

// checkChart reports what Helm refuses before it looks at a value, and says whether a render is worth trying.
func checkChart(out *install.Output, job Job) bool {
	chart, usable := job.Chart, true
	fail := func(code finding.Code, at manifest.Source, format string, args ...any) {
		out.AddError(code, job.Owner, at, fmt.Sprintf(format, args...))
	}
	if chart.IsLibrary() {
		fail(finding.ChartNotInstallable, chart.Locate("type"), "chart %s is a library, which Helm does not install", chart.Name())
		return false
	}
	if !validReleaseName(job.Release.Name) {
		fail(finding.ReleaseNameInvalid, job.OwnerAt,
			"the release name %q is not valid: it must be at most %d lower-case letters, digits, dashes and dots",
			job.Release.Name, MaxReleaseName)
		usable = false
	}
	for _, missing := range missingDependencies(chart.Chart) {
		at := chart.Locate("dependencies[" + strconv.Itoa(slices.Index(chart.Metadata.Dependencies, missing)) + "]")
		const format = "chart %s depends on %s, which is missing in its charts folder"
		fail(finding.ChartDependencyMissing, at, format, chart.Name(), missing.Name)
		usable = false
	}
	if wanted := chart.Metadata.KubeVersion; wanted != "" {
		if capabilities, err := job.capabilities(); err == nil && !chartutil.IsCompatibleRange(wanted, capabilities.KubeVersion.String()) {
			fail(finding.ChartKubeVersion, chart.Locate("kubeVersion"), "chart %s %s requires kubeVersion %s, and the cluster runs %s",
				chart.Name(), chart.Metadata.Version, wanted, capabilities.KubeVersion.Version)
			if numbers, suffix, _ := strings.Cut(capabilities.KubeVersion.Version, "-"); chartutil.IsCompatibleRange(wanted, numbers) {
				out.LastFinding().Advice = "Helm takes -" + suffix + " for a pre-release, which this range leaves out. " +
					"In Chart.yaml, add -0 to each version of the range, as in >=1.25.0-0."
			}
		}
	}
	return usable
}

func reportChartError(env install.Env, job Job, err error) {

	lendSecretLayers(env.Scrubber, job)
	var invalid *schemaError
	var refused *install.Refusal
	var unparsed *layerError
	switch {
	case errors.As(err, &invalid):
		for _, fault := range invalid.faults {
			at := cmp.Or(locateValue(job.Layers, fault.path), job.OwnerAt, manifest.Source{File: job.Chart.File("values.schema.json")})
			env.Out.AddError(finding.ChartValuesInvalid, job.Owner, at, fault.String())
			env.Out.LastFinding().Value = values.PathOf(fault.path...).String()
		}
	case errors.As(err, &unparsed) && unparsed.origin.Locate != nil:
		env.Out.AddError(finding.ChartTemplateFailed, job.Owner, unparsed.origin.Locate(""), err.Error())
	case errors.As(err, &refused):
		env.Out.AddError(refused.Code, job.Owner, cmp.Or(refused.At, job.OwnerAt), "chart "+job.Chart.Name()+": "+refused.Message)
	default:
		at := cmp.Or(job.OwnerAt, job.Chart.Locate(""))
		env.Out.AddError(finding.ChartTemplateFailed, job.Owner, at, "chart "+job.Chart.Name()+": "+prose.OneLine(err.Error()))
	}
}

var (
	templatePlace = regexp.MustCompile(`([^\s()"]+/templates/[^\s():"]+)(?::(\d+))?`)
	errorPreamble = regexp.MustCompile(`^(?:execution|parse) error (?:at|in) \([^)]*\): `)
	// The YAML parser's line is one of the output, which the user never sees.
	outputPreamble = regexp.MustCompile(`^YAML parse error on \S+ ` +
		`(?:error converting YAML to JSON: |error unmarshaling JSON: while decoding JSON: )?(?:yaml: |json: )?(?:line \d+: )?`)
	// QuotedOutput finds where a YAML parser quotes its input, which may be secret.
	QuotedOutput = regexp.MustCompile("`[^`]*`|'[^']*' referenced|(?:invalid|unsupported) map key.*")
)

// locateTemplateError turns Helm's error, which is only text, into a refusal at the template that it names last:
// with nested includes that is the innermost.
func locateTemplateError(err error, paths map[string]string) *install.Refusal {
	if refused := (*install.Refusal)(nil); errors.As(err, &refused) {
		return refused
	}
	message := prose.OneLine(err.Error())
	var at manifest.Source
	for _, place := range templatePlace.FindAllStringSubmatch(message, -1) {
		line, _ := strconv.Atoi(place[2])
		if file := paths[place[1]]; file != "" && (line > 0 || at.File == "") {
			at = manifest.Source{File: file, Line: line}
		}
	}
	if preamble := outputPreamble.FindString(message); preamble != "" {
		cause := QuotedOutput.ReplaceAllString(message[len(preamble):], "(text left out)")
		message = "the template's output is not a valid manifest: " + cause
	} else if last := strings.LastIndex(message, `" at <`); last >= 0 {
		message = "the template fails " + message[last+2:]
	}
	return install.Refuse(finding.ChartTemplateFailed, at, "%s", errorPreamble.ReplaceAllString(message, ""))
}
