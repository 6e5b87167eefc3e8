package cluster

import (
	"bytes"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// templateCopies are the kinds in which controllers keep copies of a workload's pod template.
var templateCopies = []schema.GroupKind{{Kind: "Pod"}, {Group: "apps", Kind: "ReplicaSet"}, {Group: "batch", Kind: "Job"}}

// Reveal gives a snapshot's object, and its pods, back those redacted values that the object about to replace
// it has too. So what is unchanged is seen as unchanged. The namespace is the one that the object goes to.
func (c *Cluster) Reveal(written *manifest.Object, namespace string) []finding.Gap {
	if c.Redactor == nil {
		return nil
	}
	stored := c.Get(written.GVK.GroupKind(), namespace, written.Name)
	if stored == nil {
		return nil
	}
	if secret, isSecret := stored.(*corev1.Secret); isSecret {
		return c.revealSecret(secret, written)
	}
	content, err := written.Unstructured()
	if err != nil {
		return nil
	}
	originals := c.Redactor.Originals(content.Object)
	if !c.restore(stored, originals) || namespace == "" {
		return nil
	}
	for _, kind := range templateCopies {
		// Fetching ahead is enough: a copy that cannot be read needs no revealing, and is no gap.
		c.Prefetch(Query{Kind: kind, Namespace: namespace})
		for _, object := range c.held(kind, namespace) {
			c.restore(object, originals)
		}
	}
	return nil
}

func (c *Cluster) restore(object kube.Object, originals map[string]string) (changed bool) {
	content, err := kube.ToUnstructured(object)
	if err != nil || !redact.Restore(content.Object, originals) {
		return false
	}
	data, err := utiljson.Marshal(content.Object)
	if err != nil {
		return false
	}
	restored, _, err := kube.Decode(content.GroupVersionKind(), data)
	if err == nil {
		c.store(restored)
	}
	return err == nil
}

// revealSecret takes a Secret's values as unchanged, since a snapshot keeps not even their digests.
func (c *Cluster) revealSecret(stored *corev1.Secret, written *manifest.Object) []finding.Gap {
	// A Secret that does not decode is reported when it is applied.
	decoded, _, _ := kube.Decode(written.GVK, written.JSON)
	replacement, isSecret := decoded.(*corev1.Secret)
	if !isSecret {
		return nil
	}
	mergeStringData(replacement)
	revealed, assumed := *stored, false
	revealed.Data = maps.Clone(stored.Data)
	for key, value := range replacement.Data {
		if bytes.Equal(stored.Data[key], []byte(redact.Marker)) {
			revealed.Data[key], assumed = value, true
		}
	}
	c.store(&revealed)
	if !assumed || stored.Immutable == nil || !*stored.Immutable {
		return nil
	}
	return []finding.Gap{{
		What: "whether the immutable Secret " + stored.Namespace + "/" + stored.Name + " changes",
		Why:  "a snapshot holds no Secret's value",
	}}
}
