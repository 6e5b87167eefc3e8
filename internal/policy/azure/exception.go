package azure

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure/arm"
)

// Exception asks that one of the add-on's constraints hold with other parameters in one namespace.
type Exception struct {
	Constraint *manifest.Object
	Namespace  string
	// Parameters are the constraint's, and LabelSelector, unless it is nil, that of its match.
	Parameters, LabelSelector map[string]any
	// Description heads the template.
	Description string
}

// Replacement is a custom initiative with all the rules of an assignment, and an assignment to take that one's place.
type Replacement struct {
	// Name is the assignment's.
	Name     string
	Template []byte
	// Recovered means that the old assignment is known only from its constraints.
	Recovered bool
	// Repoints means that the old one assigns something else than this initiative, and so must be deleted first.
	Repoints bool
	scope    string
}

// entry is a member of the custom initiative. Its parameters are values, with no expression left.
type entry struct {
	ReferenceID  string         `json:"policyDefinitionReferenceId"`
	DefinitionID string         `json:"policyDefinitionId"`
	Version      string         `json:"definitionVersion,omitempty"`
	Parameters   map[string]any `json:"parameters"`
}

// Except splits a rule: the general one leaves the namespace out, and a copy for that namespace alone has the wider
// parameters. The old assignment is taken from the documents, or else recovered from the installed constraints.
func Except(exception Exception, documents []manifest.Document, installed []*manifest.Object, options Options) (*Replacement, error) {
	origin, _ := OriginOf(exception.Constraint)
	id, ok := parseID(origin.Assignment)
	if !ok {
		return nil, errors.New(
			"the constraint does not say which assignment it comes from; give that with --assume, as `az policy assignment show` prints it")
	}
	resources, _, err := readResources(documents)
	if err != nil {
		return nil, err
	}
	r := &resolver{installed: installed}
	if r.library, err = openLibrary(options.Libraries); err != nil {
		return nil, err
	}
	assignments, err := r.sort(resources)
	if err != nil {
		return nil, err
	}
	old, entries := &resource{id: id}, []entry(nil)
	index := slices.IndexFunc(assignments, func(a *resource) bool { return strings.EqualFold(a.id.String(), origin.Assignment) })
	if index >= 0 {
		old = assignments[index]
		entries, err = r.entriesOf(old)
	} else {
		entries, err = r.recoverEntries(origin)
	}
	if err != nil {
		return nil, err
	}
	entries, copies, err := r.split(entries, origin, exception)
	if err != nil {
		return nil, err
	}
	assigned, _ := parseID(origin.assigned())
	replacement := &Replacement{Name: id.name, Recovered: index < 0, Repoints: assigned.name != initiativeName(old), scope: old.id.scope}
	replacement.Template, err = deploymentTemplate(old, entries, copies, exception.Description)
	return replacement, err
}

func (r *resolver) definition(id, pin string) (*resource, error) {
	parsed, ok := parseID(id)
	if !ok {
		return nil, fmt.Errorf("%q is not the id of a definition", id)
	}
	found, _, err := r.library.find(parsed, cmp.Or(parsed.version, pin))
	return found, err
}

// entriesOf returns every rule of an assignment, for Kubernetes or not, with the values that it gives them.
func (r *resolver) entriesOf(assignment *resource) ([]entry, error) {
	properties := assignment.properties
	if err := cmp.Or(arm.Known(arm.Field(properties, "parameters")), arm.Known(carriedOver(assignment, nil))); err != nil {
		return nil, fmt.Errorf("%s cannot be copied: %w", assignment, err)
	}
	id, pin := arm.Text(properties, "policyDefinitionId"), arm.Text(properties, "definitionVersion")
	given := arm.Object(properties, "parameters")
	assigned, err := r.definition(id, pin)
	if err != nil {
		return nil, err
	} else if assigned.id.resourceType == definitionType {
		return []entry{{assigned.id.name, id, pin, given}}, nil
	}
	var entries []entry
	for i, written := range arm.List(assigned.properties, "policyDefinitions") {
		parameters := arm.Expand(arm.Field(written, "parameters"), parameterValues(assigned, given))
		if err := arm.Known(parameters); err != nil {
			return nil, fmt.Errorf("%s cannot be copied: %w", assigned, err)
		}
		entries = append(entries, entry{
			cmp.Or(arm.Text(written, "policyDefinitionReferenceId"), strconv.Itoa(i+1)),
			arm.Text(written, "policyDefinitionId"), arm.Text(written, "definitionVersion"), arm.Object(parameters),
		})
	}
	return entries, nil
}

