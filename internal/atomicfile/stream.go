package atomicfile

import (
	"errors"
	"io"
	"os"
	"strings"
)

// standardStreams are taken before anything can put a filter in their place.
var standardStreams = []*os.File{os.Stdout, os.Stderr}

// IsStream reports whether a path is a pipe, a device or an open descriptor, which is written to and never replaced.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return false
	}
	isDescriptor := strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
	return !info.Mode().IsRegular() || isDescriptor || standardStream(path) != nil
}

func standardStream(path string) *os.File {
	named, _ := os.Stat(path) // What is missing is the same as no file.
	for _, stream := range standardStreams {
		if open, err := stream.Stat(); err == nil && os.SameFile(named, open) {
			return stream
		}
	}
	return nil
}

func writeStream(path string, fill func(io.Writer) error) error {
	// If it were opened again, a file that the shell has redirected to would be written from two positions.
	if stream := standardStream(path); stream != nil {
		return fill(stream)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}
