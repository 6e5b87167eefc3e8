package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// overwrite writes in place. It grows the file first, so that a full disk shows before any old byte is touched.
func overwrite(path string, mode fs.FileMode, content []byte) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if mode == Private {
		if err := file.Chmod(Private); err != nil {
			return err
		}
	}
	old, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	common := min(len(old), len(content))
	if _, err := file.Write(content[common:]); err != nil {
		return errors.Join(err, file.Truncate(int64(len(old))))
	}
	if err := file.Sync(); err != nil {
		return errors.Join(err, file.Truncate(int64(len(old))))
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if written, err := file.Write(content[:common]); err != nil {
		_, undoing := file.WriteAt(old[:written], 0)
		return errors.Join(err, undoing, file.Truncate(int64(len(old))))
	}
	return errors.Join(file.Truncate(int64(len(content))), file.Sync())
}
