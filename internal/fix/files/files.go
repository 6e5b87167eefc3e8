// Package files holds edits to files in memory, shows them as a diff, and writes them all or none.
package files

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Set is the disk as it was first read, with edits laid over it.
type Set struct {
	// read is shared by all copies of a set.
	read   map[string]original
	edited map[string][]byte
}

type original struct {
	text []byte
	err  error
}

// New returns a set with no edits.
func New() *Set { return &Set{read: map[string]original{}, edited: map[string][]byte{}} }

// Clone returns a copy whose edits are its own.
func (s *Set) Clone() *Set { return &Set{read: s.read, edited: maps.Clone(s.edited)} }

// resolve gives a file one name, however it is reached. The file need not exist.
func resolve(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	if target, err := filepath.EvalSymlinks(absolute); err == nil {
		return target
	} else if parent := filepath.Dir(absolute); parent != absolute {
		return filepath.Join(resolve(parent), filepath.Base(absolute))
	}
	return absolute
}

// Read returns a file's text with its edits. The disk is asked once for each file.
func (s *Set) Read(path string) ([]byte, error) {
	key := resolve(path)
	if text, edited := s.edited[key]; edited {
		return text, nil
	}
	if _, read := s.read[key]; !read {
		text, err := os.ReadFile(path)
		s.read[key] = original{text, err}
	}
	return s.read[key].text, s.read[key].err
}

// Text is Read for a file that need not exist.
func (s *Set) Text(path string) []byte {
	text, _ := s.Read(path)
	return text
}

// Has reports whether a file has been put, or has been read and is one that can be written back.
func (s *Set) Has(path string) bool {
	key := resolve(path)
	_, edited := s.edited[key]
	_, read := s.read[key]
	info, err := os.Stat(key)
	return edited || read && err == nil && info.Mode().IsRegular()
}

// Put gives a file a text. The file need not exist.
func (s *Set) Put(path string, text []byte) error {
	if _, err := s.Read(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.edited[resolve(path)] = text
	return nil
}

// Change is a file whose text differs from the disk's.
type Change struct {
	// Path is relative to the working folder if the file is in it.
	Path          string
	Before, After []byte
	New           bool
}

// Changes lists the files that differ, by path.
func (s *Set) Changes() (changes []Change) {
	for _, key := range slices.Sorted(maps.Keys(s.edited)) {
		before := s.read[key]
		if before.err == nil && bytes.Equal(before.text, s.edited[key]) {
			continue
		}
		change := Change{Path: key, Before: before.text, After: s.edited[key], New: before.err != nil}
		if relative, err := filepath.Rel(resolve("."), key); err == nil && filepath.IsLocal(relative) {
			change.Path = relative
		}
		changes = append(changes, change)
	}
	return changes
}
