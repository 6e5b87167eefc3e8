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

// Write makes all the changes or none. Every text is staged before any file is touched, and a file that is no longer as
// it was read stops everything.
func Write(changes []Change) error { return write(changes, (*atomicfile.Staged).Commit) }

func write(changes []Change, commit func(*atomicfile.Staged) error) (err error) {
	var staged []*atomicfile.Staged
	var folders []string
	defer func() {
		if err == nil {
			return
		}
		for _, file := range staged {
			file.Discard()
		}
		for _, folder := range slices.Backward(folders) {
			_ = os.Remove(folder) // The first error is the one to tell.
		}
		err = fmt.Errorf("nothing was written: %w", err)
	}()
	for _, change := range changes {
		if err := makeFolder(filepath.Dir(change.Path), &folders); err != nil {
			return err
		}
		file, err := atomicfile.Stage(change.Path, atomicfile.Shared, atomicfile.Content(change.savedAfter))
		if err != nil {
			return fmt.Errorf("%s: %w", change.Path, atomicfile.Cause(err))
		}
		staged = append(staged, file)
	}
	for _, change := range changes {
		text, err := os.ReadFile(change.Path)
		if change.New != errors.Is(err, fs.ErrNotExist) || !bytes.Equal(text, change.savedBefore) {
			return fmt.Errorf("%s has changed since it was read; run the command again", change.Path)
		}
	}
	for i, change := range changes {
		if err := commit(staged[i]); err != nil {
			return errors.Join(fmt.Errorf("%s: %w", change.Path, atomicfile.Cause(err)), undo(changes[:i]))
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

func undo(written []Change) (err error) {
	for _, change := range written {
		var failure error
		if change.New {
			failure = os.Remove(change.Path)
		} else {
			failure = atomicfile.Write(change.Path, change.savedBefore, atomicfile.Shared)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("but %s could not be put back: %w", change.Path, failure))
		}
	}
	return err
}
