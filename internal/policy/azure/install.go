package azure

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure/arm"
)

// alwaysExcluded are the namespaces that the add-on leaves out, whatever an assignment says.
var alwaysExcluded = []any{"kube-system", "gatekeeper-system"}

// install adds a rule's objects to the result, or a gap.
func (r *resolver) install(ctx context.Context, rule rule) {
	var contents []map[string]any
	var err error
	switch isMutation := arm.Field(rule.details, "mutationInfo") != nil; {
	case isMutation != (rule.effect == mutate):
		err = fmt.Errorf("the effect %s does not go with %s", rule.effect, rule.definition)
	case isMutation && !rule.enforced():
	case isMutation:
		contents, err = r.mutators(ctx, rule)
	default:
		contents, err = r.constraint(ctx, rule)
	}
	if err != nil {
		r.unchecked(rule, err)
		return
	}
	if len(contents) > 0 && matchSource(rule) != "Original" && !slices.ContainsFunc(r.installed, isExpansion) {
		contents = append(contents, expansions()...)
	}
	for _, content := range contents {
		object, err := manifest.FromContent(content, rule.assignment.source)
		if err != nil {
			r.unchecked(rule, err)
			return
		}
		r.add(object)
	}
}

func (r *resolver) add(object *manifest.Object) {
	if !slices.ContainsFunc(r.Objects, func(o *manifest.Object) bool { return o.GVK.Kind == object.GVK.Kind && o.Name == object.Name }) {
		r.Objects = append(r.Objects, object)
	}
}

// constraint adds the rule's template, and returns its constraint and what that needs.
func (r *resolver) constraint(ctx context.Context, rule rule) ([]map[string]any, error) {
	info := arm.Field(rule.details, "templateInfo")
	if info == nil {
		info = map[string]any{"url": arm.Text(rule.details, "constraintTemplate")}
	}
	templates, err := r.objectsOf(ctx, rule, info, templateKind)
	if err != nil {
		return nil, err
	}
	template := templates[0]
	spec := map[string]any{}
	if url := arm.Text(rule.details, "constraint"); url != "" {
		if spec, err = r.writtenConstraint(ctx, rule, url); err != nil {
			return nil, err
		}
	} else if values := arm.Object(rule.details, "values"); values != nil {
		spec["parameters"] = values
	}
	spec["enforcementAction"] = enforcementAction(rule)
	spec["match"] = match(rule, arm.Object(spec, "match"))
	if !slices.Contains(r.installed, template) {
		managed, err := markTemplate(template)
		if err != nil {
			return nil, err
		}
		r.add(managed)
	}
	constraint := map[string]any{
		"apiVersion": "constraints.gatekeeper.sh/v1beta1", "kind": constraintKind(template),
		"metadata": metadata(rule, template.Name, "constraint-installed-by"), "spec": spec,
	}
	return append([]map[string]any{constraint}, syncSets(template)...), nil
}

func enforcementAction(rule rule) string {
	switch {
	case rule.effect == deny && rule.enforced():
		return "deny"
	case arm.Field(rule.details, "warn") == true:
		return "warn"
	}
	return "dryrun"
}

func matchSource(rule rule) string {
	for _, source := range []string{"All", "Generated"} {
		if strings.EqualFold(arm.Text(rule.details, "source"), source) {
			return source
		}
	}
	return "Original"
}

// match lays the rule's own conditions over those written in a mutation or an old-style constraint.
func match(rule rule, written map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, written)
	if kinds := arm.List(rule.details, "kinds"); len(kinds) > 0 {
		groups := arm.List(rule.details, "apiGroups")
		if len(groups) == 0 {
			groups = []any{"*"}
		}
		merged["kinds"] = []any{map[string]any{"apiGroups": groups, "kinds": kinds}}
	}
	for _, name := range []string{"namespaces", "labelSelector", "scope"} {
		if value := arm.Field(rule.details, name); len(arm.List(value))+len(arm.Object(value))+len(arm.Text(value)) > 0 {
			merged[name] = value
		}
	}
	var excluded []any
	names := slices.Concat(arm.List(written, "excludedNamespaces"), arm.List(rule.details, "excludedNamespaces"), alwaysExcluded)
	for _, name := range names {
		if !slices.Contains(excluded, any(arm.Text(name))) && arm.Text(name) != "" {
			excluded = append(excluded, name)
		}
	}
	merged["excludedNamespaces"], merged["source"] = excluded, matchSource(rule)
	return merged
}

