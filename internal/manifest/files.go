package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/inputfile"
	"github.com/willrun/willrun/internal/limit"
)

// ReadBytes is os.ReadFile within the limit for a file. Its errors are worded as PathError's.
func ReadBytes(path string) ([]byte, error) {
	file, err := inputfile.Open(path)
	if err != nil {
		return nil, PathError(err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > limit.File {
		return nil, fileTooLarge(path)
	}
	return ReadAll(path, file)
}

// ReadAll is io.ReadAll within the limit for a file. Its errors start with the name.
func ReadAll(name string, in io.Reader) ([]byte, error) {
	data, err := io.ReadAll(withinFileLimit(name, in))
	if err != nil {
		return nil, readError(name, err)
	}
	return data, nil
}

// ReadFile calls yield for each object in one file, whatever its extension.
func (r Reader) ReadFile(path string, yield func(*Object) error) error {
	file, err := inputfile.Open(path)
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

// FilesUnder lists the manifest files at any depth of a folder, in order.
func FilesUnder(folder string) ([]string, error) {
	var files []string
	// The separator makes the walk enter a folder that was named through a link.
	root := filepath.Clean(folder) + string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return PathError(err)
		case path != root && entry.IsDir() && IsToolFolder(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && IsManifestIn(root, path):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// isManifestFile goes by a file's extension, or, if it has none, by how it starts. Pipes and devices may never end, and are none.
func isManifestFile(path string) bool {
	name := filepath.Base(path)
	// kpt's package file looks like an object, and is never installed.
	if name == "Kptfile" || filepath.Ext(name) != "" && !HasManifestExtension(name) {
		return false
	}
	info, err := os.Stat(path)
	if filepath.Ext(name) != "" {
		return err != nil || info.Mode().IsRegular() // Reading it reports the error.
	}
	return err == nil && info.Mode().IsRegular() && startsAsManifest(path)
}

var (
	manifestStart = regexp.MustCompile(
		`\A(?:(?:---|#|Pulled: |Digest: |WARNING: ).*\n|\s)*(?:(?:apiVersion|kind|metadata|items):|[{\[](?s:.*)"(?:apiVersion|` +
			`policyRule|policyDefinitionId|contentVersion)")`)
	kubeconfig = regexp.MustCompile(`(?m)^(?:clusters:|kind: Config\s*$)|"kind": *"Config"`)
)

func startsAsManifest(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	text, _, err := plainText(file)
	if err != nil {
		return false
	}
	head, _ := text.Peek(readBuffer) // A short file gives what it has.
	head = bytes.TrimPrefix(head, []byte(byteOrderMark))
	return manifestStart.Match(head) && !kubeconfig.Match(head)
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

func withoutPath(err error) error {
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		return pathError.Err
	}
	return err
}
