package arm

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// arguments are a call's evaluated arguments. Reading one that is absent or of another type fails the call.
type arguments struct {
	function string
	values   []any
	err      error
}

func (a *arguments) fail(format string, details ...any) any {
	if a.err == nil {
		a.err = fmt.Errorf("%s(): %s", a.function, fmt.Sprintf(format, details...))
	}
	return nil
}

func (a *arguments) at(index int) any {
	if index >= len(a.values) {
		return a.fail("argument %d is missing", index+1)
	}
	return a.values[index]
}

func argument[T any](a *arguments, index int) T {
	value, ok := a.at(index).(T)
	if !ok {
		a.fail("argument %d is of type %s, not %s", index+1, TypeOf(a.at(index)), TypeOf(value))
	}
	return value
}

func (a *arguments) text(index int) string           { return argument[string](a, index) }
func (a *arguments) number(index int) int64          { return argument[int64](a, index) }
func (a *arguments) list(index int) []any            { return argument[[]any](a, index) }
func (a *arguments) object(index int) map[string]any { return argument[map[string]any](a, index) }

func texts(values []any) []string {
	converted := make([]string, len(values))
	for i, value := range values {
		converted[i] = toText(value)
	}
	return converted
}

type function func(*arguments) any

// carriers only move their arguments about, so a placeholder or an Unknown in an array may pass through them.
var carriers = []string{
	"array", "coalesce", "concat", "createarray", "createobject", "extensionresourceid", "flatten", "items",
	"objectkeys", "shallowmerge", "tolower", "tryget", "union",
}

// shapeReaders look at a collection's shape and not at its contents.
var shapeReaders = []string{"empty", "first", "last", "length", "skip", "take"}

// callPure calls a function that depends on its arguments alone.
func callPure(name string, args *arguments) (any, error) {
	implementation := scalarFunctions[name]
	if implementation == nil {
		implementation = collectionFunctions[name]
	}
	if implementation == nil {
		return nil, fmt.Errorf("%s() cannot be evaluated outside Azure", args.function)
	}
	value := implementation(args)
	text, isText := value.(string)
	if list, _ := value.([]any); len(text) > maxSize || len(list) > maxSize/16 {
		return nil, fmt.Errorf("%s() makes a value that is too large", args.function)
	}
	doubt := Known(args.values)
	switch {
	case doubt == nil, carries(name, args):
		return value, args.err
	case isText && onlyText(args.values):
		return derivedPlaceholder(args.function, args.values), nil
	}
	return nil, doubt
}

func carries(name string, args *arguments) bool {
	switch first := args.values[0].(type) {
	case string:
		// No placeholder holds a slash or is empty, so an id can be taken apart.
		return slices.Contains(carriers, name) || name == "empty" || name == "format" && onlyText(args.values) ||
			name == "split" && args.at(1) == "/"
	case map[string]any:
		if name == "contains" {
			return Known(args.at(1)) == nil && Known(toAny(sortedKeys(first))) == nil
		}
	}
	return slices.Contains(carriers, name) || slices.Contains(shapeReaders, name)
}

func onlyText(values []any) bool {
	return !slices.ContainsFunc(values, func(value any) bool { return TypeOf(value) == "array" || TypeOf(value) == "object" })
}

func toAny(values []string) []any {
	converted := make([]any, len(values))
	for i, value := range values {
		converted[i] = value
	}
	return converted
}

// guidNamespace is the namespace in which ARM's guid() makes its version 5 UUIDs.
var guidNamespace = uuid.MustParse("11fb06fb-712d-4ddd-98c7-e71bbd588830")