// metadata names an object as the add-on does. How it derives its suffix is not published, so ours differs.
func metadata(rule rule, base, installedBy string) map[string]any {
	const maxBase = 30
	identity := strings.Join([]string{rule.origin.Assignment, rule.origin.Reference, rule.origin.Definition, base}, "\n")
	sum := sha256.Sum256([]byte(strings.ToLower(identity)))
	annotations := rule.origin.annotations()
	annotations[installedBy] = addon
	return map[string]any{
		"name":   fmt.Sprintf("azurepolicy-%s-%x", base[:min(len(base), maxBase)], sum[:10]),
		"labels": map[string]any{"managed-by": addon}, "annotations": annotations,
	}
}

func markTemplate(template *manifest.Object) (*manifest.Object, error) {
	content, err := template.Unstructured()
	if err != nil {
		return nil, err
	}
	labels := map[string]string{"managed-by": addon}
	maps.Copy(labels, content.GetLabels())
	content.SetLabels(labels)
	return template.WithContent(content.Object)
}

var addonName = regexp.MustCompile(`^azurepolicy-(.*)-[0-9a-f]{20}$`)

func (r *resolver) mutators(ctx context.Context, rule rule) ([]map[string]any, error) {
	found, err := r.objectsOf(ctx, rule, arm.Field(rule.details, "mutationInfo"), mutationKind)
	if err != nil {
		return nil, err
	}
	var contents []map[string]any
	for _, mutator := range found {
		content, err := mutator.Unstructured()
		if err != nil {
			return nil, err
		}
		spec := arm.Object(content.Object, "spec")
		if spec == nil {
			return nil, fmt.Errorf("%s: %s has no spec", mutator.Source, mutator)
		}
		written := arm.Object(spec, "match")
		if slices.Contains(r.installed, mutator) {
			// These came from the assignment that installed it.
			for _, name := range []string{"namespaces", "excludedNamespaces", "labelSelector"} {
				delete(written, name)
			}
		}
		spec["match"] = match(rule, written)
		contents = append(contents, map[string]any{
			"apiVersion": content.GetAPIVersion(), "kind": content.GetKind(), "spec": spec,
			"metadata": metadata(rule, addonName.ReplaceAllString(mutator.Name, "$1"), "mutation-installed-by"),
		})
	}
	return contents, nil
}

var valuesAction = regexp.MustCompile(`\{\{\s*\.Values\.(\w+)\s*\}\}`)

// writtenConstraint returns the spec of an old-style definition's constraint, a file with {{ .Values.NAME }} in it.
func (r *resolver) writtenConstraint(ctx context.Context, rule rule, rawURL string) (map[string]any, error) {
	address, err := parseAddress(rawURL)
	if err != nil {
		return nil, err
	}
	name, text, err := r.constraintFile(ctx, address)
	if err != nil {
		return nil, err
	}
	text = valuesAction.ReplaceAllFunc(text, func(action []byte) []byte {
		key := string(valuesAction.FindSubmatch(action)[1])
		value := arm.Field(rule.details, "values", key)
		if value == nil {
			value = arm.Field(rule.details, key)
		}
		encoded, encodeErr := json.Marshal(value)
		err = cmp.Or(err, encodeErr)
		return encoded
	})
	objects, parseErr := manifest.Reader{}.Parse(name, text)
	if err := cmp.Or(err, parseErr); err != nil {
		return nil, err
	}
	if len(objects) != 1 || !isConstraint(objects[0]) {
		return nil, errors.New(name + " does not hold one constraint")
	}
	content, err := objects[0].Unstructured()
	if err != nil {
		return nil, err
	}
	spec := map[string]any{}
	maps.Copy(spec, arm.Object(content.Object, "spec"))
	return spec, nil
}
