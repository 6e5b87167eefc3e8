package rules

import (
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/profile/wiring"
)

// Wiring returns what the profiles know of the cluster and the input. It reads what they declare, and not the rule's Reads.
func (v *View) Wiring() *wiring.Graph {
	if v.wiring != nil {
		return v.wiring()
	}
	return Memo(v, "", func() *wiring.Graph { return wiring.New(v.ctx, v.cluster, profile.BuiltIn(), v.input.ForWiring()) })
}

// WithWiring gives the pass a graph that others share, or that has the user's profiles.
func (p *Pass[Subject]) WithWiring(graph func() *wiring.Graph) *Pass[Subject] {
	p.view.wiring = graph
	return p
}

// ForWiring returns the input as a graph takes it.
func (in Input) ForWiring() (input wiring.Input) {
	for _, sent := range in.Objects() {
		input.Objects = append(input.Objects, wiring.Origin{
			Written: sent.Written, ID: sent.ID, Step: sent.Step, IsHook: sent.IsHook, IsAwaited: sent.IsAwaited,
			Application: sent.Application,
		})
	}
	return input
}

// MakerReads are what AddUnlessMade reads, besides the kind of the missing object.
func MakerReads() []Read { return AccessReads() }

// AddUnlessMade reports a ConfigMap or Secret that an object waits for, with some keys, unless something will create or fill it.
// Where something only may, the finding becomes a warning.
func (v *View) AddUnlessMade(found finding.Finding, missing, waiting cluster.ID, keys ...string) {
	if found.Missing.Key != "" {
		keys = []string{found.Missing.Key}
	}
	exists := v.Get(missing.GroupKind, missing.Namespace, missing.Name) != nil
	switch best := v.makerOf(missing, waiting, exists, keys); {
	case best.evidence == makesIt && !v.Wiring().HasInput() && best.by != waiting.String():
		// On a cluster as it stands, it is not there yet all the same.
		found.Severity, found.Advice = finding.Warning, "If it does not come soon, look at "+best.by+"."
		found.Message += "; " + best.by + " is expected to make it"
	case best.evidence == makesIt:
		// Whether it is there already does not matter.
		v.result.Gaps = slices.DeleteFunc(v.result.Gaps, func(gap finding.Gap) bool { return gap.Subject == missing.Object() })
		return
	case best.fault != "":
		if found.Message, found.Advice = found.Message+"; "+best.fault, "Mend what should make it."; best.evidence == mayMakeIt {
			found.Severity = finding.Warning
		}
	case best.evidence == mayMakeIt:
		found.Severity, found.Advice = finding.Warning, "Create it, unless "+best.by+" does."
		found.Message += "; " + best.by + " may provide it"
	case exists:
	case found.IsError() && v.Wiring().Brings(missing):
		found.Message += " when it is needed: the input's own is refused, comes in a later step, or is a hook that is deleted"
	default:
		found.Message += v.Wiring().NearMiss(missing)
	}
	v.Add(found)
}

// IsMade reports whether something is known to create a ConfigMap or Secret, so that it does not matter whether it exists.
func (v *View) IsMade(id, waiting cluster.ID, keys ...string) bool {
	return v.makerOf(id, waiting, false, keys).evidence == makesIt
}

// evidence is how sure it is that something makes the missing object.
type evidence int

const (
	noEvidence evidence = iota
	mayMakeIt
	makesIt
)

type maker struct {
	evidence
	by string
	// fault says why one that names the object will not make it, or may not.
	fault string
}

func tooLate(name string) maker {
	return maker{by: name, fault: name + " would make it, but the installer sends that only after it has waited for these pods"}
}

// makerOf returns the first of those with the best evidence. If the object exists, only a key is missing.
func (v *View) makerOf(missing, waiting cluster.ID, exists bool, keys []string) (best maker) {
	graph := v.Wiring()
	for _, declared := range graph.Makers(missing, exists, keys) {
		found := maker{evidence: makesIt, by: declared.Name, fault: declared.Fault}
		switch {
		case declared.By == waiting:
			return maker{evidence: makesIt, by: declared.Name} // What is wrong with it has a finding of its own.
		case graph.ComesTooLate(declared.By, waiting):
			found = tooLate(declared.Name)
		case declared.Fault == "":
			return found
		case declared.Certain:
			found.evidence = noEvidence
		default:
			found.evidence = mayMakeIt
		}
		if best.by == "" || found.evidence > best.evidence {
			best = found
		}
	}
	if guessed := newMakerSearch(v, missing, exists).find(waiting); guessed.evidence > best.evidence || best.by == "" {
		return guessed
	}
	return best
}
