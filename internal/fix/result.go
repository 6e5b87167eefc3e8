package fix

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix/files"
	"github.com/willrun/willrun/internal/fix/propose"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/remedy"
)

// Result is a proved change.
type Result struct {
	Cluster string
	// Verdict is that of the check with the change, and Before that without.
	Verdict finding.Verdict
	Before  finding.Verdict
	Written bool
	Changes []Change
	Files   []File
	// Workloads are all that the check with the change has seen.
	Workloads []Progress
	Unfixed   []Unfixed
	Offers    []Offer
	NextSteps []Step
	Gaps      []finding.Gap

	// changed is written, whole, and never shown.
	changed []files.Change `scrub:"-"`
	// inTheWay are the files whose content would be lost if the change were written.
	inTheWay []string
	// operators are those whose pods still fail.
	operators []finding.Object
}

// Target is what a change is made in.
type Target string

// The targets, from the one that is preferred.
const (
	ToSource  Target = "source"
	ToPatch   Target = "patch"
	ToCluster Target = "cluster"
)

// Change is one thing that the fix does.
type Change struct {
	Summary string
	// Cost is what it may break that willrun cannot see.
	Cost   string
	Target Target
	// Objects are those that it is for, and any others that its values reach.
	Objects []finding.Object
	Values  []string
	Files   []string
	// AlsoChanges is what the values do besides.
	AlsoChanges []Effect

	// goals are the fields that the values are for.
	goals []Effect
	// exact rules out values with other effects, since the change has failed the proof with them.
	exact bool
}

func (c *Change) record(target Target, file string) {
	if c.Target != ToPatch {
		c.Target = target
	}
	c.Files = appendNew(c.Files, file)
}

func (c *Change) addCost(cost string) {
	for sentence := range strings.SplitAfterSeq(cost, ". ") {
		if sentence = strings.TrimSpace(sentence); !strings.Contains(c.Cost, sentence) {
			c.Cost = strings.TrimSpace(c.Cost + " " + sentence)
		}
	}
}

// Progress is a workload with the change, and as it was. Before is nil for one that only the change brings.
type Progress struct {
	finding.Workload
	Before *finding.Workload
}

// Unfixed is an error that remains.
type Unfixed struct {
	finding.Finding
	Why string
}

// Offer is a change that is made only with a flag.
type Offer struct {
	Summary string
	Flag    string
	// Adds names the objects that it would bring.
	Adds []string
}

// Write puts the change on disk, in all files or in none.
func (r *Result) Write() error {
	if len(r.inTheWay) > 0 {
		return errors.New("nothing was written: " + lossAdvice(r.inTheWay))
	}
	err := files.Write(r.changed)
	r.Written = err == nil && len(r.changed) > 0
	return err
}

func (f *fixer) result(d *draft, after *checked) *Result {
	r := &Result{
		Cluster: after.result.Name, Verdict: after.result.Verdict, Before: f.before.result.Verdict, Gaps: after.result.Gaps,
		Changes: merged(d.applied), Offers: f.offers(after), NextSteps: f.nextSteps(d, after),
		changed: d.files.Changes(), inTheWay: f.inTheWay(d),
	}
	for _, change := range r.changed {
		r.Files = append(r.Files, fileOf(change, f.Target.Surroundings.Scrubber))
	}
	for _, is := range after.result.Workloads {
		progress := Progress{Workload: is}
		if was, existed := f.before.result.Workload(is.Object); existed {
			progress.Before = &was
		}
		r.Workloads = append(r.Workloads, progress)
	}
	for _, found := range after.result.Findings {
		if why, tried := f.whyUnfixed(found, after); found.IsError() || tried && found.Severity == finding.Warning {
			r.Unfixed = append(r.Unfixed, Unfixed{found, why})
			if p := after.prediction(found.Object); p != nil {
				r.operators = appendNew(r.operators, p.Instance.Object)
			}
		}
	}
	return r
}

// merged makes one change of those that do the same to several objects.
func merged(all []applied) []Change {
	changes := []Change{}
	for _, a := range all {
		a.Summary = prose.Sentence(a.Summary)
		isSame := func(c Change) bool { return c.Summary == a.Summary && (c.Target == a.Target || a.Target == "") }
		index := slices.IndexFunc(changes, isSame)
		if index < 0 {
			changes = append(changes, a.Change)
			continue
		}
		c := &changes[index]
		c.Objects, c.Values, c.Files = appendNew(c.Objects, a.Objects...), appendNew(c.Values, a.Values...), appendNew(c.Files, a.Files...)
		c.AlsoChanges, c.goals = appendNew(c.AlsoChanges, a.AlsoChanges...), appendNew(c.goals, a.goals...)
		c.addCost(a.Cost)
	}
	dropIntendedEffects(changes)
	return changes
}

func (f *fixer) whyUnfixed(found finding.Finding, after *checked) (why string, tried bool) {
	var reasons []string
	for _, key := range slices.Sorted(maps.Keys(f.refused)) {
		r := f.refused[key]
		isItsValue := slices.Contains(r.corrects, found.Value)
		if isItsValue || slices.ContainsFunc(r.answers, func(answer finding.Finding) bool { return sameCause(answer, found) }) {
			reasons = appendNew(reasons, fmt.Sprintf("It would help to %s, but %s.", r.Summary, strings.TrimSuffix(r.why, ".")))
		}
	}
	switch {
	case len(reasons) > 0:
		return strings.Join(reasons, " "), true
	case isManaged(sent(after.plan, found.Object)):
		return "Its vendor sets its pods, and no narrow change to the cluster's rules removes this.", false
	}
	return "willrun has no change for this that is safe without knowing what you intend.", false
}

func (f *fixer) missedNodeRemedies(after *checked) []remedy.Remedy {
	input := inputOf(after.target, after.plan, after.result, true)
	input.Findings = slices.DeleteFunc(input.Findings, func(found finding.Finding) bool {
		return f.AllNodes || found.Code != finding.NodesMissed || found.IsError()
	})
	return propose.Remedies(input)
}
