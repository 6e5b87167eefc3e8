package render

import (
	"cmp"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
)

// provisions lists the objects that steps make and the kinds that they define.
func provisions(steps []install.Step) map[install.Key]bool {
	provided := map[install.Key]bool{}
	for _, step := range steps {
		for _, object := range step.Objects {
			provided[install.KeyOf(object, step.Namespace)] = true
			if install.IsCRD(object) {
				provided[install.Key{GroupKind: install.DefinedKind(object)}] = true
			} else if kind, isTemplate := install.ConstraintKind(object); isTemplate {
				provided[install.Key{GroupKind: kind}] = true
			}
		}
	}
	return provided
}

// unmetNeeds lists what the steps refer to that neither they, the steps before them nor the cluster have.
func unmetNeeds(env install.Env, steps []install.Step) []install.Key {
	var unmet []install.Key
	settled := provisions(steps)
	need := func(key install.Key) {
		if !settled[key] && !env.Cluster.Has(key) {
			unmet = append(unmet, key)
		}
		settled[key] = true
	}
	for _, step := range steps {
		for _, object := range step.Objects {
			key := install.KeyOf(object, step.Namespace)
			if key.Namespace != "" {
				need(install.CoreKey("Namespace", "", key.Namespace))
			}
			switch {
			case kube.IsBuiltInGroup(key.Group) && !install.IsCRD(object):
				needReferences(gjson.GetBytes(object.JSON, "spec"), "", key.Namespace, need)
			case !install.IsCRD(object) && !env.Installers.Own(key.GroupKind):
				need(install.Key{GroupKind: key.GroupKind})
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

func needReferences(value gjson.Result, parent, namespace string, need func(install.Key)) {
	value.ForEach(func(field, child gjson.Result) bool {
		kind := cmp.Or(references[field.Str], references[parent+"."+field.Str])
		switch {
		case child.Type == gjson.JSON:
			needReferences(child, field.Str, namespace, need)
		case kind.Empty() || child.Str == "":
		case kind.Group == "":
			need(install.NewKey(kind, namespace, child.Str))
		default:
			need(install.NewKey(kind, "", child.Str))
		}
		return true
	})
}
