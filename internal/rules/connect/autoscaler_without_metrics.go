package connect

import (
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

// AutoscalerWithoutMetrics is the code of this file's rule.
var AutoscalerWithoutMetrics = finding.Define(finding.Entry{
	Code:    "autoscaler-without-metrics",
	Summary: "Nothing serves the metrics that a HorizontalPodAutoscaler needs.",
	Explanation: `Kubernetes has no metrics of its own. CPU and memory come from metrics-server, and other metrics from an adapter such as
KEDA or prometheus-adapter. Without them the autoscaler only keeps the number of pods between minReplicas and maxReplicas. Argo CD shows
such an autoscaler as Degraded.`,
	Advice: "Install what serves that API, or remove the autoscaler.",
})

var aggregatedAPIKind = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}

func init() {
	Rules.Add(rule{
		Code: AutoscalerWithoutMetrics, Stage: finding.Connect, For: kinds(autoscalerKind), Check: autoscalerWithoutMetrics,
		Reads: []rules.Read{{Kind: aggregatedAPIKind, IfUnread: rules.PlainGap}},
	})
}

// metricsAPI is a group that the autoscaler's controller asks, with what usually serves it.
type metricsAPI struct{ group, server string }

var metricsAPIs = map[autoscalingv2.MetricSourceType]metricsAPI{
	autoscalingv2.ResourceMetricSourceType:          {"metrics.k8s.io", "metrics-server"},
	autoscalingv2.ContainerResourceMetricSourceType: {"metrics.k8s.io", "metrics-server"},
	autoscalingv2.PodsMetricSourceType:              {"custom.metrics.k8s.io", "an adapter such as prometheus-adapter"},
	autoscalingv2.ObjectMetricSourceType:            {"custom.metrics.k8s.io", "an adapter such as prometheus-adapter"},
	autoscalingv2.ExternalMetricSourceType:          {"external.metrics.k8s.io", "KEDA or another adapter"},
}

func autoscalerWithoutMetrics(v *rules.View, s *Subject) {
	autoscaler := autoscalerOf(s.Object)
	if autoscaler == nil || autoscaler.Spec.MinReplicas != nil && *autoscaler.Spec.MinReplicas == autoscaler.Spec.MaxReplicas {
		return
	}
	for i, metric := range autoscaler.Spec.Metrics {
		api, known := metricsAPIs[metric.Type]
		if !known || v.Serves(api.group) {
			continue
		}
		registered, _ := v.List(aggregatedAPIKind, "")
		// An APIService is named VERSION.GROUP.
		serves := func(service kube.Object) bool {
			_, group, _ := strings.Cut(service.GetName(), ".")
			return group == api.group
		}
		if !slices.ContainsFunc(registered, serves) && !v.MayExist(cluster.ID{GroupKind: aggregatedAPIKind}) {
			v.Add(finding.Finding{
				Severity: finding.Warning, Field: fmt.Sprintf("spec.metrics[%d]", i),
				Message: fmt.Sprintf("it cannot measure its pods, because nothing serves the API %s", api.group),
				Advice:  fmt.Sprintf("Install %s, or remove the autoscaler.", api.server),
			})
		}
	}
}
