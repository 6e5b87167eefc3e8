package start

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

var imageWrongPlatform = finding.Define(finding.Entry{
	Code:    "image-wrong-platform",
	Summary: "The image has no build for the system or architecture of a node that the pod may land on.",
	Explanation: `The scheduler does not look at images. On such a node the pull fails with "no match for platform", ` +
		`or the container ends at once with "exec format error". It is a warning where the scheduler also has nodes that would do.`,
	Advice: "Select the nodes that the image is built for, or use an image with more builds.",
})

func init() {
	Rules.Add(rule{Code: imageWrongPlatform, Stage: finding.Start, Remedy: selectPlatform, Check: func(v *rules.View, pod *Pod) {
		for _, use := range pulledImages(v, pod) {
			checkImagePlatform(v, pod, use)
		}
	}})
}

func checkImagePlatform(v *rules.View, pod *Pod, use imageUse) {
	found := finding.Finding{Severity: finding.Warning, Field: use.field}
	lacking := map[string][]string{}
	for _, node := range pod.Candidates() {
		p := platformOf(node, pod)
		if pod.Spec.OS != nil && p.os != "" && p.os != string(pod.Spec.OS.Name) {
			continue // The kubelet rejects the pod before it pulls.
		}
		platforms := &found.Fitting
		if _, built := buildFor(use.image, p); !built {
			platforms, found.Nodes = &found.Lacking, append(found.Nodes, node.Name)
			lacking[p.String()] = append(lacking[p.String()], node.Name)
		}
		if named := (finding.Platform{OS: p.os, Architecture: p.architecture}); !slices.Contains(*platforms, named) {
			*platforms = append(*platforms, named)
		}
	}
	if len(lacking) == 0 {
		return
	}
	var builds, where []string
	for _, build := range use.image.Builds {
		builds = append(builds, platform{build.OS, build.Architecture, windowsBuildOf(build.OSVersion)}.String())
	}
	slices.Sort(builds)
	for _, p := range slices.Sorted(maps.Keys(lacking)) {
		where = append(where, fmt.Sprintf("%s (%s)", p, schedule.Abridge(lacking[p], ", ")))
	}
	found.Nodes = slices.Compact(found.Nodes)
	lands := "may land on"
	if len(found.Fitting) == 0 || pod.isBoundTo(found.Nodes) {
		found.Severity, lands = finding.Error, "lands on"
	}
	found.Message = fmt.Sprintf("the image %s of %s is built for %s, and it %s %s",
		use.reference, use.user, strings.Join(slices.Compact(builds), ", "), lands, strings.Join(where, " and "))
	v.Add(found)
}

// selectPlatform keeps the pods on the nodes that an image is built for, where one value of a label names those.
func selectPlatform(w *remedy.Workload, found finding.Finding) []remedy.Remedy {
	if len(found.Fitting) == 0 {
		return nil
	}
	fit := found.Fitting[0]
	oneOS := !slices.ContainsFunc(found.Fitting, func(p finding.Platform) bool { return p.OS != fit.OS })
	oneArchitecture := !slices.ContainsFunc(found.Fitting, func(p finding.Platform) bool { return p.Architecture != fit.Architecture })
	selector := labels.Set{}
	for _, lacking := range found.Lacking {
		if oneOS && fit.OS != "" && cmp.Or(lacking.OS, string(corev1.Linux)) != fit.OS {
			selector[corev1.LabelOSStable] = fit.OS
		} else if oneArchitecture && fit.Architecture != "" {
			selector[corev1.LabelArchStable] = fit.Architecture
		}
	}
	var selected []string
	for _, key := range []string{corev1.LabelOSStable, corev1.LabelArchStable} {
		if selector.Has(key) {
			selected = append(selected, key+"="+selector[key])
		}
	}
	goals := w.Changed(func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, selector)
	})
	return remedy.Leaving(found.Nodes, w.Propose("select "+prose.And(selected), "", goals))
}
