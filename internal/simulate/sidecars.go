package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render/install"
)

// explainSidecars adds what follows from a mesh's containers, whether a profile predicted them or a dry run showed them.
func (c *conclusion) explainSidecars() {
	sent := c.sentPod()
	if sent == nil || c.summary.Wanted == 0 {
		return
	}
	for i := range c.findings {
		c.findings[i] = c.inWrittenContainers(c.findings[i], sent)
	}
	for _, mesh := range c.server.Meshes {
		injected := slices.DeleteFunc(slices.Concat(c.pod().Spec.InitContainers, c.pod().Spec.Containers), func(container corev1.Container) bool {
			return !mesh.Adds(container.Name)
		})
		if len(injected) == 0 {
			continue
		}
		guidance := mesh.Guide(sent, cluster.Get[corev1.Namespace](c.cluster, "", c.id.namespace))
		for i := range c.findings {
			blameSidecar(&c.findings[i], mesh, injected, guidance)
		}
		c.checkFinishes(mesh, guidance)
	}
}

// sentPod returns the pod as it is before admission, or nil.
func (c *conclusion) sentPod() *corev1.Pod {
	if _, isBare := c.controller.(*barePod); !isBare {
		return c.controller.blueprint().pod
	}
	if c.written.JSON == nil {
		return c.pod()
	}
	decoded, _ := cluster.Decode(c.written) // Admission has reported a failure.
	pod, _ := decoded.(*corev1.Pod)
	return cmp.Or(pod, c.pod())
}

var containerField = regexp.MustCompile(`^(.*spec)\.(initContainers|containers)\[(\d+)\](.*)$`)

// inWrittenContainers undoes the shift that injected containers give to the index in a finding's field.
func (c *conclusion) inWrittenContainers(found finding.Finding, sent *corev1.Pod) finding.Finding {
	match := containerField.FindStringSubmatch(found.Field)
	if match == nil || found.Stage == finding.Apply && c.templatePath != "" {
		return found
	}
	admitted, written := c.pod().Spec.Containers, sent.Spec.Containers
	if match[2] == "initContainers" {
		admitted, written = c.pod().Spec.InitContainers, sent.Spec.InitContainers
	}
	index, _ := strconv.Atoi(match[3])
	if index >= len(admitted) || len(admitted) == len(written) {
		return found
	}
	found.Field = match[1]
	if at := slices.IndexFunc(written, func(container corev1.Container) bool { return container.Name == admitted[index].Name }); at >= 0 {
		found.Field = fmt.Sprintf("%s.%s[%d]%s", match[1], match[2], at, match[4])
	}
	found.Location = finding.Location(c.written.Locate(found.Field))
	return found
}

var aboutResources = []finding.Code{finding.QuotaExceeded, finding.QuotaNeedsResources, finding.LimitRangeViolated, finding.InsufficientResources}

// blameSidecar says where the containers or the requests come from that are in no manifest.
func blameSidecar(found *finding.Finding, mesh *profile.Mesh, injected []corev1.Container, guidance profile.Guidance) {
	entry, _ := finding.Lookup(found.Code)
	named := slices.ContainsFunc(injected, func(container corev1.Container) bool { return strings.Contains(found.Message, container.Name) })
	sidecar := injected[max(slices.IndexFunc(injected, func(container corev1.Container) bool { return container.Name == mesh.Sidecar.Container }), 0)]
	switch {
	case slices.Contains(aboutResources, found.Code) && (named || len(sidecar.Resources.Requests) > 0):
		found.Advice = fmt.Sprintf("%s %s adds %s to each pod, with %s. %s",
			cmp.Or(found.Advice, entry.Advice), mesh.Title, sidecar.Name, describeResources(sidecar.Resources), mesh.Sidecar.Resources)
	case named:
		found.Advice = strings.TrimSpace(fmt.Sprintf("%s injects containers into this pod. %s Otherwise: %s", mesh.Title, guidance.Refused, cmp.Or(found.Advice, entry.Advice)))
	default:
		return
	}
	found.Rule = cmp.Or(found.Rule, mesh.Name+"/sidecar")
}

func describeResources(resources corev1.ResourceRequirements) string {
	describe := func(side string, amounts corev1.ResourceList) string {
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(amounts)) {
			parts = append(parts, fmt.Sprintf("%s=%s", name, new(amounts[name])))
		}
		if parts == nil {
			return "no " + side
		}
		return side + " " + strings.Join(parts, ",")
	}
	return describe("requests", resources.Requests) + " and " + describe("limits", resources.Limits)
}

// checkFinishes finds a pod that should end, and whose sidecar is an ordinary container.
func (c *conclusion) checkFinishes(mesh *profile.Mesh, guidance profile.Guidance) {
	spec := c.pod().Spec
	if !c.finishes() || spec.RestartPolicy == corev1.RestartPolicyAlways || guidance.Stopped ||
		!slices.ContainsFunc(spec.Containers, func(container corev1.Container) bool { return container.Name == mesh.Sidecar.Container }) {
		return
	}
	found := finding.Finding{
		Code: finding.SidecarOutlivesJob, Severity: finding.Warning, Field: "metadata", Rule: mesh.Name + "/sidecar",
		Message:     fmt.Sprintf("%s adds the container %s, which does not end, so the pod never finishes", mesh.Title, mesh.Sidecar.Container),
		PodMetadata: &finding.PodMetadata{Cost: guidance.Cost},
	}
	var settings []string
	for field, to := range map[string]*map[string]string{"labels": &found.PodMetadata.Labels, "annotations": &found.PodMetadata.Annotations} {
		entries, _ := guidance.Finish[field].(map[string]any)
		*to = map[string]string{}
		for key, value := range entries {
			(*to)[key] = fmt.Sprint(value)
			settings = append(settings, fmt.Sprintf("the %s %s: %q", strings.TrimSuffix(field, "s"), key, (*to)[key]))
		}
	}
	if slices.Sort(settings); settings != nil {
		found.PodMetadata.Summary = "give the pod " + strings.Join(settings, " and ")
		found.Advice = strings.TrimSpace("Give the pod " + strings.Join(settings, " and ") + ". " + guidance.Cost)
	}
	if awaited := c.awaitedAs(); awaited != "" {
		found.Severity, found.Message = finding.Error, found.Message+", and the install gets no further than this "+awaited
		c.hangs = true
	}
	c.add(finding.Run, []finding.Finding{found}, nil)
}

// awaitedAs names the step that ends only once the workload has finished, or is "".
func (w *workload) awaitedAs() string {
	i := slices.IndexFunc(w.plan.Steps, func(step install.Step) bool { return slices.Contains(step.Objects, w.written) })
	switch {
	case i < 0 || w.id.kind.Kind == "CronJob":
		return ""
	case w.plan.Steps[i].Hook != "":
		return w.plan.Steps[i].Hook + " hook"
	case w.plan.Steps[i].Wait:
		return "wave"
	}
	return ""
}
