package podgroup

import (
	"reflect"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/yamledit"
)

// link ties a field of the stand-in workload to the resource's field for it.
type link struct {
	pod, field yamledit.Path
	isSet      bool
	// isOperators marks what the resource has in another form or not at all, so that it cannot be written back.
	isOperators bool
}

func inTemplate(steps ...any) yamledit.Path { return yamledit.Path{"spec", "template"}.To(steps...) }

func (g *Group) link(pod yamledit.Path, n node) {
	if n.path != nil {
		g.links = append(g.links, link{pod: pod, field: n.path, isSet: !manifest.IsEmpty(n.value)})
	}
}

func hasPrefix(path, prefix yamledit.Path) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// narrowest returns the last of the links with the longest path that a test accepts.
func (g *Group) narrowest(covers func(link) bool) (best link, found bool) {
	for _, l := range g.links {
		if covers(l) && len(l.pod) >= len(best.pod) {
			best, found = l, true
		}
	}
	return best, found
}

// fieldOf returns the resource's field for one of the stand-in workload, both in the API server's notation, or "".
func (g *Group) fieldOf(field string) string {
	l, found := g.narrowest(func(l link) bool {
		rest, isBelow := strings.CutPrefix(field, l.pod.String())
		return isBelow && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
	if !found || l.isOperators {
		return l.field.String()
	}
	return l.field.String() + strings.TrimPrefix(field, l.pod.String())
}

// Goals turns changes to the stand-in workload into changes to the resource. It is false if the resource has no field for one.
func (g *Group) Goals(goals []remedy.Goal) (own []remedy.Goal, exist bool) {
	for _, goal := range goals {
		have, _ := goal.Field.In(yamledit.Plain(g.Content("")))
		if reflect.DeepEqual(have, yamledit.Plain(goal.Want)) {
			continue
		}
		l, found := g.narrowest(func(l link) bool { return hasPrefix(goal.Field, l.pod) })
		isSplit := slices.ContainsFunc(g.links, func(l link) bool { return len(l.pod) > len(goal.Field) && hasPrefix(l.pod, goal.Field) })
		entries, isMap := goal.Want.(map[string]any)
		switch {
		case isSplit && isMap:
			var parts []remedy.Goal
			for _, key := range (node{value: entries}).keys() {
				parts = append(parts, remedy.Goal{Field: goal.Field.To(key), Want: entries[key]})
			}
			if parts, exist = g.Goals(parts); !exist {
				return nil, false
			}
			own = append(own, parts...)
		case !found || l.isOperators:
			return nil, false
		default:
			field := l.field.To(goal.Field[len(l.pod):]...)
			written, _ := field.In(g.resource.object.Object)
			own = append(own, remedy.Goal{Field: field, Want: onlyAdded(written, have, goal.Want)})
		}
	}
	return own, true
}

// onlyAdded keeps out of a list the items that the stand-in has from the resource's other fields.
func onlyAdded(written, have, want any) any {
	had, _ := have.([]any)
	own, _ := written.([]any)
	if wanted, isList := want.([]any); isList && len(own) < len(had) && len(had) <= len(wanted) {
		return slices.Concat(own, wanted[len(had):])
	}
	return want
}
