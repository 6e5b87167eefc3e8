package connect

import (
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

// AutoscalerWithoutRequests is the code of this file's rule.
var AutoscalerWithoutRequests = finding.Define(finding.Entry{
	Code:    "autoscaler-without-requests",
	Summary: "A HorizontalPodAutoscaler measures a share of a request that is not set.",
	Explanation: `Utilization is what the pods use, divided by what they request. Every container of the pod needs a request for that
resource, sidecars too. If one has none, the autoscaler cannot compute that metric. It then never scales down, and scales up only on
its other metrics.`,
	Advice: "Set that request on every container, or use a target of type AverageValue.",
})

var limitRangeKind = cluster.KindFor[corev1.LimitRange]()

func init() {
	Rules.Add(rule{
		Code: AutoscalerWithoutRequests, Stage: finding.Connect, For: kinds(autoscalerKind), Check: autoscalerWithoutRequests,
		Reads: append(workloadReads(), rules.Read{Kind: limitRangeKind, IfUnread: rules.NoGap}),
	})
}

func autoscalerWithoutRequests(v *rules.View, s *Subject) {
	autoscaler := autoscalerOf(s.Object)
	if autoscaler == nil || autoscaler.Spec.MinReplicas != nil && *autoscaler.Spec.MinReplicas == autoscaler.Spec.MaxReplicas {
		return
	}
	target := ScaleTarget(autoscaler)
	all, _ := s.Workloads(v, target.Namespace)
	at := slices.IndexFunc(all, func(w *Workload) bool { return w.ID == target })
	if at < 0 {
		return
	}
	// Only a pod that admission has made has the defaults of a LimitRange.
	if ranges, complete := v.List(limitRangeKind, target.Namespace); all[at].Sent == nil && (len(ranges) > 0 || !complete) {
		return
	}
	var findings []finding.Finding
	for i, metric := range autoscaler.Spec.Metrics {
		if why := unmeasurable(metric, &all[at].Pod.Spec); why != "" {
			findings = append(findings, finding.Finding{
				Severity: finding.Warning, Field: fmt.Sprintf("spec.metrics[%d]", i),
				Message: fmt.Sprintf("it cannot measure %s: %s", target, why),
			})
		}
	}
	for _, found := range findings {
		if len(findings) == len(autoscaler.Spec.Metrics) && all[at].Sent != nil {
			found.Severity = finding.Error
		}
		v.Add(found)
	}
}

// unmeasurable follows calculateRequests of the autoscaler's controller.
func unmeasurable(metric autoscalingv2.MetricSpec, pod *corev1.PodSpec) (why string) {
	containers := slices.Clone(pod.Containers)
	for _, container := range pod.InitContainers {
		if container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			containers = append(containers, container)
		}
	}
	var name corev1.ResourceName
	var target autoscalingv2.MetricTarget
	switch {
	case metric.ContainerResource != nil:
		name, target = metric.ContainerResource.Name, metric.ContainerResource.Target
		containers = slices.DeleteFunc(containers, func(c corev1.Container) bool { return c.Name != metric.ContainerResource.Container })
		if len(containers) == 0 {
			return "its pods have no container " + metric.ContainerResource.Container
		}
	case metric.Resource != nil:
		if name, target = metric.Resource.Name, metric.Resource.Target; pod.Resources != nil && hasRequest(*pod.Resources, name) {
			return ""
		}
	}
	var lacking []string
	for _, container := range containers {
		if !hasRequest(container.Resources, name) {
			lacking = append(lacking, container.Name)
		}
	}
	if target.AverageValue != nil || target.AverageUtilization == nil || len(lacking) == 0 {
		return ""
	}
	return fmt.Sprintf("utilization is a share of the %s request, and there is none for container %s", name, prose.And(lacking))
}

// hasRequest counts a limit, which becomes the request of a pod that has none.
func hasRequest(resources corev1.ResourceRequirements, name corev1.ResourceName) bool {
	_, requested := resources.Requests[name]
	_, limited := resources.Limits[name]
	return requested || limited
}
