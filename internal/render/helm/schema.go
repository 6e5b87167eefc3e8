package helm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/willrun/willrun/internal/prose"
)

// schemaError lists the values that a chart's values.schema.json refuses.
type schemaError struct{ faults []schemaFault }

func (e *schemaError) Error() string { return e.faults[0].String() }

type schemaFault struct {
	chart   string
	path    []string
	problem string
}

func (f schemaFault) String() string {
	if len(f.path) == 0 {
		return fmt.Sprintf("the schema of chart %s refuses the values: %s", f.chart, f.problem)
	}
	return fmt.Sprintf("the schema of chart %s refuses the value %s: %s", f.chart, strings.Join(f.path, "."), f.problem)
}

// validateValues follows Helm's ValidateAgainstSchema, but keeps each fault's path.
func validateValues(chart *chartv2.Chart, values map[string]any) error {
	faults := schemaFaults(chart, values, nil)
	if len(faults) == 0 {
		return nil
	}
	slices.SortFunc(faults, func(a, b schemaFault) int { return cmp.Compare(a.String(), b.String()) })
	return &schemaError{faults: faults}
}

func schemaFaults(chart *chartv2.Chart, values map[string]any, prefix []string) []schemaFault {
	var faults []schemaFault
	if chart.Schema != nil {
		if err := validateAgainst(values, chart.Schema); err != nil {
			faults = parseSchemaFaults(err.Error(), chart.Name(), prefix)
		}
	}
	for _, subchart := range chart.Dependencies() {
		if own, ok := values[subchart.Name()].(map[string]any); ok {
			faults = append(faults, schemaFaults(subchart, own, append(slices.Clone(prefix), subchart.Name()))...)
		}
	}
	return faults
}

var (
	schemaLine         = regexp.MustCompile(`^\s*- at '(.*?)': (.*)$`)
	patternMismatch    = regexp.MustCompile(`^'.*' (does not match pattern|is not valid) `)
	additionalProperty = regexp.MustCompile(`^additional properties '(.*)' not allowed$`)
	pointerEscapes     = strings.NewReplacer("~1", "/", "~0", "~")
)

// parseSchemaFaults reads the validator's report, of which Helm passes on only the text.
func parseSchemaFaults(report, chart string, prefix []string) []schemaFault {
	var faults []schemaFault
	// A line that ends a choice, such as anyOf, takes in the lines below it.
	choiceIndent := -1
	for line := range strings.Lines(report) {
		match := schemaLine.FindStringSubmatch(strings.TrimRight(line, "\n"))
		if match == nil {
			continue
		}
		// The value itself may be a password.
		indent, problem := strings.Index(line, "-"), patternMismatch.ReplaceAllString(match[2], "it $1 ")
		if choiceIndent >= 0 && indent > choiceIndent {
			faults[len(faults)-1].problem += "; " + problem
			continue
		}
		choiceIndent = -1
		path := slices.Clone(prefix)
		for _, key := range strings.Split(match[1], "/")[1:] {
			path = append(path, pointerEscapes.Replace(key))
		}
		if keys := additionalProperty.FindStringSubmatch(problem); keys != nil {
			for key := range strings.SplitSeq(keys[1], "', '") {
				faults = append(faults, schemaFault{chart, append(slices.Clone(path), key), "no such key is allowed"})
			}
			continue
		}
		if problem == "validation failed" || strings.HasPrefix(problem, "'allOf'") {
			continue
		}
		if strings.HasPrefix(problem, "'anyOf'") || strings.HasPrefix(problem, "'oneOf'") {
			choiceIndent = indent
		}
		faults = append(faults, schemaFault{chart, path, problem})
	}
	if len(faults) == 0 {
		return []schemaFault{{chart, prefix, prose.OneLine(report)}}
	}
	return faults
}

var schemaReference = regexp.MustCompile(`"\$(ref|dynamicRef|schema)"\s*:\s*"([^"#][^"]*)"`)

// unfollowedReference says why the validator must not be given a chart's schemas, or returns "".
// It would read any file or URL that they name.
func unfollowedReference(chart *chartv2.Chart, offline bool) string {
	for _, match := range schemaReference.FindAllSubmatch(chart.Schema, -1) {
		switch target := strings.ReplaceAll(string(match[2]), `\/`, "/"); {
		case strings.HasPrefix(target, "urn:"), string(match[1]) == "schema" && strings.Contains(target, "://json-schema.org/"):
		case !strings.HasPrefix(target, "http://") && !strings.HasPrefix(target, "https://"):
			return "it refers to a file outside the chart"
		case offline:
			return "it refers to a URL, which --offline does not fetch"
		}
	}
	for _, subchart := range chart.Dependencies() {
		if why := unfollowedReference(subchart, offline); why != "" {
			return why
		}
	}
	return ""
}
