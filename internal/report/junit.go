package report

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// mostInTestCase bounds the results of a rule that its test case lists.
const mostInTestCase = 200

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

func (n *junitCounts) count(test junitCase) {
	n.Tests++
	switch {
	case test.Failure != nil:
		n.Failures++
	case test.Error != nil:
		n.Errors++
	case test.Skipped != nil:
		n.Skipped++
	}
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
	Out   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	File    string       `xml:"file,attr,omitempty"`
	Line    int          `xml:"line,attr,omitempty"`
	Failure *junitResult `xml:"failure"`
	Error   *junitResult `xml:"error"`
	Skipped *junitResult `xml:"skipped"`
	Out     string       `xml:"system-out,omitempty"`
}

type junitResult struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// junit writes a suite for each cluster, with a test case for each object, rule and gap. Something fails, or is in
// error, exactly where the exit code is not 0.
func (d *digest) junit(w io.Writer) error {
	document := junitSuites{Name: d.title()}
	for _, c := range d.clusters {
		suite := junitSuite{Name: Plain(c.Name), Out: strings.Join(notesOf([]*finding.Cluster{c}), "\n")}
		suite.Cases = slices.Concat(d.ruleCases(), d.objectCases(c), d.gapCases(c))
		for i := range suite.Cases {
			test := &suite.Cases[i]
			test.Class = strings.TrimSuffix(suite.Name+" / "+Plain(test.Class), " / ")
			suite.count(*test)
			document.count(*test)
		}
		document.Suites = append(document.Suites, suite)
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func (d *digest) objectCases(c *finding.Cluster) (cases []junitCase) {
	type identity struct{ application, name string }
	indexes := map[identity]int{}
	caseOf := func(key identity) *junitCase {
		if _, seen := indexes[key]; !seen {
			indexes[key], cases = len(cases), append(cases, junitCase{Name: Plain(key.name), Class: key.application})
		}
		return &cases[indexes[key]]
	}
	for _, workload := range c.Workloads {
		test := caseOf(identity{workload.Application, workload.String()})
		result := &junitResult{Message: clip(workloadHeadline(c, workload).String())}
		if isUnknown(workload) && !finding.HasBlocking(c.Gaps) {
			test.Error = result
		} else if workload.Verdict != finding.Runs {
			test.Skipped = result
		}
	}
	for i, found := range c.Findings {
		name := string(found.Code)
		if found.Object != (finding.Object{}) {
			name = found.Object.String()
		}
		test := caseOf(identity{found.Application, name})
		text := placeAndCode(found.Location, found.Code) + "\n" + account(occurrence{&c.Findings[i], c}) + "\n"
		switch {
		case !d.fails(found.Severity):
			test.Out += string(found.Severity) + ": " + text
		case !found.Stands():
			test.Skipped, test.Out = &junitResult{Message: clip(excuse(found.Suppressed))}, test.Out+text
		case test.Failure == nil:
			test.File, test.Line = Plain(d.path(found.Location.File)), found.Location.Line
			test.Failure = &junitResult{Message: clip(found.Message), Type: Plain(string(found.Code)), Text: text}
		default:
			test.Failure.Text += "\n" + text
		}
	}
	for i := range cases {
		if cases[i].Failure != nil {
			cases[i].Skipped, cases[i].Error = nil, nil
		}
	}
	return cases
}

func placeAndCode(at finding.Location, code finding.Code) string {
	return Plain(strings.TrimSpace(placeOf(at) + " " + string(code)))
}

func (d *digest) gapCases(c *finding.Cluster) (cases []junitCase) {
	for _, gap := range c.Gaps {
		test := junitCase{Name: Plain("not checked: " + gap.What), Class: gap.Application}
		test.File, test.Line = Plain(d.path(gap.Location.File)), gap.Location.Line
		result := &junitResult{Message: clip(gap.Why), Text: placeAndCode(gap.Location, gap.Code)}
		if gap.Blocking && gap.Stands() {
			test.Error, result.Type = result, Plain(string(gap.Code))
		} else {
			test.Skipped = result
		}
		cases = append(cases, test)
	}
	return cases
}

func (d *digest) ruleCases() (cases []junitCase) {
	for _, rule := range d.rules {
		test := junitCase{Name: Plain(rule.ID)}
		if rule.Summary != "" && rule.Summary != rule.ID {
			test.Name += " " + clip(rule.Summary)
		}
		listed := sample{total: rule.total, severity: rule.severity}
		for result := range rule.Results {
			if listed.first = append(listed.first, result); len(listed.first) == mostInTestCase {
				break
			}
		}
		switch told := storyOfRule(rule.Rule, listed); {
		case d.fails(rule.severity):
			test.Failure = &junitResult{Message: prose.Count(rule.total, "violation"), Type: "violation", Text: told.text()}
		case rule.total > 0:
			test.Out = string(rule.severity) + ": " + prose.Count(rule.total, "violation") + "\n" + told.text()
		case rule.Unchecked != "":
			test.Skipped = &junitResult{Message: clip(rule.Unchecked)}
		}
		cases = append(cases, test)
	}
	return cases
}
