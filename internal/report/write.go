package report

import (
	"fmt"
	"io"
	"iter"

	"github.com/willrun/willrun/internal/finding"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
)

// Formats are those that Write knows. The first is the default.
var Formats = []string{"text", "json", "sarif", "junit", "markdown", "github", "html"}

// Options describe the run that a report is about.
type Options struct {
	// Command is willrun's command, such as "check", and Version its version.
	Command, Version string
	Style            Style
	// WarningsFail is set where a warning fails the run.
	WarningsFail bool
	// Path turns a file's name into the one that a code host knows it by. It may be nil.
	Path func(file string) string
}

func (o Options) path(file string) string {
	if o.Path == nil || file == "" {
		return file
	}
	return o.Path(file)
}

// Write writes a report in one of the Formats.
func Write(w io.Writer, format string, report finding.Report, options Options) error {
	switch format {
	case "text":
		return Text(w, report, options.Style)
	case "json":
		return JSON(w, reportv1.ReportOf(report))
	}
	return digestOf(report.Clusters, options).write(w, format)
}

// Survey is the result of holding rules against very many objects: an audit, or a benchmark.
type Survey struct {
	// Command, if set, replaces that of the Options.
	Command string
	Options Options
	Cluster string
	// Summary is one line.
	Summary string
	Verdict finding.Verdict
	// GroupedBy says what a Result's Group is, such as "namespace".
	GroupedBy string
	// Rules has those that passed too.
	Rules    []Rule
	Findings []finding.Finding
	Gaps     []finding.Gap
	Notes    []string
}

// Rule is a policy or a control.
type Rule struct {
	ID, Summary, Advice string
	// Unchecked says why it may have failures besides the Results.
	Unchecked string
	// Results yields the failures, as often as it is asked. No format holds more than a few at a time. It may be nil.
	Results iter.Seq[Result]
}

// Result is one failure of a Rule.
type Result struct {
	Object   finding.Object
	Group    string
	Severity finding.Severity
	Message  string
}

// WriteSurvey writes a survey in one of the Formats but text and json, which each command shapes for itself.
func WriteSurvey(w io.Writer, format string, survey Survey) error {
	return digestOfSurvey(survey).write(w, format)
}

func (d *digest) write(w io.Writer, format string) error {
	switch format {
	case "sarif":
		return d.sarif(w)
	case "junit":
		return d.junit(w)
	case "markdown":
		return d.markdown(w)
	case "github":
		return d.annotations(w)
	case "html":
		return d.html(w)
	}
	return fmt.Errorf("there is no format %q", format)
}
