package wiring

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
)

// taker is an object that selects others to work on, as a Prometheus does its monitors.
type taker struct {
	id      cluster.ID
	content map[string]any
	// selector is nil if it is not set, which takes nothing.
	selector labels.Selector
	reach    reach
}

func (g *Graph) takers(r rule) []taker {
	type takersKey struct{ *profile.Reference }
	return memo(g, takersKey{r.Reference}, func() (takers []taker) {
		for _, kind := range r.ToKinds {
			for _, object := range g.list(kind, "") {
				t := taker{id: cluster.IDOf(object), content: contentOf(object)}
				t.reach = reachOf(r.In, t.content, t.id.Namespace)
				for _, field := range r.Fields() {
					for _, match := range field.In(t.content) {
						t.selector, t.reach.hidden = selectorOf(match), t.reach.hidden || match.IsHidden()
					}
				}
				takers = append(takers, t)
			}
		}
		return takers
	})
}

func (g *Graph) takes(t taker, object kube.Object) bool {
	return !t.reach.hidden && t.selector != nil && t.selector.Matches(labels.Set(object.GetLabels())) &&
		g.reaches(t.reach, object.GetNamespace())
}

// mayBeTaken reports whether something selects the object, or may do so unseen.
func (c *checker) mayBeTaken(r rule, object kube.Object) bool {
	takers := c.takers(r)
	if slices.ContainsFunc(takers, func(t taker) bool { return c.takes(t, object) }) {
		return true
	}
	if i := slices.IndexFunc(takers, func(t taker) bool { return t.reach.hidden }); i >= 0 {
		c.hidden(takers[i].id, r.severity())
		return true
	}
	for i, kind := range r.ToKinds {
		if served, _ := c.scope(kind); (served || i == 0) && c.isUnseen(kind, "", r.severity()) {
			return true
		}
	}
	return false
}

func (c *checker) selectedBy(r rule) {
	takers := c.takers(r)
	if len(takers) == 0 && (c.idle || c.othersRun(r.operator)) || c.mayBeTaken(r, c.object) {
		return
	}
	found := finding.Finding{Code: finding.NotSelected, Severity: r.severity(), Rule: r.name(), Field: "metadata.labels"}
	if len(takers) == 0 {
		found.Message, found.Field = fmt.Sprintf("there is no %s, so %s", r.ToKinds[0].Kind, r.Effect), ""
		found.Advice = fmt.Sprintf("Create a %s that selects it.", r.ToKinds[0].Kind)
		c.add(r.operator, found)
		return
	}
	// Those that only a label keeps from taking it come first.
	var near, far []string
	var answers []labels.Set
	for _, t := range takers {
		switch {
		case t.selector == nil:
			far = append(far, fmt.Sprintf("%s has no %s", t.id, r.Field[0]))
		case !c.reaches(t.reach, c.id.Namespace):
			far = append(far, fmt.Sprintf("%s looks only in %s", t.id, t.reach))
		default:
			near = append(near, fmt.Sprintf("%s takes only those with the labels %s", t.id, t.selector))
			answers = append(answers, lacking(t.selector, c.object.GetLabels()))
		}
	}
	found.Message = fmt.Sprintf("no %s selects it, so %s: %s", r.ToKinds[0].Kind, r.Effect,
		strings.Join(prose.Abridged(append(near, far...), 4), "; "))
	differs := func(other labels.Set) bool { return !maps.Equal(answers[0], other) }
	if len(answers) == 0 {
		found.Field, found.Advice = "", fmt.Sprintf("Let a %s select it, or move it to a namespace in which one looks.", r.ToKinds[0].Kind)
	} else if add := answers[0]; add != nil && !slices.ContainsFunc(answers, differs) {
		at := profile.Place{"metadata", "labels"}
		entries := c.written(at)
		for key, value := range add {
			entries[key] = value
		}
		summary := "give it the label " + add.String()
		found.Advice, found.Facts = prose.Sentence(summary), edit(summary, at, entries)
	}
	c.add(r.operator, found)
}

// lacking returns the labels that would make a selector match, or nil if there is no one answer.
func lacking(selector labels.Selector, have labels.Set) labels.Set {
	add := exactLabels(selector)
	maps.DeleteFunc(add, func(key, value string) bool { return have.Has(key) && have[key] == value })
	if !selector.Matches(labels.Merge(have, add)) {
		return nil
	}
	return add
}

// leftOut is for an object that selects: it finds the installed objects within its reach that nothing selects.
func (c *checker) leftOut() {
	for _, operator := range c.operatorsOf(c.id.GroupKind) {
		for i := range operator.References {
			r := rule{&operator.References[i], operator}
			if r.SelectedBy == nil || !slices.Contains(r.ToKinds, c.id.GroupKind) || !c.isFor(operator, &r.Fact) {
				continue
			}
			takers := c.takers(r)
			if own := slices.IndexFunc(takers, func(t taker) bool { return t.id == c.id }); own >= 0 && takers[own].selector != nil {
				c.leftOutBy(r, takers[own])
			}
		}
	}
}

func (c *checker) leftOutBy(r rule, t taker) {
	var names []string
	for _, kind := range r.FromKinds {
		for _, object := range c.list(kind, "") {
			applies, _ := r.Applies(contentOf(object))
			if id := cluster.IDOf(object); applies && !c.Brings(id) && c.reaches(t.reach, id.Namespace) && !c.mayBeTaken(r, object) {
				names = append(names, id.String())
			}
		}
	}
	if len(names) > 0 {
		c.add(r.operator, finding.Finding{
			Code: finding.NotSelected, Severity: finding.Warning, Rule: r.name(), Field: r.Field[0],
			Message: fmt.Sprintf("it takes only those with the labels %s, and so nothing selects %s",
				t.selector, prose.And(prose.Abridged(names, 4))),
			Advice: fmt.Sprintf("Widen %s, or give those the labels.", r.Field[0]),
		})
	}
}
