package helmfile

import (
	"bytes"
	"reflect"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// written is a state as its file has it. It gives the lines for findings, and the places for `fix`.
type written struct {
	file string
	text []byte
	// releases are those of the last document, unless a template makes that no YAML. document finds their lines.
	releases []map[string]any
	document manifest.Document
}

func (s *state) readWritten(files *install.Files, file string) {
	s.written.file = file
	// helmfile has just read it. Without it, findings only lack their lines.
	text, _ := readText(files, file)
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	start := bytes.LastIndex(text, []byte("\n---\n")) + 1
	var last struct {
		Releases []map[string]any `json:"releases"`
	}
	if s.written.text = text; yaml.Unmarshal(text[start:], &last) == nil {
		s.written.releases = last.Releases
		s.written.document = manifest.Written(text[start:], manifest.Source{File: file, Line: 1 + bytes.Count(text[:start], []byte("\n"))})
	}
}

// index is the release's place among the written ones, or -1.
func (r *release) index() int {
	return slices.IndexFunc(r.state.written.releases, func(one map[string]any) bool {
		isIn := func(key, value string) bool { return one[key] == nil || one[key] == value }
		return one["name"] == r.Name && isIn("namespace", r.Namespace) && isIn("kubeContext", r.KubeContext)
	})
}

// locate finds a field of the release, or else the line with its name.
func (r *release) locate(field string) manifest.Source {
	w := r.state.written
	if index := r.index(); index >= 0 {
		return w.document.Locate(install.Indexed("releases", index) + "." + field)
	}
	at := manifest.Source{File: w.file}
	if name := regexp.MustCompile(`(?m)\bname: *["']?` + regexp.QuoteMeta(r.Name) + `["']? *(,|#|$)`).FindIndex(w.text); name != nil {
		at.Line = 1 + bytes.Count(w.text[:name[0]], []byte("\n"))
	}
	return at
}

// writtenItems returns a list of the release as it is written.
func (r *release) writtenItems(list string) (items []any) {
	if index := r.index(); index >= 0 {
		items, _ = r.state.written.releases[index][list].([]any)
	}
	return items
}

// locationOf is the place of an item in one of the release's lists. It has no field where the release cannot be edited.
func (r *release) locationOf(list string, item int) helm.Location {
	location := helm.Location{Form: helm.InItem, File: r.state.written.file}
	if index := r.index(); index >= 0 && item >= 0 {
		location.Field = values.Path{"releases", index, list, item}
	}
	return location
}

// indexOfValues finds a mapping among the values as they are written, or is -1.
func (r *release) indexOfValues(mapping any) int {
	return slices.IndexFunc(r.writtenItems("values"), func(item any) bool { return reflect.DeepEqual(item, mapping) })
}
