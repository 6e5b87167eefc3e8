package azure

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure/arm"
)

// fileKind is what a definition's templateInfo or mutationInfo points at.
type fileKind struct {
	noun  string
	holds func(*manifest.Object) bool
}

var (
	templateKind = fileKind{"ConstraintTemplate", func(o *manifest.Object) bool { return isTemplate(o) && constraintKind(o) != "" }}
	mutationKind = fileKind{"mutator", isMutator}
)

func constraintKind(template *manifest.Object) string {
	return gjson.GetBytes(template.JSON, "spec.crd.spec.names.kind").String()
}

// parse returns the file's objects of this kind. There is at least one.
func (k fileKind) parse(name string, text []byte) ([]*manifest.Object, error) {
	objects, err := manifest.Reader{}.Parse(name, text)
	if err != nil {
		return nil, err
	}
	if objects = slices.DeleteFunc(objects, func(o *manifest.Object) bool { return !k.holds(o) }); len(objects) == 0 {
		return nil, fmt.Errorf("%s holds no %s", name, k.noun)
	}
	return objects, nil
}

// candidate is a local copy of the file that a URL names.
type candidate struct {
	objects []*manifest.Object
	where   string
	// version is such as v3, or "" if nothing tells.
	version string
}

// objectsOf finds a rule's template or mutators: in the definition, a library, the cluster, or at their URL.
func (r *resolver) objectsOf(ctx context.Context, rule rule, info any, kind fileKind) ([]*manifest.Object, error) {
	if content := arm.Text(info, "content"); content != "" {
		text, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(content), ""))
		if err != nil {
			return nil, fmt.Errorf("%s: the %s in %s is not base64", rule.definition.source, kind.noun, rule.definition)
		}
		return kind.parse(fmt.Sprintf("the content of %s %s", rule.definition.id.noun(), rule.definition.id.name), text)
	}
	address, err := parseAddress(arm.Text(info, "url"))
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", rule.definition.source, rule.definition, err)
	}
	candidates, err := r.inLibrary(address, kind)
	if err != nil {
		return nil, err
	}
	candidates = append(candidates, r.inCluster(rule, address, kind)...)
	for _, found := range candidates {
		if found.version == address.version || address.version == "" {
			return found.objects, nil
		}
	}
	if len(candidates) > 0 {
		r.warnOfVersion(rule, address, candidates[0])
		return candidates[0].objects, nil
	}
	var objects []*manifest.Object
	err = r.fetcher.get(ctx, address, func(text []byte) (err error) {
		objects, err = kind.parse(address.String(), text)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf(
			"the %s of %s is in no --policy-library folder, not in the cluster, and was not fetched (%w); %s; `%s` prints the definition",
			kind.noun, rule.definition, err, address.howToSave(), rule.definition.id.showCommand())
	}
	return objects, nil
}

func (r *resolver) warnOfVersion(rule rule, address address, used candidate) {
	seems := "states no version"
	if used.version != "" {
		seems = "seems to be " + used.version
	}
	r.warn(finding.AzureVersionDiffers, rule.assignment, rule.assignment.source,
		fmt.Sprintf("%s names version %s of the template %s, but was checked with %s, which %s",
			rule.definition, address.version, address.folder, used.where, seems),
		"To check with the exact one, "+address.howToSave()+".")
}

// libraryFiles are those in the folder that the URL names, or in a version's folder under it.
func (r *resolver) libraryFiles(address address) (files, versions []string) {
	for _, file := range r.library.files {
		absolute, err := filepath.Abs(file)
		if err != nil {
			absolute = file
		}
		local := splitAddress(filepath.ToSlash(absolute))
		if strings.EqualFold(local.folder, address.folder) && strings.EqualFold(stem(local.file), stem(address.file)) {
			files, versions = append(files, file), append(versions, local.version)
		}
	}
	return files, versions
}

func (r *resolver) inLibrary(address address, kind fileKind) ([]candidate, error) {
	var versioned, others []candidate
	files, versions := r.libraryFiles(address)
	for i, file := range files {
		text, err := readText(file)
		if err != nil {
			return nil, err
		}
		objects, err := kind.parse(file, text)
		if err != nil {
			return nil, err
		}
		if versions[i] != "" {
			versioned = append(versioned, candidate{objects, file, versions[i]})
		} else {
			others = append(others, candidate{objects, file, versionInName(objects[0].Name)})
		}
	}
	// A folder's name tells the version more surely than a template's does.
	return append(versioned, others...), nil
}

// inCluster finds what the add-on has installed from the same URL, for the same definition, or under the
// name that the built-in template has.
func (r *resolver) inCluster(rule rule, address address, kind fileKind) []candidate {
	var candidates []candidate
	mutatorsOf := map[Origin]int{}
	for _, object := range r.installed {
		if !kind.holds(object) {
			continue
		}
		version, named := urlInAnnotations(object, address)
		if !named && !r.serves(object, rule.definition.id) && !isBuiltIn(object.Name, address) {
			continue
		}
		origin, _ := OriginOf(object)
		if index, seen := mutatorsOf[origin]; seen && isMutator(object) {
			candidates[index].objects = append(candidates[index].objects, object)
			continue
		}
		if !named {
			version = versionInName(object.Name)
		}
		mutatorsOf[origin] = len(candidates)
		candidates = append(candidates, candidate{[]*manifest.Object{object}, "the cluster's " + object.String(), version})
	}
	return candidates
}

func urlInAnnotations(object *manifest.Object, wanted address) (version string, found bool) {
	gjson.GetBytes(object.JSON, "metadata.annotations").ForEach(func(_, value gjson.Result) bool {
		named, err := parseAddress(value.String())
		if err == nil && named.url.Host == wanted.url.Host && named.folder == wanted.folder && named.file == wanted.file {
			version, found = named.version, true
		}
		return !found
	})
	return version, found
}

// serves reports whether a mutator, a template or one of a template's constraints was installed for a definition.
func (r *resolver) serves(object *manifest.Object, definition resourceID) bool {
	names := func(o *manifest.Object) bool {
		for key, value := range gjson.GetBytes(o.JSON, "metadata.annotations").Map() {
			// A template that several definitions share numbers its annotations.
			if id, ok := parseID(value.String()); ok && strings.HasPrefix(key, definitionAnnotation) && id.mayBe(definition) {
				return true
			}
		}
		return false
	}
	kind := constraintKind(object)
	return names(object) || slices.ContainsFunc(r.installed, func(o *manifest.Object) bool {
		return isConstraint(o) && o.GVK.Kind == kind && names(o)
	})
}

// constraintFile finds the constraint that an old-style definition names.
func (r *resolver) constraintFile(ctx context.Context, address address) (name string, text []byte, err error) {
	if files, versions := r.libraryFiles(address); len(files) > 0 {
		file := files[max(0, slices.Index(versions, address.version))]
		text, err := readText(file)
		return file, text, err
	}
	err = r.fetcher.get(ctx, address, func(fetched []byte) error {
		if text = fetched; !strings.Contains(string(text), "constraints.gatekeeper.sh") {
			return errors.New("it holds no constraint")
		}
		return nil
	})
	if err != nil {
		return "", nil, fmt.Errorf("its constraint is in no --policy-library folder, and was not fetched (%w); %s",
			err, address.howToSave())
	}
	return address.String(), text, nil
}
