package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// NoRevision stands for the commit or digest of files that have none. It has a commit's length.
const NoRevision = "0000000000000000000000000000000000000000"

// Tree is the files of a repository or an artifact, on disk. It is only ever read.
type Tree struct {
	Dir string
	// Revision is a commit, a digest or NoRevision.
	Revision string

	// name stands for Dir where that is in the cache, and would mean nothing to the user.
	name string
	// origins holds the shown path of each file that was copied here from another tree.
	origins map[string]string
	// targets remembers where each path leads. A build asks about the same few many times.
	targets sync.Map
}

// LocalTree is a folder of the user's.
func LocalTree(dir string) *Tree { return &Tree{Dir: dir, Revision: NoRevision} }

// LocalTree returns the same tree for a folder each time, since that remembers its links.
func (f *Fetcher) LocalTree(dir string) *Tree {
	tree, _ := once(f.trees, "local "+dir, func() (*Tree, error) { return LocalTree(dir), nil })
	return tree
}

// Path joins elements to the tree's root, and fails if the result leads outside it.
func (t *Tree) Path(elements ...string) (string, error) {
	path := filepath.Join(append([]string{t.Dir}, elements...)...)
	if !t.Holds(path) {
		return "", fmt.Errorf("%s leads outside its repository", filepath.Join(elements...))
	}
	return path, nil
}

// Holds reports whether a path stays within the tree, whatever its dots and links. The path need not exist.
func (t *Tree) Holds(path string) bool { return t.Relative(path) != "" }

// Relative returns a path from the tree's root, or "" if it is outside.
func (t *Tree) Relative(path string) string {
	relative, err := filepath.Rel(t.resolved(t.Dir), t.resolved(path))
	if err != nil || !filepath.IsLocal(relative) {
		return ""
	}
	return relative
}

// Show returns the path that the user knows a file by.
func (t *Tree) Show(path string) string {
	relative := t.Relative(path)
	switch {
	case relative == "":
		return path
	case t.origins[relative] != "":
		return t.origins[relative]
	case t.name != "":
		return filepath.Join(t.name, relative)
	}
	return filepath.Join(t.Dir, relative)
}

// ShowIn rewrites the tree's paths in a message.
func (t *Tree) ShowIn(message string) string {
	shown := t.Dir
	if t.name != "" {
		shown = t.name
		message = strings.ReplaceAll(message, t.Dir, shown)
	}
	return strings.ReplaceAll(message, resolved(t.Dir), shown)
}

func (t *Tree) resolved(path string) string {
	target, isKnown := t.targets.Load(path)
	if !isKnown {
		target = resolved(path)
		t.targets.Store(path, target)
	}
	return target.(string)
}

// resolved makes a path absolute, and follows the links in as much of it as exists.
func resolved(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if target, err := filepath.EvalSymlinks(absolute); err == nil {
		return target
	}
	if parent := filepath.Dir(absolute); parent != absolute {
		return filepath.Join(resolved(parent), filepath.Base(absolute))
	}
	return absolute
}

// chart loads a chart's folder or archive, of which no part may lie outside the tree.
func (t *Tree) chart(path string, kept *Kept) (*Chart, error) {
	if err := t.checkLinks(path, map[string]bool{}); err != nil {
		return nil, err
	}
	chart, err := kept.chartAt(path)
	if err != nil {
		return nil, errors.New(t.ShowIn(err.Error()))
	}
	chart.showAs(t.Show)
	return chart, nil
}

// checkLinks looks at every link that Helm's loader would follow.
func (t *Tree) checkLinks(path string, seen map[string]bool) error {
	if !t.Holds(path) {
		return fmt.Errorf("%s leads outside its repository", t.ShowIn(path))
	}
	target := resolved(path)
	if !isFolder(path) || seen[target] {
		return nil
	}
	seen[target] = true
	return filepath.WalkDir(path+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			return err
		}
		return t.checkLinks(path, seen)
	})
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Files lists the regular files at or below a path, relative to the tree's root and in order. Git's own are left out,
// and so are links that lead outside.
func (t *Tree) Files(under string) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(t.Dir), filepath.ToSlash(filepath.Clean(under)), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Type().IsRegular():
			files = append(files, path)
		case entry.Type()&fs.ModeSymlink != 0:
			onDisk := filepath.Join(t.Dir, path)
			if info, err := os.Stat(onDisk); err == nil && info.Mode().IsRegular() && t.Holds(onDisk) {
				files = append(files, path)
			}
		}
		return nil
	})
	return files, err
}

// Links lists the symbolic links at or below a path, relative to the tree's root.
func (t *Tree) Links(under string) []string {
	var links []string
	// Files reports what cannot be read.
	_ = fs.WalkDir(os.DirFS(t.Dir), filepath.ToSlash(filepath.Clean(under)), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			links = append(links, path)
		}
		return err
	})
	return links
}

// LinkOn returns the first symbolic link on the way from the tree's root to a path, or "".
func (t *Tree) LinkOn(path string) string {
	absolute, _ := filepath.Abs(path)
	asGiven, _ := filepath.Abs(t.Dir)
	for _, root := range slices.Compact([]string{asGiven, t.resolved(t.Dir)}) {
		relative, err := filepath.Rel(root, absolute)
		if err != nil || !filepath.IsLocal(relative) || relative == "." {
			continue
		}
		walked := ""
		for segment := range strings.SplitSeq(relative, string(filepath.Separator)) {
			walked = filepath.Join(walked, segment)
			if info, err := os.Lstat(filepath.Join(root, walked)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return walked
			}
		}
	}
	return ""
}

// NewTree makes an empty tree to be filled with Add. It lasts until Close.
func (f *Fetcher) NewTree(name string) (*Tree, error) {
	dir, err := f.temporaryFolder()
	return &Tree{Dir: dir, Revision: NoRevision, name: name, origins: map[string]string{}}, err
}

// Add writes a file into a tree from NewTree, and remembers the path by which to show it.
func (t *Tree) Add(path string, data []byte, origin string) error {
	if err := writeWithin(t.Dir, path, data); err != nil {
		return err
	}
	t.origins[filepath.Clean(path)] = origin
	return nil
}

func writeWithin(folder, path string, data []byte) error {
	if !filepath.IsLocal(path) {
		return fmt.Errorf("%s leads outside its artifact", path)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return root.WriteFile(path, data, 0o600)
}