var scalarFunctions = map[string]function{
	"true":            func(*arguments) any { return true },
	"false":           func(*arguments) any { return false },
	"null":            func(*arguments) any { return nil },
	"not":             func(a *arguments) any { return !argument[bool](a, 0) },
	"equals":          func(a *arguments) any { return equal(a.at(0), a.at(1)) },
	"less":            func(a *arguments) any { return compare(a) < 0 },
	"lessorequals":    func(a *arguments) any { return compare(a) <= 0 },
	"greater":         func(a *arguments) any { return compare(a) > 0 },
	"greaterorequals": func(a *arguments) any { return compare(a) >= 0 },
	"bool":            toBool,
	"int":             toInt,
	"string":          func(a *arguments) any { return toText(a.at(0)) },
	"json":            func(a *arguments) any { return fromJSON(a, a.text(0)) },
	"fail":            func(a *arguments) any { return a.fail("%s", a.text(0)) },

	"add": func(a *arguments) any { return a.number(0) + a.number(1) },
	"sub": func(a *arguments) any { return a.number(0) - a.number(1) },
	"mul": func(a *arguments) any { return a.number(0) * a.number(1) },
	"div": func(a *arguments) any { return a.number(0) / divisor(a) },
	"mod": func(a *arguments) any { return a.number(0) % divisor(a) },

	"tolower": func(a *arguments) any { return strings.ToLower(a.text(0)) },
	"toupper": func(a *arguments) any { return strings.ToUpper(a.text(0)) },
	"trim":    func(a *arguments) any { return strings.TrimSpace(a.text(0)) },
	"startswith": func(a *arguments) any {
		return strings.HasPrefix(strings.ToLower(a.text(0)), strings.ToLower(a.text(1)))
	},
	"endswith": func(a *arguments) any {
		return strings.HasSuffix(strings.ToLower(a.text(0)), strings.ToLower(a.text(1)))
	},
	"join":      func(a *arguments) any { return strings.Join(texts(a.list(0)), a.text(1)) },
	"replace":   replace,
	"format":    format,
	"substring": substring,
	"padleft":   padLeft,
	"split":     split,

	"base64":         func(a *arguments) any { return base64.StdEncoding.EncodeToString([]byte(a.text(0))) },
	"base64tostring": func(a *arguments) any { return fromBase64(a) },
	"base64tojson":   func(a *arguments) any { return fromJSON(a, fromBase64(a)) },

	"guid": func(a *arguments) any {
		return uuid.NewSHA1(guidNamespace, []byte(strings.Join(texts(a.values), "-"))).String()
	},
	"uniquestring":        func(a *arguments) any { return derivedPlaceholder("uniqueString", a.values) },
	"newguid":             func(*arguments) any { return placeholder("newGuid") },
	"utcnow":              func(*arguments) any { return placeholder("utcNow") },
	"extensionresourceid": func(a *arguments) any { return resourceID(a, a.text(0), 1) },
}

func compare(a *arguments) int {
	if _, isText := a.at(0).(string); isText {
		return strings.Compare(a.text(0), a.text(1))
	}
	return cmp.Compare(a.number(0), a.number(1))
}

func divisor(a *arguments) int64 {
	if a.number(1) == 0 {
		a.fail("division by zero")
		return 1
	}
	return a.number(1)
}

func toBool(a *arguments) any {
	if number, ok := a.at(0).(int64); ok {
		return number != 0
	}
	text := strings.ToLower(toText(a.at(0)))
	if text != "true" && text != "false" {
		return a.fail("the argument is neither true nor false")
	}
	return text == "true"
}

func toInt(a *arguments) any {
	number, err := strconv.ParseInt(strings.TrimSpace(toText(a.at(0))), 10, 64)
	if err != nil {
		return a.fail("the argument is not a whole number")
	}
	return number
}

func fromJSON(a *arguments, text string) (value any) {
	// Azure's parser also takes single quotes.
	if utiljson.Unmarshal([]byte(text), &value) != nil && utiljson.Unmarshal([]byte(strings.ReplaceAll(text, "'", `"`)), &value) != nil {
		return a.fail("the argument is not JSON")
	}
	return value
}

func fromBase64(a *arguments) string {
	decoded, err := base64.StdEncoding.DecodeString(a.text(0))
	if err != nil {
		a.fail("the argument is not base64")
	}
	return string(decoded)
}

func replace(a *arguments) any {
	if a.text(1) == "" || strings.Count(a.text(0), a.text(1))*len(a.text(2)) > maxSize {
		return a.fail("the text to replace is empty, or the result too large")
	}
	return strings.ReplaceAll(a.text(0), a.text(1), a.text(2))
}

var formatItem = regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}`)

func format(a *arguments) any {
	return formatItem.ReplaceAllStringFunc(a.text(0), func(item string) string {
		if item == "{{" || item == "}}" {
			return item[:1]
		}
		index, err := strconv.ParseUint(item[1:len(item)-1], 10, 16)
		if err != nil {
			a.fail("%s is not a plain format item", item)
		}
		return toText(a.at(int(index) + 1))
	})
}

func substring(a *arguments) any {
	text, start := []rune(a.text(0)), a.number(1)
	length := int64(len(text)) - start
	if len(a.values) > 2 {
		length = a.number(2)
	}
	if start < 0 || length < 0 || length > int64(len(text))-start {
		a.fail("the range lies outside the text")
		return ""
	}
	return string(text[start : start+length])
}

func padLeft(a *arguments) any {
	text, padding := toText(a.at(0)), " "
	if len(a.values) > 2 {
		padding = a.text(2)
	}
	if len([]rune(padding)) != 1 {
		return a.fail("the padding is not one character")
	}
	return strings.Repeat(padding, max(0, int(min(max(a.number(1), 0), maxSize+1))-len([]rune(text)))) + text
}

func split(a *arguments) any {
	delimiters, isList := a.at(1).([]any)
	if !isList {
		delimiters = []any{a.text(1)}
	}
	parts := []string{a.text(0)}
	for _, delimiter := range texts(delimiters) {
		if delimiter == "" {
			continue
		}
		var finer []string
		for _, part := range parts {
			finer = append(finer, strings.Split(part, delimiter)...)
		}
		parts = finer
	}
	return toAny(parts)
}
