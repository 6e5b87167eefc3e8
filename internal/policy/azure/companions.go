package azure

import (
	"encoding/json"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
)

func isExpansion(object *manifest.Object) bool { return object.GVK.Kind == "ExpansionTemplate" }

// expansions stand in for the add-on's own, by which a rule whose source is All or Generated sees the pods
// of a workload.
func expansions() []map[string]any {
	expansion := func(name, source, group, kind string, applyTo ...any) map[string]any {
		return map[string]any{
			"apiVersion": "expansion.gatekeeper.sh/v1beta1", "kind": "ExpansionTemplate", "metadata": companionMetadata(name),
			"spec": map[string]any{
				"applyTo": applyTo, "templateSource": source,
				"generatedGVK": map[string]any{"group": group, "version": "v1", "kind": kind},
			},
		}
	}
	kinds := func(group string, kinds ...string) any {
		return map[string]any{"groups": []string{group}, "versions": []string{"v1"}, "kinds": kinds}
	}
	return []map[string]any{
		expansion("expand-workloads", "spec.template", "", "Pod",
			kinds("apps", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"), kinds("batch", "Job"), kinds("",
				"ReplicationController")),
		expansion("expand-cronjobs", "spec.jobTemplate.spec.template", "", "Pod", kinds("batch", "CronJob")),
	}
}

// syncSets stand in for the entries that the add-on puts in Gatekeeper's Config for a template that reads
// the inventory.
func syncSets(template *manifest.Object) []map[string]any {
	var requirements [][]struct{ Groups, Versions, Kinds []string }
	annotation := strings.Trim(template.Annotation("metadata.gatekeeper.sh/requires-sync-data"), "\n\" ")
	if json.Unmarshal([]byte(annotation), &requirements) != nil {
		return nil
	}
	var gvks []any
	for _, alternatives := range requirements {
		for _, set := range alternatives {
			for _, group := range set.Groups {
				for _, version := range set.Versions {
					for _, kind := range set.Kinds {
						gvks = append(gvks, map[string]any{"group": group, "version": version, "kind": kind})
					}
				}
			}
		}
	}
	return []map[string]any{{
		"apiVersion": "syncset.gatekeeper.sh/v1alpha1", "kind": "SyncSet",
		"metadata": companionMetadata(template.Name), "spec": map[string]any{"gvks": gvks},
	}}
}

func companionMetadata(name string) map[string]any {
	return map[string]any{"name": "azurepolicy-" + name, "labels": map[string]any{"managed-by": addon}}
}
