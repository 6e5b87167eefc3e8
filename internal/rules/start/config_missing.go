package start

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

func init() {
	Rules.Add(rule{
		Code: finding.ConfigMissing, Stage: finding.Start, Check: configMissing,
		Reads: append(rules.MakerReads(), rules.Read{Kind: configMapKind}, rules.Read{Kind: secretKind}),
	})
}

func configMissing(v *rules.View, pod *Pod) {
	for _, r := range requiredReferences(pod) {
		id := cluster.ID{GroupKind: r.kind, Namespace: pod.Workload.Namespace, Name: r.name}
		report := func(found finding.Finding) {
			found.Field = r.field
			v.AddUnlessMade(found, id, pod.Workload, r.keys...)
		}
		object := v.Get(id.GroupKind, id.Namespace, id.Name)
		if object == nil {
			report(v.Missing(id))
			continue
		}
		for _, key := range r.keys {
			if !r.isIn(object, key) {
				found := finding.Finding{
					Severity: finding.Error, Message: fmt.Sprintf("%s has no key %s", id, key),
					Missing: finding.Reference{Object: id.Object(), Key: key},
				}
				if (reference{}).isIn(object, key) {
					found.Message = fmt.Sprintf("%s has the key %s only in binaryData, which a variable cannot take", id, key)
					found.Advice = "Move the key to data, or mount it as a file."
				}
				report(found)
			}
		}
	}
}

// reference is a ConfigMap or Secret, and some of its keys, without which a pod does not start.
type reference struct {
	kind  schema.GroupKind
	name  string
	keys  []string
	field string
	// asText is set for an environment variable, which cannot take a ConfigMap's binary data.
	asText bool
}

func requiredReferences(pod *Pod) []reference {
	var references []reference
	need := func(optional *bool, r reference) {
		if !ptr.Deref(optional, false) {
			references = append(references, r)
		}
	}
	for container, path := range pod.containers() {
		for i, source := range container.EnvFrom {
			field := fmt.Sprintf("%s.envFrom[%d]", path, i)
			if from := source.ConfigMapRef; from != nil {
				need(from.Optional, reference{kind: configMapKind, name: from.Name, field: field})
			} else if from := source.SecretRef; from != nil {
				need(from.Optional, reference{kind: secretKind, name: from.Name, field: field})
			}
		}
		for i, variable := range container.Env {
			field := fmt.Sprintf("%s.env[%d]", path, i)
			if variable.ValueFrom == nil {
				continue
			} else if from := variable.ValueFrom.ConfigMapKeyRef; from != nil {
				need(from.Optional, reference{kind: configMapKind, name: from.Name, keys: []string{from.Key}, field: field, asText: true})
			} else if from := variable.ValueFrom.SecretKeyRef; from != nil {
				need(from.Optional, reference{kind: secretKind, name: from.Name, keys: []string{from.Key}, field: field})
			}
		}
	}
	for volume, field := range pod.mountedVolumes() {
		if from := volume.ConfigMap; from != nil {
			need(from.Optional, reference{kind: configMapKind, name: from.Name, keys: keysOf(from.Items), field: field})
		} else if from := volume.Secret; from != nil {
			need(from.Optional, reference{kind: secretKind, name: from.SecretName, keys: keysOf(from.Items), field: field})
		} else if from := volume.CSI; from != nil && from.NodePublishSecretRef != nil {
			need(nil, reference{kind: secretKind, name: from.NodePublishSecretRef.Name, field: field})
		} else if volume.Projected != nil {
			for _, source := range volume.Projected.Sources {
				if from := source.ConfigMap; from != nil {
					need(from.Optional, reference{kind: configMapKind, name: from.Name, keys: keysOf(from.Items), field: field})
				} else if from := source.Secret; from != nil {
					need(from.Optional, reference{kind: secretKind, name: from.Name, keys: keysOf(from.Items), field: field})
				}
			}
		}
	}
	return references
}

func keysOf(items []corev1.KeyToPath) []string {
	var keys []string
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys
}

func (r reference) isIn(object kube.Object, key string) bool {
	switch object := object.(type) {
	case *corev1.ConfigMap:
		_, isText := object.Data[key]
		_, isBinary := object.BinaryData[key]
		return isText || isBinary && !r.asText
	case *corev1.Secret:
		_, found := object.Data[key]
		// The token controller fills these in.
		isToken := key == corev1.ServiceAccountTokenKey || key == corev1.ServiceAccountRootCAKey || key == corev1.ServiceAccountNamespaceKey
		return found || isToken && object.Type == corev1.SecretTypeServiceAccountToken
	default:
		return false
	}
}
