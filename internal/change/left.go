package change

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// MayLeaveOut reports whether a release, if it is unchanged, can be left out unless Needs then asks for it.
func MayLeaveOut(c *cluster.Cluster, job helm.Job) bool {
	if job.Upgrade {
		return isSettled(c, job)
	}
	return job.Owner.Kind == "HelmRelease"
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
		!slices.ContainsFunc(record.Objects, func(object helmstore.Object) bool { return bearsOnOthers(object.GVK().GroupKind()) })
}

// isBehind reports whether a record shows other values than a release is given. A snapshot keeps none.
func isBehind(record *helmstore.Release, job helm.Job) bool {
	values, err := helm.MergeLayers(job.Layers)
	return err != nil || len(record.Values) > 0 && !sameJSON([]byte(install.JSONOf(record.Values)), []byte(install.JSONOf(values)))
}

func bearsOnOthers(kind schema.GroupKind) bool {
	// A webhook's answer does not depend on its release's values, as far as a check can tell.
	isRule := cluster.HoldsRules(kind) && !strings.HasSuffix(kind.Kind, "WebhookConfiguration") || strings.HasSuffix(kind.Kind, "Policy")
	return isRule || slices.Contains([]string{"Namespace", "ResourceQuota", "LimitRange"}, kind.Kind) ||
		kind.Group == "argoproj.io" || strings.Contains(kind.Group, "fluxcd.")
}
