package wiring

import (
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
)

// reach is a set of namespaces, as an object's fields give it.
type reach struct {
	all       bool
	names     []string
	selectors []labels.Selector
	patterns  []*regexp.Regexp
	// hidden is set if a snapshot lacks one of the fields. Then all is set too.
	hidden bool
}

// reachOf takes the namespace that the object is in. The scope may be nil.
func reachOf(scope *profile.Scope, content map[string]any, own string) (r reach) {
	if scope == nil {
		scope = &profile.Scope{}
	}
	isSet := false
	each := func(field profile.Path, take func(profile.Match)) {
		for _, match := range field.In(content) {
			isSet, r.hidden = true, r.hidden || match.IsHidden()
			take(match)
		}
	}
	each(scope.Names, func(m profile.Match) { r.names = append(r.names, m.Text()) })
	each(scope.Patterns, func(m profile.Match) {
		if pattern, err := regexp.Compile(m.Text()); err == nil {
			r.patterns = append(r.patterns, pattern)
		}
	})
	for _, field := range scope.Selector {
		each(profile.Path(field), func(m profile.Match) {
			selector := selectorOf(m)
			r.all, r.selectors = r.all || selector.Empty(), append(r.selectors, selector)
		})
	}
	isOn := func(m profile.Match) bool { return m.Text() == "true" }
	r.all = r.all || r.hidden || slices.ContainsFunc(scope.All.In(content), isOn) || !isSet && (scope.Default == "all" || own == "")
	if !isSet {
		r.names = []string{own}
	}
	return r
}

// selectorOf takes a label selector, or a plain map of labels. One that is not valid selects nothing.
func selectorOf(match profile.Match) labels.Selector {
	var written metav1.LabelSelector
	var err error
	entries, _ := match.Value.(map[string]any)
	_, hasLabels := entries["matchLabels"]
	if _, hasExpressions := entries["matchExpressions"]; hasLabels || hasExpressions {
		err = kube.ConvertJSON(match.Value, &written)
	} else {
		err = kube.ConvertJSON(match.Value, &written.MatchLabels)
	}
	if selector, invalid := metav1.LabelSelectorAsSelector(&written); err == nil && invalid == nil {
		return selector
	}
	return labels.Nothing()
}

// reaches takes a namespace that cannot be seen for one that the selectors match.
func (g *Graph) reaches(r reach, namespace string) bool {
	if r.all || slices.Contains(r.names, namespace) ||
		slices.ContainsFunc(r.patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(namespace) }) {
		return true
	} else if len(r.selectors) == 0 {
		return false
	}
	id, set := cluster.ID{GroupKind: namespaceKind, Name: namespace}, labels.Set{corev1.LabelMetadataName: namespace}
	if object := g.get(id); object != nil {
		maps.Copy(set, object.GetLabels())
	} else if g.unseen(id) != "" {
		return true
	}
	return slices.ContainsFunc(r.selectors, func(selector labels.Selector) bool { return selector.Matches(set) })
}

// namespaces returns the namespaces to list, which is "" alone unless they are all named.
func (r reach) namespaces() []string {
	if r.all || len(r.selectors)+len(r.patterns) > 0 {
		return []string{""}
	}
	return r.names
}

func (r reach) String() string {
	if r.all {
		return "any namespace"
	}
	var parts []string
	if len(r.names) == 1 {
		parts = append(parts, "namespace "+r.names[0])
	} else if len(r.names) > 1 {
		parts = append(parts, "namespaces "+prose.And(prose.Abridged(r.names, 5)))
	}
	for _, selector := range r.selectors {
		parts = append(parts, "namespaces with the labels "+selector.String())
	}
	for _, pattern := range r.patterns {
		parts = append(parts, "namespaces that match "+pattern.String())
	}
	return prose.And(parts)
}
