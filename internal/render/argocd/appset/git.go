package appset

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/source"
)

type gitGenerator struct {
	RepoURL         string         `json:"repoURL"`
	Revision        string         `json:"revision"`
	Directories     []pathRule     `json:"directories"`
	Files           []pathRule     `json:"files"`
	PathParamPrefix string         `json:"pathParamPrefix"`
	Values          map[string]any `json:"values"`
}

type pathRule struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

func (g generation) git(settings gitGenerator) ([]parameters, error) {
	if len(settings.Directories)+len(settings.Files) == 0 {
		return nil, errors.New("a git generator takes directories or files")
	}
	tree, err := g.Repository(settings.RepoURL, settings.Revision)
	if err != nil {
		return nil, err
	}
	files, err := tree.Files(".")
	if err != nil {
		return nil, err
	}
	var sets []parameters
	if len(settings.Directories) > 0 {
		for _, folder := range chosen(foldersOf(files), settings.Directories, matchesFolder) {
			sets = append(sets, g.pathParameters(settings.PathParamPrefix, folder, ""))
		}
	} else if sets, err = g.fromFiles(tree, chosen(files, settings.Files, matchesPathspec), settings.PathParamPrefix); err != nil {
		return nil, err
	}
	for _, set := range sets {
		if err := g.addValues(set, settings.Values); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

func (g generation) fromFiles(tree *source.Tree, files []string, prefix string) ([]parameters, error) {
	var sets []parameters
	for _, file := range files {
		onDisk := filepath.Join(tree.Dir, file)
		text, err := manifest.ReadBytes(onDisk)
		if err == nil {
			err = manifest.CheckAliases(tree.Show(onDisk), text)
		}
		if err != nil {
			return nil, err
		}
		documents := []parameters{{}}
		if yaml.Unmarshal(text, &documents[0]) != nil && yaml.Unmarshal(text, &documents) != nil {
			return nil, fmt.Errorf("%s is neither a mapping nor a list of mappings", tree.Show(onDisk))
		}
		for _, document := range documents {
			set := parameters{}
			maps.Copy(set, g.inStyle(document))
			maps.Copy(set, g.pathParameters(prefix, path.Dir(file), path.Base(file)))
			sets = append(sets, set)
		}
	}
	return sets, nil
}

// foldersOf lists the folders that Git would have for these files, but for hidden ones.
func foldersOf(files []string) []string {
	folders := map[string]bool{}
	for _, file := range files {
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			if !strings.Contains("/"+folder, "/.") {
				folders[folder] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// chosen keeps the paths that a rule includes and none excludes.
func chosen(paths []string, rules []pathRule, matches func(pattern, path string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(paths)), func(path string) bool {
		ruled := func(exclude bool) bool {
			return slices.ContainsFunc(rules, func(rule pathRule) bool { return rule.Exclude == exclude && matches(rule.Path, path) })
		}
		return !ruled(false) || ruled(true)
	})
}

func matchesFolder(pattern, folder string) bool {
	matches, _ := path.Match(pattern, folder)
	return matches
}

// matchesPathspec is `git ls-files PATTERN`, Argo CD's default, in which a star also matches a slash.
func matchesPathspec(pattern, file string) bool {
	pattern = path.Clean(pattern)
	// Git has no {a,b}, and turns a set round with ^ too.
	compiled, err := glob.Compile(strings.NewReplacer("{", `\{`, "}", `\}`, "[^", "[!").Replace(pattern))
	return strings.HasPrefix(file, pattern+"/") || err == nil && compiled.Match(file)
}

func (g generation) pathParameters(prefix, folder, file string) parameters {
	about := parameters{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if file != "" {
		about["filename"], about["filenameNormalized"] = file, normalize(file)
	}
	segments := strings.Split(folder, "/")
	if g.GoTemplate {
		about["path"], about["segments"] = folder, segments
		if prefix != "" {
			return parameters{prefix: parameters{"path": about}}
		}
		return parameters{"path": about}
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	set := g.inStyle(parameters{name: about})
	set[name] = folder
	for i, segment := range segments {
		set[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
	return set
}
