package simulate

import (
	"slices"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/schedule"
)

// conclusion gathers what is said of one workload.
type conclusion struct {
	*workload
	summary  finding.Workload
	findings []finding.Finding
	gaps     []finding.Gap
	// someStart is set if what stops pods from starting spares some of them.
	someStart bool
	// charged are the simulation's charges with those of its own new nodes, or nil.
	charged schedule.Charges
	// hangs is set if its pods start, and never end though the install waits for them.
	hangs bool
}

// conclude reports on workloads that have settled.
func (s *simulation) conclude(workloads []*workload) error {
	s.prefetchImages(workloads)
	for _, w := range workloads {
		s.actForSenderOf(w.written)
		c := &conclusion{workload: w, summary: finding.Workload{Object: w.object(), Wanted: max(w.controller.wanted(), 0)}}
		c.findings, c.gaps = w.attribute(finding.Apply, "", w.Findings), slices.Clone(w.Gaps)
		if w.admitted != nil {
			c.countPlaced()
			if err := s.journal.try(c.examine); err != nil {
				return w.failed(err)
			}
			if err := c.allowForTurns(); err != nil {
				return w.failed(err)
			}
			c.explainLostNodes()
			c.explainTimedTolerations()
			c.explainSidecars()
			c.doubtRollout()
		}
		if c.charged != nil && !w.finishes() {
			s.charges = c.charged
		}
		c.summary.Verdict = c.verdict()
		s.result.Workloads = append(s.result.Workloads, c.summary)
		s.result.Findings = append(s.result.Findings, c.findings...)
		s.result.Gaps = append(s.result.Gaps, c.gaps...)
	}
	return nil
}

func (c *conclusion) countPlaced() {
	for _, r := range c.replicas {
		if r.placed() && !c.refused() && !c.isOnLostNode(r) {
			c.summary.Placed++
			c.summary.Nodes = append(c.summary.Nodes, r.pod.Spec.NodeName)
		}
	}
	slices.Sort(c.summary.Nodes)
	c.summary.Nodes = slices.Compact(c.summary.Nodes)
}

func (c *conclusion) add(stage finding.Stage, findings []finding.Finding, gaps []finding.Gap) {
	c.findings = append(c.findings, c.attribute(stage, c.templatePath, findings)...)
	c.gaps = append(c.gaps, gaps...)
}

// examine finds every blocker. Past a refusal it goes on as if there were none, so it runs as an experiment.
func (c *conclusion) examine() error {
	c.explainCreation()
	if err := c.explainCoverage(); err != nil {
		return err
	}
	c.requireEveryNode()
	c.explainEvictions()
	c.explainStandstill()
	// It follows from the other causes, so it comes last.
	defer c.explainHeldBack(c.heldBack)
	if c.summary.Wanted == 0 && len(c.summary.NodePools) > 0 {
		return c.checkStart()
	} else if c.summary.Wanted == 0 {
		return nil
	}
	stuckClaims := c.explainClaims()
	if c.refused() || c.creation.Refused() || c.claims.Refused() || stuckClaims {
		// The experiment's pods are undone, so it works on a copy of the lists.
		defer func(replicas []*replica) { c.replicas, c.supposing = replicas, false }(c.replicas)
		c.replicas, c.supposing = cloneReplicas(c.replicas), true
		if err := c.settle([]*workload{c.workload}); err != nil {
			return err
		}
		c.addCreation(c.claims)
		if c.refused() {
			c.addCreation(c.creation)
		}
		if !stuckClaims {
			c.explainClaims()
		}
	}
	if err := c.explainPending(); err != nil {
		return err
	}
	return c.checkStart()
}

func cloneReplicas(replicas []*replica) []*replica {
	var clones []*replica
	for _, r := range replicas {
		clones = append(clones, &replica{pod: r.pod, existed: r.existed})
	}
	return clones
}

// explainCreation reports what admission said of the objects that the controllers create.
func (c *conclusion) explainCreation() {
	_, isDaemon := c.controller.(*daemonSet)
	idle := c.summary.Wanted == c.count(func(r *replica) bool { return r.existed })
	switch {
	case c.summary.Wanted == 0 && isDaemon:
	case idle && !c.refused():
		// No pod is created now, so a refusal is one to come.
		c.addCreation(admission.Response{Findings: asWarnings(c.admitted.Findings, "its next pod would be refused: ")})
	default:
		owner := c.ownerResponse
		owner.Findings = slices.Clone(owner.Findings)
		for i := range owner.Findings {
			owner.Findings[i].Field = ""
		}
		c.addCreation(owner)
		// A StatefulSet's pods differ in name, and what is said of one is enough.
		if c.creation.Refused() && c.id.kind.Kind == "StatefulSet" {
			c.addCreation(admission.Response{Gaps: c.admitted.Gaps})
		} else {
			c.addCreation(*c.admitted)
		}
		c.addCreation(c.creation)
		c.addCreation(c.doubtedQuota)
		c.addCreation(c.claims)
	}
}

// addCreation leaves out what was said already, of the workload itself or of another of its objects.
func (c *conclusion) addCreation(response admission.Response) {
	invalid := slices.ContainsFunc(c.Findings, func(f finding.Finding) bool { return f.Code == finding.InvalidField })
	fresh := slices.DeleteFunc(slices.Clone(response.Findings), func(found finding.Finding) bool {
		return invalid && found.Code == finding.InvalidField ||
			slices.ContainsFunc(c.findings, func(said finding.Finding) bool {
				return said.Code == found.Code && said.Message == found.Message && said.Severity == found.Severity
			})
	})
	for i, found := range fresh {
		if found.Code == finding.QuotaExceeded && c.old != nil && c.cluster.Unlisted(podKind, c.id.namespace) != "" {
			fresh[i] = asWarnings(fresh[i:i+1], "its old pods are not in the snapshot, and may be counted twice: ")[0]
		}
		if found.Code == finding.QuotaExceeded && len(c.outdated) > 0 {
			fresh[i].Advice = "The old pods still count during the rollout. Raise the quota, or let an old pod go first: maxUnavailable: 1 and maxSurge: 0."
		}
	}
	c.add(finding.Create, fresh, response.Gaps)
}

func (c *conclusion) verdict() finding.Verdict {
	var failed []finding.Stage
	for _, found := range c.findings {
		if found.Severity == finding.Error {
			failed = append(failed, found.Stage)
		}
	}
	switch {
	case len(failed) > 0 && (c.summary.Placed+c.summary.AwaitingNodes == 0 || c.hangs || slices.Contains(failed, finding.Start) && !c.someStart):
		return finding.Blocked
	case len(failed) > 0:
		return finding.Partial
	case finding.HasBlocking(c.gaps):
		return finding.Unknown
	default:
		return finding.Runs
	}
}
