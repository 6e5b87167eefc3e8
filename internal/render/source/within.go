package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/willrun/willrun/internal/manifest"
)

// CheckWithin fails if a path leads out of root, by its dots or through a link. The path need not exist.
// The root "" confines nothing.
func CheckWithin(root, path string) error {
	if root == "" {
		return nil
	}
	if relative, err := filepath.Rel(resolved(root), resolved(path)); err != nil || !filepath.IsLocal(relative) {
		return fmt.Errorf("%s leads outside its repository", path)
	}
	return nil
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

// LoadChartWithin loads a chart's folder or archive, of which no part may lie outside root.
func LoadChartWithin(root, path string) (*Chart, error) {
	if err := CheckWithin(root, path); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, manifest.PathError(err)
	}
	if !info.IsDir() {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, manifest.PathError(err)
		}
		return LoadChartArchive(path, data)
	}
	if err := checkLinks(root, path, map[string]bool{}); err != nil {
		return nil, err
	}
	return LoadChartFolder(path)
}

// checkLinks looks at every link that Helm's loader would follow.
func checkLinks(root, folder string, seen map[string]bool) error {
	target := resolved(folder)
	if root == "" || seen[target] {
		return nil
	}
	seen[target] = true
	return filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			return manifest.PathError(err)
		}
		if err := CheckWithin(root, path); err != nil {
			return err
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return checkLinks(root, path, seen)
		}
		return nil
	})
}
