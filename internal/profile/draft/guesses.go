package draft

import (
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// guess links the fields that no sample sets, where the CRD has one of the pod's own name. Without them, a resource that has the
// right toleration would be refused. Where the resource has several workloads, a field must stand beside one that was seen.
func (f *finder) guess(schema *apiextensionsv1.JSONSchemaProps, isOnly bool, container, claim string) {
	targets := [][2]string{
		{"pod.tolerations", "tolerations"}, {"pod.nodeSelector", "nodeSelector"}, {"pod.affinity", "affinity"},
		{"pod.topologySpreadConstraints", "topologySpreadConstraints"}, {"pod.priorityClassName", "priorityClassName"},
		{"pod.imagePullSecrets", "imagePullSecrets"}, {"pod.securityContext", "podSecurityContext"},
		{"pod.containers[name=" + container + "].resources", "resources"},
	}
	if claim != "" {
		for _, name := range []string{"storageClassName", "storageClass"} {
			targets = append(targets, [2]string{"claims[name=" + claim + "].spec.storageClassName", name})
		}
	}
	for _, pair := range targets {
		target, name := pair[0], pair[1]
		if slices.ContainsFunc(f.links, func(l link) bool { return l.how != "patch" && overlap(l.target, target) }) {
			continue
		}
		paths := nearest(schema, name)
		if !isOnly || len(paths) > 1 {
			paths = slices.DeleteFunc(paths, func(path string) bool {
				return !slices.ContainsFunc(f.links, func(l link) bool { return parent(l.source) == parent(path) })
			})
		}
		isTaken := func(l link) bool { return l.how == "patch" && overlap(l.source, paths[0]) }
		if len(paths) == 1 && f.sources[paths[0]] == nil && !slices.ContainsFunc(f.links, isTaken) {
			f.links = append(f.links, link{how: "copy", target: target, source: paths[0], guessed: true})
		}
	}
}

func overlap(a, b string) bool {
	return strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".")
}

func parent(path string) string { return path[:max(0, strings.LastIndex(path, "."))] }

// telltales are fields that a part has if it is Kubernetes' own.
var telltales = map[string]string{"affinity": "podAntiAffinity", "resources": "limits"}

// nearest returns the fields of a name that are in the spec, or else one level below it.
func nearest(schema *apiextensionsv1.JSONSchemaProps, name string) (paths []string) {
	has := func(in apiextensionsv1.JSONSchemaProps) bool {
		field, found := in.Properties[name]
		_, isOwn := field.Properties[telltales[name]]
		return found && (isOwn || telltales[name] == "")
	}
	if schema == nil {
		return nil
	}
	spec := schema.Properties["spec"]
	if has(spec) {
		return []string{"spec." + name}
	}
	for _, key := range slices.Sorted(maps.Keys(spec.Properties)) {
		if has(spec.Properties[key]) {
			paths = append(paths, "spec."+key+"."+name)
		}
	}
	return paths
}
