// Package inputfile keeps the list of the files that this process has read, so that no output replaces one.
package inputfile

import (
	"os"
	"sync"
)

// Use is what a run has done with a file.
type Use int

// A file is Loaded if it only came along with an input, as a chart's README does.
const (
	Untouched Use = iota
	Loaded
	Read
)

type record struct {
	path string
	use  Use
}

// records is a set. It belongs to the process, and not to an engine: an output must not replace what any of them has read.
// No result depends on it.
var records sync.Map

// Open opens a file and records that it is read.
func Open(path string) (*os.File, error) {
	Record(Read, path)
	return os.Open(path)
}

// Record is for files that a library opens. They need not exist.
func Record(use Use, paths ...string) {
	for _, path := range paths {
		records.Store(record{path, use}, nil)
	}
}

// Paths lists the files as they were named, in no order.
func Paths() (paths []string) {
	for key := range records.Range {
		paths = append(paths, key.(record).path)
	}
	return paths
}

// UseOf returns the most that was done with a file, under any of its names. Standard input counts as read.
func UseOf(path string) (most Use) {
	asked, err := os.Stat(path)
	if err != nil {
		return Untouched
	}
	if stdin, err := os.Stdin.Stat(); err == nil && os.SameFile(asked, stdin) {
		return Read
	}
	for key := range records.Range {
		if info, err := os.Stat(key.(record).path); err == nil && os.SameFile(asked, info) {
			most = max(most, key.(record).use)
		}
	}
	return most
}
