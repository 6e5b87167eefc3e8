package azure

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure/arm"
)

// library holds the definitions, initiatives and template files of the --policy-library folders.
type library struct {
	// assumed are the definitions and initiatives among the assumed documents, the last first.
	assumed     []*resource
	definitions []*resource
	files       []string
	// unreadable lists files that seem to hold a definition but cannot be read.
	unreadable []error
}

func openLibrary(folders []string) (*library, error) {
	opened := &library{}
	for _, folder := range folders {
		info, err := os.Stat(folder)
		if err != nil {
			return nil, fmt.Errorf("--policy-library %w", manifest.PathError(err))
		}
		files := []string{folder}
		if info.IsDir() {
			if files, err = manifest.FilesUnder(folder); err != nil {
				return nil, fmt.Errorf("--policy-library %w", err)
			}
		}
		opened.files = append(opened.files, files...)
	}
	for _, file := range opened.files {
		if err := opened.read(file); limit.IsExceeded(err) {
			return nil, err
		} else if err != nil {
			opened.unreadable = append(opened.unreadable, err)
		}
	}
	return opened, nil
}

func readText(file string) ([]byte, error) {
	saved, err := manifest.ReadBytes(file)
	if err != nil {
		return nil, err
	}
	return manifest.Text(file, saved)
}

func (l *library) read(file string) error {
	text, err := readText(file)
	if err != nil {
		return err
	}
	// Most YAML in a library is Kubernetes' own.
	plain := bytes.ToLower(text)
	if !bytes.Contains(plain, []byte("policyrule")) && !bytes.Contains(plain, []byte("policydefinitions")) {
		return nil
	}
	reader := manifest.Reader{Foreign: func(document manifest.Document, _ *manifest.ForeignError) error {
		for _, item := range itemsOf(document) {
			switch item.shape {
			case definitionType, initiativeType:
				l.definitions = append(l.definitions, item.resource())
			case templateShape:
				deployed, _ := item.deploy(nil)
				for _, found := range deployed {
					// Where a library's template is deployed is anyone's guess.
					found.id.scope = unstatedScope
					l.definitions = append(l.definitions, found)
				}
			}
		}
		return nil
	}}
	_, err = reader.Parse(file, text)
	return err
}

// find returns the newest version that the pin allows. Failing that it returns the nearest, and false.
func (l *library) find(id resourceID, pin string) (*resource, bool, error) {
	assumed, stored := named(l.assumed, id), named(l.definitions, id)
	if index := slices.IndexFunc(assumed, func(r *resource) bool { return versionOf(r).satisfies(pin) }); index >= 0 {
		return assumed[index], true, nil
	}
	allowed := slices.DeleteFunc(slices.Clone(stored), func(r *resource) bool { return !versionOf(r).satisfies(pin) })
	if len(allowed) > 0 {
		return slices.MaxFunc(allowed, func(a, b *resource) int { return versionOf(a).compare(versionOf(b)) }), true, nil
	}
	if others := slices.Concat(assumed, stored); len(others) > 0 {
		major := parseVersion(pin).numbers[0]
		distance := func(r *resource) int { return max(versionOf(r).numbers[0]-major, major-versionOf(r).numbers[0]) }
		return slices.MinFunc(others, func(a, b *resource) int {
			return cmp.Or(distance(a)-distance(b), versionOf(b).compare(versionOf(a)))
		}), false, nil
	}
	why := fmt.Sprintf("its %s %s is in no --policy-library folder; save it there with `%s > %s.json`",
		id.noun(), id.name, id.showCommand(), id.name)
	if len(l.unreadable) > 0 {
		why += fmt.Sprintf(" (or it is in a file that cannot be read: %v)", l.unreadable[0])
	}
	return nil, false, errors.New(why)
}

func named(resources []*resource, id resourceID) []*resource {
	return slices.DeleteFunc(slices.Clone(resources), func(r *resource) bool { return !r.id.mayBe(id) })
}

// version is that of a definition, or a pin such as 6.*.*-preview. A number that is left open is -1.
type version struct {
	text    string
	numbers [3]int
}

func parseVersion(text string) version {
	parsed := version{text: text, numbers: [3]int{-1, -1, -1}}
	release, _, _ := strings.Cut(text, "-")
	for i, part := range strings.SplitN(release, ".", 3) {
		if number, err := strconv.Atoi(part); err == nil {
			parsed.numbers[i] = number
		}
	}
	return parsed
}

func versionOf(r *resource) version {
	return parseVersion(cmp.Or(r.id.version, arm.Text(r.properties, "version"), arm.Text(r.properties, "metadata", "version")))
}

func (v version) compare(other version) int { return slices.Compare(v.numbers[:], other.numbers[:]) }

// satisfies ignores a suffix such as -preview: Azure carries a pin over when its definition leaves preview.
// A definition that states no version has only one.
func (v version) satisfies(pin string) bool {
	for i, wanted := range parseVersion(pin).numbers {
		if wanted >= 0 && v.numbers[i] >= 0 && wanted != v.numbers[i] {
			return false
		}
	}
	return true
}
