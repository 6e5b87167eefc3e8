package finding

// Reword passes what a check says in prose through a function, such as one that takes secrets out.
// The names of objects and fields stay.
func (c *Cluster) Reword(reword func(string) string) {
	for i := range c.Findings {
		found := &c.Findings[i]
		found.Message, found.Advice = reword(found.Message), reword(found.Advice)
		for _, nodes := range found.Reasons {
			for j, reason := range nodes.Reasons {
				nodes.Reasons[j] = reword(reason)
			}
		}
	}
	for i := range c.Gaps {
		c.Gaps[i].What, c.Gaps[i].Why = reword(c.Gaps[i].What), reword(c.Gaps[i].Why)
	}
	for i, note := range c.Notes {
		c.Notes[i] = reword(note)
	}
}

// Rename passes the names of objects, fields and applications through a function. It comes last, since
// a name that has changed no longer leads to its object.
func (c *Cluster) Rename(rename func(string) string) {
	for i := range c.Findings {
		c.Findings[i].Rename(rename)
	}
	for i := range c.Workloads {
		c.Workloads[i].Rename(rename)
	}
	for i := range c.Gaps {
		c.Gaps[i].Application = rename(c.Gaps[i].Application)
	}
	for i := range c.Applications {
		c.Applications[i].Name = rename(c.Applications[i].Name)
	}
}

// Rename is Cluster.Rename for one finding.
func (f *Finding) Rename(rename func(string) string) {
	f.Object, f.Constraint = f.Object.Renamed(rename), f.Constraint.Renamed(rename)
	f.Field, f.PolicyRule, f.Application = rename(f.Field), rename(f.PolicyRule), rename(f.Application)
	if f.Fingerprint != "" {
		// A digest of the old names would let someone test a guess at them.
		f.Fingerprint = f.fingerprint()
	}
}

// Rename is Cluster.Rename for one workload.
func (w *Workload) Rename(rename func(string) string) {
	w.Object, w.Application = w.Renamed(rename), rename(w.Application)
}

// Renamed returns the object with its name and namespace passed through a function.
func (o Object) Renamed(rename func(string) string) Object {
	return Object{Kind: o.Kind, Namespace: rename(o.Namespace), Name: rename(o.Name)}
}
