package start

import (
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/remedy"
)

var containerField = regexp.MustCompile(`\b(containers|initContainers)\[(\d+)\]`)

// containerAt returns the container that a finding's field lies in, or nil.
func containerAt(spec *corev1.PodSpec, field string) *corev1.Container {
	match := containerField.FindStringSubmatch(field)
	if match == nil {
		return nil
	}
	list := spec.Containers
	if match[1] == "initContainers" {
		list = spec.InitContainers
	}
	if index, err := strconv.Atoi(match[2]); err == nil && index < len(list) {
		return &list[index]
	}
	return nil
}

// editPod makes a remedy of an edit, which returns its summary, or "" if it knows no one right answer.
func editPod(edit func(*corev1.PodSpec, finding.Finding) string) remedy.Func {
	return func(w *remedy.Workload, found finding.Finding) []remedy.Remedy {
		var summary string
		goals := w.Changed(func(pod *corev1.PodTemplateSpec) { summary = edit(&pod.Spec, found) })
		if summary == "" {
			return nil
		}
		return w.Propose(summary, "", goals)
	}
}

// editContainer is editPod for the container that the finding is about.
func editContainer(edit func(*corev1.PodSpec, *corev1.Container) string) remedy.Func {
	return editPod(func(spec *corev1.PodSpec, found finding.Finding) string {
		if container := containerAt(spec, found.Field); container != nil {
			return edit(spec, container)
		}
		return ""
	})
}

var mountField = regexp.MustCompile(`\.volumeMounts\[(\d+)\]`)

// mountAt returns the mount that a finding's field lies in, or nil.
func mountAt(spec *corev1.PodSpec, field string) *corev1.VolumeMount {
	container, match := containerAt(spec, field), mountField.FindStringSubmatch(field)
	if container == nil || match == nil {
		return nil
	}
	if index, err := strconv.Atoi(match[1]); err == nil && index < len(container.VolumeMounts) {
		return &container.VolumeMounts[index]
	}
	return nil
}
