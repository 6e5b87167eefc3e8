package kyverno

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The command decides what a rule matches. This file only rules out: it keeps from the command the objects that no
// rule is about, and says which rules are gaps. It follows Kyverno's MatchesResourceDescription.

// match is ordered, so that min is "and" and max is "or".
type match int

const (
	never match = iota
	perhaps
	surely
)

func matchIf(holds bool) match {
	if holds {
		return surely
	}
	return never
}

// filters is a rule's match or exclude.
type filters struct {
	filter
	Any, All []filter
}

type filter struct {
	Resources struct {
		Kinds, Names, Namespaces, Operations []string
		Name                                 string
		Annotations                          map[string]string
		Selector, NamespaceSelector          *metav1.LabelSelector
	}
	Roles, ClusterRoles []string
	Subjects            []any
}

func (f filters) each() []filter { return slices.Concat([]filter{f.filter}, f.Any, f.All) }

func (f filters) matches(r *request, kind schema.GroupVersionKind) match {
	result := never
	switch {
	case len(f.Any) > 0:
		for _, one := range f.Any {
			result = max(result, one.matches(r, kind))
		}
	case len(f.All) > 0:
		result = surely
		for _, one := range f.All {
			result = min(result, one.matches(r, kind))
		}
	default:
		result = f.filter.matches(r, kind)
	}
	return result
}

func (f filter) matches(r *request, kind schema.GroupVersionKind) match {
	d := f.Resources
	var tests []match
	test := func(isSet bool, result func() match) {
		if isSet {
			tests = append(tests, result())
		}
	}
	test(len(d.Kinds) > 0, func() match {
		return matchIf(slices.ContainsFunc(d.Kinds, func(selector string) bool { return parseKind(selector).matches(kind) }))
	})
	test(len(d.Operations) > 0, func() match { return matchIf(slices.Contains(d.Operations, string(r.operation))) })
	test(len(d.Namespaces) > 0, func() match { return matchIf(matchesAny(d.Namespaces, r.namespaceName())) })
	test(d.Name != "", func() match { return matchIf(wildcard(d.Name, cmp.Or(r.name, r.generateName))) })
	test(len(d.Names) > 0, func() match { return matchIf(matchesAny(d.Names, cmp.Or(r.name, r.generateName))) })
	test(d.Selector != nil, func() match { return selects(d.Selector, r.labels) })
	test(d.NamespaceSelector != nil, func() match {
		if r.namespace == nil || r.isNamespace() {
			return perhaps
		}
		return r.namespaceMatches(d.NamespaceSelector)
	})
	test(len(d.Annotations)+len(f.Roles)+len(f.ClusterRoles)+len(f.Subjects) > 0, func() match { return perhaps })
	if len(tests) == 0 {
		return never
	}
	return slices.Min(tests)
}

var podKind = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}

func (c classicRule) matcher(controllers []string) func(*request) match {
	as := func(r *request, kind schema.GroupVersionKind) match {
		return min(c.Match.matches(r, kind), surely-c.Exclude.matches(r, kind))
	}
	aboutPods := slices.ContainsFunc(c.Match.each(), func(f filter) bool { return slices.ContainsFunc(f.Resources.Kinds, namesPod) })
	return func(r *request) match {
		if aboutPods && slices.Contains(controllers, r.kind.Kind) {
			return max(as(r, r.kind), min(as(r, podKind), perhaps))
		}
		return as(r, r.kind)
	}
}

func (c classicRule) subject(controllers []string) func(schema.GroupKind, string) bool {
	var selectors []string
	for _, f := range c.Match.each() {
		selectors = append(selectors, f.Resources.Kinds...)
	}
	if slices.ContainsFunc(selectors, namesPod) {
		selectors = append(selectors, controllers...)
	}
	return func(kind schema.GroupKind, _ string) bool {
		return len(selectors) == 0 || slices.ContainsFunc(selectors, func(text string) bool {
			selector := parseKind(text)
			selector.version = "*"
			return selector.matches(kind.WithVersion(""))
		})
	}
}

// kindSelector holds patterns.
type kindSelector struct{ group, version, kind, subresource string }

var versionPart = regexp.MustCompile(`^(v\d((alpha|beta)\d)?|\*)$`)

// parseKind follows Kyverno's ParseKindSelector.
func parseKind(text string) kindSelector {
	parts := strings.Split(text, "/")
	parts = append(parts[:len(parts)-1], strings.Split(parts[len(parts)-1], ".")...)
	startsWithVersion := versionPart.MatchString(parts[0])
	if len(parts) == 2 && parts[0] == "*" && parts[1] == strings.ToLower(parts[1]) {
		startsWithVersion = false // */scale
	}
	switch {
	case len(parts) > 1 && len(parts) < 4 && startsWithVersion:
		parts = slices.Insert(parts, 0, "*")
	case len(parts) < 3:
		parts = slices.Insert(parts, 0, "*", "*")
	case len(parts) > 4:
		return kindSelector{}
	}
	parts = append(parts, "")
	return kindSelector{parts[0], parts[1], parts[2], parts[3]}
}

func (s kindSelector) matches(kind schema.GroupVersionKind) bool {
	return wildcard(s.group, kind.Group) && wildcard(s.version, kind.Version) && wildcard(s.kind, kind.Kind) && wildcard(s.subresource, "")
}

func namesPod(selector string) bool { return parseKind(selector).kind == "Pod" }

var (
	patternEscapes = strings.NewReplacer(`\`, `\\`, `[`, `\[`, "/", "\x00")
	textEscapes    = strings.NewReplacer("/", "\x00")
)

// wildcard matches as Kyverno does: * and ? are special, and they match a slash too.
func wildcard(pattern, text string) bool {
	if pattern == "*" || !strings.ContainsAny(pattern, "*?") {
		return pattern == "*" || pattern == text
	}
	matched, _ := path.Match(patternEscapes.Replace(pattern), textEscapes.Replace(text))
	return matched
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return wildcard(pattern, text) })
}

// selects answers perhaps for a selector that Kubernetes refuses, since Kyverno allows wildcards in one.
func selects(written *metav1.LabelSelector, set map[string]string) match {
	if written == nil {
		return surely
	}
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return perhaps
	}
	return matchIf(selector.Matches(labels.Set(set)))
}
