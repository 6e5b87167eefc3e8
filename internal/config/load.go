package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

// The names by which the file is found.
const (
	FileName      = ".willrun.yaml"
	OtherFileName = ".willrun.yml"
)

// Find returns the path of the file for the current folder, or "". It looks in the folders above only
// within a Git checkout, since any others may be anybody's.
func Find() (string, error) {
	var nearest string
	for folder := "."; ; folder = filepath.Join(folder, "..") {
		for _, name := range []string{FileName, OtherFileName} {
			path := filepath.Join(folder, name)
			if _, err := os.Lstat(path); err != nil {
				continue
			} else if nearest != "" && filepath.Dir(nearest) == folder {
				return "", fmt.Errorf("there are both %s and %s; keep one", nearest, path)
			} else if nearest == "" {
				nearest = path
			}
		}
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil || nearest != "" && filepath.Dir(nearest) == "." {
			return nearest, nil
		}
		if absolute, err := filepath.Abs(folder); err != nil || absolute == filepath.Dir(absolute) {
			return "", err
		}
	}
}

// Load reads a file, and reports all its faults at once.
func Load(path string) (*Config, error) {
	data, err := manifest.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Load for a file's text.
func Parse(path string, data []byte) (*Config, error) {
	document, err := manifest.ParseDocument(path, data)
	if err != nil {
		return nil, err
	}
	config := &Config{File: path, document: document}
	root, found := gjson.ParseBytes(document.JSON), &faults{document: document}
	switch version := root.Get("version"); {
	case !root.IsObject() || !version.Exists():
		return nil, fmt.Errorf("%s: a configuration starts with `version: %d`; `willrun init` drafts one", path, Version)
	case version.Type == gjson.Number && version.Num > Version:
		found.add("version", "the file has format %s, and this willrun reads %d; upgrade willrun", version.Raw, Version)
	case version.Raw != fmt.Sprint(Version):
		found.add("version", "it must be the number %d", Version)
	default:
		shapeOf(reflect.TypeFor[Config](), "").check(root, "", found)
	}
	if len(found.errors) == 0 {
		if err := json.Unmarshal(document.JSON, config); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		config.validate(found)
	}
	if len(found.errors) > 0 {
		return nil, errors.Join(found.errors...)
	}
	return config, nil
}

// faults gathers what is wrong with a file.
type faults struct {
	document manifest.Document
	errors   []error
}

func (f *faults) add(path, format string, args ...any) {
	f.errors = append(f.errors, fmt.Errorf("%s: %s: %s", f.document.Locate(path), path, fmt.Sprintf(format, args...)))
}

// Locate returns where an entry of one of the lists is written.
func (c *Config) Locate(list string, index int) finding.Location {
	return finding.Location(c.document.Locate(entry(list, index)))
}

func entry(list string, index int) string { return fmt.Sprintf("%s[%d]", list, index) }

// Path spells a path of the file, which is from the file's folder, as one from the current folder. A URL stays.
func (c *Config) Path(path string) string {
	if filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path
	} else if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	} else if path = filepath.Join(filepath.Dir(c.File), filepath.FromSlash(path)); path == "-" {
		return "." + string(filepath.Separator) + path
	}
	return path
}

// Paths is Path for each.
func (c *Config) Paths(paths []string) (spelt []string) {
	for _, path := range paths {
		spelt = append(spelt, c.Path(path))
	}
	return spelt
}

// SourceFlags gives the sources as --source takes them.
func (c *Config) SourceFlags() (flags []string) {
	for _, source := range c.Sources {
		flags = append(flags, source.URL+"="+c.Path(source.Path))
	}
	return flags
}
