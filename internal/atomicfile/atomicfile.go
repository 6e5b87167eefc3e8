// Package atomicfile writes a file whole or not at all: first beside its place, and then into it by a rename.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Stage has a new file beside path filled and flushed, and returns its name. A failure leaves nothing behind.
// The umask applies to the permissions.
func Stage(path string, permissions fs.FileMode, fill func(*os.File) error) (string, error) {
	name := filepath.Join(filepath.Dir(path), ".willrun-"+rand.Text())
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return "", err
	}
	if err := errors.Join(fill(file), file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(name))
	}
	return name, nil
}

// Replace is Stage, and then puts the file in the place of path. It replaces a link, and not what that leads to.
func Replace(path string, permissions fs.FileMode, fill func(*os.File) error) error {
	staged, err := Stage(path, permissions, fill)
	if err != nil {
		return err
	}
	if err := os.Rename(staged, path); err != nil {
		return errors.Join(err, os.Remove(staged))
	}
	return nil
}

// Write is Replace with content that is at hand.
func Write(path string, content []byte, permissions fs.FileMode) error {
	return Replace(path, permissions, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

// Cause drops from an error the name of the staged file, which the user never sees.
func Cause(err error) error {
	if system := (*fs.PathError)(nil); errors.As(err, &system) {
		return system.Err
	}
	return err
}
