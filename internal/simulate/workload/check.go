package workload

import (
	"slices"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/schedule"
)

// Result is what is said of one workload.
type Result struct {
	Summary  finding.Workload
	Findings []finding.Finding
	Gaps     []finding.Gap
}

// checker gathers the Result of a workload that has settled.
type checker struct {
	*Workload
	manager  *Manager
	summary  finding.Workload
	findings []finding.Finding
	gaps     []finding.Gap
	// someStart is set if what stops pods from starting spares some of them.
	someStart bool
	// newCharges are the manager's charges with those of its own new nodes, or nil.
	newCharges schedule.Charges
	// hangs is set if its pods start, and never end though the install waits for them.
	hangs bool
}

func (m *Manager) newChecker(w *Workload, wanted int) *checker {
	return &checker{
		Workload: w, manager: m, summary: finding.Workload{Object: w.Name(), Wanted: max(wanted, 0)},
		findings: w.Attribute(finding.Apply, "", w.Findings), gaps: slices.Clone(w.Gaps),
	}
}

func (c *checker) result() Result {
	c.summary.Verdict = c.verdict()
	return Result{c.summary, c.findings, slices.Concat(c.platformGaps, c.gaps)}
}

// Check reports on workloads that have settled.
func (m *Manager) Check(workloads ...*Workload) (results []Result, err error) {
	m.prefetchImages(workloads)
	for _, w := range workloads {
		m.ActFor(w.Written)
		c := m.newChecker(w, w.controller.wanted())
		if err := c.check(); err != nil {
			return nil, w.failed(err)
		}
		if c.newCharges != nil && !w.Finishes() {
			m.charges = c.newCharges
		}
		results = append(results, c.result())
	}
	return results, nil
}

// CheckPredicted reports on a workload that an operator makes, and leaves no trace. One that finishes is settled here, alone.
func (m *Manager) CheckPredicted(w *Workload) (result Result, err error) {
	err = m.Try(func() error {
		if w.Prediction.Pin != "" {
			result, err = m.checkPerNode(w)
			return err
		}
		if w.Finishes() {
			if err := m.Settle(w); err != nil {
				return err
			}
		}
		results, err := m.Check(w)
		if err == nil {
			result = results[0]
		}
		return err
	})
	return result, err
}

func (c *checker) check() error {
	if c.admitted == nil {
		return nil
	}
	c.countPlaced()
	if err := c.manager.Try(c.examine); err != nil {
		return err
	}
	if err := c.allowForTurns(); err != nil {
		return err
	}
	c.explainLostNodes()
	c.explainTimedTolerations()
	c.explainSidecars()
	c.doubtRollout()
	return nil
}

func (c *checker) countPlaced() {
	for _, r := range c.replicas {
		if r.placed() && !c.Refused() && !c.isOnLostNode(r) {
			c.summary.Placed++
			c.summary.Nodes = append(c.summary.Nodes, r.pod.Spec.NodeName)
		}
	}
	slices.Sort(c.summary.Nodes)
	c.summary.Nodes = slices.Compact(c.summary.Nodes)
}

func (c *checker) add(stage finding.Stage, findings []finding.Finding, gaps []finding.Gap) {
	c.findings = append(c.findings, c.Attribute(stage, c.templatePath, findings)...)
	c.gaps = append(c.gaps, gaps...)
}

// examine finds every blocker. Past a refusal it goes on as if there were none, so it runs as an experiment.
func (c *checker) examine() error {
	c.explainCreation()
	if err := c.explainCoverage(); err != nil {
		return err
	}
	c.requireEveryNode()
	c.explainEvictions()
	c.explainNoChange()
	// It follows from the other causes, so it comes last.
	stuck := c.Attribute(finding.Schedule, "", c.stuckRollout)
	defer func() { c.findings = append(c.findings, stuck...) }()
	if c.summary.Wanted == 0 && len(c.summary.NodePools) > 0 {
		return c.checkStart()
	} else if c.summary.Wanted == 0 {
		return nil
	}
	stuckClaims := c.explainClaims()
	if c.Refused() || c.creation.Refused() || c.claims.Refused() || stuckClaims {
		// The experiment's pods are undone, so it works on a copy of the lists.
		defer func(replicas []*replica) { c.replicas, c.ignoresRefusals = replicas, false }(c.replicas)
		c.replicas, c.ignoresRefusals = cloneReplicas(c.replicas), true
		if err := c.manager.Settle(c.Workload); err != nil {
			return err
		}
		c.addCreation(c.claims)
		if c.Refused() {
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
func (c *checker) explainCreation() {
	_, isDaemon := c.controller.(*daemonSet)
	idle := c.summary.Wanted == c.count(func(r *replica) bool { return r.existed })
	switch {
	case c.summary.Wanted == 0 && isDaemon:
	case idle && !c.Refused():
		// No pod is created now, so a refusal is one to come.
		c.addCreation(admission.Response{Findings: finding.AsWarnings(c.admitted.Findings, "its next pod would be refused: ")})
	default:
		owner := c.ownerResponse
		owner.Findings = slices.Clone(owner.Findings)
		for i := range owner.Findings {
			owner.Findings[i].Field = ""
		}
		c.addCreation(owner)
		// A StatefulSet's pods differ in name, and what is said of one is enough.
		if c.creation.Refused() && c.ID.Kind == "StatefulSet" {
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
func (c *checker) addCreation(response admission.Response) {
	invalid := slices.ContainsFunc(c.Findings, func(f finding.Finding) bool { return f.Code == finding.InvalidField })
	fresh := slices.DeleteFunc(slices.Clone(response.Findings), func(found finding.Finding) bool {
		return invalid && found.Code == finding.InvalidField ||
			slices.ContainsFunc(c.findings, func(said finding.Finding) bool {
				return said.Code == found.Code && said.Message == found.Message && said.Severity == found.Severity
			})
	})
	for i, found := range fresh {
		if found.Code == finding.QuotaExceeded && c.Old != nil && c.cluster.Unlisted(podKind, c.ID.Namespace) != "" {
			fresh[i] = finding.AsWarnings(fresh[i:i+1], "its old pods are not in the snapshot, and may be counted twice: ")[0]
		}
		if found.Code == finding.QuotaExceeded && len(c.outdated) > 0 {
			fresh[i].OldPodsCount = true
			fresh[i].Advice = "The old pods still count during the rollout. " +
				"Raise the quota, or let an old pod go first: maxUnavailable: 1 and maxSurge: 0."
		}
	}
	c.add(finding.Create, fresh, response.Gaps)
}

func (c *checker) verdict() finding.Verdict {
	var failed []finding.Stage
	for _, found := range c.findings {
		if found.Severity == finding.Error {
			failed = append(failed, found.Stage)
		}
	}
	noneStarts := c.summary.Placed+c.summary.AwaitingNodes == 0 || slices.Contains(failed, finding.Start) && !c.someStart
	switch {
	case len(failed) > 0 && (noneStarts || c.hangs):
		return finding.Blocked
	case len(failed) > 0:
		return finding.Partial
	case finding.HasBlocking(c.gaps):
		return finding.Unknown
	default:
		return finding.Runs
	}
}
