package finding

import "slices"

// Suppression says why a finding or a gap leaves the exit code alone. It changes no verdict, which says what will happen.
type Suppression struct {
	By Suppressor
	// Reason, Expires and Location are an ignore's.
	Reason   string
	Expires  string
	Location Location
}

// Suppressor is what suppresses.
type Suppressor string

const (
	// ByIgnore is an ignore of the configuration.
	ByIgnore Suppressor = "ignore"
	// ByBaseline is an earlier report that has the same.
	ByBaseline Suppressor = "baseline"
)

// Stands reports whether nothing suppresses the finding.
func (f Finding) Stands() bool { return f.Suppressed.By == "" }

// Stands reports whether nothing suppresses the gap.
func (g Gap) Stands() bool { return g.Suppressed.By == "" }

// InDoubt reports whether something that could refuse the pods was not checked, and is not suppressed.
func (c *Cluster) InDoubt() bool {
	if HasBlocking(c.Gaps) {
		return slices.ContainsFunc(c.Gaps, func(g Gap) bool { return g.Blocking && g.Stands() })
	}
	return c.Verdict == Unknown || slices.ContainsFunc(c.Workloads, func(w Workload) bool { return w.Verdict == Unknown })
}
