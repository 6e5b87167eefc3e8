package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// Layer is one source of a chart's values. Later layers are laid over earlier ones.
// It is either a document, or an assignment in the syntax of one of Helm's --set flags.
type Layer struct {
	Origin Origin
	// Document holds the values of a file or of an inline block. It is never changed.
	Document map[string]any
	// Assignment is the text that Helm parses, such as a.b[0]=c.
	Assignment string
	Syntax     SetSyntax
	// ReadFile gives the content of each path in an assignment of the syntax SetFile.
	ReadFile func(path string) ([]byte, error)
}

// SetSyntax is the flag as which an assignment is parsed.
type SetSyntax string

const (
	SetTyped   SetSyntax = "--set"
	SetString  SetSyntax = "--set-string"
	SetJSON    SetSyntax = "--set-json"
	SetFile    SetSyntax = "--set-file"
	SetLiteral SetSyntax = "--set-literal"
)

// Origin says where the user wrote a layer.
type Origin struct {
	// Name is a file's path, a flag with its text, or a field of an Application or HelmRelease.
	Name string
	// Locate finds the line of a value by its path, such as a.b[0].c. It is nil for a flag.
	Locate func(path string) manifest.Source
	// Secret marks values that come from a Secret. They are never shown.
	Secret bool
	// ChartsOwn marks a values file that came with the chart, and that the user only selected.
	ChartsOwn bool
	// anchors are the values that a YAML alias uses again.
	anchors []values.Path
	// repeats are the keys that its text has twice, and start is where that text begins.
	repeats []values.Repeat
	start   manifest.Source
	// misread says, by major version, if Helm refuses the file as it is saved or takes it for other values.
	misread  [5]string
	Location Location
}

// MergeLayers gives the values that Helm receives, in a map that the caller owns.
func MergeLayers(layers []Layer) (map[string]any, error) {
	merged := map[string]any{}
	for _, layer := range layers {
		var err error
		if merged, err = layer.Over(merged); err != nil {
			return nil, &layerError{origin: layer.Origin, syntax: layer.Syntax, cause: err}
		}
	}
	return merged, nil
}

type layerError struct {
	origin Origin
	syntax SetSyntax
	cause  error
}

func (e *layerError) Unwrap() error { return e.cause }

func (e *layerError) Error() string {
	if e.origin.Secret {
		return e.origin.Name + ": Helm cannot parse the value"
	}
	isFlag := e.origin.Location.Form == InFlag
	// A flag's value may be a password, and a comma in it makes the rest look like a key.
	if key, _, assigns := strings.Cut(e.origin.Name, "="); assigns && isFlag {
		return key + "=...: " + quotedKey.ReplaceAllString(e.cause.Error(), "a key")
	} else if isFlag && e.syntax == SetJSON {
		return string(SetJSON) + ": " + e.cause.Error()
	}
	return e.origin.Name + ": " + e.cause.Error()
}

var quotedKey = regexp.MustCompile(`key (map )?".*"`)

// Over lays the layer over base, which it may change. It follows Helm's values.Options.MergeValues.
func (l Layer) Over(base map[string]any) (map[string]any, error) {
	switch l.Syntax {
	case SetTyped:
		return base, strvals.ParseInto(l.Assignment, base)
	case SetString:
		return base, strvals.ParseIntoString(l.Assignment, base)
	case SetLiteral:
		return base, strvals.ParseLiteralInto(l.Assignment, base)
	case SetFile:
		return base, strvals.ParseIntoFile(l.Assignment, base, func(path []rune) (any, error) {
			content, err := l.ReadFile(string(path))
			return string(content), err
		})
	case SetJSON:
		if !strings.HasPrefix(strings.TrimSpace(l.Assignment), "{") {
			return base, strvals.ParseJSON(l.Assignment, base)
		}
		var document map[string]any
		if json.Unmarshal([]byte(l.Assignment), &document) != nil {
			return nil, errors.New("it is not valid JSON")
		}
		return loader.MergeMaps(base, document), nil
	}
	return loader.MergeMaps(base, copyValues(l.Document)), nil
}

func copyValues(values map[string]any) map[string]any {
	copied := make(map[string]any, len(values))
	for key, value := range values {
		copied[key] = copyValue(value)
	}
	return copied
}

func copyValue(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return copyValues(value)
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = copyValue(item)
		}
		return copied
	}
	return value
}

// locateValue finds where the user wrote a value, or the nearest key above it, in the last layer that has its top key.
func locateValue(layers []Layer, path []string) manifest.Source {
	var best manifest.Source
	bestDepth := 1
	for _, layer := range layers {
		own, err := layer.Over(map[string]any{})
		if err != nil {
			continue
		}
		depth := 0
		for node := own; depth < len(path); depth++ {
			child, found := node[path[depth]]
			if !found {
				break
			}
			node, _ = child.(map[string]any)
		}
		if depth >= bestDepth {
			best, bestDepth = manifest.Source{}, depth
			if layer.Origin.Locate != nil {
				best = layer.Origin.Locate(strings.Join(path[:depth], "."))
			}
		}
	}
	return best
}

// blockStart is where the text of a string field begins: below its key, if it is a block.
func blockStart(key manifest.Source, text []byte) manifest.Source {
	if key.Line > 0 && bytes.Contains(text, []byte("\n")) {
		key.Line++
	}
	return key
}

// InlineLayer holds values that are a string in another object, whose key is at the given place.
func InlineLayer(name string, text []byte, key manifest.Source) (Layer, error) {
	layer, err := TextLayer(name, text, blockStart(key, text))
	if err != nil {
		return layer, install.Refuse(finding.ManifestUnreadable, key, "%s does not parse: %v", name, err)
	}
	if key.Line == 0 {
		layer.Origin.Locate = func(string) manifest.Source { return key }
	}
	return layer, nil
}

// FieldLayer holds values that are a mapping in a resource's spec.
func FieldLayer(name, field string, locate func(string) manifest.Source, values map[string]any) Layer {
	// They reach Helm as a file does, in which every number is a float.
	var document map[string]any
	_ = json.Unmarshal([]byte(install.JSONOf(values)), &document) // It has just been encoded.
	return Layer{Document: document, Origin: Origin{Name: name, Locate: func(path string) manifest.Source {
		return locate(strings.TrimSuffix(field+"."+path, "."))
	}}}
}

// StoredLayer holds the values of the installed release.
func StoredLayer(values map[string]any) Layer {
	return Layer{Document: values, Origin: Origin{Name: "the installed release's values", Secret: true, ChartsOwn: true}}
}

// FixedSource locates every value of a layer at one place.
func FixedSource(at manifest.Source) func(string) manifest.Source {
	return func(string) manifest.Source { return at }
}
