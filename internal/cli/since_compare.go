package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/willrun/willrun/internal/change"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// earlierResult is what is kept of one cluster's earlier revision, until all clusters are checked.
type earlierResult struct {
	result *finding.Cluster
	// unrendered are the changed applications of which nothing could be rendered.
	unrendered []string
}

// comparison checks two revisions on one cluster, with no more work than a sure answer takes.
type comparison struct {
	*since
	name           string
	earlier, today side
	changes        *finding.Changes
	// was and is know the charts of the two revisions.
	was, is *helm.Revision
	// needed are the releases that an attempt has left out, and should not have.
	needed sets.Set[install.Release]
}

func (s *since) newComparison(name string, earlier, today side, changes *finding.Changes) *comparison {
	c := &comparison{since: s, name: name, earlier: earlier, today: today, changes: changes}
	c.was, c.is = helm.NewRevisions()
	c.earlier.request.Options.Revision, c.today.request.Options.Revision, c.today.request.Options.Shared = c.was, c.is, nil
	kept := render.NewKept()
	c.earlier.request.Options.Kept, c.today.request.Options.Kept = kept, kept
	c.was.IsChanged, c.was.JudgesAll, c.is.JudgesAll = s.copy.IsChanged, len(changes.Settings) > 0, len(changes.Settings) > 0
	return c
}

// run first leaves out the unchanged releases, and then only those that the change does not reach. That can only give a pass:
// a change that has a new fault is checked with them all.
func (c *comparison) run(ctx context.Context) (*engine.Check, error) {
	isSettled := func(job helm.Job) bool {
		return !c.needed.Has(job.Release) && change.MayLeaveOut(c.today.target.Cluster, job)
	}
	c.was.IsSettled, c.is.IsSettled = isSettled, isSettled
	check, err := c.attempt(ctx)
	if check == nil && err == nil && c.needed.Len() > 0 {
		check, err = c.attempt(ctx)
	}
	if check != nil || err != nil {
		return check, err
	}
	c.was.IsSettled, c.is.IsSettled = nil, nil
	return c.attempt(ctx)
}

// attempt returns no check if it has left out releases that it needs.
func (c *comparison) attempt(ctx context.Context) (*engine.Check, error) {
	today, earlier := c.today.fork(), c.earlier.fork()
	err := c.renderEarlier(ctx, &earlier)
	if err != nil {
		return nil, err
	}
	c.is.Begin()
	if today.request.Plan, err = today.engine.Render(ctx, today.target, today.request); err != nil {
		return nil, err
	}
	if isLeft, _ := c.was.Misjudged(); isLeft {
		if err := c.renderEarlier(ctx, &earlier); err != nil {
			return nil, err
		}
	}
	changed := change.Between(earlier.request.Plan, today.request.Plan, today.target.Cluster)
	left, rendered := c.is.Releases()
	if len(left) > 0 {
		if err := c.findNeeded(ctx, changed, today, left, rendered); err != nil || c.needed.Len() > 0 {
			return nil, err
		}
	}
	c.changes.Applications, c.changes.Unchanged, c.changes.Orphans = changed.Applications, changed.Unchanged(len(left)), changed.Delete()
	check, err := today.engine.Check(ctx, today.target, today.request)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(left, isAbsent) && (finding.HasError(check.Result.Findings) || finding.HasBlocking(check.Result.Gaps)) {
		return nil, nil // It may be for want of a release that the cluster lacks too, and may hide a change.
	}
	before := &finding.Cluster{Name: c.name}
	if len(earlier.request.Inputs) > 0 && hasFaults(check.Result) {
		if before, err = c.checkEarlier(ctx, earlier); err != nil {
			return nil, err
		}
	}
	if len(left) > 0 {
		if !c.passes(check.Result, before) {
			return nil, nil
		}
		const format = "This check leaves out %s that the change does not reach."
		check.Result.Notes = append(check.Result.Notes, fmt.Sprintf(format, prose.Count(len(left), "unchanged release")))
	}
	for _, old := range c.clusters {
		if old.Name == c.name {
			old.Routing = earlier.request.Plan.Routing
		}
	}
	check.Result.Changes, c.compared[c.name] = c.changes, &earlierResult{before, changed.Unrendered()}
	return check, nil
}

