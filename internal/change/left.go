package change

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// MayLeaveOut reports whether a release, if it is unchanged, need not be checked with a change that does not reach it.
func MayLeaveOut(c *cluster.Cluster, job helm.Job) bool {
	if job.Upgrade {
		return isSettled(c, job)
	}
	return job.Owner.Kind == "HelmRelease" && !valuesHold(job, farReaching) && !chartHolds(job.Chart.Chart, farReaching)
}

// farReaching are words without which a chart makes no API, no rule for other namespaces, and no other application.
var farReaching = []string{
	"CustomResourceDefinition", "AdmissionPolicy", "WebhookConfiguration", "kyverno.io", "gatekeeper.sh", "kubewarden.io", "jspolicy.com",
	"ClusterwideNetworkPolicy", "GlobalNetworkPolicy", "AdminNetworkPolicy", "ClusterNetworkPolicy", "argoproj.io/v1", "fluxcd.io/v",
	"fluxcd.controlplane.io", "ResourceQuota", "LimitRange", "pod-security.kubernetes.io", "SecurityContextConstraints",
}

func holds(text []byte, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

func valuesHold(job helm.Job, words []string) bool {
	values, mergeErr := helm.MergeLayers(job.Layers)
	text, err := json.Marshal(values)
	return mergeErr != nil || err != nil || holds(text, words)
}

func chartHolds(chart *chartv2.Chart, words []string) bool {
	for _, file := range slices.Concat(chart.Templates, chart.Files) {
		if file.Name != "README.md" && holds(file.Data, words) {
			return true
		}
	}
	defaults, err := json.Marshal(chart.Values)
	return err != nil || holds(defaults, words) ||
		slices.ContainsFunc(chart.Dependencies(), func(subchart *chartv2.Chart) bool { return chartHolds(subchart, words) })
}

// recordOf returns nil for a release that the cluster does not show. The render reports a record that cannot be read.
func recordOf(c *cluster.Cluster, job helm.Job) *helmstore.Release {
	for _, storage := range []string{job.Owner.Namespace, job.Release.Namespace} {
		if storage == "" {
			continue
		}
		if record, _ := helmstore.Latest(c, storage, job.Release.Name); record != nil && record.Namespace == job.Release.Namespace {
			return record
		}
	}
	return nil
}

// isSettled reports whether a cluster has a release deployed at its chart's version, so that the cluster can stand for it.
// A release that brings rules or other applications does not count, since the cluster may be behind on those.
func isSettled(c *cluster.Cluster, job helm.Job) bool {
	record := recordOf(c, job)
	if record == nil {
		return false
	}
	installed, _, _ := strings.Cut(record.ChartVersion, "+")
	wanted, _, _ := strings.Cut(job.Chart.Metadata.Version, "+")
	return record.Status == "deployed" && record.Chart == job.Chart.Name() && installed == wanted && !isBehind(record, job) &&
		!slices.ContainsFunc(record.Objects, bearsOnOthers)
}

// isBehind reports whether a record shows other values than a release is given. A snapshot keeps none.
func isBehind(record *helmstore.Release, job helm.Job) bool {
	values, err := helm.MergeLayers(job.Layers)
	return err != nil || len(record.Values) > 0 && !sameJSON([]byte(install.JSONOf(record.Values)), []byte(install.JSONOf(values)))
}

func bearsOnOthers(object helmstore.Object) bool {
	kind := object.GVK().GroupKind()
	// A webhook's answer does not depend on its release's values, as far as a check can tell.
	isRule := cluster.HoldsRules(kind) && !strings.HasSuffix(kind.Kind, "WebhookConfiguration") || strings.HasSuffix(kind.Kind, "Policy")
	return isRule || slices.Contains([]string{"Namespace", "ResourceQuota", "LimitRange"}, kind.Kind) ||
		kind.Group == "argoproj.io" || strings.Contains(kind.Group, "fluxcd.")
}
