package redact

import (
	"encoding/base64"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/kube"
)

// Keep is what is read of an object, besides what the stages read.
type Keep struct {
	Table Table
	// Policies are those that judge the object.
	Policies []Reader
	// AsWritten marks a policy whose whole spec is Code.
	AsWritten bool
	// Parts are by their field in a custom resource, such as .spec.tolerations.
	Parts map[string]Part
}

// Object redacts an object's content in place.
func (r *Redactor) Object(content map[string]any, keep Keep) {
	object := unstructured.Unstructured{Object: content}
	kind := object.GroupVersionKind()
	p := &pass{Redactor: r, policies: keep.Policies, parts: keep.Parts, table: slices.Concat(stages(), keep.Table).about(&object)}
	unstructured.RemoveNestedField(content, "metadata", "managedFields")
	var fields map[string]apiField
	if empty, err := kube.Scheme.New(kind); err == nil {
		fields = fieldsOf(reflect.TypeOf(empty).Elem())
	}
	// A Secret's annotations, such as OpenShift's, can hold its value.
	root := place{enclosed: kind.GroupKind().String() == "Secret"}
	for key, value := range content {
		at := root.child(key)
		switch field, known := fields[key]; {
		case key == "apiVersion" || key == "kind", key == "spec" && keep.AsWritten:
		case key == "metadata":
			content[key] = p.typed(value, reflect.TypeFor[metav1.ObjectMeta](), at)
		case root.enclosed && (key == "data" || key == "stringData"):
			blank(value, key == "data")
		case known:
			content[key] = p.field(content, field, at)
		default:
			content[key] = p.untyped(value, at.named("."+key))
		}
	}
}

func blank(data any, encoded bool) {
	entries, _ := data.(map[string]any)
	for key, value := range entries {
		if value == "" || value == nil {
			continue
		}
		entries[key] = Marker
		if encoded {
			entries[key] = encode(Marker)
		}
	}
}

// pass redacts one object.
type pass struct {
	*Redactor
	table    Table
	policies []Reader
	parts    map[string]Part
	// kept counts the values that were found to be read.
	kept int
}

// place is where a value lies.
type place struct {
	// field is as a Read has it, and path holds the keys from the object's root.
	field string
	path  []string
	// key is the name that says what the value is.
	key string
	// enclosed means that a name above it says credential.
	enclosed bool
}

func (at place) child(key string) place {
	// The walk is done with one child before it makes the next, so they may share the path's array.
	at.path, at.key = append(at.path, key), key
	return at
}

func (at place) named(field string) place {
	at.field = field
	return at
}

// entry is the place of a value that a user has named.
func (at place) entry(name string) place {
	at.field, at.key = at.field+"["+name+"]", name
	return at
}

// copyAnnotation matches the annotations in which kubectl, kapp, Rancher and others keep a copy of the object.
var copyAnnotation = regexp.MustCompile(`(?i)last-?applied|/(original|applied)(-|$)`)

// typed redacts a value of one of Kubernetes' own types.
func (p *pass) typed(value any, goType reflect.Type, at place) any {
	if goType = shapeOf(goType); goType == nil {
		return p.untyped(value, at)
	}
	switch value := value.(type) {
	case string:
		if goType == reflect.TypeFor[[]byte]() {
			return p.bytes(value, at)
		} else if goType == reflect.TypeFor[string]() {
			return p.text(value, at)
		}
	case []any:
		if goType.Kind() == reflect.Slice {
			goType = goType.Elem()
		}
		for i, item := range value {
			value[i] = p.typed(item, goType, at)
		}
	case map[string]any:
		if goType.Kind() == reflect.Struct {
			p.fields(value, fieldsOf(goType), at)
			break
		}
		if goType.Kind() != reflect.Map {
			return p.untyped(value, at) // What was applied last need not have been valid.
		}
		if at.field == "ObjectMeta.annotations" {
			maps.DeleteFunc(value, func(key string, _ any) bool { return copyAnnotation.MatchString(key) })
		}
		for key, item := range value {
			value[key] = p.typed(item, goType.Elem(), at.child(key).entry(key))
		}
	}
	return value
}

