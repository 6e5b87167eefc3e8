package admission

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/registry/rest"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

// FieldManager is the API server's own, for one kind.
type FieldManager struct {
	api      kube.API
	types    managedfields.TypeConverter
	upstream *managedfields.FieldManager
	// custom is nil for a built-in kind, and for one whose schema is not known.
	custom *customSchema
}

// FieldManager returns what merges a server-side apply of a kind.
func (s *Server) FieldManager(api kube.API) (m *FieldManager, err error) {
	m = &FieldManager{api: api}
	kind := api.GroupVersionKind
	if kube.IsTyped(kind) {
		if m.types, err = builtInTypes(kind); err != nil {
			return nil, err
		}
		hub := schema.GroupVersion{Group: kind.Group, Version: runtime.APIVersionInternal}
		m.upstream, err = managedfields.NewDefaultFieldManager(
			m.types, kube.Scheme, kube.Scheme, kube.Scheme, kind, hub, "", resetFields(strategies[kind.Kind]))
		return m, err
	}
	var rules strategy
	typesOf := schemalessTypes
	if m.custom = s.customSchema(api, &Response{}); m.custom != nil {
		rules, typesOf = m.custom.strategy, m.custom.types
	}
	if m.types, err = typesOf(); err != nil {
		return nil, err
	}
	m.upstream, err = managedfields.NewDefaultCRDFieldManager(
		m.types, customObjects{}, customObjects{}, customObjects{}, kind, kind.GroupVersion(), "", resetFields(rules))
	return m, err
}

// resetFields are those that a request to the object itself cannot change, such as its status.
func resetFields(rules strategy) map[fieldpath.APIVersion]fieldpath.Filter {
	if resets, ok := rules.(rest.ResetFieldsStrategy); ok {
		return fieldpath.NewExcludeFilterSetMap(resets.GetResetFields())
	}
	return nil
}

func (m *FieldManager) empty() (runtime.Object, error) {
	if !kube.IsTyped(m.api.GroupVersionKind) {
		return customObjects{}.New(m.api.GroupVersionKind)
	}
	object, err := kube.Scheme.New(m.api.GroupVersionKind)
	if err == nil {
		object.GetObjectKind().SetGroupVersionKind(m.api.GroupVersionKind)
	}
	return object, err
}

// Check refuses what no server-side apply takes, whatever the cluster has: above all, two items of a list with one key.
func (m *FieldManager) Check(sent *unstructured.Unstructured) (findings []finding.Finding) {
	_, err := m.types.ObjectToTyped(sent)
	faults, _ := errors.AsType[typed.ValidationErrors](err)
	slices.SortStableFunc(faults, func(a, b typed.ValidationError) int { return strings.Compare(a.Path, b.Path) })
	for _, fault := range faults {
		found := finding.Finding{
			Code: finding.ServerSideRefused, Severity: finding.Error, Field: fieldAt(sent.Object, fault.Path),
			Message: "server-side apply refuses it: " + strings.TrimPrefix(fault.Error(), "."),
		}
		findings = append(findings, found)
	}
	return findings
}

// Conflict is a field that another manager owns, and that an apply would change.
type Conflict struct {
	// Manager is in the API server's words, and Path in the field manager's.
	Manager, Path string
}

// IsIn reports whether an object, or the outline of one, has the field.
func (c Conflict) IsIn(content map[string]any) bool {
	_, rest := follow(content, c.Path)
	return rest == ""
}

