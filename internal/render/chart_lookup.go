package render

import (
	"maps"
	"slices"

	"github.com/willrun/willrun/internal/finding"
)

// doubtedFailure is the failure of a chart that looked something up in vain. Many charts refuse an upgrade
// if they do not find the passwords of the first install.
type doubtedFailure struct {
	// finding is an index in the plan's.
	finding int
	lookup  finding.Gap
}

// doubtFailure marks the last finding, if its chart made a lookup that the cluster could not serve.
func (r *renderer) doubtFailure(job chartJob, lookups lookupRecord) {
	last := len(r.plan.Findings) - 1
	if job.target.Unserved == nil || r.plan.Findings[last].Code != finding.ChartTemplateFailed {
		return
	}
	for _, asked := range slices.SortedFunc(maps.Keys(lookups), func(a, b [4]string) int { return slices.Compare(a[:], b[:]) }) {
		if gap := job.target.Unserved(asked[0], asked[1], asked[2], asked[3]); gap != nil {
			r.plan.doubted = append(r.plan.doubted, doubtedFailure{finding: last, lookup: *gap})
			return
		}
	}
}

// softenDoubted comes last, since until then a failure must count as one: its installer is tried again, and is unseen.
func (p *Plan) softenDoubted() {
	for _, doubted := range p.doubted {
		failure, gap := &p.Findings[doubted.finding], doubted.lookup
		failure.Severity = finding.Warning
		failure.Message += "; the cause may be " + gap.What + ", which could not be served"
		gap.Blocking, gap.Application = true, failure.Application
		p.Gaps = append(p.Gaps, gap)
	}
}
