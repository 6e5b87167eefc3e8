package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ReadFile calls yield for each object in one file, whatever its extension.
func (r Reader) ReadFile(path string, yield func(*Object) error) error {
	file, err := os.Open(path)
	if err != nil {
		return PathError(err)
	}
	defer func() { _ = file.Close() }()
	return r.Read(path, file, yield)
}

// ReadPath reads a file, or every manifest file under a folder. A document in a folder that is no
// Kubernetes object goes to Foreign if that is set, and else to skipped.
func (r Reader) ReadPath(path string, skipped func(*ForeignError), yield func(*Object) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return PathError(err)
	}
	if !info.IsDir() {
		return r.ReadFile(path, yield)
	}
	if r.Foreign == nil {
		r.Foreign = func(_ Document, why *ForeignError) error {
			skipped(why)
			return nil
		}
	}
	files, err := FilesUnder(path)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := r.ReadFile(file, yield); err != nil {
			return err
		}
	}
	return nil
}

// FilesUnder lists the manifest files at any depth of a folder, in order, leaving out hidden ones.
func FilesUnder(folder string) ([]string, error) {
	var files []string
	// The separator makes the walk enter a folder that was named through a link.
	root := filepath.Clean(folder) + string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return PathError(err)
		case path != root && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && HasManifestExtension(path):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// HasManifestExtension reports whether a file's name says YAML or JSON, in any letter case, gzipped or not.
func HasManifestExtension(path string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	return slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
}

// PathError rewords a file system error as "PATH: cause", without the name of the system call.
func PathError(err error) error {
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		return fmt.Errorf("%s: %w", pathError.Path, pathError.Err)
	}
	return err
}
