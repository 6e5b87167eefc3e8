package start

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	corehelper "k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var emptyDirMediumInvalid = finding.Define(finding.Entry{
	Code:    "emptydir-medium-invalid",
	Summary: "The kubelet cannot make an emptyDir of that medium.",
	Explanation: `The API server accepts any medium. The kubelet knows only Memory, with a capital M, and HugePages. ` +
		`For HugePages the pod must also request huge pages of one size. The pod waits in ContainerCreating.`,
	Advice: "Write medium: Memory, or leave the medium out to use the node's disk.",
})

func init() {
	Rules.Add(rule{Code: emptyDirMediumInvalid, Stage: finding.Start, Check: checkMedia, Remedy: editPod(respellMedium)})
	showsAs(emptyDirMediumInvalid, `unknown storage medium|hugePages storage requested|multiple huge page sizes|quantities must match`)
}

func checkMedia(v *rules.View, pod *Pod) {
	for volume, field := range pod.mountedVolumes() {
		if volume.EmptyDir == nil {
			continue
		}
		medium := volume.EmptyDir.Medium
		found := finding.Finding{Severity: finding.Error, Field: field + ".emptyDir.medium"}
		fault := "which the kubelet does not know"
		switch {
		case medium == corev1.StorageMediumDefault || medium == corev1.StorageMediumMemory:
			continue
		case corehelper.IsHugePageMedium(medium):
			fault = hugePagesFault(pod, medium)
			found.Advice = "Name one size in the medium, such as HugePages-2Mi, and request huge pages of that size."
		}
		if fault != "" {
			found.Message = fmt.Sprintf("volume %s has the medium %q, %s", volume.Name, medium, fault)
			v.Add(found)
		}
	}
}

// hugePagesFault follows getPageSizeMountOption of the emptyDir plugin.
func hugePagesFault(pod *Pod, medium corev1.StorageMedium) string {
	var sizes []resource.Quantity
	note := func(requests corev1.ResourceList) {
		for name := range requests {
			if size, err := corehelper.HugePageSizeFromResourceName(name); err == nil && !slices.ContainsFunc(sizes, size.Equal) {
				sizes = append(sizes, size)
			}
		}
	}
	if pod.Spec.Resources != nil {
		note(pod.Spec.Resources.Requests)
	}
	for container := range pod.containers() {
		note(container.Resources.Requests)
	}
	size, err := corehelper.HugePageSizeFromMedium(medium)
	switch {
	case len(sizes) == 0:
		return "and the pod requests no huge pages"
	case medium == corev1.StorageMediumHugePages && len(sizes) > 1:
		return "and the pod requests huge pages of several sizes"
	case medium != corev1.StorageMediumHugePages && (err != nil || !slices.ContainsFunc(sizes, size.Equal)):
		return "and the pod requests no huge pages of that size"
	}
	return ""
}

func respellMedium(spec *corev1.PodSpec, _ finding.Finding) (summary string) {
	for _, volume := range spec.Volumes {
		dir := volume.EmptyDir
		if dir != nil && dir.Medium != corev1.StorageMediumMemory &&
			slices.Contains([]string{"memory", "tmpfs", "ram"}, strings.ToLower(string(dir.Medium))) {
			dir.Medium, summary = corev1.StorageMediumMemory, "write the medium as Memory"
		}
	}
	return summary
}
