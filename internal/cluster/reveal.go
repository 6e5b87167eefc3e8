package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Revealed is what a snapshot leaves open about an update.
type Revealed struct {
	// Gaps are for values that may not change, and cannot be compared.
	Gaps []finding.Gap
	// Template is what a workload has if its credentials are the input's. It is nil if that is not in doubt.
	Template *corev1.PodTemplateSpec
	// Unassumed is the object before its credentials were taken to be the input's. It is nil if none was.
	Unassumed kube.Object
}

// Reveal gives a snapshot's object back those redacted values that the object about to replace it has too. So what is
// unchanged is seen as unchanged. The namespace is the one that the object goes to, and defaulted is as admission has decoded it.
func (c *Cluster) Reveal(written *manifest.Object, namespace string, defaulted kube.Object) (revealed Revealed) {
	if c.Redactor == nil {
		return revealed
	}
	stored, sent := c.Get(written.GVK.GroupKind(), namespace, written.Name), asSent(written)
	if stored == nil || sent == nil {
		return revealed
	}
	if custom, isCustom := defaulted.(*unstructured.Unstructured); isCustom {
		sent = append(sent, custom.DeepCopy().Object)
	}
	originals := c.Redactor.Originals(sent...)
	stored = c.restore(stored, originals)
	sets := c.replicaSetsOf(stored)
	for i, set := range sets {
		sets[i] = c.restore(set, originals)
	}
	compared := c.comparedOnUpdate(stored)
	assumed, paths := assume(stored, sent[0], compared)
	if paths == nil {
		return revealed
	}
	revealed.Unassumed = stored
	if rollsOut(stored) && slices.ContainsFunc(paths, inTemplate) && !c.hasPodsOf(assumed) {
		// The template stays as it is, so that the rollout is tried.
		revealed.Template = kube.TemplateOf(assumed).DeepCopy()
		*kube.TemplateOf(assumed), sets = *kube.TemplateOf(stored), nil
	}
	c.store(assumed)
	for _, set := range sets {
		set, _ = assume(set, sent[0], compared)
		c.store(set)
	}
	if slices.ContainsFunc(paths, func(path []string) bool { return compared(path, false) || isImmutable(stored, path) }) {
		revealed.Gaps = []finding.Gap{immutableGap(stored)}
	}
	return revealed
}

// RevealIn is Reveal for the content of an object that a snapshot has redacted and that the cluster does not hold.
func (c *Cluster) RevealIn(content map[string]any, written *manifest.Object) {
	if sent := asSent(written); c.Redactor != nil && sent != nil {
		redact.Restore(content, c.Redactor.Originals(sent...), kube.IsTyped(written.GVK))
		redact.Assume(content, sent[0], func([]string, bool) bool { return false })
	}
}

func immutableGap(object kube.Object) finding.Gap {
	subject := ObjectOf(object)
	what, why := "an immutable field of "+subject.String(), "a snapshot does not keep its value; run this on the live cluster"
	if subject.Kind == "Secret" {
		what, why = "the immutable "+subject.String(), "a snapshot holds no Secret's value"
	}
	return finding.Gap{Code: finding.Redacted, Subject: subject, What: "whether " + what + " changes", Why: why, Blocking: true}
}

// asSent returns an object's content with the API server's defaults, and as it is written.
// It is nil for one that does not decode, which is reported when it is applied.
func asSent(written *manifest.Object) []map[string]any {
	decoded, _, err := kube.Decode(written.GVK, written.JSON)
	if err != nil {
		return nil
	}
	if secret, isSecret := decoded.(*corev1.Secret); isSecret {
		mergeStringData(secret)
	}
	defaulted, err := kube.ToUnstructured(decoded)
	plain, plainErr := written.Unstructured()
	if err != nil || plainErr != nil {
		return nil
	}
	return []map[string]any{defaulted.Object, plain.Object}
}

func (c *Cluster) restore(object kube.Object, originals map[string]any) kube.Object {
	restored := edited(object, func(content map[string]any) bool {
		return redact.Restore(content, originals, kube.IsTyped(object.GetObjectKind().GroupVersionKind()))
	})
	if restored != object {
		c.store(restored)
	}
	return restored
}

// assume returns an object with the credentials of another, and their paths.
func assume(object kube.Object, sent map[string]any, also func([]string, bool) bool) (assumed kube.Object, paths [][]string) {
	assumed = edited(object, func(content map[string]any) bool {
		paths = redact.Assume(content, sent, also)
		return paths != nil
	})
	if assumed == object {
		return object, nil
	}
	return assumed, paths
}

// edited returns a changed copy, or the object itself if edit changes nothing.
func edited(object kube.Object, edit func(content map[string]any) (changed bool)) kube.Object {
	content, err := kube.ToUnstructured(object)
	if err != nil || !edit(content.Object) {
		return object
	}
	data, err := utiljson.Marshal(content.Object)
	if err != nil {
		return object
	}
	changed, _, err := kube.Decode(content.GroupVersionKind(), data)
	if err != nil {
		return object
	}
	return changed
}
