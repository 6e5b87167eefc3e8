package compare

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

// Unforeseen is the value that a profile gives a label whose value it cannot know.
const Unforeseen = "unknown"

// Difference is a field in which a workload is not as predicted. The values are JSON, or "" for a field that is not set.
type Difference struct {
	Field, Predicted, Made string
}

// differences compares two shapes, and changes both.
func differences(predicted, made Shape) (all []Difference) {
	pod, madePod := &predicted.Template.Spec, &made.Template.Spec
	pairByOrder(pod.InitContainers, madePod.InitContainers)
	pairByOrder(pod.Containers, madePod.Containers)
	madePod.Volumes = slices.DeleteFunc(madePod.Volumes, func(volume corev1.Volume) bool {
		return HoldsFiles(volume) && !slices.ContainsFunc(pod.Volumes, func(other corev1.Volume) bool { return other.Name == volume.Name })
	})
	have, want := fieldsOf(predicted), fieldsOf(made)
	for _, field := range slices.Sorted(maps.Keys(kube.Merged(have, want))) {
		a, b := have[field], want[field]
		if a != b && !strings.Contains(a+b, redact.Marker) && (a != `"`+Unforeseen+`"` || b == "") {
			all = append(all, Difference{Field: field, Predicted: a, Made: b})
		}
	}
	return all
}

// pairByOrder gives a container whose name is generated the name of the one that was predicted in its place.
func pairByOrder(predicted, made []corev1.Container) {
	has := func(containers []corev1.Container, name string) bool {
		return slices.ContainsFunc(containers, func(container corev1.Container) bool { return container.Name == name })
	}
	for i := range min(len(predicted), len(made)) {
		if !has(predicted, made[i].Name) && !has(made, predicted[i].Name) {
			made[i].Name = predicted[i].Name
		}
	}
}

// fieldsOf names the fields as the targets of a profile's copy are named.
func fieldsOf(shape Shape) map[string]string {
	pod := &shape.Template.Spec
	slices.SortFunc(pod.Tolerations, func(a, b corev1.Toleration) int { return strings.Compare(a.String(), b.String()) })
	for _, volume := range pod.Volumes {
		withoutFiles(volume)
	}
	fields := map[string]string{}
	parts := map[string]any{"replicas": shape.Replicas, "template.metadata": shape.Template.ObjectMeta, "pod": pod, "claims": shape.Claims}
	for name, part := range parts {
		var content any
		_ = kube.ConvertJSON(part, &content) // These are API types.
		flatten(name, content, fields)
	}
	return fields
}

// withoutFiles drops which files a volume holds, and whether a pod waits for them. Only the kubelet reads that.
func withoutFiles(volume corev1.Volume) {
	switch {
	case volume.Secret != nil:
		*volume.Secret = corev1.SecretVolumeSource{SecretName: volume.Secret.SecretName}
	case volume.ConfigMap != nil:
		*volume.ConfigMap = corev1.ConfigMapVolumeSource{LocalObjectReference: volume.ConfigMap.LocalObjectReference}
	case volume.Projected != nil:
		*volume.Projected = corev1.ProjectedVolumeSource{}
	case volume.DownwardAPI != nil:
		*volume.DownwardAPI = corev1.DownwardAPIVolumeSource{}
	}
}

func flatten(path string, value any, fields map[string]string) {
	switch value := value.(type) {
	case nil:
		return
	case map[string]any:
		// An empty selector matches everything, and an empty source is still the volume's type.
		if len(value) == 0 && (strings.HasSuffix(path, "elector") || strings.HasPrefix(path, "pod.volumes")) {
			fields[path] = "{}"
		}
		for key, inner := range value {
			if strings.ContainsAny(key, "./") {
				flatten(path+"["+key+"]", inner, fields)
			} else {
				flatten(path+"."+key, inner, fields)
			}
		}
		return
	case []any:
		if slices.Contains([]string{"pod.containers", "pod.initContainers", "pod.volumes", "claims"}, path) {
			for _, item := range value {
				entries, _ := item.(map[string]any)
				name := entries["name"]
				delete(entries, "name")
				flatten(fmt.Sprintf("%s[name=%v]", path, name), entries, fields)
			}
			return
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It has been read from JSON.
	fields[path] = strings.TrimSpace(text.String())
}
