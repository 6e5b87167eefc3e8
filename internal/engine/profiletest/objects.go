package profiletest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/kube"
)

// scene is a situation as whole objects.
type scene struct {
	installed, input []object
	version          string
	platforms        []string
	// values are nil where no chart renders the input.
	values object
}

// fields are those of an object in its short form. Each is taken once.
type fields object

func (f fields) take(key string) any {
	defer delete(f, key)
	return f[key]
}

func (f fields) text(key, otherwise string) string {
	if value := f.take(key); value != nil {
		return fmt.Sprint(value)
	}
	return otherwise
}

func (f fields) object(key string) object {
	entries, _ := f.take(key).(object)
	return overlay(entries, nil)
}

func listOf(value any) []any {
	if items, isList := value.([]any); isList || value == nil {
		return items
	}
	return []any{value}
}

// sceneOf expands a situation. Group is that of the kinds that are not Kubernetes' own and name none.
func sceneOf(situation object, group string) (*scene, error) {
	f := fields(maps.Clone(situation))
	s := &scene{version: "v" + strings.TrimPrefix(f.text("kubernetes", kube.Embedded.String()), "v")}
	if strings.Count(s.version, ".") == 1 {
		s.version += ".0"
	}
	for _, platform := range listOf(f.take("platform")) {
		s.platforms = append(s.platforms, fmt.Sprint(platform))
	}
	s.values, _ = f.take("helm").(object)
	s.addNodes(f.take("nodes"))
	var custom []kube.API
	for _, name := range listOf(f.take("apis")) {
		api := apiOf(fmt.Sprint(name), group)
		if parts := strings.Split(fmt.Sprint(name), "/"); len(parts) == 3 {
			api.GroupVersionKind = schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]}
		}
		api.Namespaced = !strings.HasPrefix(api.Kind, "Cluster")
		custom = append(custom, api)
	}
	for _, key := range slices.Sorted(maps.Keys(f)) {
		written, isInstalled := strings.CutPrefix(key, "installed ")
		words := strings.Fields(written)
		own, isMap := f[key].(object)
		if f[key] == nil {
			continue
		} else if len(words) != 2 || !isMap {
			return nil, fmt.Errorf("%s: write an object as KIND.GROUP NAMESPACE/NAME, a colon, and a map of its fields", key)
		}
		api, short := apiOf(words[0], group), fields(maps.Clone(own))
		if apiVersion := short.text("apiVersion", ""); apiVersion != "" {
			api.GroupVersionKind = schema.FromAPIVersionAndKind(apiVersion, api.Kind)
		}
		namespace, name := path.Split(words[1])
		api.Namespaced, namespace = namespace != "", strings.TrimSuffix(namespace, "/")
		custom = append(custom, api)
		if isWorkload(api) && short["from"] != nil {
			earlier := maps.Clone(short)
			earlier["tag"] = earlier.take("from")
			s.installed = append(s.installed, expand(api, namespace, name, earlier)...)
			short.take("from")
		}
		if isInstalled {
			s.installed = append(s.installed, expand(api, namespace, name, short)...)
		} else {
			s.input = append(s.input, expand(api, namespace, name, short)...)
		}
	}
	s.installed = append(definitions(custom), s.installed...)
	return s, nil
}

func apiOf(name, group string) kube.API {
	kind := schema.ParseGroupKind(name)
	for _, api := range kube.DefaultAPIs(kube.Embedded) {
		if api.Kind == kind.Kind && (kind.Group == "" || api.Group == kind.Group) {
			return kube.BuiltInVersions(api.GroupKind())[0].API
		}
	}
	return kube.API{GroupVersionKind: schema.GroupVersionKind{Group: cmp.Or(kind.Group, group), Version: "v1", Kind: kind.Kind}}
}

