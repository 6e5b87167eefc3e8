package change

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// IsSettled reports whether a cluster has a release deployed at its chart's version, so that the cluster can stand for it.
// A release that brings rules or other applications does not count, since the cluster may be behind on those.
func IsSettled(c *cluster.Cluster, job helm.Job) bool {
	for _, storage := range []string{job.Owner.Namespace, job.Release.Namespace} {
		if storage == "" {
			continue
		}
		record, _ := helmstore.Latest(c, storage, job.Release.Name) // The render reports one that cannot be read.
		if record == nil || record.Namespace != job.Release.Namespace {
			continue
		}
		installed, _, _ := strings.Cut(record.ChartVersion, "+")
		wanted, _, _ := strings.Cut(job.Chart.Metadata.Version, "+")
		return record.Status == "deployed" && record.Chart == job.Chart.Name() && installed == wanted &&
			!slices.ContainsFunc(record.Objects, bearsOnOthers)
	}
	return false
}

func bearsOnOthers(object helmstore.Object) bool {
	kind := object.GVK().GroupKind()
	// A webhook's answer does not depend on its release's values, as far as a check can tell.
	isRule := cluster.HoldsRules(kind) && !strings.HasSuffix(kind.Kind, "WebhookConfiguration") || strings.HasSuffix(kind.Kind, "Policy")
	return isRule || slices.Contains([]string{"Namespace", "ResourceQuota", "LimitRange"}, kind.Kind) ||
		kind.Group == "argoproj.io" || strings.Contains(kind.Group, "fluxcd.")
}

// IsConfined reports whether the change cannot reach some releases that neither plan has. It then only swaps images and settings,
// in other namespaces than theirs, and in applications that have no rights across the cluster.
func (c *Change) IsConfined(left []install.Release) bool {
	taken := map[string]bool{metav1.NamespaceSystem: true}
	for _, release := range left {
		taken[release.Namespace] = true
	}
	for _, application := range c.Applications {
		before, after := lastOfEach(c.earlier.applications[application.Name]), lastOfEach(c.today.applications[application.Name])
		if application.Action != finding.Changed || len(before) != len(after) {
			return false
		}
		isController, changesOwn := false, false
		for key, is := range after {
			was, existed := before[key]
			isController = isController || key.Kind == "ClusterRoleBinding"
			switch {
			case !existed || c.differing[key] && !reflect.DeepEqual(outline(was), outline(is)):
				return false
			case !c.differing[key] || strings.HasSuffix(key.Group, ".toolkit.fluxcd.io"):
			case taken[key.Namespace]:
				return false
			default:
				changesOwn = true
			}
		}
		if isController && changesOwn {
			return false
		}
	}
	return true
}

// outline is an object without what only its own application sees.
func outline(one sent) map[string]any {
	content, _ := gjson.ParseBytes(one.JSON).Value().(map[string]any)
	template := strings.Split(kube.TemplatePath(one.key.Kind), ".")
	for _, holder := range [][]string{nil, template, {"spec", "jobTemplate"}} {
		for _, label := range []string{"helm.sh/chart", "chart", "app.kubernetes.io/version"} {
			unstructured.RemoveNestedField(content, slices.Concat(holder, []string{"metadata", "labels", label})...)
		}
	}
	switch kind := one.key.GroupKind.String(); kind {
	case "HelmRelease.helm.toolkit.fluxcd.io":
		// What these do shows in the release's objects.
		for _, field := range []string{"values", "valuesFrom", "chart", "chartRef", "interval"} {
			unstructured.RemoveNestedField(content, "spec", field)
		}
	case "OCIRepository.source.toolkit.fluxcd.io":
		unstructured.RemoveNestedField(content, "spec", "ref")
	case "ConfigMap", "Secret":
		for _, field := range []string{"data", "stringData", "binaryData"} {
			data, _ := content[field].(map[string]any)
			content[field] = slices.Sorted(maps.Keys(data))
		}
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch", "CronJob.batch", "Pod":
		pod := content
		for _, field := range template {
			if field != "" {
				pod, _ = pod[field].(map[string]any)
			}
		}
		outlinePod(pod)
	}
	return content
}

func outlinePod(pod map[string]any) {
	metadata, _ := pod["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	maps.DeleteFunc(annotations, func(key string, _ any) bool { return strings.Contains(key, "checksum") })
	spec, _ := pod["spec"].(map[string]any)
	for _, list := range []string{"initContainers", "containers"} {
		containers, _ := spec[list].([]any)
		for _, item := range containers {
			container, _ := item.(map[string]any)
			for _, field := range []string{"image", "imagePullPolicy", "command", "args", "env", "envFrom"} {
				delete(container, field)
			}
		}
	}
}
