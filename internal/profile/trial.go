package profile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// cause is why something is not known.
type cause struct {
	// code is that of its gap. Without one, the rule just does not apply.
	code finding.Code
	why  string
}

var (
	notApplicable = &cause{}
	// unnamed is that of an object whose name is a subject that is not set. No test of it passes.
	unnamed   = &cause{}
	notKept   = &cause{finding.Redacted, "the snapshot does not keep a setting that they read; take a new one"}
	wholeFile = &cause{finding.ProfileUndecided, "they read the whole text of a file, which no snapshot keeps"}
	inSecret  = &cause{finding.ProfileUndecided, "a setting that they read is a credential, or in a Secret that is not in the input"}
)

// isQuiet is true of no cause, and of one that needs no gap.
func (c *cause) isQuiet() bool { return c == nil || c.code == "" }

// value is one that a subject has.
type value struct {
	Match
	// holder is the object that has it, and file the key of the holder's data whose document At is in.
	holder finding.Object
	file   string
	// label names it in a message.
	label string
	// secret is never quoted. mayBeSwitch is the word after a flag, which may be an argument of its own.
	secret, mayBeSwitch bool
	// expands means that the program replaces variables in it.
	expands bool
}

var variableUse = regexp.MustCompile(`\$(__\w+)?[{(]|^\$\w+$|\{\{`)

// unknown says why the value cannot be compared, or is nil.
func (v value) unknown() *cause {
	switch text, _ := v.Value.(string); {
	case strings.Contains(text, redact.Marker+"-"):
		return notKept
	case redact.Is(text):
		return inSecret
	case v.expands && variableUse.MatchString(text):
		return notApplicable
	}
	return nil
}

// answer is what a subject has. Open says why there may be more.
type answer struct {
	values []value
	open   *cause
}

func (a *answer) add(more answer) {
	a.values, a.open = append(a.values, more.values...), cmp.Or(a.open, more.open)
}

func just(values ...any) (a answer) {
	for _, one := range values {
		a.values = append(a.values, value{Match: Match{Value: one}})
	}
	return a
}

// below follows keys from each value.
func (a answer) below(keys []string) answer {
	found := answer{open: a.open}
	for _, v := range a.values {
		for _, match := range follow(nil, v.Match, keys) {
			inner := v
			if inner.Match = match; len(keys) > 0 {
				inner.label = ""
			}
			found.values = append(found.values, inner)
		}
	}
	return found
}

// trial is an item of a profile, held against one object.
type trial struct {
	*Judge
	operator *Operator
	about    *Circumstances
	// instance is nil where no workload of the add-on is seen.
	instance *Instance
	object   kube.Object
	// asPod means that fields are those of the object's pod template.
	asPod bool
	item  *value
	node  *corev1.Node

	// hits are the values that have passed, and doubts what could not be known.
	hits   map[*condition][]value
	doubts []*cause
	// touched means that an object of the input was read, and counted that nodes were.
	touched, counted bool
	// quotes means that templates are filled for a reader.
	quotes bool
}

func (t *trial) doubt(why *cause) truth {
	t.doubts = append(t.doubts, why)
	return unknown
}

// undecided returns the cause of an unknown outcome, or nil if it needs no gap.
func (t *trial) undecided() *cause {
	if len(t.doubts) == 0 || slices.ContainsFunc(t.doubts, (*cause).isQuiet) {
		return nil
	}
	return t.doubts[0]
}

// version is that of the instance, or "".
func (t *trial) version() string {
	if t.instance == nil {
		return ""
	}
	return t.instance.Version
}

// isFor takes a version that is not known for the newest.
func isFor(versions *semver.Constraints, version string) bool {
	return versions == nil || versions.Check(cmp.Or(parseVersion(version), semver.New(1<<30, 0, 0, "", "")))
}

// items returns a trial for each value of each, or just this one. It returns none for another version.
func (t *trial) items() (trials []*trial) {
	if !isFor(t.about.versions, t.version()) {
		return nil
	} else if t.about.each == nil {
		return []*trial{t}
	}
	a := t.read(t.about.each)
	for _, item := range a.values {
		one := *t
		one.item = &item
		trials = append(trials, &one)
	}
	if a.open != nil {
		t.doubt(a.open)
	}
	return trials
}

