// Package files holds edits to files in memory, shows them as a diff, and writes them all or none.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/willrun/willrun/internal/atomicfile"
	"github.com/willrun/willrun/internal/manifest"
)

// Set is the disk as it was first read, with edits laid over it.
type Set struct {
	// read and names are shared by all copies of a set.
	names  map[stamp][]named
	read   map[string]original
	edited map[string]edit
}

type edit struct{ saved, text []byte }

// original is a file as it was saved, and its text in UTF-8.
type original struct {
	saved, text []byte
	encoding    manifest.Encoding
	err         error
}

func readOriginal(path string) (file original) {
	if file.saved, file.err = manifest.ReadBytes(path); file.err == nil {
		var err error
		if file.text, file.encoding, err = manifest.Decode(path, file.saved); err != nil {
			// Whoever reads it says what is wrong with it, if it is meant as text at all.
			file.text, file.encoding = file.saved, manifest.Encoding{}
		}
	}
	return file
}

// encode gives the bytes to save for a new text. What the edits did not touch must come out as it was.
func (o original) encode(text []byte) ([]byte, error) {
	if again, err := o.encoding.Encode(o.text); !o.encoding.IsZipped() && (err != nil || !bytes.Equal(again, o.saved)) {
		return nil, errors.New("it mixes encodings or line ends, which an edit would not keep; save it as UTF-8")
	}
	return o.encoding.Encode(text)
}

// New returns a set with no edits.
func New() *Set {
	return &Set{names: map[stamp][]named{}, read: map[string]original{}, edited: map[string]edit{}}
}

// Clone returns a copy whose edits are its own.
func (s *Set) Clone() *Set { return &Set{names: s.names, read: s.read, edited: maps.Clone(s.edited)} }

// key gives a file one name, however it is reached: of its hard links, the first that was asked for.
func (s *Set) key(path string) string {
	key := atomicfile.Resolve(path)
	if _, read := s.read[key]; read {
		return key
	}
	info, err := os.Stat(key)
	if err != nil {
		return key
	}
	// Only files of one size and time need to be compared.
	alike := stamp{info.Size(), info.ModTime().UnixNano()}
	if index := slices.IndexFunc(s.names[alike], func(other named) bool { return os.SameFile(other.info, info) }); index >= 0 {
		return s.names[alike][index].key
	}
	s.names[alike] = append(s.names[alike], named{key, info})
	return key
}

type stamp struct{ size, modified int64 }

type named struct {
	key  string
	info fs.FileInfo
}

// Read returns a file's bytes as they would be saved with its edits. The disk is asked once for each file.
func (s *Set) Read(path string) ([]byte, error) {
	file, err := s.current(path)
	return file.saved, err
}

// Text returns a file's text in UTF-8, with its edits. The file need not exist.
func (s *Set) Text(path string) []byte {
	file, _ := s.current(path)
	return file.text
}

func (s *Set) current(path string) (edit, error) {
	key := s.key(path)
	if file, edited := s.edited[key]; edited {
		return file, nil
	}
	if _, read := s.read[key]; !read {
		s.read[key] = readOriginal(path)
	}
	return edit{s.read[key].saved, s.read[key].text}, s.read[key].err
}

// Has reports whether a file has been put, or has been read and is one that can be written back.
func (s *Set) Has(path string) bool {
	key := s.key(path)
	_, edited := s.edited[key]
	_, read := s.read[key]
	info, err := os.Stat(key)
	return edited || read && err == nil && info.Mode().IsRegular()
}

// Put gives a file a text, which is saved in the encoding that the file has. The file need not exist.
func (s *Set) Put(path string, text []byte) error {
	if _, err := s.Read(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	key := s.key(path)
	saved, err := s.read[key].encode(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	s.edited[key] = edit{saved, text}
	return nil
}

// Change is a file whose text differs from the disk's.
type Change struct {
	// Path is relative to the working folder if the file is in it.
	Path string
	// Before and After are in UTF-8.
	Before, After []byte
	New           bool

	savedBefore, savedAfter []byte
}

// Changes lists the files that differ, by path.
func (s *Set) Changes() (changes []Change) {
	for _, key := range slices.Sorted(maps.Keys(s.edited)) {
		before := s.read[key]
		if before.err == nil && bytes.Equal(before.text, s.edited[key].text) {
			continue
		}
		change := Change{Path: key, Before: before.text, After: s.edited[key].text, New: before.err != nil}
		change.savedBefore, change.savedAfter = before.saved, s.edited[key].saved
		if relative, err := filepath.Rel(atomicfile.Resolve("."), key); err == nil && filepath.IsLocal(relative) {
			change.Path = relative
		}
		changes = append(changes, change)
	}
	return changes
}
