package source

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/willrun/willrun/internal/atomicfile"
)

// cache is a folder whose entries appear whole, by a rename, so that it needs no lock.
type cache struct{ folder string }

// CacheFolder is the root of all that willrun caches, or "" if there is none.
func CacheFolder() string { return userCache().folder }

func userCache() cache {
	if folder := os.Getenv("WILLRUN_CACHE_DIR"); folder != "" {
		return cache{resolved(folder)}
	}
	if folder, err := os.UserCacheDir(); err == nil {
		return cache{filepath.Join(folder, "willrun")}
	}
	// With no home folder there is no cache: a shared temporary folder could hold anybody's files.
	return cache{}
}

// path hashes the key, which comes from the input and may hold credentials or dots.
func (c cache) path(section, key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(c.folder, section, hex.EncodeToString(sum[:16]))
}

func (c cache) read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil || c.folder == "" {
		return nil, ErrOffline
	}
	return data, nil
}

// write does its best: a cache that cannot be written makes the next run slower, not this one wrong.
func (c cache) write(path string, data []byte) {
	if c.folder != "" && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = atomicfile.Write(path, data, 0o600)
	}
}

// latest fetches something that can change, and keeps it for runs that are offline.
func (f *Fetcher) latest(path string, fetch func() ([]byte, error)) ([]byte, error) {
	if f.offline {
		return f.cache.read(path)
	}
	data, err := fetch()
	if err == nil {
		f.cache.write(path, data)
	}
	return data, err
}

// keptFolder returns a folder whose content never changes, and fills it first if no run has yet.
func (f *Fetcher) keptFolder(path string, fill func(dir string) error) (string, error) {
	if f.cache.folder != "" && isFolder(path) {
		return path, nil
	}
	partial, err := f.cache.partialFolder(path)
	if err != nil {
		dir, err := f.temporaryFolder()
		if err != nil {
			return "", err
		}
		return dir, fill(dir)
	}
	defer func() { _ = os.RemoveAll(partial) }()
	if err := fill(partial); err != nil {
		return "", err
	}
	// The rename fails if another run was first, and its folder is as good.
	if err := os.Rename(partial, path); err != nil && !isFolder(path) {
		return "", err
	}
	return path, nil
}

func (c cache) partialFolder(path string) (string, error) {
	if c.folder == "" {
		return "", os.ErrNotExist
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(filepath.Dir(path), ".partial-*")
}

func (f *Fetcher) temporaryFolder() (string, error) {
	dir, err := os.MkdirTemp("", "willrun-*")
	if err == nil {
		f.temporary = append(f.temporary, dir)
	}
	return dir, err
}

// Close removes the trees that were made for this run alone.
func (f *Fetcher) Close() {
	for _, dir := range f.temporary {
		_ = os.RemoveAll(dir)
	}
}
