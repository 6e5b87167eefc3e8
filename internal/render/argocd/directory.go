package argocd

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

type directorySpec struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
	Jsonnet struct {
		ExtVars []jsonnetVariable `json:"extVars"`
		TLAs    []jsonnetVariable `json:"tlas"`
		Libs    []string          `json:"libs"`
	} `json:"jsonnet"`
}

type jsonnetVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Code  bool   `json:"code"`
}

func (s *applicationSource) renderDirectory() ([]*manifest.Object, error) {
	directory, folder := cmp.Or(s.Directory, &directorySpec{}), s.tree.Relative(s.folder)
	files, err := s.tree.Files(folder)
	if err != nil {
		return nil, err
	}
	for _, link := range s.tree.Links(folder) {
		if name, err := filepath.Rel(folder, link); err == nil && directory.takes(name) && !s.tree.Holds(filepath.Join(s.tree.Dir, link)) {
			return nil, install.Refuse(finding.SourcePathMissing, s.locate("path"), "the link %s leads outside its repository", link)
		}
	}
	var objects []*manifest.Object
	for _, file := range files {
		if name, err := filepath.Rel(folder, file); err != nil || !directory.takes(name) {
			continue
		}
		path := filepath.Join(s.tree.Dir, file)
		read, err := s.readDirectoryFile(path, directory)
		if err != nil {
			return nil, install.AsRefusal(err, finding.ManifestUnreadable, manifest.Source{File: s.tree.Show(path)})
		}
		objects = append(objects, read...)
	}
	return objects, nil
}

func (d *directorySpec) takes(name string) bool {
	slashed := filepath.ToSlash(name)
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, filepath.Ext(name)) &&
		(d.Recurse || filepath.Dir(name) == ".") &&
		(d.Exclude == "" || !matches(d.Exclude, slashed)) && (d.Include == "" || matches(d.Include, slashed))
}

func (s *applicationSource) readDirectoryFile(path string, directory *directorySpec) ([]*manifest.Object, error) {
	name := s.tree.Show(path)
	text, err := s.app.env.Files.Read(path)
	if err != nil {
		return nil, manifest.PathError(err)
	}
	s.app.env.Files.Claim(name)
	if bytes.Contains(text, []byte("+argocd:skip-file-rendering")) {
		return nil, nil
	}
	if filepath.Ext(path) == ".jsonnet" {
		s.app.tools = append(s.app.tools, "jsonnet")
		return s.evaluateJsonnet(path, directory)
	}
	// Argo CD decodes a document that has a kind, and stops reading the file at the first that has none.
	var foreign *manifest.ForeignError
	hasKind := false
	reader := manifest.Reader{Foreign: func(document manifest.Document, why *manifest.ForeignError) error {
		if foreign == nil {
			foreign, hasKind = why, gjson.GetBytes(document.JSON, "kind").Str != ""
		}
		return nil
	}}
	objects, err := s.app.env.ParseLeniently(reader, name, text)
	has := func(key string) bool { return bytes.Contains(text, []byte(key)) }
	isJSON := filepath.Ext(path) == ".json"
	isManifest := isJSON || hasKind || len(objects) > 0 || has("apiVersion:") && has("kind:") && has("metadata:")
	switch {
	case err != nil && (isManifest || limit.IsExceeded(err)):
		return nil, err
	case foreign == nil || !isManifest, isJSON && strings.HasPrefix(s.RepoURL, "oci://") && filepath.Base(path) == "manifest.json":
		return objects, nil
	}
	return nil, install.Refuse(finding.ManifestUnreadable, foreign.Source, "Argo CD takes %s for manifests, and stops at %v", name, foreign)
}
