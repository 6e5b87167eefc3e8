package azure

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/willrun/willrun/internal/policy/azure/arm"
	"github.com/willrun/willrun/internal/prose"
)

// parameterValues answers parameters() for a definition or an initiative: the given value, else the default.
// Each given parameter is {"value": ...}.
func parameterValues(definition *resource, given any) func(name string) any {
	return func(name string) any {
		declared := arm.Field(definition.properties, "parameters", name)
		value := arm.Field(given, name, "value")
		if _, wrapped := arm.Lookup(arm.Object(given, name), "value"); value == nil && !wrapped && arm.Field(given, name) != nil {
			// The default would answer another question than the one that was asked.
			return arm.Unknown{Why: fmt.Sprintf(`the parameter %q is not written as {"value": ...}`, name)}
		}
		if value == nil {
			value = arm.Field(declared, "defaultValue")
		}
		if value == nil {
			return arm.Unknown{Why: fmt.Sprintf("the parameter %q of %s has no value and no default", name, definition)}
		}
		if problem := wrongType(declared, value); problem != "" {
			return arm.Unknown{Why: fmt.Sprintf("the parameter %q %s", name, problem)}
		}
		return value
	}
}

// parameterProblem is a reason for which Azure refuses a parameter.
type parameterProblem struct{ name, why string }

func checkParameters(definition *resource, given any) []parameterProblem {
	if _, unknown := given.(arm.Unknown); unknown || arm.Known(arm.Field(definition.properties, "parameters")) != nil {
		return nil
	}
	declared := arm.Object(definition.properties, "parameters")
	declaredNames := slices.Sorted(maps.Keys(declared))
	var problems []parameterProblem
	for _, name := range slices.Sorted(maps.Keys(arm.Object(given))) {
		declaration, value := arm.Field(declared, name), arm.Field(given, name, "value")
		_, wrapped := arm.Lookup(arm.Object(given, name), "value")
		why := ""
		switch {
		case declaration == nil:
			why = fmt.Sprintf("is not one of %s, which has %s", definition, strings.Join(declaredNames, ", "))
		case arm.Known(value) != nil:
		case !wrapped:
			why = `is not written as {"value": ...}`
		case value != nil:
			why = checkValue(declaration, value)
		}
		if why != "" {
			problems = append(problems, parameterProblem{name, why})
		}
	}
	for _, name := range declaredNames {
		if arm.Field(given, name) == nil && arm.Field(declared, name, "defaultValue") == nil {
			problems = append(problems, parameterProblem{name, "is required, and is not given"})
		}
	}
	return problems
}

func checkValue(declaration, value any) string {
	if problem := wrongType(declaration, value); problem != "" {
		return problem
	}
	if allowed := arm.List(declaration, "allowedValues"); len(allowed) > 0 {
		items, isList := value.([]any)
		if !isList || isAllowed(allowed, value) {
			items = []any{value}
		}
		for _, item := range items {
			if !isAllowed(allowed, item) {
				return fmt.Sprintf("is %v, and Azure allows only %v", item, allowed)
			}
		}
	}
	return breachOfSchema(arm.Object(declaration, "schema"), value)
}

func isAllowed(allowed []any, value any) bool {
	return slices.ContainsFunc(allowed, func(candidate any) bool {
		return reflect.DeepEqual(candidate, value) || arm.Text(value) != "" && strings.EqualFold(arm.Text(candidate), arm.Text(value))
	})
}

func wrongType(declaration, value any) string {
	declared := arm.Text(declaration, "type")
	accepted, checked := map[string][]string{
		"string": {"string"}, "datetime": {"string"}, "array": {"array"}, "object": {"object"},
		"boolean": {"bool"}, "integer": {"int"}, "float": {"float", "int"},
	}[strings.ToLower(declared)]
	if actual := arm.TypeOf(value); checked && actual != "unknown" && !slices.Contains(accepted, actual) {
		return fmt.Sprintf("is of type %s, and must be of type %s", actual, declared)
	}
	return ""
}

func breachOfSchema(schema map[string]any, value any) string {
	const location = "urn:parameter"
	compiler := jsonschema.NewCompiler()
	// With no loader a $ref reads neither a file nor a URL.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.DefaultDraft(jsonschema.Draft2019)
	if schema == nil || compiler.AddResource(location, schema) != nil {
		return ""
	}
	compiled, err := compiler.Compile(location)
	var invalid *jsonschema.ValidationError
	if err != nil || !errors.As(compiled.Validate(value), &invalid) {
		return ""
	}
	var reasons []string
	for _, cause := range invalid.Causes {
		reasons = append(reasons, prose.OneLine(cause.Error()))
	}
	slices.Sort(reasons)
	return "does not fit its schema: " + strings.Join(reasons, "; ")
}
