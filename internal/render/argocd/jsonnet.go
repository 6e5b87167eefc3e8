package argocd

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

func (s *applicationSource) evaluateJsonnet(path string, directory *directorySpec) ([]*manifest.Object, error) {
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
	importer := &treeImporter{tree: s.tree, folders: []string{install.RealPath(s.folder)}, read: map[string]jsonnet.Contents{}}
	for _, library := range directory.Jsonnet.Libs {
		importer.folders = slices.Insert(importer.folders, 0, install.RealPath(filepath.Join(s.tree.Dir, library)))
	}
	vm.Importer(importer)
	watch := &limit.Watch{What: s.tree.Show(path) + ": its evaluation"}
	output, err := limit.Run(watch, func() (string, error) { return vm.EvaluateFile(install.RealPath(path)) })
	if limit.IsExceeded(err) {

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
