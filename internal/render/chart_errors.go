package render

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/values"
)

const maxReleaseName = 53

func validReleaseName(name string) bool { return chartutil.ValidateReleaseName(name) == nil }

// checkChart reports what Helm refuses before it looks at a value, and says whether a render is worth trying.
func (r *renderer) checkChart(job chartJob) bool {
	chart, usable := job.chart, true
	fail := func(code finding.Code, at manifest.Source, format string, args ...any) {
		r.report(refuse(code, at, format, args...), job.owner)
	}
	if chart.IsLibrary() {
		fail(finding.ChartNotInstallable, chart.Locate("type"), "chart %s is a library, which Helm does not install", chart.Name())
		return false
	}
	if !validReleaseName(job.release.Name) {
		fail(finding.ReleaseNameInvalid, job.ownerAt,
			"the release name %q is not valid: it must be at most %d lower-case letters, digits, dashes and dots",
			job.release.Name, maxReleaseName)
		usable = false
	}
	for _, missing := range missingDependencies(chart.Chart) {
		at := chart.Locate("dependencies[" + strconv.Itoa(slices.Index(chart.Metadata.Dependencies, missing)) + "]")
		fail(finding.ChartDependencyMissing, at, "chart %s depends on %s, which is missing in its charts folder", chart.Name(), missing.Name)
		usable = false
	}
	if wanted := chart.Metadata.KubeVersion; wanted != "" {
		if capabilities, err := job.capabilities(); err == nil && !chartutil.IsCompatibleRange(wanted, capabilities.KubeVersion.String()) {
			fail(finding.ChartKubeVersion, chart.Locate("kubeVersion"), "chart %s %s requires kubeVersion %s, and the cluster runs %s",
				chart.Name(), chart.Metadata.Version, wanted, capabilities.KubeVersion.Version)
		}
	}
	return usable
}

func (r *renderer) reportChartError(job chartJob, err error) {
	limit.Stop(r.ctx, err)
	r.lendSecretLayers(job)
	var invalid *schemaError
	var refused *refusal
	var unparsed *layerError
	switch {
	case errors.As(err, &invalid):
		for _, fault := range invalid.faults {
			at := cmp.Or(locateValue(job.layers, fault.path), job.ownerAt, manifest.Source{File: job.chart.File("values.schema.json")})
			r.addError(finding.ChartValuesInvalid, job.owner, at, fault.String())
			r.plan.Findings[len(r.plan.Findings)-1].Value = values.PathOf(fault.path...).String()
		}
	case errors.As(err, &unparsed) && unparsed.origin.locate != nil:
		r.addError(finding.ChartTemplateFailed, job.owner, unparsed.origin.locate(""), err.Error())
	case errors.As(err, &refused):
		r.addError(refused.code, job.owner, cmp.Or(refused.at, job.ownerAt), "chart "+job.chart.Name()+": "+refused.message)
	default:
		at := cmp.Or(job.ownerAt, job.chart.Locate(""))
		r.addError(finding.ChartTemplateFailed, job.owner, at, "chart "+job.chart.Name()+": "+prose.OneLine(err.Error()))
	}
}

var (
	templatePlace = regexp.MustCompile(`([^\s()"]+/templates/[^\s():"]+)(?::(\d+))?`)
	errorPreamble = regexp.MustCompile(`^(?:execution|parse) error (?:at|in) \([^)]*\): `)
	// The YAML parser's line is one of the output, which the user never sees.
	outputPreamble = regexp.MustCompile(`^YAML parse error on \S+ (?:error converting YAML to JSON: |error unmarshaling JSON: while decoding JSON: )?(?:yaml: |json: )?(?:line \d+: )?`)
	quotedOutput   = regexp.MustCompile("`[^`]*`|'[^']*' referenced|(?:invalid|unsupported) map key.*")
)

// locateTemplateError turns Helm's error, which is only text, into a refusal at the template that it names last:
// with nested includes that is the innermost.
func locateTemplateError(err error, paths map[string]string) *refusal {
	if refused := (*refusal)(nil); errors.As(err, &refused) {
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
		message = "the template's output is not a valid manifest: " + quotedOutput.ReplaceAllString(message[len(preamble):], "(text left out)")
	} else if last := strings.LastIndex(message, `" at <`); last >= 0 {
		message = "the template fails " + message[last+2:]
	}
	return refuse(finding.ChartTemplateFailed, at, "%s", errorPreamble.ReplaceAllString(message, ""))
}