// recoverEntries works back from each constraint of an assignment to the parameters that would make it.
func (r *resolver) recoverEntries(of Origin) (entries []entry, err error) {
	for _, object := range r.installed {
		origin, _ := OriginOf(object)
		if !strings.EqualFold(origin.Assignment, of.Assignment) || !isConstraint(object) && !isMutator(object) {
			continue
		}
		definition, err := r.definition(origin.Definition, "")
		if err != nil {
			return nil, err
		}
		e := entry{ReferenceID: cmp.Or(origin.Reference, definition.id.name), DefinitionID: origin.Definition}
		if slices.ContainsFunc(entries, func(other entry) bool { return other.ReferenceID == e.ReferenceID }) {
			continue
		}
		spec, then := specOf(object), arm.Field(definition.properties, "policyRule", "then")
		effect := map[string]string{"": "Deny", "deny": "Deny", "dryrun": "Audit", "warn": "Audit"}[arm.Text(spec, "enforcementAction")]
		if isMutator(object) {
			effect = "Mutate"
		}
		e.give(arm.Field(then, "effect"), effect)
		if arm.Text(spec, "enforcementAction") == "warn" {
			e.give(arm.Field(then, "details", "warn"), true)
		}
		for _, name := range []string{"namespaces", "excludedNamespaces", "labelSelector", "source"} {
			e.give(arm.Field(then, "details", name), arm.Field(spec, "match", name))
		}
		for name, value := range arm.Object(spec, "parameters") {
			e.give(arm.Field(then, "details", "values", name), value)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func specOf(object *manifest.Object) map[string]any {
	var content any
	_ = utiljson.Unmarshal(object.JSON, &content) // An object's JSON is valid.
	return arm.Object(content, "spec")
}

var parameterUse = regexp.MustCompile(`(?i)^\[parameters\('(\w+)'\)(?:\.(\w+))?\]$`)

// give sets the parameter that makes an expression of the definition's come out as the value, and reports whether there is one.
func (e *entry) give(expression, value any) bool {
	use := parameterUse.FindStringSubmatch(arm.Text(expression))
	if use == nil || value == nil {
		return false
	}
	if use[2] != "" {
		whole := map[string]any{}
		maps.Copy(whole, arm.Object(e.Parameters, use[1], "value"))
		whole[use[2]], value = value, whole
	}
	parameters := map[string]any{}
	maps.Copy(parameters, e.Parameters)
	maps.DeleteFunc(parameters, func(name string, _ any) bool { return strings.EqualFold(name, use[1]) })
	parameters[use[1]], e.Parameters = map[string]any{"value": value}, parameters
	return true
}

// split returns the entries with the exception, and for each reference the new one that is a copy of it.
func (r *resolver) split(entries []entry, origin Origin, exception Exception) ([]entry, map[string]string, error) {
	index := slices.IndexFunc(entries, func(e entry) bool {
		sameDefinition := origin.Reference == "" && strings.EqualFold(e.DefinitionID, origin.Definition)
		return sameDefinition || strings.EqualFold(e.ReferenceID, origin.Reference)
	})
	if index < 0 {
		return nil, nil, fmt.Errorf("the assignment has no rule %s", origin.Reference)
	}
	general, narrow := entries[index], entries[index]
	definition, err := r.definition(general.DefinitionID, general.Version)
	if err != nil {
		return nil, nil, err
	}
	spec, details := specOf(exception.Constraint), arm.Field(definition.properties, "policyRule", "then", "details")
	lacks := func(what string) error { return fmt.Errorf("%s has no parameter for %s", definition, what) }
	for _, name := range slices.Sorted(maps.Keys(exception.Parameters)) {
		value := exception.Parameters[name]
		if fmt.Sprint(value) != fmt.Sprint(arm.Field(spec, "parameters", name)) && !narrow.give(arm.Field(details, "values", name), value) {
			return nil, nil, lacks(name)
		}
	}
	if exception.LabelSelector != nil && !narrow.give(arm.Field(details, "labelSelector"), exception.LabelSelector) {
		return nil, nil, lacks("labelSelector")
	}
	only := []any{exception.Namespace}
	if entries = slices.Clone(entries); reflect.DeepEqual(arm.List(spec, "match", "namespaces"), only) {
		entries[index] = narrow
		return entries, nil, nil
	}
	excluded := slices.Concat(arm.List(spec, "match", "excludedNamespaces"), only)
	if !narrow.give(arm.Field(details, "namespaces"), only) || !general.give(arm.Field(details, "excludedNamespaces"), excluded) {
		return nil, nil, lacks("namespaces")
	}
	narrow.ReferenceID += "-in-" + exception.Namespace
	return slices.Replace(entries, index, index+1, general, narrow), map[string]string{general.ReferenceID: narrow.ReferenceID}, nil
}
