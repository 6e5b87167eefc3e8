package render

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
	"github.com/willrun/willrun/internal/render/values"
)

// valueLayer is one source of a chart's values. Later layers are laid over earlier ones.
// It is either a document, or an assignment in the syntax of one of Helm's --set flags.
type valueLayer struct {
	origin valueOrigin
	// document holds the values of a file or of an inline block. It is never changed.
	document map[string]any
	// assignment is the text that Helm parses, such as a.b[0]=c.
	assignment string
	syntax     setSyntax
	// readFile gives the content of each path in an assignment of the syntax setFile.
	readFile func(path string) ([]byte, error)
}

// setSyntax is the flag as which an assignment is parsed.
type setSyntax string

const (
	setTyped   setSyntax = "--set"
	setString  setSyntax = "--set-string"
	setJSON    setSyntax = "--set-json"
	setFile    setSyntax = "--set-file"
	setLiteral setSyntax = "--set-literal"
)

// valueOrigin says where the user wrote a layer.
type valueOrigin struct {
	// name is a file's path, a flag with its text, or a field of an Application or HelmRelease.
	name string
	// locate finds the line of a value by its path, such as a.b[0].c. It is nil for a flag.
	locate func(path string) manifest.Source
	// secret marks values that come from a Secret. They are never shown.
	secret bool
	// chartsOwn marks a values file that came with the chart, and that the user only selected.
	chartsOwn bool
	// anchors are the values that a YAML alias uses again.
	anchors []values.Path
	// repeats are the keys that its text has twice, and start is where that text begins.
	repeats []values.Repeat
	start   manifest.Source
	// misread marks a file that Helm would refuse, or take for other values, as it is saved.
	misread bool
	home    Home
}

// mergeLayers gives the values that Helm receives, in a map that the caller owns.
func mergeLayers(layers []valueLayer) (map[string]any, error) {
	merged := map[string]any{}
	for _, layer := range layers {
		var err error
		if merged, err = layer.over(merged); err != nil {
			return nil, &layerError{origin: layer.origin, cause: err}
		}
	}
	return merged, nil
}

type layerError struct {
	origin valueOrigin
	cause  error
}

func (e *layerError) Error() string {
	if e.origin.secret {
		return e.origin.name + ": Helm cannot parse the value"
	}
	// A flag's value may be a password, and a comma in it makes the rest look like a key.
	if key, _, assigns := strings.Cut(e.origin.name, "="); assigns && strings.HasPrefix(key, "--set") {
		return key + "=...: " + quotedKey.ReplaceAllString(e.cause.Error(), "a key")
	} else if strings.HasPrefix(key, string(setJSON)) {
		return string(setJSON) + ": " + e.cause.Error()
	}
	return e.origin.name + ": " + e.cause.Error()
}

var quotedKey = regexp.MustCompile(`key (map )?".*"`)

// over lays the layer over base, which it may change. It follows Helm's values.Options.MergeValues.
func (l valueLayer) over(base map[string]any) (map[string]any, error) {
	switch l.syntax {
	case setTyped:
		return base, strvals.ParseInto(l.assignment, base)
	case setString:
		return base, strvals.ParseIntoString(l.assignment, base)
	case setLiteral:
		return base, strvals.ParseLiteralInto(l.assignment, base)
	case setFile:
		return base, strvals.ParseIntoFile(l.assignment, base, func(path []rune) (any, error) {
			content, err := l.readFile(string(path))
			return string(content), err
		})
	case setJSON:
		if !strings.HasPrefix(strings.TrimSpace(l.assignment), "{") {
			return base, strvals.ParseJSON(l.assignment, base)
		}
		var document map[string]any
		if json.Unmarshal([]byte(l.assignment), &document) != nil {
			return nil, errors.New("it is not valid JSON")
		}
		return loader.MergeMaps(base, document), nil
	}
	return loader.MergeMaps(base, copyValues(l.document)), nil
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
func locateValue(layers []valueLayer, path []string) manifest.Source {
	var best manifest.Source
	bestDepth := 1
	for _, layer := range layers {
		own, err := layer.over(map[string]any{})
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
			if layer.origin.locate != nil {
				best = layer.origin.locate(strings.Join(path[:depth], "."))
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

// inlineLayer holds values that are a string in another object, whose key is at the given place.
func inlineLayer(name string, text []byte, key manifest.Source) (valueLayer, error) {
	layer, err := textLayer(name, text, blockStart(key, text))
	if err != nil {
		return layer, refuse(finding.ManifestUnreadable, key, "%s does not parse: %v", name, err)
	}
	if key.Line == 0 {
		layer.origin.locate = func(string) manifest.Source { return key }
	}
	return layer, nil
}

// fieldLayer holds values that are a mapping in an installer's spec.
func fieldLayer(name, field string, locate func(string) manifest.Source, values map[string]any) valueLayer {
	// They reach Helm as a file does, in which every number is a float.
	var document map[string]any
	_ = json.Unmarshal([]byte(jsonOf(values)), &document) // It has just been encoded.
	return valueLayer{document: document, origin: valueOrigin{name: name, locate: func(path string) manifest.Source {
		return locate(strings.TrimSuffix(field+"."+path, "."))
	}}}
}

func fixedPlace(at manifest.Source) func(string) manifest.Source {
	return func(string) manifest.Source { return at }
}
