package change

import (
	"bytes"
	"encoding/json"
	"slices"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/helm"
)

// farReaching are words without which a chart makes no API, no rule for other namespaces, and no other application.
var farReaching = []string{
	"CustomResourceDefinition", "AdmissionPolicy", "MutatingWebhookConfiguration", "kyverno.io", "gatekeeper.sh", "kubewarden.io",
	"jspolicy.com", "ClusterwideNetworkPolicy", "GlobalNetworkPolicy", "AdminNetworkPolicy", "ClusterNetworkPolicy", "argoproj.io/v1",
	"fluxcd.io/v", "fluxcd.controlplane.io",
}

// IsBystander reports whether a HelmRelease that is not installed yet cannot bear on a confined change.
func IsBystander(job helm.Job) bool {
	values, err := helm.MergeLayers(job.Layers)
	return job.Owner.Kind == "HelmRelease" && !job.Upgrade && err == nil && !valuesReachFar(values) && !chartReachesFar(job.Chart.Chart)
}

func reachesFar(text []byte) bool {
	return slices.ContainsFunc(farReaching, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

func valuesReachFar(values map[string]any) bool {
	text, err := json.Marshal(values)
	return err != nil || reachesFar(text)
}

func chartReachesFar(chart *chartv2.Chart) bool {
	for _, file := range slices.Concat(chart.Templates, chart.Files) {
		if file.Name != "README.md" && reachesFar(file.Data) {
			return true
		}
	}
	return valuesReachFar(chart.Values) || slices.ContainsFunc(chart.Dependencies(), chartReachesFar)
}

// RollsOut reports whether the change replaces pods that a cluster has. That takes room, which a bystander may use up.
func (c *Change) RollsOut(on *cluster.Cluster) bool {
	return slices.ContainsFunc(c.Applications, func(application finding.ApplicationChange) bool {
		return slices.ContainsFunc(application.Restarts, func(workload finding.Object) bool {
			return workload.Kind == "Rollout" ||
				on.Get(schema.GroupKind{Group: "apps", Kind: workload.Kind}, workload.Namespace, workload.Name) != nil
		})
	})
}
