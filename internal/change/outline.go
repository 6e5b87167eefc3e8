package change

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
)

// outline is an object from which parts are taken, to see whether two revisions differ in anything else. What no part names,
// such as a pod's labels, ports and priority, may bear on any other application.
type outline struct {
	key     install.Key
	content map[string]any
}

func outlineOf(one sent, without ...func(outline)) map[string]any {
	content, _ := gjson.ParseBytes(one.JSON).Value().(map[string]any)
	for _, part := range without {
		part(outline{one.key, content})
	}
	return content
}

func (o outline) at(path string) map[string]any {
	holder := o.content
	for field := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		holder, _ = holder[field].(map[string]any)
	}
	return holder
}

func remove(holder map[string]any, fields ...string) {
	for _, field := range fields {
		delete(holder, field)
	}
}

func (o outline) inPod(path string) map[string]any { return o.at(kube.InTemplate(o.key.Kind, path)) }

func (o outline) containers() (all []map[string]any) {
	for _, list := range []string{"initContainers", "containers"} {
		items, _ := o.inPod("spec")[list].([]any)
		for _, item := range items {
			container, _ := item.(map[string]any)
			all = append(all, container)
		}
	}
	return all
}

// versions are the labels that name one, and the fields of a Flux resource whose effect shows in other objects.
func versions(o outline) {
	for _, labels := range []map[string]any{o.at("metadata.labels"), o.inPod("metadata.labels"), o.at("spec.jobTemplate.metadata.labels")} {
		remove(labels, "helm.sh/chart", "chart", "app.kubernetes.io/version")
	}
	switch o.key.GroupKind.String() {
	case "HelmRelease.helm.toolkit.fluxcd.io":
		remove(o.at("spec"), "values", "valuesFrom", "chart", "chartRef", "interval")
	case "OCIRepository.source.toolkit.fluxcd.io":
		remove(o.at("spec"), "ref")
	}
}

// room says how many pods there are, how large, and where.
func room(o outline) {
	if !isOneOf(o.key, workloadKinds) {
		return
	}
	// Others may need at least one pod.
	if spec := o.at("spec"); spec["replicas"] != float64(0) {
		remove(spec, "replicas")
	}
	remove(o.at("spec"), "strategy", "updateStrategy", "parallelism", "completions")
	remove(o.inPod("spec"), "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "resources")
	for _, container := range o.containers() {
		remove(container, "resources")
	}
}

// settings are what only the object's own namespace sees, and takes no room.
func settings(o outline) {
	switch kind := o.key.GroupKind.String(); {
	case kind == "Secret":
		for _, field := range []string{"data", "stringData"} {
			o.content[field] = slices.Sorted(maps.Keys(o.at(field)))
		}
	case isOneOf(o.key, privateKinds):
		remove(o.content, "data", "binaryData", "spec")
	case isOneOf(o.key, workloadKinds):
		podSettings(o)
	}
}

func podSettings(o outline) {
	// An annotation with a prefix may ask another add-on for something, such as a sidecar.
	maps.DeleteFunc(o.inPod("metadata.annotations"), func(key string, _ any) bool {
		return strings.Contains(key, "checksum") || !strings.Contains(key, "/")
	})
	if len(o.inPod("metadata.annotations")) == 0 {
		remove(o.inPod("metadata"), "annotations")
	}
	remove(o.at("spec"), "revisionHistoryLimit", "minReadySeconds", "progressDeadlineSeconds", "schedule", "timeZone")
	pod := o.inPod("spec")
	remove(pod, "securityContext", "imagePullSecrets", "terminationGracePeriodSeconds")
	volumes, _ := pod["volumes"].([]any)
	volumes = slices.DeleteFunc(volumes, func(item any) bool {
		volume, _ := item.(map[string]any)
		return volume["configMap"] != nil || volume["secret"] != nil || volume["emptyDir"] != nil
	})
	if delete(pod, "volumes"); len(volumes) > 0 {
		pod["volumes"] = volumes
	}
	for _, container := range o.containers() {
		remove(container, "image", "imagePullPolicy", "command", "args", "env", "envFrom", "securityContext", "volumeMounts", "lifecycle")
		remove(container, "livenessProbe", "readinessProbe", "startupProbe")
	}
}