func definitions(apis []kube.API) (all []object) {
	versions := map[schema.GroupKind][]any{}
	for _, api := range apis {
		isSame := func(version any) bool { return version.(object)["name"] == api.Version }
		if kind := api.GroupKind(); !kube.IsBuiltInGroup(api.Group) && !slices.ContainsFunc(versions[kind], isSame) {
			versions[kind] = append(versions[kind], object{
				"name": api.Version, "served": true, "storage": versions[kind] == nil,
				"schema": object{"openAPIV3Schema": object{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
			})
		}
	}
	for _, api := range slices.Backward(apis) {
		if versions[api.GroupKind()] == nil {
			continue
		}
		plural, _ := meta.UnsafeGuessKindToResource(api.GroupVersionKind)
		all = append(all, object{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
			"metadata": object{"name": plural.Resource + "." + api.Group},
			"spec": object{
				"group": api.Group, "names": object{"kind": api.Kind, "plural": plural.Resource}, "versions": versions[api.GroupKind()],
				"scope": map[bool]string{true: "Namespaced", false: "Cluster"}[api.Namespaced],
			},
		})
		delete(versions, api.GroupKind())
	}
	return all
}

func (s *scene) addNodes(given any) {
	const usual, most = 3, 100
	nodes := listOf(given)
	if count, isCount := given.(int); isCount || given == nil {
		if !isCount {
			count = usual
		}
		nodes = make([]any, max(0, min(count, most)))
	}
	for i, node := range nodes {
		own, _ := node.(object)
		f := fields(overlay(own, nil))
		name, arch := f.text("name", fmt.Sprint("node-", i+1)), f.text("arch", "amd64")
		room := object{"cpu": f.text("cpu", "8"), "memory": f.text("memory", "32Gi"), "ephemeral-storage": "100Gi", "pods": "110"}
		labels := overlay(object{
			"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": arch,
			"topology.kubernetes.io/zone": f.text("zone", fmt.Sprint("zone-", i%usual+1)),
		}, f.object("labels"))
		whole := object{
			"apiVersion": "v1", "kind": "Node", "metadata": object{"name": name, "labels": labels, "annotations": f.object("annotations")},
			"spec": object{"taints": f.take("taints")},
			"status": object{
				"capacity": room, "allocatable": room, "conditions": []any{object{"type": "Ready", "status": "True"}},
				"nodeInfo": object{
					"kernelVersion": f.text("kernel", "6.8.0"), "osImage": f.text("os", "Ubuntu 24.04 LTS"), "architecture": arch,
					"containerRuntimeVersion": f.text("runtime", "containerd://2.0.0"), "kubeletVersion": f.text("kubelet", s.version),
					"operatingSystem": labels["kubernetes.io/os"],
				},
			},
		}
		s.installed = append(s.installed, overlay(whole, f))
	}
}

func isWorkload(api kube.API) bool {
	return kube.IsBuiltInGroup(api.Group) &&
		slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "Pod"}, api.Kind)
}

// expand returns an object, after the ConfigMap with its files if it has any.
func expand(api kube.API, namespace, name string, f fields) (objects []object) {
	metadata := object{"name": name, "namespace": namespace, "labels": f.object("labels"), "annotations": f.object("annotations")}
	whole := object{"apiVersion": api.GroupVersion().String(), "kind": api.Kind, "metadata": metadata}
	if api.Group == "" && (api.Kind == "ConfigMap" || api.Kind == "Secret") {
		for _, key := range []string{"data", "stringData"} {
			if data := f.object(key); len(data) > 0 {
				for entry, value := range data {
					data[entry] = asText(value)
				}
				whole[key] = data
			}
		}
	}
	if !isWorkload(api) {
		return []object{overlay(whole, f)}
	}
	template, files := podOf(name, f)
	if len(files) > 0 {
		objects = append(objects, object{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": name + "-files", "namespace": namespace}, "data": files,
		})
	}
	spec := object{"template": template}
	switch api.Kind {
	case "Pod":
		return append(objects, overlay(overlay(template, whole), f))
	case "Job", "CronJob":
		template["spec"] = overlay(object{"restartPolicy": "Never"}, template["spec"].(object))
		if api.Kind == "CronJob" {
			spec = object{"schedule": "@daily", "jobTemplate": object{"spec": spec}}
		}
	default:
		spec["selector"] = object{"matchLabels": template["metadata"].(object)["labels"]}
	}
	if replicas := f.take("replicas"); replicas != nil {
		spec["replicas"] = replicas
	}
	whole["spec"] = spec
	return append(objects, overlay(whole, f))
}

func asText(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	data, _ := yaml.Marshal(value) // It has been read from YAML.
	if _, isMap := value.(object); isMap {
		return string(data)
	}
	return strings.TrimSuffix(string(data), "\n")
}

func podOf(name string, f fields) (template, files object) {
	image := f.text("image", name)
	if tag := f.text("tag", ""); tag != "" {
		folder, last := path.Split(image)
		last, _, _ = strings.Cut(last, ":")
		image = folder + last + ":" + tag
	}
	env, _ := f["env"].([]any)
	variables := f.object("env")
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		if from, isMap := variables[key].(object); isMap {
			env = append(env, object{"name": key, "valueFrom": from})
		} else if variables[key] != nil {
			env = append(env, object{"name": key, "value": variables[key]})
		}
	}
	container := object{"name": "main", "image": image, "command": f.take("command"), "args": f.take("args"), "env": env}
	container = overlay(container, f.object("container"))
	spec, given := f.object("pod"), f.object("files")
	files = object{}
	for _, file := range slices.Sorted(maps.Keys(given)) {
		if key := path.Base(file); given[file] != nil {
			if files[key] != nil {
				key = fmt.Sprint(len(files), "-", key)
			}
			files[key] = asText(given[file])
			mount := object{"name": "files", "mountPath": file, "subPath": key}
			container["volumeMounts"] = append(slices.Clip(listOf(container["volumeMounts"])), mount)
		}
	}
	if len(files) > 0 {
		volume := object{"name": "files", "configMap": object{"name": name + "-files"}}
		spec["volumes"] = append(slices.Clip(listOf(spec["volumes"])), volume)
	}
	spec["containers"] = append([]any{container}, listOf(spec["containers"])...)
	metadata := object{"labels": overlay(object{"app": name}, f.object("podLabels")), "annotations": f.object("podAnnotations")}
	return object{"metadata": metadata, "spec": spec}, files
}
