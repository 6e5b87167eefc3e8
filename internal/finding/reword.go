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
