package profile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

// AddonPrefix starts an input that names an Addon. It also starts the file name in the source of that Addon's objects.
const AddonPrefix = "addon:"

func (a *Addon) prepare() error { return nil }

// Addon returns the profile that an input such as addon:NAME means.
func (s *Set) Addon(input string) (*Addon, error) {
	addon, known := s.Lookup(strings.TrimPrefix(input, AddonPrefix)).(*Addon)
	if !known {
		return nil, fmt.Errorf("%s: no profile stands in for that add-on; there is one for %s", input, namesOf[*Addon](s))
	}
	return addon, nil
}

// Manifests returns the objects that stand in for the add-on's own.
func (a *Addon) Manifests() (objects []*manifest.Object, err error) {
	r := reading{scope: newScope(a.File)}
	for _, item := range r.list(a.Objects) {
		content, _ := item.(map[string]any)
		object, err := manifest.FromContent(content, manifest.Source{File: AddonPrefix + a.Name})
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, r.err
}

// Qualify makes a finding about the add-on's objects say what it rests on.
func (a *Addon) Qualify(found *finding.Finding) {
	mentioned := func(word string) bool { return strings.Contains(found.Message, word) }
	if found.Severity == finding.Error && !slices.ContainsFunc(a.Known, mentioned) {
		found.Severity = finding.Warning
	}
	found.CreatedBy, found.Message = a.Name, found.Message+" (this rests on "+a.Basis+")"
}
