package argocd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/itchyny/gojq"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// ignoreRule is an entry of ignoreDifferences.
type ignoreRule struct {
	Group             string   `json:"group"`
	Kind              string   `json:"kind"`
	Name              string   `json:"name"`
	Namespace         string   `json:"namespace"`
	JSONPointers      []string `json:"jsonPointers"`
	JQPathExpressions []string `json:"jqPathExpressions"`
	Managers          []string `json:"managedFieldsManagers"`
}

type content = map[string]any

func (r ignoreRule) covers(live kube.Object) bool {
	kind := kube.KindOf(live)
	return matches(r.Group, kind.Group) && matches(r.Kind, kind.Kind) &&
		(r.Name == "" || r.Name == live.GetName()) && (r.Namespace == "" || r.Namespace == live.GetNamespace())
}

func compileDeletion(expression string) (*gojq.Code, error) {
	query, err := gojq.Parse("del(" + expression + ")")
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query)
}

// checkIgnoreRules refuses an expression that does not compile, with which Argo CD cannot compare anything.
func (app *application) checkIgnoreRules() {
	for i, rule := range app.spec.IgnoreDifferences {
		for j, expression := range rule.JQPathExpressions {
			if _, err := compileDeletion(expression); err != nil {
				field := fmt.Sprintf("spec.ignoreDifferences[%d].jqPathExpressions[%d]", i, j)
				app.env.Out.AddError(finding.InstallerSpecInvalid, app.Identity(), app.Locate(field),
					field+" is no jq expression: "+err.Error())
			}
		}
	}
}

// compare applies the two options that depend on how an object differs from the live one. What cannot be compared is
// sent as it is written, for the API server to judge.
func (s *sender) compare(written *manifest.Object, live kube.Object, method install.Method, amended *install.Amendment) {
	rules := slices.DeleteFunc(slices.Clone(s.ignored), func(rule ignoreRule) bool { return !rule.covers(live) })
	respects := len(rules) > 0 && slices.Contains(s.options, respectDifferences)
	// To apply an object that is in sync changes nothing, so only these need the question.
	maySkip := (len(rules) > 0 || method == install.Replace) && slices.Contains(s.options, outOfSyncOnly)
	if !respects && !maySkip || isHook(written.Annotation) {
		return
	}
	c, err := newComparison(written, live, rules)
	if err != nil {
		return
	}
	byManager := slices.ContainsFunc(rules, func(rule ignoreRule) bool { return len(rule.Managers) > 0 })
	if byManager && len(live.GetManagedFields()) == 0 && live.GetResourceVersion() != "" {
		amended.Gaps = append(amended.Gaps, finding.Gap{
			Code: finding.Redacted, Subject: s.application, What: "the managedFieldsManagers of " + s.application.String(),
			Why: "the snapshot does not say who owns which field; take a new one",
		})
	}
	if maySkip && c.isInSync() {
		amended.IfExists = install.Keep
	} else if respects {
		if merged, err := c.withLiveValues(); err == nil {
			amended.Object, _ = written.WithContent(merged)
		}
	}
}

// comparison is an object and the live one, each whole and without its ignored fields.
type comparison struct {
	kind                           schema.GroupVersionKind
	rules                          []ignoreRule
	wanted, live, bareWanted, bare content
	lastApplied                    string
	// typed is nil for a kind that is merged as plain JSON.
	typed runtime.Object
}

func newComparison(written *manifest.Object, live kube.Object, rules []ignoreRule) (*comparison, error) {
	c := &comparison{kind: written.GVK, rules: rules, lastApplied: live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]}
	c.typed, _ = clientscheme.Scheme.New(written.GVK)
	managed := live.GetManagedFields()
	var err error
	if kube.IsTyped(written.GVK) {
		if live, err = kube.ToVersion(live, written.GVK.GroupVersion()); err != nil {
			return nil, err
		}
	}
	held, err := kube.ToUnstructured(live)
	if err != nil {
		return nil, err
	}
	held = held.DeepCopy()
	held.SetGroupVersionKind(written.GVK)
	held.SetManagedFields(nil)
	delete(held.Object, "status")
	if err := errors.Join(utiljson.Unmarshal(written.JSON, &c.wanted), utiljson.Unmarshal(jsonOf(held.Object), &c.live)); err != nil {
		return nil, err
	}
	for _, entry := range managed {
		owned, isTrusted := &fieldpath.Set{}, func(rule ignoreRule) bool { return slices.Contains(rule.Managers, entry.Manager) }
		if entry.FieldsV1 != nil && slices.ContainsFunc(rules, isTrusted) &&
			owned.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) == nil {
			owned.Leaves().Iterate(func(path fieldpath.Path) { takeValue(c.wanted, c.live, path) })
		}
	}
	c.bareWanted, c.bare = c.withoutIgnored(jsonOf(c.wanted)), c.withoutIgnored(jsonOf(c.live))
	return c, nil
}

func jsonOf(object content) []byte { return []byte(install.JSONOf(object)) }

