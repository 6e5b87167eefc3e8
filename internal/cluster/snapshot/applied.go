package snapshot

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/cluster/applied"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// keepApplied gives a redacted object who owns its fields and the outline of what was applied last.
func (k *kindCapture) keepApplied(stored *manifest.Object, redacted *unstructured.Unstructured) error {
	if !applied.Matters(redacted) || helmstore.IsRecord(redacted) {
		return nil
	}
	content, err := stored.Unstructured()
	if err != nil {
		return err
	}
	applied.Trim(content)
	entries := applied.Save(content.GetManagedFields(), content.Object, redacted.Object)
	for i := range entries {
		entries[i].Manager = k.redactor.Name(entries[i].Manager)
	}
	if last, _ := applied.Last(content); last != nil {
		entries = append(entries, applied.SaveLast(k.outline(stored.GVK, last)))
	}
	redacted.SetManagedFields(entries)
	return nil
}

// outline redacts what was applied last, and leaves no value but the keys of lists.
func (k *kindCapture) outline(kind schema.GroupVersionKind, content map[string]any) map[string]any {
	content["apiVersion"], content["kind"] = kind.ToAPIVersionAndKind()
	if kube.IsTyped(kind) {
		// Most of a large object is in lists that are replaced whole.
		content = applied.Outline(kind, content)
	}
	k.redactor.Object(content, redact.Keep{})
	return applied.Outline(kind, content)
}

// outlineManifest keeps of a release's manifest what Helm's client-side apply reads. For a custom kind that is its values too, as digests.
func (k *kindCapture) outlineManifest(release *helmstore.Release) {
	if release.Status == "superseded" {
		return
	}
	for i, object := range release.Objects {
		var content map[string]any
		if !k.wanted.kind(kube.API{GroupVersionKind: object.GVK()}) || utiljson.Unmarshal([]byte(object.Content), &content) != nil {
			continue
		}
		if kube.IsTyped(object.GVK()) {
			content = k.outline(object.GVK(), content)
		} else {
			k.redactor.Object(content, redact.Keep{})
		}
		text, _ := json.Marshal(content) // It was decoded from JSON.
		release.Objects[i].Outline = string(text)
	}
}
