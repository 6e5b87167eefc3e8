package remedy

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/yamledit"
)

// workload is an object that makes pods.
type workload struct {
	Scene
	name    finding.Object
	content any
	// templatePath leads to pod in the content.
	templatePath yamledit.Path
	pod          corev1.PodTemplateSpec
}

// TemplatePath leads to the pod template in an object of a kind. A Pod is its own.
func TemplatePath(kind string) (path yamledit.Path) {
	for _, key := range strings.FieldsFunc(kube.TemplatePath(kind), func(r rune) bool { return r == '.' }) {
		path = path.To(key)
	}
	return path
}

// workload returns nil for an object that has no readable pod template.
func (s Scene) workload(name finding.Object) *workload {
	object := s.Object(name)
	if object == nil {
		return nil
	}
	w := &workload{Scene: s, name: name, content: contentOf(object), templatePath: TemplatePath(name.Kind)}
	if template, _ := w.templatePath.In(w.content); !convert(template, &w.pod) || len(w.pod.Spec.Containers) == 0 {
		return nil
	}
	return w
}

// changed returns the goals that turn the pod into what edit makes of a copy.
func (w *workload) changed(edit func(*corev1.PodTemplateSpec)) (goals []Goal) {
	after := w.pod.DeepCopy()
	edit(after)
	fields := []yamledit.Path{{"metadata", "annotations"}, {"spec", "nodeSelector"}, {"spec", "affinity"}, {"spec", "tolerations"}, {"spec", "securityContext"}}
	for i := range containers(&w.pod.Spec) {
		at := yamledit.Path{"spec", "containers", i}
		if i >= len(w.pod.Spec.Containers) {
			at = yamledit.Path{"spec", "initContainers", i - len(w.pod.Spec.Containers)}
		}
		fields = append(fields, at.To("securityContext"), at.To("resources"), at.To("args"))
	}
	old, edited := yamledit.Plain(w.pod), yamledit.Plain(after)
	for _, field := range fields {
		was, _ := field.In(old)
		is, _ := field.In(edited)
		if !reflect.DeepEqual(was, is) && len(asMap(is))+len(asList(is)) > 0 {
			written, _ := w.templatePath.To(field...).In(w.content)
			goals = append(goals, Goal{w.templatePath.To(field...), overlay(written, was, is)})
		}
	}
	return goals
}

// remedy returns the remedy with those of the ways that change something, or none.
func (w *workload) remedy(summary, cost string, ways ...[]Goal) []Remedy {
	ways = slices.DeleteFunc(ways, func(way []Goal) bool { return len(way) == 0 })
	if len(ways) == 0 {
		return nil
	}
	slices.SortStableFunc(ways, func(a, b []Goal) int { return len(a) - len(b) })
	return []Remedy{{Object: w.name, Summary: summary, Cost: cost, Ways: ways}}
}

// containers returns the containers, and then the init containers.
func containers(spec *corev1.PodSpec) (all []*corev1.Container) {
	for _, list := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}
