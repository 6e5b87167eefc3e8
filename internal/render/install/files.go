package install

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/source"
)

// Files reads and fetches for one pass over the inputs.
type Files struct {
	Ctx     context.Context
	Fetcher *source.Fetcher
	Offline bool
	Stdin   io.Reader
	// ReadFile, unless it is nil, takes the place of the disk.
	ReadFile func(path string) ([]byte, error)
	// Pipes, unless it is nil, keeps what can be read only once.
	Pipes map[string][]byte
	// GeneratedFrom gives, for a ConfigMap or Secret that a generator made, the file that each key came from.
	GeneratedFrom map[manifest.Source]map[string]string

	// Revision, unless it is nil, is a *helm.Revision.
	Revision any
	// Builds, unless it is nil, is a kustomize.Builds.
	Builds any
	// Ahead, unless it is nil, is a *helm.Ahead. While Rehearsing, a chart's render is only started there.
	Ahead      any
	Rehearsing bool

	// claimed holds the files that installers read. It is nil but in a survey.
	claimed   map[string]bool
	readStdin bool
}

// ForSurvey returns the files of a first, quick pass, which only finds out what installers read. It fetches no chart.
func (f *Files) ForSurvey() *Files {
	survey := *f
	survey.claimed = map[string]bool{}
	return &survey
}

// Surveying reports whether this pass is a survey.
func (f *Files) Surveying() bool { return f.claimed != nil }

// Claim notes that an installer reads a file.
func (f *Files) Claim(path string) {
	if f.Surveying() {
		f.claimed[RealPath(path)] = true
	}
}

// IsClaimed reports whether an installer has read a file in this survey.
func (f *Files) IsClaimed(path string) bool { return f.claimed[RealPath(path)] }

// ReadStdin reads standard input, which may be named once.
func (f *Files) ReadStdin() ([]byte, error) {
	switch {
	case f.readStdin:
		return nil, errors.New("standard input (-) is named twice")
	case f.Stdin == nil:
		return nil, errors.New("there is no standard input to read")
	}
	f.readStdin = true
	return f.readPipe(manifest.StdinName, func() ([]byte, error) { return manifest.ReadAll(manifest.StdinName, f.Stdin) })
}

// Read reads a file that the command line names, which may be a shell's <(command).
func (f *Files) Read(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return f.readPipe(path, func() ([]byte, error) { return manifest.ReadBytes(path) })
	}
	read := manifest.ReadBytes
	if f.ReadFile != nil {
		read = f.ReadFile
	}
	data, err := read(path)
	return data, manifest.PathError(err)
}

// pipesLock guards Files.Pipes, which the clusters of a fleet share.
var pipesLock sync.Mutex

func (f *Files) readPipe(name string, read func() ([]byte, error)) ([]byte, error) {
	pipesLock.Lock()
	defer pipesLock.Unlock()
	if data, kept := f.Pipes[name]; kept {
		return data, nil
	}
	data, err := read()
	if err != nil {
		return nil, err
	}
	if f.Pipes != nil {
		f.Pipes[name] = data
	}
	return data, nil
}

// IsFile is false for a folder, and for what cannot be read.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// RealPath is absolute and has no links, as far as the path exists.
func RealPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// IsGlob reports whether a path has wildcards.
func IsGlob(pattern string) bool {
	return !strings.Contains(pattern, "://") && strings.ContainsAny(pattern, "*?[")
}

// FolderIn returns a folder of a tree on disk, or refuses the field that names it.
func FolderIn(tree *source.Tree, path string, at manifest.Source) (string, error) {
	folder, err := tree.Path(path)
	if err != nil {
		return "", Refuse(finding.SourcePathMissing, at, "%v", err)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", Refuse(finding.SourcePathMissing, at, "there is no folder %s", tree.Show(folder))
	}
	return folder, nil
}
