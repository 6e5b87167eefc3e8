package profile

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

// WiredKinds returns the kinds of which the profiles' wiring reads other objects than the one that is checked.
func (s *Set) WiredKinds() (kinds []schema.GroupKind) {
	for _, operator := range ofKind[*Operator](s) {
		for _, r := range operator.References {
			if kinds = append(kinds, r.ToKinds...); r.SelectedBy != nil {
				kinds = append(kinds, r.FromKinds...)
			}
		}
		for _, m := range operator.Makes {
			kinds = append(kinds, m.FromKinds...)
		}
	}
	slices.SortFunc(kinds, func(a, b schema.GroupKind) int { return strings.Compare(a.Group+" "+a.Kind, b.Group+" "+b.Kind) })
	return slices.Compact(kinds)
}

// keptWiring returns the fields that the wiring reads. A maker's keys are not among them, since only the input's are looked at.
func (o *Operator) keptWiring() (reads []redact.Read) {
	keep := func(kinds []schema.GroupKind, paths ...[]Path) {
		for _, kind := range kinds {
			read := redact.Read{By: o.Name, Kinds: []string{kind.String()}, As: redact.Names}
			if kind == (schema.GroupKind{Kind: "Pod"}) {
				read.Kinds = nil // Any workload has one.
			}
			for _, field := range slices.Concat(paths...) {
				read.Fields = append(read.Fields, field.kept(kind)...)
			}
			if len(read.Fields) > 0 {
				reads = append(reads, read)
			}
		}
	}
	for _, r := range o.References {
		switch {
		case r.SelectedBy != nil:
			keep(r.ToKinds, r.Fields(), r.In.paths())
		case r.Selects != nil:
			keep(r.FromKinds, r.Fields(), r.In.paths(), []Path{r.Ports})
		default:
			first := len(reads)
			keep(r.FromKinds, r.Fields())
			reads = append(reads[:first], onlyPointers(reads[first:], r.Ports)...)
		}
		keep(r.FromKinds, r.When.compared(), r.Unless.compared())
		keep(r.ToKinds, r.Allows.paths(), r.Where.compared())
	}
	for _, m := range o.Makes {
		keep(m.FromKinds, patternPaths(m.Name), m.In.paths(), m.When.compared(), m.Unless.compared())
	}
	for _, right := range o.Rights {
		for _, kind := range right.ForKinds {
			about := []schema.GroupKind{kind}
			if selector := o.SelectorOf(kind); right.Account != "" && selector != nil {
				about = selector.ToKinds
			}
			keep(about, []Path{right.Account}, right.When.compared(), right.Unless.compared())
		}
	}
	return reads
}

// onlyPointers narrows what is kept of a custom resource's references to their own parts, since other settings may stand among them.
func onlyPointers(reads []redact.Read, port Path) (narrowed []redact.Read) {
	keys := strings.TrimSuffix("name,namespace,kind,group,apiGroup,apiVersion,key,"+string(port), ",")
	for _, asText := range reads {
		asMap := redact.Read{By: asText.By, Kinds: asText.Kinds, As: asText.As}
		for _, field := range asText.Fields {
			if strings.HasPrefix(field, ".") {
				asText.Except, asMap.Fields = append(asText.Except, field+".*"), append(asMap.Fields, field+".{"+keys+"}")
			}
		}
		if narrowed = append(narrowed, asText); asMap.Fields != nil {
			narrowed = append(narrowed, asMap)
		}
	}
	return narrowed
}

// compared leaves out the fields of which it only matters whether they are set.
func (c Conditions) compared() (paths []Path) {
	for field, values := range c {
		if slices.ContainsFunc(values, func(value string) bool { return value != "*" && value != "" }) {
			paths = append(paths, field)
		}
	}
	slices.Sort(paths)
	return paths
}

// kept gives the path as a snapshot's table writes it, which knows Kubernetes' own fields by their type and name.
func (p Path) kept(kind schema.GroupKind) []string {
	keys := p.Keys()
	switch last := len(keys) - 1; {
	case last == 2 && keys[0] == "metadata" && keys[1] == "annotations":
		return redact.Entries("ObjectMeta.annotations", keys[last:])
	case last < 0 || keys[0] == "metadata":
		return nil
	case !kube.IsBuiltInGroup(kind.Group):
		return []string{"." + strings.Join(keys, ".")}
	case last > 0:
		return []string{"*." + keys[last], "*." + keys[last-1] + "[" + keys[last] + "]"}
	}
	return nil
}
