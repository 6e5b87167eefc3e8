package workload

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
)

// explainSidecars adds what follows from a mesh's containers, whether a profile predicted them or a dry run showed them.
func (c *checker) explainSidecars() {
	sent := c.sentPod()
	if sent == nil || c.summary.Wanted == 0 {
		return
	}
	containers := make([]string, len(c.findings))
	for i := range c.findings {
		containers[i] = c.inWrittenContainers(&c.findings[i], sent)
	}
	for _, mesh := range c.server.Meshes {
		injected := slices.Concat(c.pod().Spec.InitContainers, c.pod().Spec.Containers)
		injected = slices.DeleteFunc(injected, func(container corev1.Container) bool { return !mesh.Adds(container.Name) })
		if len(injected) == 0 {
			continue
		}
		guidance := mesh.Guide(sent, cluster.Get[corev1.Namespace](c.cluster, "", c.ID.Namespace))
		for i, container := range containers {
			blameSidecar(&c.findings[i], container, mesh, injected, guidance)
		}
		c.checkFinishes(mesh, guidance)
	}
}

// sentPod returns the pod as it is before admission, or nil.
func (c *checker) sentPod() *corev1.Pod {
	if _, isBare := c.controller.(*barePod); !isBare {
		return c.controller.children().pod
	}
	if c.Written.JSON == nil {
		return c.pod()
	}
	decoded, _ := cluster.Decode(c.Written) // Admission has reported a failure.
	pod, _ := decoded.(*corev1.Pod)
	return cmp.Or(pod, c.pod())
}

var containerField = regexp.MustCompile(`^(.*spec)\.(initContainers|containers)\[(\d+)\](.*)$`)

// inWrittenContainers undoes the shift that injected containers give to the index in a finding's field.
// It returns the container that the field was in, or "".
func (c *checker) inWrittenContainers(found *finding.Finding, sent *corev1.Pod) string {
	match := containerField.FindStringSubmatch(found.Field)
	if match == nil || found.Stage == finding.Apply && c.templatePath != "" {
		return ""
	}
	admitted, written := c.pod().Spec.Containers, sent.Spec.Containers
	if match[2] == "initContainers" {
		admitted, written = c.pod().Spec.InitContainers, sent.Spec.InitContainers
	}
	index, _ := strconv.Atoi(match[3])
	if index >= len(admitted) {
		return ""
	}
	name := admitted[index].Name
	if len(admitted) == len(written) {
		return name
	}
	found.Field = match[1]
	if at := slices.IndexFunc(written, func(container corev1.Container) bool { return container.Name == name }); at >= 0 {
		found.Field = fmt.Sprintf("%s.%s[%d]%s", match[1], match[2], at, match[4])
	}
	found.Location = finding.Location(c.Written.Locate(found.Field))
	return name
}

var aboutResources = []finding.Code{
	finding.QuotaExceeded, finding.QuotaNeedsResources, finding.LimitRangeViolated, finding.InsufficientResources,
}

// blameSidecar says where the containers or the requests come from that are in no manifest.
func blameSidecar(found *finding.Finding, atFault string, mesh *profile.Mesh, injected []corev1.Container, guidance profile.Guidance) {
	entry, _ := finding.Lookup(found.Code)
	named := slices.ContainsFunc(injected, func(container corev1.Container) bool {
		return container.Name == atFault || admissionNames(*found, container.Name)
	})
	sidecar := injected[max(slices.IndexFunc(injected, isSidecarOf(mesh)), 0)]
	switch {
	case slices.Contains(aboutResources, found.Code) && (named || len(sidecar.Resources.Requests) > 0):
		found.Advice = fmt.Sprintf("%s %s adds %s to each pod, with %s. %s",
			cmp.Or(found.Advice, entry.Advice), mesh.Title, sidecar.Name, describeResources(sidecar.Resources), mesh.Sidecar.Resources)
	case named:
		otherwise := cmp.Or(found.Advice, entry.Advice)
		found.Advice = fmt.Sprintf("%s injects containers into this pod. %s Otherwise: %s", mesh.Title, guidance.Refused, otherwise)
	default:
		return
	}
	found.Rule = cmp.Or(found.Rule, mesh.Name+"/sidecar")
}

// admissionNames reports whether an admission plugin, a policy or a webhook names a container. They tell that only in their messages.
func admissionNames(found finding.Finding, container string) bool {
	if found.Stage != finding.Apply && found.Stage != finding.Create {
		return false
	}
	isDelimiter := func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return slices.Contains(strings.FieldsFunc(found.Message, isDelimiter), container)
}

func isSidecarOf(mesh *profile.Mesh) func(corev1.Container) bool {
	return func(container corev1.Container) bool { return container.Name == mesh.Sidecar.Container }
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
func (c *checker) checkFinishes(mesh *profile.Mesh, guidance profile.Guidance) {
	spec := c.pod().Spec
	shouldEnd := c.Finishes() && spec.RestartPolicy != corev1.RestartPolicyAlways
	if !shouldEnd || guidance.Stopped || !slices.ContainsFunc(spec.Containers, isSidecarOf(mesh)) {
		return
	}
	found := finding.Finding{
		Code: finding.SidecarOutlivesJob, Severity: finding.Warning, Field: "metadata", Rule: mesh.Name + "/sidecar",
		Message: fmt.Sprintf("%s adds the container %s, which does not end, so the pod never finishes",
			mesh.Title, mesh.Sidecar.Container),
		PodMetadata: &finding.PodMetadata{Cost: guidance.Cost},
	}
	var settings []string
	fields := map[string]*map[string]string{"labels": &found.PodMetadata.Labels, "annotations": &found.PodMetadata.Annotations}
	for field, to := range fields {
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
	if c.AwaitedAs != "" {
		found.Severity, found.Message = finding.Error, found.Message+", and the install gets no further than this "+c.AwaitedAs
		c.hangs = true
	}
	c.add(finding.Run, []finding.Finding{found}, nil)
}
