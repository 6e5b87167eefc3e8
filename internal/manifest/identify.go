package manifest

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func (d Document) identify(apiVersion, kind, metadata gjson.Result) (*Object, error) {
	// A document with a name and half of its type is a broken object, not someone else's file.
	meantAsObject := metadata.Get("name").Exists() && (apiVersion.Exists() || kind.Exists())
	for _, field := range []struct {
		name  string
		value gjson.Result
	}{{"apiVersion", apiVersion}, {"kind", kind}} {
		switch {
		case field.value.Type == gjson.String && field.value.Str != "":
		case meantAsObject:
			return nil, fmt.Errorf("%s: the object has no %s", d.Source, field.name)
		case d.looksDescribed():
			return nil, &ForeignError{Source: d.Source, Why: describeHint}
		default:
			return nil, &ForeignError{Source: d.Source, Why: "it has no " + field.name}
		}
	}
	groupVersion, err := schema.ParseGroupVersion(strings.Clone(apiVersion.Str))
	if err != nil {
		return nil, fmt.Errorf("%s: apiVersion %q is not GROUP/VERSION", d.Locate("apiVersion"), apiVersion.Str)
	}
	// The clones let go of the document, which gjson's strings point into.
	return &Object{
		Document:  d,
		GVK:       groupVersion.WithKind(strings.Clone(kind.Str)),
		Namespace: strings.Clone(metadata.Get("namespace").String()),
		Name:      strings.Clone(metadata.Get("name").String()),
	}, nil
}

func (d Document) looksDescribed() bool {
	has := func(key string) bool { return gjson.GetBytes(d.JSON, key).Exists() }
	return has("Name") && (has("Labels") || has("Annotations") || has("Namespace"))
}
