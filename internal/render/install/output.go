package install

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

// Output is a plan while it is made.
type Output struct {
	Plan
	// Part is what is known so far of the input or the resource that is being rendered.
	Part Unseen
	// Charts are those that were rendered, or that a value keeps from it.
	Charts []Chart

	doubted []doubtedFailure
	tasks   []*task
}

// Chart is the record of a chart's values. It is kept here so that Undo takes it back, and package helm reads it.
type Chart interface{ Name() string }

// NewOutput returns an empty plan.
func NewOutput() *Output {
	return &Output{Plan: Plan{routes: map[routeKey]Route{}, order: installOrder{}}}
}

// Mark is a moment in the making of a plan.
type Mark struct{ then Output }

// Mark returns the present moment.
func (o *Output) Mark() Mark { return Mark{*o} }

// Undo takes back what was added since a mark.
func (o *Output) Undo(mark Mark) { *o = mark.then }

// Since returns the findings, gaps, notes and unseen parts that were added since a mark.
func (o *Output) Since(mark Mark) Plan {
	then := mark.then
	return Plan{
		Findings: o.Findings[len(then.Findings):],
		Gaps:     o.Gaps[len(then.Gaps):],
		Notes:    o.Notes[len(then.Notes):],
		Unseen:   o.Unseen[len(then.Unseen):],
	}
}

// Credit gives what was found since a mark to an application, unless it has one.
func (o *Output) Credit(mark Mark, application string) {
	added := o.Since(mark)
	for i := range added.Findings {
		added.Findings[i].Application = cmp.Or(added.Findings[i].Application, application)
	}
	for i := range added.Gaps {
		added.Gaps[i].Application = cmp.Or(added.Gaps[i].Application, application)
	}
	for _, t := range o.tasks[len(mark.then.tasks):] {
		t.application = cmp.Or(t.application, application)
	}
}

// AddError records what stops an installer.
func (o *Output) AddError(code finding.Code, about finding.Object, at manifest.Source, message string) {
	o.Findings = append(o.Findings, finding.Finding{
		Code: code, Severity: finding.Error, Stage: finding.Render, Object: about, Message: message, Location: finding.Location(at),
	})
}

// AddWarning records what may not do what was meant.
func (o *Output) AddWarning(code finding.Code, about finding.Object, at manifest.Source, message string) {
	o.AddError(code, about, at, message)
	o.LastFinding().Severity = finding.Warning
}

// AddNote records a note once.
func (o *Output) AddNote(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(o.Notes, note) {
		o.Notes = append(o.Notes, note)
	}
}

// LastFinding returns the finding that was added last, for more to be said in it.
func (o *Output) LastFinding() *finding.Finding { return &o.Findings[len(o.Findings)-1] }

// AddGap records a gap that hides no object which another application could need.
func (o *Output) AddGap(gap finding.Gap) { o.Gaps = append(o.Gaps, gap) }

// AddUnrendered records that the current part installs objects which nobody has seen, so the gap is blocking.
func (o *Output) AddUnrendered(gap finding.Gap) { o.AddUnrenderedPart(o.Part, gap) }

// AddUnrenderedPart is AddUnrendered for a part that is not the one being rendered.
func (o *Output) AddUnrenderedPart(part Unseen, gap finding.Gap) {
	gap.Blocking, part.Name = true, gap.What
	o.AddGap(gap)
	o.Unseen = append(o.Unseen, part)
}

// AddUnseen records that the part which is being rendered has fallen short.
func (o *Output) AddUnseen(name string) {
	part := o.Part
	part.Name = name
	o.Unseen = append(o.Unseen, part)
}

// doubtedFailure is the failure of a chart that looked something up in vain. Many charts refuse an upgrade
// if they do not find the passwords of the first install.
type doubtedFailure struct {
	// finding is an index in the plan's.
	finding int
	lookup  finding.Gap
}

// DoubtLastFinding notes that the last error may come of a lookup that the cluster could not serve.
func (o *Output) DoubtLastFinding(lookup finding.Gap) {
	o.doubted = append(o.doubted, doubtedFailure{finding: len(o.Findings) - 1, lookup: lookup})
}

// SoftenDoubted comes last, since until then a failure must count as one: its resource is tried again, and is unseen.
func (o *Output) SoftenDoubted() {
	for _, doubted := range o.doubted {
		failure, gap := &o.Findings[doubted.finding], doubted.lookup
		failure.Severity = finding.Warning
		failure.Message += "; the cause may be " + gap.What + ", which could not be served"
		gap.Blocking, gap.Application = true, failure.Application
		o.AddGap(gap)
	}
}
