// Package fix finds the least-privilege change that makes a workload run, writes it in memory where the user would
// have, and proves it by checking again.
package fix

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix/files"
	"github.com/willrun/willrun/internal/fix/propose"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
)

// Job is one run of fix. Its proof is the check that the user would run.
type Job struct {
	Engine *engine.Engine
	// Target is never changed.
	Target  *target.Target
	Options render.Options
	// Inputs are as the user named them.
	Inputs []string
	// Installed means that the plan holds objects of the cluster's, and none of a file's.
	Installed bool
	// Release is set where the inputs stand in for an installed Helm release.
	Release *Release

	// Steps, Gaps and Review are those of each engine.Request.
	Steps  []install.Step
	Gaps   []finding.Gap
	Review engine.Stage

	// Out is the folder for new files.
	Out string
	// RulesOnly leaves the workloads as they are, and changes only the cluster's rules.
	RulesOnly bool
	// AllNodes makes each DaemonSet reach every node that it selects.
	AllNodes bool
	// SwitchOn names the switches to set for values that wait for them.
	SwitchOn []string
	// Context is the kubeconfig's context, if the user named one.
	Context string
}

// draft is the edits so far. It is copied before each attempt at another.
type draft struct {
	// base is the files as they were last checked.
	files, base *files.Set
	options     render.Options
	applied     []applied
	// patches are those under Out, and rules the files there for the cluster.
	patches map[finding.Object]map[string]any
	rules   []ruleFile
	// reused are the installed release's values, as the file releaseValues.
	reused []byte
	// dropped names the flags' values that a file has taken over.
	dropped []string
	// claims holds what this round has written. Another remedy for the same place waits for the next round.
	claims map[string]string
}

// applied is a remedy that is in a draft.
type applied struct {
	Change
	key        string
	answers    []finding.Finding
	leaves     []string
	hasOutcome bool
	// corrects are the Helm values that it puts right.
	corrects []string
	// proposedAfter is the check that it followed.
	proposedAfter *finding.Cluster
}

func (d *draft) clone() *draft {
	clone := *d
	clone.files, clone.patches, clone.claims = d.files.Clone(), maps.Clone(d.patches), maps.Clone(d.claims)
	clone.applied, clone.rules, clone.dropped = slices.Clone(d.applied), slices.Clone(d.rules), slices.Clone(d.dropped)
	return &clone
}

var errNextRound = errors.New("another change of this round is in its way")

// claim reserves a place for some content, and reports whether that is still to be written.
func (d *draft) claim(place string, content any) (fresh bool, err error) {
	held, taken := d.claims[place]
	if taken && held != fmt.Sprint(content) {
		return false, errNextRound
	}
	d.claims[place] = fmt.Sprint(content)
	return !taken, nil
}

// proposal is a remedy with the means to put it in a draft.
type proposal struct {
	applied
	write func(*draft, *Change) error
}

type fixer struct {
	Job
	ctx    context.Context
	before *checked
	// refused holds the proposals that could not be written or did not pass the proof, by key.
	refused map[string]refusal
	// exact holds the keys of the proposals whose values have failed the proof, perhaps by their other effects.
	exact map[string]bool
	// unconfigurable are the workloads that have turned out to have no setting for their security.
	unconfigurable map[finding.Object]bool
}

type refusal struct {
	applied
	why string
}

// maxRounds bounds the blockers that may surface one behind the other.
const maxRounds = 24

// Run returns the proved change, which may be none. It writes nothing.
func Run(ctx context.Context, job Job) (*Result, error) {
	f := &fixer{Job: job, ctx: ctx, refused: map[string]refusal{}, exact: map[string]bool{}}
	f.unconfigurable = map[finding.Object]bool{}
	start := &draft{files: files.New(), options: job.Options, patches: map[finding.Object]map[string]any{}}
	if job.Release != nil {
		start.reused = job.Release.Values
	}
	var err error
	if f.before, err = f.check(start); err != nil {
		return nil, err
	}
	if err := f.checkSwitches(); err != nil {
		return nil, err
	}
	// Each pass narrows or refuses at least one more proposal, and with all refused there is nothing to object to.
	for {
		d, after, err := f.converge(start)
		if err != nil {
			return nil, err
		}
		objections := f.objections(d, after)
		if len(objections) == 0 {
			return f.result(d, after), nil
		}
		for _, objection := range objections {
			f.takeBack(objection)
		}
	}
}