func (p *pass) fields(content map[string]any, fields map[string]apiField, at place) {
	// Redaction of one field must not change how another is judged.
	judged := map[string]any{}
	for key, value := range content {
		field, known := fields[key]
		switch {
		case !known:
			judged[key] = p.untyped(value, at.child(key).named("."))
		case field.name == "JSONSchemaProps.default" && content["enum"] == nil && content["pattern"] == nil:
			// A default is known by its property's name.
			inner := at.child(key).named(field.name)
			inner.key = at.key
			judged[key] = p.untyped(value, inner)
		default:
			judged[key] = p.field(content, field, at.child(key))
		}
	}
	maps.Copy(content, judged)
}

// field returns the redacted value of one field of a struct.
func (p *pass) field(content map[string]any, field apiField, at place) any {
	value := content[at.key]
	at.field = field.name
	name, isNamed := content["name"].(string)
	switch words, isList := value.([]any); {
	case isList && at.key == "args":
		return p.arguments(content["command"], words, at)
	case isList && at.key == "command":
		return p.arguments(nil, words, at)
	case isNamed && at.key == "value":
		at = at.entry(name)
	}
	return p.typed(value, field.goType, at)
}

func (p *pass) bytes(encoded string, at place) string {
	if encoded == "" || Is(encoded) {
		return encoded
	}
	decoded, _ := base64.StdEncoding.DecodeString(encoded)
	if p.standIn(string(decoded), at) == Marker {
		return encode(Marker)
	}
	return encode(p.digest(encoded))
}

// saysNothing are the values that cannot be secret: switches, and Kubernetes' defaults.
var saysNothing = []string{"", "true", "false", "/", corev1.TerminationMessagePathDefault}

// text is the one place that decides whether a string stays.
func (p *pass) text(value string, at place) string {
	if slices.Contains(saysNothing, value) {
		return value
	}
	read := p.reading(at)
	if read == nil {
		return p.standIn(value, at)
	}
	p.kept++
	switch {
	case read.As == Code:
		return value
	case read.only != nil:
		return partOf(value, read, at)
	case read.As == Names && (!strings.Contains(value, "@") || len(credential.Evident(value)) == 0):
		return value
	}
	if value = withoutUser(value); p.isCredential(at.key, value) {
		return Marker
	}
	// Elsewhere such a number is a commit or a checksum.
	if strings.HasPrefix(at.field, "ConfigMap.") && credential.HasHexKey(value) {
		return Marker
	}
	return value
}

// byPolicy stands for the Read of a field that a policy names.
var byPolicy = &row{Read: Read{By: "a policy", As: Settings}}

func (p *pass) reading(at place) *row {
	read := p.table.reading(at.field)
	if read == nil && slices.ContainsFunc(p.policies, func(policy Reader) bool { return policy.names(at.path) }) {
		return byPolicy
	}
	return read
}

func partOf(value string, read *row, at place) string {
	if strings.HasPrefix(at.field, "ConfigMap.") {
		return cut(value, read.only, Marker)
	}
	if at.field == "ContainerStateTerminated.message" && !read.only.MatchString(value) {
		return "" // It would pass for the container's log.
	}
	return cut(value, read.only, credential.Blank)
}

// urlUser finds what stands before the host of a URL.
var urlUser = regexp.MustCompile(`^(\w+://)([^/?#\s]+)@([^/@\s]+(/|$))`)

// withoutUser leaves of a URL what says where it points. A user's name can be a token.
func withoutUser(value string) string {
	parts := urlUser.FindStringSubmatch(value)
	if parts == nil || parts[2] == "git" {
		return value
	}
	return parts[1] + Marker + "@" + parts[3] + value[len(parts[0]):]
}