// holds decides the conditions. Where some are about a node, it also returns the nodes on which they hold.
func (t *trial) holds() (result truth, nodes []string, candidates int) {
	c := t.about
	if result = t.decideAll(); result == no || !slices.ContainsFunc(slices.Concat(c.When, c.Any, c.Unless), (*condition).isAboutNode) {
		return result, nil, 0
	}
	all, first := t.nodes(), *t
	result = no
	for _, node := range all {
		one := *t
		one.node, one.doubts = node, nil
		holds := one.decideAll()
		if holds > result {
			result, first = holds, one
		}
		if holds == yes {
			nodes = append(nodes, node.Name)
		}
	}
	*t = first
	return result, nodes, len(all)
}

func (c *condition) isAboutNode() bool {
	isNodes := func(s *subject) bool { return s.core().word == "node" }
	for _, operands := range c.operands {
		for _, piece := range slices.Concat(operands...) {
			if slices.ContainsFunc(piece.choice.subjects, isNodes) {
				return true
			}
		}
	}
	return isNodes(c.subject)
}

func (t *trial) decideAll() truth {
	t.hits = map[*condition][]value{}
	test := func(c *condition) truth {
		result, hits := t.decide(c, t.read(c.subject))
		if result == yes {
			t.hits[c] = hits
		}
		return result
	}
	result, some := yes, truthOf(t.about.Any == nil)
	for _, c := range t.about.When {
		if result = min(result, test(c)); result == no {
			return no
		}
	}
	for _, c := range t.about.Any {
		some = max(some, test(c))
	}
	result = min(result, some)
	for _, c := range t.about.Unless {
		if result != no {
			result = min(result, test(c).not())
		}
	}
	if result == no || !t.about.CEL.isSet() {
		return result
	}
	r := reading{scope: t.scope()}
	if holds := r.holds(t.about.CEL); r.err == nil {
		return min(result, truthOf(holds))
	} else if t.instance == nil {
		return t.doubt(notApplicable)
	}
	return t.doubt(&cause{finding.ProfileUndecided, brief(r.err)})
}

// scope is for the templates of the item, in which subjects may stand beside expressions.
func (t *trial) scope() *scope {
	s := newScope(t.operator.File)
	if s.trial = t; t.instance != nil {
		s.parent = t.instance.scope
	} else {
		s.set("cluster", handle{t.view})
		s.define(t.operator.Variables)
	}
	s.define(t.about.Variables)
	s.lazy["object"] = func() (any, error) {
		if fields := t.fields(); len(fields.values) > 0 {
			return fields.values[0].Value, nil
		}
		return nil, nil
	}
	s.lazy["item"] = func() (any, error) {
		if t.item == nil || t.item.secret {
			return nil, nil
		}
		return t.item.Value, nil
	}
	return s
}

// root returns an object's content as a value.
func (t *trial) root(object kube.Object) answer {
	if object == nil {
		return answer{}
	}
	name := cluster.ObjectOf(object)
	_, isSent := t.view.sent[name]
	t.touched = t.touched || isSent
	return answer{values: []value{{Match: Match{Value: t.view.content(object)}, holder: name, label: name.String()}}}
}

// earlier returns the trial as it would have been before the input, or nil if there is no input.
func (t *trial) earlier() *trial {
	if len(t.view.sent) == 0 || t.view.isEarlier {
		return nil
	}
	before := &trial{Judge: t.Judge.earlier(), operator: t.operator, about: t.about, asPod: t.asPod, node: t.node}
	before.object = before.view.asItWas(t.object)
	if t.instance != nil {
		if workload := before.view.asItWas(t.instance.workload); workload != nil {
			before.instance = t.operator.recognise(before.view, workload, t.instance.detect)
		}
	}
	if t.item != nil && before.object != nil {
		nameOf := func(v value) string {
			if entries, isMap := v.Value.(map[string]any); isMap {
				return fmt.Sprint(cmp.Or(entries["name"], any(v.At.String())))
			}
			return v.Text()
		}
		items := before.read(t.about.each).values
		if at := slices.IndexFunc(items, func(old value) bool { return nameOf(old) == nameOf(*t.item) }); at >= 0 {
			before.item = &items[at]
		}
	}
	return before
}
