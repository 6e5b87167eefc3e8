package simulate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

var (
	configMapKind = cluster.KindFor[corev1.ConfigMap]()
	secretKind    = cluster.KindFor[corev1.Secret]()
)

// reference is a ConfigMap or Secret, and some of its keys, without which a pod does not start.
type reference struct {
	kind  schema.GroupKind
	name  string
	keys  []string
	field string
	// asText is set for an environment variable, which cannot take a ConfigMap's binary data.
	asText bool
}

// requiredReferences leaves out what is optional, and volumes that no container mounts, as the kubelet does.
func requiredReferences(pod *corev1.Pod) []reference {
	var references []reference
	need := func(optional *bool, r reference) {
		if !isSet(optional) {
			references = append(references, r)
		}
	}
	eachContainer(pod, func(container *corev1.Container, path string) {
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
	})
	eachMountedVolume(pod, func(volume corev1.Volume, field string) {
		if from := volume.ConfigMap; from != nil {
			need(from.Optional, reference{kind: configMapKind, name: from.Name, keys: keysOf(from.Items), field: field})
		} else if from := volume.Secret; from != nil {
			need(from.Optional, reference{kind: secretKind, name: from.SecretName, keys: keysOf(from.Items), field: field})
		} else if volume.Projected != nil {
			for _, source := range volume.Projected.Sources {
				if from := source.ConfigMap; from != nil {
					need(from.Optional, reference{kind: configMapKind, name: from.Name, keys: keysOf(from.Items), field: field})
				} else if from := source.Secret; from != nil {
					need(from.Optional, reference{kind: secretKind, name: from.Name, keys: keysOf(from.Items), field: field})
				}
			}
		}
	})
	return references
}

func eachMountedVolume(pod *corev1.Pod, visit func(volume corev1.Volume, path string)) {
	mounted := map[string]bool{}
	eachContainer(pod, func(container *corev1.Container, _ string) {
		for _, mount := range container.VolumeMounts {
			mounted[mount.Name] = true
		}
		for _, device := range container.VolumeDevices {
			mounted[device.Name] = true
		}
	})
	for i, volume := range pod.Spec.Volumes {
		if mounted[volume.Name] {
			visit(volume, fmt.Sprintf("spec.volumes[%d]", i))
		}
	}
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

func (c *conclusion) missingConfig() (findings []finding.Finding, gaps []finding.Gap) {
	namespace := c.id.namespace
	for _, r := range requiredReferences(c.pod()) {
		var missing []finding.Finding
		object := c.cluster.Get(r.kind, namespace, r.name)
		if object == nil {
			found, unlisted := c.cluster.Missing(finding.ConfigMissing, r.kind, namespace, r.name)
			missing = append(missing, found)
			// Whether it is there already does not matter if the input makes it.
			if _, namesIt := c.makerOf(identity{r.kind, namespace, r.name}, c.id); !namesIt {
				gaps = append(gaps, unlisted...)
			}
		}
		for _, key := range r.keys {
			if object != nil && !r.isIn(object, key) {
				message := fmt.Sprintf("%s %s/%s has no key %s", r.kind.Kind, namespace, r.name, key)
				absent := finding.Reference{Object: finding.Object{Kind: r.kind.Kind, Namespace: namespace, Name: r.name}, Key: key}
				missing = append(missing, finding.Finding{Code: finding.ConfigMissing, Severity: finding.Error, Message: message, Missing: absent})
			}
		}
		for _, found := range missing {
			found.Field = r.field
			findings = append(findings, c.excuse(found, identity{r.kind, namespace, r.name}))
		}
	}
	for i, pull := range c.pod().Spec.ImagePullSecrets {
		if pull.Name != "" && c.cluster.Get(secretKind, namespace, pull.Name) == nil && c.cluster.MayAppear(secretKind, namespace, pull.Name) == "" {
			findings = append(findings, c.excuse(finding.Finding{
				Code: finding.PullSecretMissing, Severity: finding.Warning, Field: fmt.Sprintf("spec.imagePullSecrets[%d]", i),
				Message: fmt.Sprintf("image pull Secret %s/%s does not exist", namespace, pull.Name),
				Missing: finding.Reference{Object: finding.Object{Kind: secretKind.Kind, Namespace: namespace, Name: pull.Name}},
			}, identity{secretKind, namespace, pull.Name}))
		}
	}
	return findings, gaps
}

// excuse softens a finding about a missing object that something may yet make.
func (c *conclusion) excuse(found finding.Finding, missing identity) finding.Finding {
	maker, namesIt := c.makerOf(missing, c.id)
	switch {
	case maker != "" && namesIt:
		found.Severity, found.Advice = finding.Info, "Nothing, unless "+maker+" fails."
		found.Message += "; " + maker + " is expected to provide it"
	case maker != "":
		found.Severity, found.Advice = finding.Warning, "Create it, unless "+maker+" does."
		found.Message += "; " + maker + " may provide it"
	case found.Severity == finding.Error && c.cluster.Get(missing.kind, missing.namespace, missing.name) == nil && c.server.Installing(missing.kind, missing.namespace, missing.name):
		found.Message += " when it is needed: the input's own is refused, comes in a later step, or is a hook that is deleted"
	}
	return found
}
