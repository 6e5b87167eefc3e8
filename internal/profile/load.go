package profile

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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
	profiles []Profile
	// named are the platforms that the user has named, in the place of those that the cluster shows. Nil means none were.
	named []string
}

// BuiltIn returns the embedded profiles, which a test has verified.
var BuiltIn = sync.OnceValue(func() *Set {
	set := &Set{}
	names, _ := fs.Glob(builtinFiles, "builtin/*.yaml")
	for _, name := range names {
		text, _ := builtinFiles.ReadFile(name)
		parsed, err := parse("profile "+path.Base(name), text)
		if err != nil {
			panic(err)
		}
		set.profiles = append(set.profiles, parsed)
	}
	return set
})

// Load returns the built-in profiles and those in the user's files and folders, with the platforms that the user names.
func Load(paths, platforms []string) (*Set, error) {
	set := &Set{profiles: slices.Clone(BuiltIn().profiles)}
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
	return set, set.name(platforms)
}

func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, manifest.PathError(err)
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	files, err := manifest.FilesUnder(path)
	files = slices.DeleteFunc(files, func(file string) bool { return strings.EqualFold(filepath.Ext(file), ".json") })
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
	if old := s.Lookup(added.About().Name); old != nil && !slices.Contains(BuiltIn().profiles, old) && old.About().File != file {
		return fmt.Errorf("%s: %s has the name %s too", file, old.About().File, old.About().Name)
	}
	s.profiles = append(slices.DeleteFunc(s.profiles, func(old Profile) bool { return old.About().Name == added.About().Name }), added)
	return nil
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
	parsed := map[string]Profile{
		OperatorKind: &Operator{}, PlatformKind: &Platform{}, AddonKind: &Addon{}, InjectorKind: &Injector{},
	}[header.Kind]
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
func (s *Set) All() []Profile {
	return slices.SortedFunc(slices.Values(s.profiles), func(a, b Profile) int {
		return strings.Compare(a.About().Kind+a.About().Name, b.About().Kind+b.About().Name)
	})
}

// Lookup returns the profile of a name, or nil.
func (s *Set) Lookup(name string) Profile {
	if i := slices.IndexFunc(s.profiles, func(p Profile) bool { return p.About().Name == name }); i >= 0 {
		return s.profiles[i]
	}
	return nil
}

func ofKind[P Profile](s *Set) (profiles []P) {
	for _, p := range s.All() {
		if typed, fits := p.(P); fits {
			profiles = append(profiles, typed)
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
