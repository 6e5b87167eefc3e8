package cis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/report"
)

// Report is the benchmark's result for a cluster.
type Report struct {
	Cluster string
	Verdict Verdict
	// Scanned counts the Nodes that have a whole result of their own.
	Scanned int
	Nodes   []*NodeResult
	// Controls are those that fail on any node, the one on the most nodes first.
	Controls []*Control
	Findings []finding.Finding
	Gaps     []finding.Gap
	Notes    []string

	heading string
	// others are the controls that fail nowhere.
	others []*Control
}

// Verdict is how a cluster fares.
type Verdict string

const (
	// Failed means that a control fails, or a node has no result.
	Failed Verdict = "failed"
	// Unknown means that nothing is known to fail, and a result could not be read.
	Unknown Verdict = "unknown"
	// Passed means that every node has a result, in which no control fails.
	Passed Verdict = "passed"
)

// Status says whether a node has a result.
type Status string

const (
	// Scanned means that it has one.
	Scanned Status = "scanned"
	// Incomplete means that its result lacks the checks of one of its roles.
	Incomplete Status = "incomplete"
	// Sampled means that another node of its pool stands for it.
	Sampled Status = "sampled"
	// Unread means that a result may exist, and could not be read.
	Unread Status = "unread"
	// Unscanned means that it has none.
	Unscanned Status = "unscanned"
)

// NodeResult is one node's part of a report.
type NodeResult struct {
	Name   string
	Pool   string
	Status Status
	// Cause says why it has no whole result, and Warning what has gone wrong beside the one that is shown.
	Cause   *Cause
	Warning *Cause
	StandIn string

	Benchmark string
	Targets   []string
	Sources   []string
	// Time is that of the oldest part of the result.
	Time       time.Time
	AgeSeconds *int64
	Counts     *Counts

	results []controlResult
}

// Counts are a node's controls by how they came out.
type Counts struct {
	// Pass is nil where the scanner records only failures.
	Pass *int
	Fail int
	Warn int
	Info int
}

func (n *NodeResult) lacksResult() bool { return n.Status != Scanned && n.Status != Sampled }

func (n *NodeResult) take(sections []section, now time.Time) {
	n.Status, n.Time = Scanned, sections[0].time
	var benchmarks []string
	for _, s := range sections {
		if s.target != "" {
			n.Targets = append(n.Targets, s.target)
		}
		if s.time.Before(n.Time) {
			n.Time = s.time
		}
		benchmarks = append(benchmarks, s.benchmark)
		n.Sources = append(n.Sources, s.source)
		n.results = append(n.results, s.results...)
	}
	slices.Sort(benchmarks)
	slices.Sort(n.Sources)
	n.Benchmark = strings.Join(slices.Compact(benchmarks), ", ")
	n.Sources = slices.Compact(n.Sources)
	n.Time = n.Time.UTC().Truncate(time.Second)
	if !n.Time.IsZero() {
		n.AgeSeconds = new(int64(max(now.Sub(n.Time), 0) / time.Second))
	}
	tally := map[state]int{}
	for _, o := range n.results {
		tally[o.state]++
	}
	n.Counts = &Counts{Fail: tally[fail], Warn: tally[warn], Info: tally[info]}
	if n.Benchmark != trivyOperator || tally[pass] > 0 {
		n.Counts.Pass = new(tally[pass])
	}
}