// takeValue gives a field the live value, if both objects have that field.
func takeValue(wanted, live any, path fieldpath.Path) {
	for i, element := range path {
		if element.FieldName == nil {
			wanted, live = itemOf(wanted, element), itemOf(live, element)
			continue
		}
		wantedMap, _ := wanted.(content)
		liveMap, _ := live.(content)
		wanted, live = wantedMap[*element.FieldName], liveMap[*element.FieldName]
		if i == len(path)-1 && wanted != nil && live != nil {
			wantedMap[*element.FieldName] = live
		}
	}
}

// itemOf finds a list's item by its keys. An item may leave out a key that has a default, such as a port's protocol.
func itemOf(list any, element fieldpath.PathElement) any {
	items, _ := list.([]any)
	for _, item := range items {
		fields, _ := item.(content)
		differs := func(key value.Field) bool {
			return fields[key.Name] != nil && !value.Equals(value.NewValueInterface(fields[key.Name]), key.Value)
		}
		if element.Key != nil && !slices.ContainsFunc(*element.Key, differs) {
			return item
		}
	}
	return nil
}

// withoutIgnored passes over a pointer or an expression that fails, as Argo CD does.
func (c *comparison) withoutIgnored(document []byte) (bare content) {
	for _, rule := range c.rules {
		for _, pointer := range rule.JSONPointers {
			if patch, err := jsonpatch.DecodePatch([]byte(install.JSONOf([]content{{"op": "remove", "path": pointer}}))); err == nil {
				if patched, err := patch.Apply(document); err == nil {
					document = patched
				}
			}
		}
		for _, expression := range rule.JQPathExpressions {
			document = deleteByJQ(document, expression)
		}
	}
	_ = utiljson.Unmarshal(document, &bare) // Each step has given JSON.
	return bare
}

func deleteByJQ(document []byte, expression string) []byte {
	var input content
	code, err := compileDeletion(expression)
	if err != nil || json.Unmarshal(document, &input) != nil {
		return document
	}
	// This is Argo CD's own limit.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	result, _ := code.RunWithContext(ctx, input).Next()
	if object, isObject := result.(content); isObject {
		return jsonOf(object)
	}
	return document
}

// threeWay is the patch that `kubectl apply` would send.
func (c *comparison) threeWay(original, modified, current []byte) ([]byte, error) {
	if c.typed == nil {
		return jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
	}
	meta, err := strategicpatch.NewPatchMetaFromStruct(c.typed)
	if err != nil {
		return nil, err
	}
	return strategicpatch.CreateThreeWayMergePatch(original, modified, current, meta, true)
}

func (c *comparison) patched(document, patch []byte) ([]byte, error) {
	if c.typed == nil {
		return jsonpatch.MergePatch(document, patch)
	}
	return strategicpatch.StrategicMergePatch(document, patch, c.typed)
}

// isInSync reports whether an apply would change nothing but ignored fields.
func (c *comparison) isInSync() bool {
	wanted, live := jsonOf(c.bareWanted), jsonOf(c.bare)
	original := wanted
	if last := c.withoutIgnored([]byte(c.lastApplied)); last != nil {
		// It has the namespace that the manifest may leave out.
		if metadata, has := last["metadata"].(content); has {
			delete(metadata, "namespace")
		}
		original = jsonOf(last)
	}
	patch, err := c.threeWay(original, wanted, live)
	if err != nil {
		return false
	}
	predicted, err := c.patched(live, patch)
	if err != nil {
		return false
	}
	// Decoding fills in the defaults, and makes 1000m the same as 1.
	before, _, beforeErr := kube.Decode(c.kind, live)
	after, _, afterErr := kube.Decode(c.kind, predicted)
	return beforeErr == nil && afterErr == nil && equality.Semantic.DeepEqual(before, after)
}

// withLiveValues follows Argo CD's normalizeTargetResources: the ignored fields become a patch, which is laid over the
// object. A list that has no merge key is so taken whole from the live object.
func (c *comparison) withLiveValues() (merged content, err error) {
	live := jsonOf(c.live)
	patch, err := c.threeWay(live, live, jsonOf(c.bare))
	if err != nil {
		return nil, err
	}
	document, err := c.patched(jsonOf(c.bareWanted), patch)
	if err != nil {
		return nil, err
	}
	if err := utiljson.Unmarshal(document, &merged); err != nil {
		return nil, err
	}
	keepUnignored(merged, c.wanted, c.bareWanted, c.bare)
	return merged, nil
}

// keepUnignored takes back what the patch has brought along from beside the ignored fields.
func keepUnignored(merged, wanted, bareWanted, bareLive content) {
	for key := range merged {
		_, isWanted := wanted[key]
		if _, isUnignored := bareLive[key]; isUnignored && !isWanted {
			delete(merged, key)
		}
	}
	for key, written := range wanted {
		below, isMap := merged[key].(content)
		writtenBelow, _ := written.(content)
		bareBelow, _ := bareWanted[key].(content)
		if isMap && writtenBelow != nil && bareBelow != nil {
			liveBelow, _ := bareLive[key].(content)
			keepUnignored(below, writtenBelow, bareBelow, liveBelow)
		} else if bare, has := bareWanted[key]; has && reflect.DeepEqual(bare, written) {
			merged[key] = written
		}
	}
}
