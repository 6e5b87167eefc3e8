package source

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
)

// cache is a folder whose entries appear whole, by a rename, so that it needs no lock.
type cache struct{ folder string }

func userCache() cache {
	if folder := os.Getenv("WILLRUN_CACHE_DIR"); folder != "" {
		return cache{folder}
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
	if c.folder == "" || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if closeErr := file.Close(); err == nil && closeErr == nil {
		_ = os.Rename(file.Name(), path)
	}
}
