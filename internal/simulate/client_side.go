package simulate

import (
	"encoding/json"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/willrun/willrun/internal/cluster/applied"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
)

// patchBase is what a client-side apply compares the input with, to learn what to remove.
type patchBase struct {
	// content is nil if nothing was applied before.
	content map[string]any
	// isInput means that the input is the same again.
	isInput bool
}

// patch follows kubectl's Patcher and Helm's createPatch.
func (d *sending) patch(o *outcome) error {
	sent, err := d.content(false)
	if err != nil {
		return err
	}
	live, err := kube.ToUnstructured(d.request.Old)
	if err != nil {
		return err
	}
	meta, baseOf := applied.PatchMeta(d.written.GVK), d.lastApplied
	if o.how.Method == install.HelmPatch {
		if baseOf = d.lastReleased; d.id.Group == "apiregistration.k8s.io" {
			meta = nil // Helm does not know the kind.
		}
	} else {
		// The last-applied annotation is left out of the patch, but it keeps the map of annotations there.
		withoutLastApplied(sent)
		withoutLastApplied(live)
	}
	base, known := baseOf(sent)
	if !known || d.convertsByWebhook() {
		o.guessed = true
		return nil
	}
	var original []byte
	if base.content != nil {
		original = jsonOf(base.content)
	}
	var patch []byte
	switch modified, current := jsonOf(sent.Object), jsonOf(live.Object); {
	case meta != nil:
		patch, err = strategicpatch.CreateThreeWayMergePatch(original, modified, current, meta, true)
	case o.how.Method == install.HelmPatch && original != nil:
		patch, err = jsonpatch.CreateMergePatch(original, modified)
	default:
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
	}
	var patched kube.Object
	if err == nil {
		patched, err = d.server.Patch(d.request.API, d.request.Old, patch, meta)
	}
	if err != nil {
		o.sent = d.guess(o.how)
		o.Findings = append(o.Findings, finding.Finding{
			Code: finding.PatchRefused, Severity: finding.Error, Message: "the patch of client-side apply fails: " + causeOf(err),
		})
		return nil
	}
	o.sent = patched
	o.unchanged = string(patch) == "{}" && d.revealed.Unassumed == nil && (base.isInput || o.how.Method == install.HelmPatch)
	return nil
}

// jsonOf is for what was decoded from JSON.
func jsonOf(content map[string]any) []byte {
	text, _ := json.Marshal(content)
	return text
}

// causeOf leaves out the parts of the object that the patch library prints, which may hold credentials.
func causeOf(err error) string {
	for _, wording := range [][2]string{
		{"$setElementOrder", "a list has two items with one key, such as two variables of one name or two ports of one number"},
		{"does not contain declared merge key", "an item of a list lacks its key, such as its name"},
		{"unable to find api field", "the old and the new manifest both have a field that the kind lacks"},
	} {
		if strings.Contains(err.Error(), wording[0]) {
			return wording[1]
		}
	}
	return "the input cannot be merged into the object that exists"
}

func withoutLastApplied(object *unstructured.Unstructured) {
	metadata, _ := object.Object["metadata"].(map[string]any)
	if annotations, has := metadata["annotations"].(map[string]any); has {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
	} else if metadata != nil {
		metadata["annotations"] = map[string]any{}
	}
}

// lastApplied is kubectl's base. An object with managedFields is from a source that keeps the annotation too.
func (d *sending) lastApplied(sent *unstructured.Unstructured) (base patchBase, known bool) {
	last, whole := applied.Last(d.held)
	earlier := d.sentBefore[d.id]
	if earlier != nil && earlier.how.Method == install.ClientSide {
		if content, err := earlier.content(false); err == nil {
			withoutLastApplied(content)
			last, whole = content.Object, true
		}
	}
	if last == nil {
		// Helm's object with no word from the user is most likely checked as a render of its chart.
		isRendered := d.step.Apply.Presumed && install.ReleaseNamedBy(d.held).Name != ""
		return base, !isRendered && (len(d.held.GetManagedFields()) > 0 || earlier != nil && earlier.created)
	}
	if whole {
		return patchBase{last, equality.Semantic.DeepEqual(last, sent.Object)}, true
	}
	return patchBase{last, equality.Semantic.DeepEqual(last, applied.Outline(d.written.GVK, sent.Object))}, true
}

// lastReleased is Helm's base: the object in the manifest of the current revision.
func (d *sending) lastReleased(sent *unstructured.Unstructured) (base patchBase, known bool) {
	record := d.recordOf(d.step.Application)
	stored, isReleased := record.objects[d.id]
	switch {
	case record.current == nil:
		// A first install adopts the object, and removes nothing.
		return base, d.step.Release != nil && install.ReleaseOwning(d.held) != *d.step.Release && len(d.held.GetManagedFields()) > 0
	case !isReleased:
		return patchBase{content: sent.DeepCopy().Object}, true
	case stored.Content != "":
		return base.from(stored.Content)
	}
	if base, known = base.from(stored.Outline); known {
		d.cluster.RevealIn(base.content, d.written)
	}
	return base, known
}

func (b patchBase) from(text string) (patchBase, bool) {
	err := utiljson.Unmarshal([]byte(text), &b.content)
	return b, err == nil
}

// checkLastAppliedSize weighs the copy of the object that kubectl keeps in an annotation.
func (d *sending) checkLastAppliedSize(o *outcome) error {
	// Escaping makes a text at most six times as long.
	if len(d.written.JSON) < apivalidation.TotalAnnotationSizeLimitB/8 {
		return nil
	}
	sent, err := d.content(false)
	if err != nil {
		return err
	}
	withoutLastApplied(sent)
	size := len(corev1.LastAppliedConfigAnnotation) + len(jsonOf(sent.Object)) + len("\n")
	for key, value := range o.sent.GetAnnotations() {
		if key != corev1.LastAppliedConfigAnnotation {
			size += len(key) + len(value)
		}
	}
	if size <= apivalidation.TotalAnnotationSizeLimitB {
		return nil
	}
	found := finding.Finding{
		Code: finding.AnnotationTooLong, Severity: finding.Error,
		Message: fmt.Sprintf("it is applied client-side, which makes metadata.annotations %d bytes long; the limit is %d",
			size, apivalidation.TotalAnnotationSizeLimitB),
	}
	if d.step.Application == "" {
		found.Advice = "Apply it with kubectl apply --server-side."
	}
	o.Findings = append(o.Findings, found)
	return nil
}
