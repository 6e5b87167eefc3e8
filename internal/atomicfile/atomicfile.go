// Package atomicfile is the one way in which willrun writes a user's file: whole or not at all, and so that it stays
// the same file to everyone else, with its owner, group, mode, attributes and links.
package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The modes of a new file, to which the umask applies. A file that exists keeps its own, unless it is to be Private.
const (
	Shared  fs.FileMode = 0o666
	Private fs.FileMode = 0o600
)

// Staged is the whole new content of a file, which has not been touched yet.
type Staged struct {
	path string
	mode fs.FileMode
	// temporary is a file beside path that can take its place. Where there can be none, content holds the text.
	temporary string
	content   bytes.Buffer
}

// Stage prepares the new content of a file, or of what a symbolic link leads to. A failure leaves nothing behind.
func Stage(path string, mode fs.FileMode, fill func(io.Writer) error) (*Staged, error) {
	staged := &Staged{path: Resolve(path), mode: mode}
	file, err := staged.createTemporary()
	if err != nil {
		return nil, err
	}
	if file == nil {
		return staged, fill(&staged.content)
	}
	staged.temporary = file.Name()
	if err := errors.Join(fill(file), file.Sync(), file.Close()); err != nil {
		staged.Discard()
		return nil, err
	}
	return staged, nil
}

// createTemporary returns no file if the old one must be overwritten in place, since a new one could not be its equal.
func (s *Staged) createTemporary() (*os.File, error) {
	name := filepath.Join(filepath.Dir(s.path), ".willrun-"+rand.Text())
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	old, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return os.OpenFile(name, flags, s.mode)
	}
	if err := Check(s.path); err != nil || hasHardLinks(old) {
		return nil, err
	}
	file, err := os.OpenFile(name, flags, Private)
	if err != nil {
		return nil, nil //nolint:nilerr // One may write a file in a folder that one may not write.
	}
	// A private file that cannot stay another user's becomes ours, since that user could read it.
	if keptOwner := takeOwner(file, old); s.mode == Private {
		return file, nil
	} else if keptOwner && file.Chmod(old.Mode()) == nil && haveSameAttributes(name, s.path) {
		return file, nil
	}
	return nil, errors.Join(file.Close(), os.Remove(name))
}

// Commit gives the file its new content. After a failure it has the old one.
func (s *Staged) Commit() error {
	if s.temporary == "" {
		return overwrite(s.path, s.mode, s.content.Bytes())
	}
	defer s.Discard()
	err := os.Rename(s.temporary, s.path)
	if _, missing := os.Stat(s.path); err == nil || missing != nil {
		return err
	}
	// Nothing can be renamed to a file that is mounted into a container.
	content, err := os.ReadFile(s.temporary)
	if err != nil {
		return err
	}
	return overwrite(s.path, s.mode, content)
}

// Discard removes what was staged, unless it has been committed.
func (s *Staged) Discard() {
	if s.temporary != "" {
		_ = os.Remove(s.temporary) // It is none of the user's files, and may be gone.
	}
}

// Replace stages and commits. A pipe, a device or standard output is simply written to.
func Replace(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	if IsStream(path) {
		return writeStream(path, fill)
	}
	staged, err := Stage(path, mode, fill)
	if err != nil {
		return err
	}
	return staged.Commit()
}

// Write is Replace with content that is at hand.
func Write(path string, content []byte, mode fs.FileMode) error {
	return Replace(path, mode, Content(content))
}

// Content fills a file with bytes that are at hand.
func Content(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// Check fails if Replace is sure to, so that a wrong path is found before a long run.
func Check(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(filepath.Dir(Resolve(path)))
		return err
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder")
	case info.Mode().Perm()&0o200 == 0 && !IsStream(path):
		return errors.New("it is read-only")
	}
	return nil
}

// Cause drops from an error the name of the staged file, which the user never sees.
func Cause(err error) error {
	if system := (*fs.PathError)(nil); errors.As(err, &system) {
		return system.Err
	}
	if system := (*os.LinkError)(nil); errors.As(err, &system) {
		return system.Err
	}
	return err
}
