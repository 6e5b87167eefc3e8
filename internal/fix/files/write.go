package files

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/willrun/willrun/internal/atomicfile"
)

// Write makes all the changes or none. Each text is first written beside its file, and then takes its place
// by a rename. A file that is no longer as it was read stops everything.
func Write(changes []Change) error { return write(changes, os.Rename) }

func write(changes []Change, rename func(from, to string) error) (err error) {
	var staged, folders []string
	defer func() {
		if err == nil {
			return
		}
		// What is left of these is no part of the user's files, and the first error is the one to tell.
		slices.Reverse(folders)
		for _, path := range slices.Concat(staged, folders) {
			_ = os.Remove(path)
		}
		err = fmt.Errorf("nothing was written: %w", err)
	}()
	for _, change := range changes {
		if err := makeFolder(filepath.Dir(change.Path), &folders); err != nil {
			return err
		}
		temporary, err := stage(change.Path, change.savedAfter)
		if err != nil {
			return fmt.Errorf("%s: %w", change.Path, atomicfile.Cause(err))
		}
		staged = append(staged, temporary)
	}
	for _, change := range changes {
		text, err := os.ReadFile(change.Path)
		if change.New != errors.Is(err, fs.ErrNotExist) || !bytes.Equal(text, change.savedBefore) {
			return fmt.Errorf("%s has changed since it was read; run the command again", change.Path)
		}
	}
	for i, change := range changes {
		if err := rename(staged[i], change.Path); err != nil {
			return errors.Join(err, undo(changes[:i]))
		}
	}
	return nil
}

func makeFolder(folder string, made *[]string) error {
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(folder), made); err != nil {
		return err
	}
	*made = append(*made, folder)
	return os.Mkdir(folder, 0o755)
}

// stage writes a text beside a file, with that file's permissions.
func stage(path string, text []byte) (string, error) {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		if mode = info.Mode().Perm(); mode&0o200 == 0 {
			return "", errors.New("it is read-only")
		}
	}
	return atomicfile.Stage(path, mode, func(file *os.File) error {
		_, err := file.Write(text)
		return errors.Join(err, file.Chmod(mode))
	})
}

func undo(written []Change) (err error) {
	for _, change := range written {
		var failure error
		if change.New {
			failure = os.Remove(change.Path)
		} else if temporary, staging := stage(change.Path, change.savedBefore); staging != nil {
			failure = staging
		} else {
			failure = os.Rename(temporary, change.Path)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("but %s could not be put back: %w", change.Path, failure))
		}
	}
	return err
}