// Apply returns the merged object with its managedFields. Live is nil for a new object.
// Past any conflicts it goes on as if they were forced.
func (m *FieldManager) Apply(live kube.Object, sent *unstructured.Unstructured, manager string) (kube.Object, []Conflict, error) {
	base, err := m.empty()
	if err != nil {
		return nil, nil, err
	} else if live != nil {
		base = live
	}
	var conflicts []Conflict
	merged, err := m.upstream.Apply(base.DeepCopyObject(), sent.DeepCopy(), manager, false)
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus && apierrors.IsConflict(err) {
		for _, cause := range status.ErrStatus.Details.Causes {
			owner, _, _ := strings.Cut(strings.TrimPrefix(cause.Message, "conflict with "), " using ")
			conflicts = append(conflicts, Conflict{owner, cause.Field})
		}
		merged, err = m.upstream.Apply(base.DeepCopyObject(), sent.DeepCopy(), manager, true)
	}
	if err != nil {
		return nil, nil, err
	}
	custom, isCustom := merged.(*unstructured.Unstructured)
	if !isCustom {
		object, err := kube.ToVersion(merged, m.api.GroupVersion())
		return object, conflicts, err
	}
	// Unlike any other request, this one keeps a null that the schema does not allow, and validation then refuses it.
	if m.custom != nil && !m.custom.keepsUnknown {
		pruning.Prune(custom.Object, m.custom.structural, true)
	}
	if m.custom != nil {
		defaulting.Default(custom.Object, m.custom.structural)
	}
	_, err = (*customSchema)(nil).coerce(custom)
	return custom, conflicts, err
}

// Created returns the managedFields of an object that a manager has made by another request than an apply.
func (m *FieldManager) Created(object kube.Object, manager string) ([]metav1.ManagedFieldsEntry, error) {
	empty, err := m.empty()
	if err != nil {
		return nil, err
	}
	tracked, err := m.upstream.Update(empty, object.DeepCopyObject(), manager)
	if err != nil {
		return nil, err
	}
	return tracked.(kube.Object).GetManagedFields(), nil
}

// ConflictFindings gives one finding for each other manager.
func ConflictFindings(conflicts []Conflict, sent *unstructured.Unstructured) (findings []finding.Finding) {
	paths := map[string][]string{}
	for _, conflict := range conflicts {
		paths[conflict.Manager] = append(paths[conflict.Manager], strings.TrimPrefix(conflict.Path, "."))
	}
	for _, manager := range slices.Sorted(maps.Keys(paths)) {
		owned := slices.Sorted(slices.Values(paths[manager]))
		found := finding.Finding{
			Code: finding.FieldConflict, Severity: finding.Error, Field: fieldAt(sent.Object, "."+owned[0]),
			Message: fmt.Sprintf("server-side apply would change %s, which the field manager %s owns", prose.Few(owned, 3), manager),
		}
		if slices.Equal(owned, []string{"spec.replicas"}) {
			found.Advice = "Someone or an autoscaler has scaled it. Leave spec.replicas out, give it the cluster's number, " +
				"or apply with --force-conflicts."
		}
		findings = append(findings, found)
	}
	return findings
}

// fieldAt turns a path of the field manager, such as .spec.containers[name="main"].env, into one with indexes.
// It stops at the last part that the content has.
func fieldAt(content any, path string) string {
	field, _ := follow(content, path)
	return field
}

func follow(content any, path string) (field, rest string) {
	for path != "" {
		step, written, next := "", "", any(nil)
		switch content := content.(type) {
		case map[string]any:
			for key, value := range content {
				rest, found := strings.CutPrefix(path, "."+key)
				if found && len(key) >= len(step) && (rest == "" || strings.Contains(".[", rest[:1])) {
					step, written, next = "."+key, "."+key, value
				}
			}
		case []any:
			selector, _, _ := strings.Cut(path[1:], "]")
			if i := slices.IndexFunc(content, func(item any) bool { return selects(selector, item) }); i >= 0 {
				step, written, next = "["+selector+"]", fmt.Sprintf("[%d]", i), content[i]
			}
		}
		if step == "" || len(step) > len(path) {
			break
		}
		field, path, content = field+written, path[len(step):], next
	}
	return strings.TrimPrefix(field, "."), path
}

// selects reports whether an item has the keys of a selector such as port=53,protocol="TCP". A missing or empty key fits any value.
func selects(selector string, item any) bool {
	fields, isMap := item.(map[string]any)
	for pair := range strings.SplitSeq(selector, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if has, exists := fields[name]; exists && has != "" && fmt.Sprint(has) != strings.Trim(value, `"`) {
			return false
		}
	}
	return isMap
}