// takeBack gives a proposal whose values had other effects one more try, without such values.
func (f *fixer) takeBack(r refusal) {
	if len(r.AlsoChanges) > 0 && !r.exact {
		f.exact[r.key] = true
	} else {
		f.refused[r.key] = r
	}
}

// converge applies remedies and checks again until no new one turns up.
func (f *fixer) converge(d *draft) (*draft, *checked, error) {
	last := f.before
	for range maxRounds {
		// Values that miss come first, since they may be the user's own attempt at the fix.
		next := f.apply(d, last, slices.Concat(f.valueProposals(last), f.settingProposals(last), f.switchProposals(last)))
		// An attempt may show that a workload cannot be configured, and then an exception is proposed for it.
		for known := -1; next == d && known < len(f.unconfigurable); {
			known = len(f.unconfigurable)
			next = f.apply(d, last, f.proposals(last))
		}
		if err := last.plan.Exceeded(); err != nil {
			return nil, nil, err
		}
		if next == d {
			break
		}
		after, err := f.check(next)
		if err != nil && f.ctx.Err() == nil && limit.Runaway(err) == nil && !errors.As(err, new(clusterError)) {
			// The inputs were readable, so an edit is at fault.
			newest := next.applied[len(next.applied)-1]
			f.takeBack(refusal{newest, "with it, " + err.Error()})
			continue
		} else if err != nil {
			return nil, nil, err
		}
		d, last = next, after
	}
	return d, last, nil
}

// apply returns a draft with the proposals that can be written, or the same draft if none can.
func (f *fixer) apply(d *draft, last *checked, proposals []proposal) *draft {
	d.base, d.claims = d.files, map[string]string{}
	for _, p := range proposals {
		if _, refused := f.refused[p.key]; refused || slices.ContainsFunc(d.applied, func(a applied) bool { return a.key == p.key }) {
			continue
		}
		next := d.clone()
		p.proposedAfter, p.exact = last.result, f.exact[p.key]
		err := p.write(next, &p.Change)
		if err == nil && last.reveals(d, next) {
			err = errors.New("that would copy a value that is secret, or redacted, into a file")
		}
		if err == nil {
			d, next.applied = next, append(next.applied, p.applied)
		} else if !errors.Is(err, errNextRound) {
			f.refused[p.key] = refusal{p.applied, err.Error()}
		}
	}
	return d
}

func (f *fixer) proposals(last *checked) (proposals []proposal) {
	input := inputOf(last.target, last.plan, last.result, f.AllNodes)
	input.Installed, input.Profiles = f.Target.Cluster, f.Engine.Profiles
	input.Unconfigurable, input.Object = f.unconfigurable, last.object
	if f.RulesOnly {
		input.IsManaged = func(finding.Object) bool { return true }
	}
	for _, r := range propose.Remedies(input) {
		p := proposal{applied: applied{
			Change: Change{Summary: r.Summary, Cost: r.Cost}, key: fmt.Sprint(r.Object, r.Summary),
			answers: r.Answers, leaves: r.Leaves, hasOutcome: r.HasOutcome,
		}}
		for _, found := range r.Answers {
			p.Objects = appendNew(p.Objects, found.Object)
		}
		if len(r.Answers) == 0 {
			p.Objects = []finding.Object{r.Object}
		}
		p.write = func(d *draft, change *Change) error {
			if r.Exception != nil {
				return f.writeRule(d, last, r.Exception, change)
			}
			return f.writeRemedy(d, last, r, change)
		}
		proposals = append(proposals, p)
	}
	return proposals
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(slices.Clip(list), item)
		}
	}
	return list
}
