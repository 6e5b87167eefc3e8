package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// digest is a report or a survey, sorted for output. Every format but JSON and one cluster's text is written from it.
type digest struct {
	Options
	clusters []*finding.Cluster
	causes   []*cause
	state    state
	summary  string
	// rules and groupedBy are a survey's.
	rules     []*talliedRule
	groupedBy string
}

func digestOf(clusters []*finding.Cluster, options Options) *digest {
	d := &digest{Options: options, clusters: clusters, causes: causesOf(clusters), state: runs}
	verdict := finding.Runs
	for _, c := range clusters {
		d.state = worse(d.state, stateOfCluster(c))
		verdict = slices.MinFunc([]finding.Verdict{verdict, c.Verdict}, finding.CompareVerdicts)
	}
	lead := string(verdict)
	switch failing := countClusters(clusters, blocked, partial); {
	case len(clusters) > 1 && failing > 0:
		lead = fmt.Sprintf("fails on %d of %d clusters", failing, len(clusters))
	case d.state == runs || d.state == warned && verdict == finding.Runs:
		lead = strings.TrimSpace("runs " + onClusters(clusters, clusters))
	case failing == 0 && compareStates(d.state, unknown) > 0:
		lead = "no new error"
	case failing == 0:
		lead = string(finding.Unknown)
	}
	counted := tally(clusters)
	counted.nothingNew = false // The lead says it.
	d.summary = Plain(lead + ": " + counted.String())
	return d
}

// mostSamples is how many of a rule's results are kept for showing.
const mostSamples = 8

// sample counts results, and keeps the first few.
type sample struct {
	total    int
	severity finding.Severity
	first    []Result
}

func (s *sample) add(result Result, most int) {
	if s.total++; s.total == 1 || finding.CompareSeverities(result.Severity, s.severity) < 0 {
		s.severity = result.Severity
	}
	if len(s.first) < most {
		s.first = append(s.first, result)
	}
}

type talliedRule struct {
	Rule
	sample
	// groups counts the results of each.
	groups map[string]int
}

func (r *talliedRule) state() state {
	switch {
	case r.severity == finding.Error:
		return blocked
	case r.total > 0:
		return warned
	case r.Unchecked != "":
		return unknown
	}
	return runs
}

func digestOfSurvey(survey Survey) *digest {
	rest := &finding.Cluster{Name: survey.Cluster, Notes: survey.Notes}
	rest.Findings, rest.Gaps = slices.Clone(survey.Findings), slices.Clone(survey.Gaps)
	rest.Finish()
	survey.Options.Command = cmp.Or(survey.Command, survey.Options.Command)
	d := digestOf([]*finding.Cluster{rest}, survey.Options)
	d.summary, d.groupedBy = Plain(survey.Summary), cmp.Or(survey.GroupedBy, "group")
	d.state = worse(d.state, state(survey.Verdict))
	for _, rule := range survey.Rules {
		tallied := &talliedRule{Rule: rule, groups: map[string]int{}}
		if rule.Results == nil {
			tallied.Results = slices.Values([]Result{})
		}
		for result := range tallied.Results {
			tallied.add(result, mostSamples)
			tallied.groups[result.Group]++
		}
		if d.rules = append(d.rules, tallied); tallied.total > 0 {
			d.state = worse(d.state, warned)
		}
	}
	slices.SortStableFunc(d.rules, func(a, b *talliedRule) int {
		// What is known to fail comes before what is in doubt.
		return cmp.Or(min(b.total, 1)-min(a.total, 1), compareStates(a.state(), b.state()), b.total-a.total)
	})
	return d
}

func (d *digest) isSurvey() bool { return d.groupedBy != "" }

func (d *digest) title() string { return strings.TrimSpace("willrun " + d.Command) }

// scope names the cluster, or counts the fleet.
func (d *digest) scope() string {
	if len(d.clusters) != 1 {
		return prose.Count(len(d.clusters), "cluster")
	}
	return Plain(strings.Join(append([]string{d.clusters[0].Name}, facts(d.clusters[0])...), " · "))
}

// fails reports whether a result of that severity fails the run.
func (d *digest) fails(severity finding.Severity) bool {
	return severity == finding.Error || severity == finding.Warning && d.WarningsFail
}
