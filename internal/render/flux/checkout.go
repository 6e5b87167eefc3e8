package flux

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// checkout is the part of a Git repository that source-controller takes. The zero value is all of it.
type checkout struct {
	// sparse are beginnings of paths, as go-git matches them.
	sparse []string
	// submodules are those that stay empty.
	submodules []string
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*(\S+)`)

func checkoutOf(key install.Key, tree *source.Tree, spec gjson.Result, at manifest.Source) (c checkout, err error) {
	if key.Kind != "GitRepository" || !spec.Exists() {
		return c, nil
	}
	for _, folder := range spec.Get("sparseCheckout").Array() {
		c.sparse = append(c.sparse, strings.TrimPrefix(folder.Str, "./"))
		onDisk, err := tree.Path(folder.Str)
		if err == nil {
			_, err = os.Lstat(onDisk)
		}
		if err != nil {
			const format = "the sparseCheckout of %s names %s, which the repository lacks"
			return c, install.Refuse(finding.SourcePathMissing, at, format, key, folder.Str)
		}
	}
	if text, err := manifest.ReadBytes(filepath.Join(tree.Dir, ".gitmodules")); err == nil && !spec.Get("recurseSubmodules").Bool() {
		for _, match := range submodulePath.FindAllSubmatch(text, -1) {
			c.submodules = append(c.submodules, path.Clean(string(match[1])))
		}
	}
	return c, nil
}

// leftOut says why the checkout lacks a file or a folder, or returns "". The path is from the root.
func (c checkout) leftOut(name string) string {
	name = filepath.ToSlash(name)
	isTaken := func(prefix string) bool {
		return strings.HasPrefix(name+"/", prefix) || strings.HasPrefix(prefix, name+"/")
	}
	switch {
	case name == "" || name == ".":
	case len(c.sparse) > 0 && !slices.ContainsFunc(c.sparse, isTaken):
		return "the GitRepository's sparseCheckout leaves it out"
	case slices.ContainsFunc(c.submodules, func(folder string) bool { return strings.HasPrefix(name, folder+"/") }):
		return "it is in a submodule, and the GitRepository does not set recurseSubmodules"
	}
	return ""
}

// require returns an error if Flux does not get a file or a folder of the tree.
func (a *artifactFiles) require(onDisk string, at manifest.Source) error {
	name := a.Relative(onDisk)
	if why := a.leftOut(name); why != "" {
		return install.Refuse(finding.SourcePathMissing, at, "%s is needed, but %s", name, why)
	}
	return refuseLink(a.Tree, onDisk, at)
}
