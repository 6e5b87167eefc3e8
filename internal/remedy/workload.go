package remedy

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/yamledit"
)

// Workload is an object that makes pods, as the user sends it.
type Workload struct {
	Name    finding.Object
	Content any
	// Pod is the template that TemplatePath leads to in the Content.
	Pod          corev1.PodTemplateSpec
	TemplatePath yamledit.Path
}

// TemplatePath leads to the pod template in an object of a kind. A Pod is its own.
func TemplatePath(kind string) (path yamledit.Path) {
	for _, key := range strings.FieldsFunc(kube.TemplatePath(kind), func(r rune) bool { return r == '.' }) {
		path = path.To(key)
	}
	return path
}

// NewWorkload takes an object's plain content. It returns nil for one that has no readable pod template.
func NewWorkload(name finding.Object, content any) *Workload {
	w := &Workload{Name: name, Content: content, TemplatePath: TemplatePath(name.Kind)}
	template, _ := w.TemplatePath.In(content)
	text, _ := json.Marshal(template) // It is plain content.
	if json.Unmarshal(text, &w.Pod) != nil || len(w.Pod.Spec.Containers) == 0 {
		return nil
	}
	return w
}

// Propose returns the remedy with those of the ways that change something, or none.
func (w *Workload) Propose(summary, cost string, ways ...[]Goal) []Remedy {
	ways = slices.DeleteFunc(ways, func(way []Goal) bool { return len(way) == 0 })
	if len(ways) == 0 {
		return nil
	}
	slices.SortStableFunc(ways, func(a, b []Goal) int { return len(a) - len(b) })
	return []Remedy{{Object: w.Name, Summary: summary, Cost: cost, Ways: ways}}
}

// Changed returns the goals that turn the pod into what edit makes of a copy. The edit may set any field of the metadata, the spec
// or a container. It may not empty such a field, nor add or remove a container.
func (w *Workload) Changed(edit func(*corev1.PodTemplateSpec)) (goals []Goal) {
	pod := w.Pod.DeepCopy()
	edit(pod)
	before, after := yamledit.Plain(w.Pod), yamledit.Plain(pod)
	for _, field := range w.fieldsIn(after) {
		was, _ := field.In(before)
		is, _ := field.In(after)
		if !reflect.DeepEqual(was, is) && !isEmpty(is) {
			at := w.TemplatePath.To(field...)
			written, _ := at.In(w.Content)
			goals = append(goals, Goal{at, overlay(written, was, is)})
		}
	}
	return goals
}

// usualOrder is how people write these fields. New ones are added to a file in this order, after any others.
var usualOrder = []string{"labels", "annotations", "nodeSelector", "affinity", "tolerations", "securityContext", "resources", "args"}

// fieldsIn lists the fields of a pod's metadata, of its spec, and of each container.
func (w *Workload) fieldsIn(pod any) (fields []yamledit.Path) {
	parents := []yamledit.Path{{"metadata"}, {"spec"}}
	for i := range w.Pod.Spec.Containers {
		parents = append(parents, yamledit.Path{"spec", "containers", i})
	}
	for i := range w.Pod.Spec.InitContainers {
		parents = append(parents, yamledit.Path{"spec", "initContainers", i})
	}
	for _, parent := range parents {
		content, _ := parent.In(pod)
		entries, _ := content.(map[string]any)
		keys := slices.Sorted(maps.Keys(entries))
		slices.SortStableFunc(keys, func(a, b string) int { return slices.Index(usualOrder, a) - slices.Index(usualOrder, b) })
		for _, key := range keys {
			if key != "containers" && key != "initContainers" {
				fields = append(fields, parent.To(key))
			}
		}
	}
	return fields
}

func isEmpty(content any) bool {
	entries, isMap := content.(map[string]any)
	return content == nil || isMap && len(entries) == 0
}

// overlay makes in what was written the change from was to is, so that the rest keeps its spelling.
func overlay(written, was, is any) any {
	if written != nil && reflect.DeepEqual(was, is) {
		return written
	}
	switch is := is.(type) {
	case map[string]any:
		own, _ := written.(map[string]any)
		old, _ := was.(map[string]any)
		entries := map[string]any{}
		maps.Copy(entries, own)
		for key := range old {
			if _, kept := is[key]; !kept {
				delete(entries, key)
			}
		}
		for key, value := range is {
			entries[key] = overlay(entries[key], old[key], value)
		}
		return entries
	case []any:
		own, _ := written.([]any)
		old, _ := was.([]any)
		items := slices.Clone(is)
		for i := range min(len(own), len(old), len(is)) {
			items[i] = overlay(own[i], old[i], is[i])
		}
		return items
	}
	return is
}