func (r *Report) finish(gaps []finding.Gap) {
	r.groupControls()
	// What cannot be read decides nothing by itself: the status of each node does.
	r.Gaps = []finding.Gap{}
	for _, gap := range gaps {
		gap.Blocking = false
		r.Gaps = append(r.Gaps, gap)
	}
	for _, group := range grouped(r.nodeCauses(Unread)) {
		r.Gaps = append(r.Gaps, finding.Gap{
			Code: finding.ResultUnknown, Subject: finding.Object{Kind: "Node", Name: group.nodes[0]},
			What: "the result of " + prose.Count(len(group.nodes), "node"), Why: group.Message, Blocking: true,
		})
	}
	unrun := r.unrunControls()
	r.Gaps = append(r.Gaps, unrun...)
	r.Scanned, r.Findings = r.count(Scanned), r.coverageFindings()
	for _, c := range r.Controls {
		r.Findings = append(r.Findings, finding.Finding{
			Code: finding.ControlFailed, Severity: finding.Error, Stage: finding.Run, Nodes: c.Nodes, Advice: c.Remediation,
			Rule: c.Benchmark + "/" + c.ID, Message: fmt.Sprintf("%s fails on %s: %s", c.ID, prose.Count(len(c.Nodes), "node"), c.Title),
		})
	}
	switch {
	case len(r.Controls) > 0 || r.count(Unscanned, Incomplete) > 0:
		r.Verdict = Failed
	case r.count(Unread) > 0 || len(unrun) > 0:
		r.Verdict = Unknown
	default:
		r.Verdict = Passed
	}
	if slices.ContainsFunc(r.Nodes, func(n *NodeResult) bool { return n.Counts != nil && n.Counts.Pass == nil }) {
		r.Notes = append(r.Notes, "trivy-operator records only the checks that fail, so what has passed is not counted.")
	}
}

func (r *Report) count(statuses ...Status) (count int) {
	for _, node := range r.Nodes {
		if slices.Contains(statuses, node.Status) {
			count++
		}
	}
	return count
}

func (r *Report) nodeCauses(statuses ...Status) (nodeCauses []nodeCause) {
	for _, node := range r.Nodes {
		if slices.Contains(statuses, node.Status) {
			nodeCauses = append(nodeCauses, nodeCause{node.Name, *node.Cause})
		}
	}
	return nodeCauses
}

func (r *Report) warnings() (nodeCauses []nodeCause) {
	for _, node := range r.Nodes {
		if node.Warning != nil {
			nodeCauses = append(nodeCauses, nodeCause{node.Name, *node.Warning})
		}
	}
	return nodeCauses
}

// coverageFindings has one finding for each cause, with its nodes.
func (r *Report) coverageFindings() []finding.Finding {
	findings := []finding.Finding{}
	add := func(severity finding.Severity, what string, nodeCauses []nodeCause) {
		for _, group := range grouped(nodeCauses) {
			findings = append(findings, finding.Finding{
				Code: finding.NodeUnscanned, Severity: severity, Stage: finding.Run, Nodes: group.nodes, Advice: cmp.Or(group.Advice,
					scanAgain),
				Message: fmt.Sprintf("%s (%s): %s", what, report.NodeList(group.nodes), group.Message),
			})
		}
	}
	add(finding.Error, "no result", r.nodeCauses(Unscanned, Incomplete))
	add(finding.Warning, "another result cannot be used", r.warnings())
	return findings
}

// HasWarnings reports whether a control is left to a person, or a node has a warning.
func (r *Report) HasWarnings() bool {
	return slices.ContainsFunc(r.Nodes, func(n *NodeResult) bool { return n.Warning != nil || n.Counts != nil && n.Counts.Warn > 0 })
}

// summary is the report in a line.
func (r *Report) summary() string {
	parts := []string{fmt.Sprintf("%d of %s scanned", r.Scanned, prose.Count(len(r.Nodes), "node"))}
	if sampled := r.count(Sampled); sampled > 0 {
		parts[0] += fmt.Sprintf(", standing for %d more of their pools", sampled)
	}
	if len(r.Controls) > 0 || r.Scanned > 0 {
		parts = append(parts, prose.Count(len(r.Controls), "failed control"))
	}
	return strings.Join(parts, "; ")
}

// pipelineVerdict is the verdict in the words of the other reports.
func (r *Report) pipelineVerdict() finding.Verdict {
	return map[Verdict]finding.Verdict{Failed: finding.Blocked, Unknown: finding.Unknown, Passed: finding.Runs}[r.Verdict]
}
