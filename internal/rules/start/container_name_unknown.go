package start

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var containerNameUnknown = finding.Define(finding.Entry{
	Code:    "container-name-unknown",
	Summary: "A resourceFieldRef names a container that the pod does not have.",
	Explanation: `The API server does not check the name. The pod waits in ContainerCreating for a downwardAPI volume, ` +
		`and in CreateContainerConfigError for a variable.`,
	Advice: "Set containerName to one of the pod's containers.",
})

func init() {
	Rules.Add(rule{Code: containerNameUnknown, Stage: finding.Start, Check: checkContainerNames, Remedy: editPod(nameOnlyContainer)})
	showsAs(containerNameUnknown, `container \S+ not found`)
}

// resourceField is a resourceFieldRef, with its field and what it belongs to.
type resourceField struct {
	*corev1.ResourceFieldSelector
	field, owner string
}

func (p *Pod) unknownContainers() (all []resourceField) {
	known := map[string]bool{"": true}
	for container, path := range p.containers() {
		known[container.Name] = true
		for i, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.ResourceFieldRef != nil {
				owner := fmt.Sprintf("the variable %s of container %s", variable.Name, container.Name)
				all = append(all, resourceField{from.ResourceFieldRef, fmt.Sprintf("%s.env[%d].valueFrom", path, i), owner})
			}
		}
	}
	for volume, path := range p.mountedVolumes() {
		add := func(items []corev1.DownwardAPIVolumeFile, path string) {
			for i, item := range items {
				if item.ResourceFieldRef != nil {
					field := fmt.Sprintf("%s.downwardAPI.items[%d]", path, i)
					all = append(all, resourceField{item.ResourceFieldRef, field, "volume " + volume.Name})
				}
			}
		}
		if volume.DownwardAPI != nil {
			add(volume.DownwardAPI.Items, path)
		} else if volume.Projected != nil {
			for i, source := range volume.Projected.Sources {
				if source.DownwardAPI != nil {
					add(source.DownwardAPI.Items, fmt.Sprintf("%s.projected.sources[%d]", path, i))
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(r resourceField) bool { return known[r.ContainerName] })
}

func checkContainerNames(v *rules.View, pod *Pod) {
	for _, r := range pod.unknownContainers() {
		v.Add(finding.Finding{
			Severity: finding.Error, Field: r.field + ".resourceFieldRef.containerName",
			Message: fmt.Sprintf("%s reads %s of container %s, and the pod has no such container", r.owner, r.Resource, r.ContainerName),
		})
	}
}

func nameOnlyContainer(spec *corev1.PodSpec, _ finding.Finding) string {
	if len(spec.Containers) != 1 {
		return ""
	}
	for _, r := range (&Pod{Pod: &corev1.Pod{Spec: *spec}}).unknownContainers() {
		r.ContainerName = spec.Containers[0].Name
	}
	return "read the resources of container " + spec.Containers[0].Name
}
