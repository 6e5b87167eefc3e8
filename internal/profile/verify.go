package profile

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
)

var templateType = reflect.TypeFor[Template]()

// fieldsOf returns the fields that a type of the format has in YAML.
func fieldsOf(structure reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(structure), func(field reflect.StructField) bool { return field.Tag.Get("doc") == "" })
}

// walk visits each field of a profile, with its path.
func walk(value reflect.Value, at string, visit func(field reflect.StructField, value reflect.Value, at string) error) (err error) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			return walk(value.Elem(), at, visit)
		}
	case reflect.Slice:
		for i := range value.Len() {
			err = errors.Join(err, walk(value.Index(i), fmt.Sprintf("%s[%d]", at, i), visit))
		}
	case reflect.Map:
		byText := func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }
		for _, key := range slices.SortedFunc(value.Seq(), byText) {
			err = errors.Join(err, walk(value.MapIndex(key), at+"."+key.String(), visit))
		}
	case reflect.Struct:
		for _, field := range fieldsOf(value.Type()) {
			inner, innerAt := value.FieldByIndex(field.Index), strings.TrimPrefix(at+"."+field.Tag.Get("yaml"), ".")
			err = errors.Join(err, visit(field, inner, innerAt), walk(inner, innerAt, visit))
		}
	}
	return err
}

var profileName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)

// requireFields enforces the tags of the format's types.
func requireFields(p Profile) error {
	return walk(reflect.ValueOf(p), "", func(field reflect.StructField, value reflect.Value, at string) error {
		if _, required := field.Tag.Lookup("required"); value.IsZero() && required {
			return fmt.Errorf("%s is missing", at)
		} else if value.IsZero() {
			return nil
		}
		texts, _ := value.Interface().([]string)
		if value.Kind() == reflect.String {
			texts = []string{value.String()}
		}
		switch enum := field.Tag.Get("enum"); {
		case enum != "" && slices.ContainsFunc(texts, func(text string) bool { return !slices.Contains(strings.Split(enum, ","), text) }):
			return fmt.Errorf("%s must be one of %s", at, strings.ReplaceAll(enum, ",", ", "))
		case field.Name == "Source" && p.About().Sources[value.String()] == "":
			return fmt.Errorf("%s: sources has no key %s", at, value)
		case at == "name" && (!profileName.MatchString(value.String()) || value.String() == noPlatform):
			return errors.New("name must be of lower-case letters, digits, dots and dashes, and not " + noPlatform)
		case field.Type == templateType:
			return value.Interface().(Template).mayBe(field.Tag.Get("is"), at)
		}
		return nil
	})
}

// mayBe catches above all a condition that lacks its ${ }.
func (t Template) mayBe(jsonType, at string) error {
	_, isBoolean := t.literal.(bool)
	fits := map[string]bool{"boolean": isBoolean, "string": t.parts != nil, "array": t.items != nil, "object": t.fields != nil}
	_, isInteger := t.literal.(int)
	if fits["integer"] = isInteger || t.parts != nil; !fits[jsonType] && !t.isExpression() {
		return fmt.Errorf("line %d: %s must be of the type %s, or one ${expression}", t.line, at, jsonType)
	}
	return nil
}

// givenVariables are those that willrun sets, by the kind of profile.
var givenVariables = map[string][]string{
	OperatorKind: {"cluster", "input", "operator", "container", "ns", "version", "env", "flags", "pods", "nodes", "reachable",
		"node", "item"},
	PlatformKind: {"cluster", "object", "oldObject", "containers", "elsewhere", "oldestKubelet", "item"},
	InjectorKind: {"cluster", "input", "object", "containers", "home", "service", "external", "handWritten", "oldestKubelet"},
}

var variableName = regexp.MustCompile(`^[a-zA-Z]\w*$`)

// verify compiles every expression of a profile, so that a mistake shows when it is loaded and not when it is needed.
func verify(p Profile) error {
	given := givenVariables[p.About().Kind]
	names := slices.Clone(given)
	if operator, isOperator := p.(*Operator); isOperator && len(operator.Rules)+len(operator.Pods) > 0 {
		names = append(names, "object")
	}
	if p.About().Kind == InjectorKind {
		names = append(names, "settings")
	}
	var expressions []*expression
	err := walk(reflect.ValueOf(p), "", func(_ reflect.StructField, value reflect.Value, at string) error {
		var defined []string
		switch value := value.Interface().(type) {
		case Template:
			expressions = append(expressions, value.expressions()...)
		case map[string]Template:
			defined = slices.Sorted(maps.Keys(value))
			expressions = append(expressions, Template{fields: value}.expressions()...)
		case Condition:
			expressions = append(expressions, value.expression.expressions()...)
		case Fix:
			for _, change := range value.changes {
				expressions = append(expressions, change.value.expressions()...)
			}
		case map[string]Setting:
			defined = slices.Sorted(maps.Keys(value))
		}
		for _, name := range defined {
			if !variableName.MatchString(name) || slices.Contains(given, name) {
				return fmt.Errorf("%s: %s cannot be a variable's name", at, name)
			}
		}
		names = append(names, defined...)
		return nil
	})
	env, envErr := environment()
	if err := errors.Join(err, envErr); err != nil {
		return err
	}
	var declarations []cel.EnvOption
	for _, name := range names {
		declarations = append(declarations, cel.Variable(name, cel.DynType))
	}
	if env, err = env.Extend(declarations...); err != nil {
		return err
	}
	for _, e := range expressions {
		if err := e.verify(env); err != nil {
			return fmt.Errorf("line %d: %w", e.line, err)
		}
	}
	return nil
}
