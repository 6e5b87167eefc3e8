package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// objectKey identifies an object. With no name it stands for its kind being served.
type objectKey struct {
	schema.GroupKind
	namespace, name string
}

func coreKey(kind, namespace, name string) objectKey {
	return objectKey{schema.GroupKind{Kind: kind}, namespace, name}
}

// keyOf puts an object that names no namespace into the given one, unless it is known to be cluster-wide.
func keyOf(object *manifest.Object, namespace string) objectKey {
	key := objectKey{object.GVK.GroupKind(), cmp.Or(object.Namespace, namespace), object.Name}
	if builtIn, found := kube.LookupBuiltIn(object.GVK); found && !builtIn.Namespaced {
		key.namespace = ""
	}
	return key
}

func (k objectKey) object() finding.Object {
	return finding.Object{Kind: k.Kind, Namespace: k.namespace, Name: k.name}
}

func (k objectKey) String() string { return k.object().String() }

// servedVersion returns an apiVersion at which the cluster, or a CRD of the steps so far, serves a kind, or "".
func (r *renderer) servedVersion(kind schema.GroupKind) string {
	if kind.Group == "" {
		return "v1"
	}
	for _, served := range r.target.APIVersions {
		if apiVersion, found := strings.CutSuffix(served, "/"+kind.Kind); found && strings.HasPrefix(served, kind.Group+"/") {
			return apiVersion
		}
	}
	return ""
}

// find returns an object as the steps so far or else the cluster have it, or nil.
func (r *renderer) find(key objectKey) *manifest.Object {
	if object := r.known[key]; object != nil || key.name == "" {
		return object
	}
	objects := r.lookUp(key)
	if len(objects) == 0 {
		return nil
	}
	return objects[0]
}

// lookUp asks the cluster for one object, or with no name for all in a namespace. What it cannot tell is left out.
func (r *renderer) lookUp(key objectKey) []*manifest.Object {
	apiVersion := r.servedVersion(key.GroupKind)
	if apiVersion == "" || r.target.Lookup == nil {
		return nil
	}
	read := r.target.Read
	if read == nil {
		read = r.target.Lookup
	}
	answer, _ := read(apiVersion, key.Kind, key.namespace, key.name)
	items := []any{answer}
	if key.name == "" {
		items, _ = answer["items"].([]any)
	}
	var objects []*manifest.Object
	for _, item := range items {
		content, _ := item.(map[string]any)
		if object, err := manifest.FromContent(content, manifest.Source{}); err == nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// all returns the objects of a kind in a namespace, from the steps so far and the cluster, by name.
func (r *renderer) all(kind schema.GroupKind, namespace string) []*manifest.Object {
	objects := slices.DeleteFunc(r.lookUp(objectKey{GroupKind: kind, namespace: namespace}), func(object *manifest.Object) bool {
		return r.known[objectKey{kind, namespace, object.Name}] != nil
	})
	for key, object := range r.known {
		if key.GroupKind == kind && key.namespace == namespace {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b *manifest.Object) int { return cmp.Compare(a.Name, b.Name) })
	return objects
}

func (r *renderer) has(key objectKey) bool {
	if key.name == "" {
		return r.servedVersion(key.GroupKind) != ""
	}
	return r.find(key) != nil
}

// provisions lists the objects that steps make and the kinds that they define.
func provisions(steps []install.Step) map[objectKey]bool {
	provided := map[objectKey]bool{}
	for _, step := range steps {
		for _, object := range step.Objects {
			provided[keyOf(object, step.Namespace)] = true
			if isCRD(object) {
				provided[objectKey{GroupKind: definedKind(object)}] = true
			}
		}
	}
	return provided
}

func definedKind(crd *manifest.Object) schema.GroupKind {
	spec := gjson.GetBytes(crd.JSON, "spec")
	return schema.GroupKind{Group: spec.Get("group").Str, Kind: spec.Get("names.kind").Str}
}

// unmetNeeds lists what the steps refer to that neither they, the steps before them nor the cluster have.
func (r *renderer) unmetNeeds(steps []install.Step) []objectKey {
	var unmet []objectKey
	settled := provisions(steps)
	need := func(key objectKey) {
		if !settled[key] && !r.has(key) {
			unmet = append(unmet, key)
		}
		settled[key] = true
	}
	for _, step := range steps {
		for _, object := range step.Objects {
			key := keyOf(object, step.Namespace)
			if key.namespace != "" {
				need(coreKey("Namespace", "", key.namespace))
			}
			switch {
			case kube.IsBuiltInGroup(key.Group) && !isCRD(object):
				needReferences(gjson.GetBytes(object.JSON, "spec"), "", key.namespace, need)
			case !isCRD(object) && !belongsToInstaller(key.GroupKind):
				need(objectKey{GroupKind: key.GroupKind})
			}
		}
	}
	return unmet
}

// references gives the kind that a field of a pod or a claim names, by the field and by its parent where that matters.
var references = map[string]schema.GroupKind{
	"priorityClassName":    {Group: "scheduling.k8s.io", Kind: "PriorityClass"},
	"runtimeClassName":     {Group: "node.k8s.io", Kind: "RuntimeClass"},
	"storageClassName":     {Group: "storage.k8s.io", Kind: "StorageClass"},
	"serviceAccountName":   {Kind: "ServiceAccount"},
	"claimName":            {Kind: "PersistentVolumeClaim"},
	"secret.secretName":    {Kind: "Secret"},
	"secret.name":          {Kind: "Secret"},
	"secretRef.name":       {Kind: "Secret"},
	"secretKeyRef.name":    {Kind: "Secret"},
	"configMap.name":       {Kind: "ConfigMap"},
	"configMapRef.name":    {Kind: "ConfigMap"},
	"configMapKeyRef.name": {Kind: "ConfigMap"},
}

func needReferences(value gjson.Result, parent, namespace string, need func(objectKey)) {
	value.ForEach(func(field, child gjson.Result) bool {
		kind := cmp.Or(references[field.Str], references[parent+"."+field.Str])
		switch {
		case child.Type == gjson.JSON:
			needReferences(child, field.Str, namespace, need)
		case kind.Empty() || child.Str == "":
		case kind.Group == "":
			need(objectKey{kind, namespace, child.Str})
		default:
			need(objectKey{kind, "", child.Str})
		}
		return true
	})
}

func isCRD(object *manifest.Object) bool {
	return object.GVK.Kind == "CustomResourceDefinition" && object.GVK.Group == "apiextensions.k8s.io"
}

// definedAPIVersions lists what the CRDs among the objects add to discovery.
func definedAPIVersions(objects []*manifest.Object) []string {
	var defined []string
	for _, object := range objects {
		if !isCRD(object) {
			continue
		}
		spec := gjson.GetBytes(object.JSON, "spec")
		group, kind := spec.Get("group").Str, spec.Get("names.kind").Str
		for _, version := range spec.Get("versions").Array() {
			if version.Get("served").Bool() {
				groupVersion := group + "/" + version.Get("name").Str
				defined = append(defined, groupVersion, groupVersion+"/"+kind)
			}
		}
	}
	return defined
}
