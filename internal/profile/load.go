package profile

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/willrun/willrun/internal/manifest"
)

//go:embed builtin/*.yaml
var builtinFiles embed.FS

// Profile is an *Operator, a *Platform, an *Injector or an *Addon.
type Profile interface {
	About() *Header
	// prepare checks what the types of the fields do not, and compiles patterns.
	prepare() error
}

// About returns the header.
func (h *Header) About() *Header { return h }

// Set is the profiles of one run.
type Set struct {
	// entries are in the order of their kinds and names.
	entries []*entry
	// named are the platforms that the user has named, in the place of those that the cluster shows. Nil means none were.
	named []string
}

// BuiltIn returns the embedded profiles, which a test has verified.
var BuiltIn = sync.OnceValue(func() *Set {
	set := &Set{}
	names, _ := fs.Glob(builtinFiles, "builtin/*.yaml")
	for _, name := range names {
		text, _ := builtinFiles.ReadFile(name)
		set.put(builtInEntry(name, text))
	}
	return set
})

// Load returns the built-in profiles and those in the user's files and folders, with the platforms that the user names.
func Load(paths, platforms []string) (*Set, error) {
	set := &Set{entries: slices.Clone(BuiltIn().entries)}
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if err := set.add(file); err != nil {
				return nil, err
			}
		}
	}
	return set.On(platforms)
}

// ExamplesOf returns the path of the file with a profile's examples.
func ExamplesOf(file string) string {
	return filepath.Join(filepath.Dir(file), "testdata", filepath.Base(file))
}

// Own returns the profiles that are not built in.
func (s *Set) Own() (profiles []Profile) {
	for _, e := range s.entries {
		if e.text == nil {
			profiles = append(profiles, e.load())
		}
	}
	return profiles
}

// On returns the same profiles, with the platforms that a user names.
func (s *Set) On(platforms []string) (*Set, error) {
	set := &Set{entries: s.entries}
	return set, set.name(platforms)
}

func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, manifest.PathError(err)
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	files, err := manifest.FilesUnder(path)
	examples := map[string]bool{}
	for _, file := range files {
		examples[ExamplesOf(file)] = true
	}
	files = slices.DeleteFunc(files, func(file string) bool { return strings.EqualFold(filepath.Ext(file), ".json") || examples[file] })
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: it holds no profile (a .yaml file)", path)
	}
	return files, err
}

func (s *Set) add(file string) error {
	text, err := readProfile(file)
	if err != nil {
		return err
	}
	added, err := parse(file, text)
	if err != nil {
		return err
	} else if err := verify(added); err != nil {
		return inFile(file, err)
	}
	if old := s.Lookup(added.About().Name); old != nil && old != BuiltIn().Lookup(old.About().Name) && old.About().File != file {
		return fmt.Errorf("%s: %s has the name %s too", file, old.About().File, old.About().Name)
	}
	s.put(ownEntry(added))
	return nil
}

// put replaces the profile of the same name.
func (s *Set) put(added *entry) {
	s.entries = append(slices.DeleteFunc(s.entries, func(old *entry) bool { return old.name == added.name }), added)
	slices.SortFunc(s.entries, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
}

// readProfile returns the text of a file's one document, at its own lines.
func readProfile(file string) ([]byte, error) {
	saved, err := manifest.ReadBytes(file)
	if err != nil {
		return nil, err
	}
	documents, err := manifest.ParseDocuments(file, saved)
	if err != nil {
		return nil, err
	} else if len(documents) > 1 {
		return nil, fmt.Errorf("%s: a file holds one profile, and this one goes on after ---", documents[1].Source)
	}
	text, err := manifest.Text(file, saved)
	if err != nil || len(documents) == 0 {
		return text, err
	}
	return manifest.Alone(text, documents[0]), nil
}

func parse(file string, text []byte) (Profile, error) {
	var header struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string `yaml:"kind"`
	}
	if err := yaml.Unmarshal(text, &header); err != nil {
		return nil, inFile(file, err)
	}
	parsed := ofKindNamed(header.Kind)
	switch {
	case header.APIVersion != APIVersion && strings.HasPrefix(header.APIVersion, path.Dir(APIVersion)+"/"):
		return nil, fmt.Errorf("%s: it is a %s, and this willrun reads %s; upgrade willrun", file, header.APIVersion, APIVersion)
	case header.APIVersion != APIVersion:
		return nil, fmt.Errorf("%s: not a profile: it lacks `apiVersion: %s`", file, APIVersion)
	case parsed == nil:
		return nil, fmt.Errorf("%s: kind must be %s, %s, %s or %s", file, OperatorKind, PlatformKind, InjectorKind, AddonKind)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(parsed); err != nil {
		return nil, inFile(file, err)
	}
	var next any
	if err := decoder.Decode(&next); next != nil || err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: a file holds one profile, and this one goes on after ---", file)
	}
	parsed.About().File, parsed.About().Text = file, text
	if err := errors.Join(requireFields(parsed), parsed.prepare()); err != nil {
		return nil, inFile(file, err)
	}
	return parsed, nil
}

// ofKindNamed returns an empty profile, or nil.
func ofKindNamed(kind string) Profile {
	return map[string]Profile{OperatorKind: &Operator{}, PlatformKind: &Platform{}, AddonKind: &Addon{}, InjectorKind: &Injector{}}[kind]
}

var (
	yamlPrefix   = regexp.MustCompile(`^yaml: (unmarshal errors:\s*)?`)
	linePrefix   = regexp.MustCompile(`^line (\d+): `)
	unknownField = regexp.MustCompile(`field (\S+) not found in type \S+`)
	wrongType    = regexp.MustCompile(`cannot unmarshal !!(\w+)( .*)? into .*`)
)

// inFile words the first cause of an error as FILE:LINE: what.
func inFile(file string, err error) error {
	text, _, _ := strings.Cut(yamlPrefix.ReplaceAllString(err.Error(), ""), "\n")
	text = unknownField.ReplaceAllString(text, "there is no field $1 here")
	text = wrongType.ReplaceAllString(text, "a value of the wrong type ($1)")
	if linePrefix.MatchString(text) {
		return errors.New(file + linePrefix.ReplaceAllString(text, ":$1: "))
	}
	return errors.New(file + ": " + text)
}

// All returns the profiles by kind and name.
func (s *Set) All() (profiles []Profile) {
	for _, e := range s.entries {
		profiles = append(profiles, e.load())
	}
	return profiles
}

// Lookup returns the profile of a name, or nil.
func (s *Set) Lookup(name string) Profile {
	if i := slices.IndexFunc(s.entries, func(e *entry) bool { return e.name == name }); i >= 0 {
		return s.entries[i].load()
	}
	return nil
}

// ofKind relies on each kind's type having its name.
func ofKind[P Profile](s *Set) (profiles []P) {
	for _, e := range s.entries {
		if e.kind == reflect.TypeFor[P]().Elem().Name() {
			profiles = append(profiles, e.load().(P))
		}
	}
	return profiles
}

func namesOf[P Profile](s *Set) string {
	var names []string
	for _, p := range ofKind[P](s) {
		names = append(names, p.About().Name)
	}
	return strings.Join(names, ", ")
}
