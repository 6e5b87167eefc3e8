package render

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"github.com/google/go-jsonnet"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/source"
)

type argoDirectory struct {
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
	directory, folder := cmp.Or(s.Directory, &argoDirectory{}), s.tree.Relative(s.folder)
	files, err := s.tree.Files(folder)
	if err != nil {
		return nil, err
	}
	for _, link := range s.tree.Links(folder) {
		if name, err := filepath.Rel(folder, link); err == nil && directory.takes(name) && !s.tree.Holds(filepath.Join(s.tree.Dir, link)) {
			return nil, refuse(finding.SourcePathMissing, s.locate("path"), "the link %s leads outside its repository", link)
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
			return nil, asRefusal(err, finding.ManifestUnreadable, manifest.Source{File: s.tree.Show(path)})
		}
		objects = append(objects, read...)
	}
	return objects, nil
}

func (d *argoDirectory) takes(name string) bool {
	matches := func(pattern string) bool {
		compiled, err := glob.Compile(pattern)
		return err == nil && compiled.Match(filepath.ToSlash(name))
	}
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, filepath.Ext(name)) &&
		(d.Recurse || filepath.Dir(name) == ".") &&
		(d.Exclude == "" || !matches(d.Exclude)) && (d.Include == "" || matches(d.Include))
}

func (s *applicationSource) readDirectoryFile(path string, directory *argoDirectory) ([]*manifest.Object, error) {
	r, name := s.app.renderer, s.tree.Show(path)
	text, err := r.readFile(path)
	if err != nil {
		return nil, manifest.PathError(err)
	}
	r.claim(name)
	if bytes.Contains(text, []byte("+argocd:skip-file-rendering")) {
		return nil, nil
	}
	if filepath.Ext(path) == ".jsonnet" {
		return s.evaluateJsonnet(path, directory)
	}
	reader := manifest.Reader{Foreign: func(manifest.Document, *manifest.ForeignError) error { return nil }}
	objects, err := r.parseLeniently(reader, name, text)
	looksLikeManifest := bytes.Contains(text, []byte("apiVersion:")) && bytes.Contains(text, []byte("kind:")) && bytes.Contains(text, []byte("metadata:"))
	if err != nil && (looksLikeManifest || filepath.Ext(path) == ".json") {
		return nil, err
	}
	return objects, nil
}

// parseLeniently allows a repeated key, as installers do, at the price of the file's line numbers.
func (r *renderer) parseLeniently(reader manifest.Reader, name string, text []byte) ([]*manifest.Object, error) {
	objects, err := r.parseManifests(reader, name, text)
	if err == nil {
		return objects, nil
	}
	reader.Generated = true
	if objects, lenient := reader.Parse(name, text); lenient == nil {
		return objects, nil
	}
	return nil, err
}

func (s *applicationSource) evaluateJsonnet(path string, directory *argoDirectory) ([]*manifest.Object, error) {
	vm := jsonnet.MakeVM()
	vm.SetTraceOut(io.Discard)
	set := func(variables []jsonnetVariable, text, code func(name, value string)) {
		for _, variable := range variables {
			if variable.Code {
				code(variable.Name, s.expand(variable.Value))
			} else {
				text(variable.Name, s.expand(variable.Value))
			}
		}
	}
	set(directory.Jsonnet.ExtVars, vm.ExtVar, vm.ExtCode)
	set(directory.Jsonnet.TLAs, vm.TLAVar, vm.TLACode)
	importer := &treeImporter{tree: s.tree, folders: []string{realPath(s.folder)}, read: map[string]jsonnet.Contents{}}
	for _, library := range directory.Jsonnet.Libs {
		importer.folders = slices.Insert(importer.folders, 0, realPath(filepath.Join(s.tree.Dir, library)))
	}
	vm.Importer(importer)
	output, err := limit.Run(&limit.Watch{What: s.tree.Show(path) + ": its evaluation"}, func() (string, error) { return vm.EvaluateFile(realPath(path)) })
	if limit.IsExceeded(err) {
		limit.Stop(s.app.ctx, err)
		return nil, err
	} else if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("%s does not evaluate: %s", s.tree.Show(path), s.tree.ShowIn(first))
	}
	return manifest.Reader{Generated: true}.Parse(s.tree.Show(path), []byte(output))
}

// treeImporter is Jsonnet's FileImporter, kept within a tree.
type treeImporter struct {
	tree *source.Tree
	// folders are searched after that of the importing file.
	folders []string
	read    map[string]jsonnet.Contents
}

func (i *treeImporter) Import(from, name string) (jsonnet.Contents, string, error) {
	for _, folder := range append([]string{filepath.Dir(from)}, i.folders...) {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(folder, name)
		}
		if contents, found := i.read[path]; found {
			return contents, path, nil
		}
		if !i.tree.Holds(path) {
			continue
		}
		if text, err := manifest.ReadBytes(path); err == nil {
			i.read[path] = jsonnet.MakeContentsRaw(text)
			return i.read[path], path, nil
		}
	}
	return jsonnet.Contents{}, "", fmt.Errorf("the repository has no %s to import", name)
}