func isAbsent(release helm.Left) bool { return !release.Upgrade }

func (c *comparison) findNeeded(ctx context.Context, changed *change.Change, today side, left []helm.Left, rendered []helm.Job) error {
	var takesRoom bool
	if c.needed, takesRoom = changed.Needs(today.target.Cluster, left, rendered); !takesRoom || !slices.ContainsFunc(left, isAbsent) {
		return nil
	}
	if c.needed.Len() == 0 {
		if hasRoom, err := c.hasRoom(ctx); hasRoom || err != nil {
			return err
		}
	}
	for _, release := range left {
		if isAbsent(release) {
			c.needed.Insert(release.Release)
		}
	}
	return nil
}

// hasRoom installs the absent releases with the change, and reports whether every pod is made and placed.
func (c *comparison) hasRoom(ctx context.Context) (bool, error) {
	// Nothing of the trial is reported, so nothing need be scrubbed.
	trial := c.today.fork()
	trial.target.Surroundings.Scrubber = nil
	trial.request.Options.Revision, trial.request.OnlyPlacement = c.is.Trial(), true
	trial.request.Amend = func(_ context.Context, check *engine.Check) error {
		change.DropUnusedSchemas(check.Plan, check.Target.Cluster)
		return nil
	}
	check, err := trial.engine.Check(ctx, trial.target, trial.request)
	if err != nil {
		// Any other error may quote a secret, and comes again in a check that knows them.
		return false, cmp.Or(limit.Runaway(err), ctx.Err())
	}
	return change.ShowsRoom(check.Result), nil
}

func (c *comparison) renderEarlier(ctx context.Context, earlier *side) error {
	if c.was.Begin(); len(earlier.request.Inputs) == 0 {
		earlier.request.Plan = render.NewPlan()
		return nil
	}
	return c.earlierWork(func() (err error) {
		earlier.request.Plan, err = earlier.engine.Render(ctx, earlier.target, earlier.request)
		return earlier.target.RootCause(err)
	})
}

func (c *comparison) checkEarlier(ctx context.Context, earlier side) (*finding.Cluster, error) {
	if _, isUnjudged := c.was.Misjudged(); isUnjudged {
		if err := c.renderEarlier(ctx, &earlier); err != nil {
			return nil, err
		}
	}
	check, err := earlier.engine.Check(ctx, earlier.target, earlier.request)
	if err != nil {
		return nil, earlierError{err}
	}
	return check.Result, nil
}

// hasFaults reports whether a result has anything that the earlier revision could excuse.
func hasFaults(result *finding.Cluster) bool {
	isFault := func(found finding.Finding) bool { return found.Severity != finding.Info }
	return slices.ContainsFunc(result.Findings, isFault) || finding.HasBlocking(result.Gaps)
}

// passes reports whether a result has nothing new, and no error or doubt in a changed application that could hide something new.
func (c *comparison) passes(result, before *finding.Cluster) bool {
	marked := *result
	marked.Findings, marked.Gaps, marked.Notes = slices.Clone(result.Findings), slices.Clone(result.Gaps), nil
	fleet.NewBaseline(before).Mark(&marked)
	isChanged := func(name string) bool {
		return slices.ContainsFunc(c.changes.Applications, func(a finding.ApplicationChange) bool { return a.Name == name })
	}
	return marked.Count(finding.Error)+marked.Count(finding.Warning) == 0 && !marked.InDoubt() &&
		!slices.ContainsFunc(marked.Gaps, func(gap finding.Gap) bool { return gap.Blocking && isChanged(gap.Application) }) &&
		!slices.ContainsFunc(marked.Findings, func(found finding.Finding) bool { return found.IsError() && isChanged(found.Application) })
}
