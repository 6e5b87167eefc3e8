package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// KindNamed takes KIND.GROUP, or a kind of the core group or of the profile's own.
func (w *Wiring) KindNamed(name string) schema.GroupKind {
	kind := schema.ParseGroupKind(name)
	if kind.Group == "" && !kube.Scheme.Recognizes(corev1.SchemeGroupVersion.WithKind(name)) {
		kind.Group = w.Group
	}
	return kind
}

func (w *Wiring) kindsNamed(at string, names ...string) (kinds []schema.GroupKind, err error) {
	for _, name := range names {
		kind := w.KindNamed(name)
		if !kindName.MatchString(kind.Kind) {
			return nil, fmt.Errorf("%s: %q is no kind; write KIND or KIND.GROUP", at, name)
		} else if kind.Group == "" && !kube.Scheme.Recognizes(corev1.SchemeGroupVersion.WithKind(name)) {
			return nil, fmt.Errorf("%s: write %s as KIND.GROUP, or give the profile a group", at, name)
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

var kindName = regexp.MustCompile(`^[A-Za-z]\w*$`)

func (w *Wiring) prepare() (err error) {
	if c := w.Controller; c != nil {
		if c.Others != "" {
			if c.others, err = regexp.Compile(c.Others); err != nil {
				return fmt.Errorf("controller.others: %w", err)
			}
		}
		if slices.ContainsFunc(c.Kinds, func(name string) bool { return w.KindNamed(name).Group == "" }) {
			return errors.New("controller.kinds: write each as KIND.GROUP, or give the profile a group")
		}
	}
	for i := range w.References {
		err = cmp.Or(err, w.References[i].prepare(w, fmt.Sprintf("references[%d]", i)))
	}
	for i := range w.Makes {
		err = cmp.Or(err, w.Makes[i].prepare(w, fmt.Sprintf("makes[%d]", i)))
	}
	for i := range w.Rights {
		right, at := &w.Rights[i], fmt.Sprintf("rights[%d]", i)
		kinds, kindErr := w.kindsNamed(at+".for", right.For...)
		right.ForKinds, err = kinds, cmp.Or(err, kindErr, right.prepare(at, right.Account))
		isSelected := func(kind schema.GroupKind) bool { return w.SelectorOf(kind) != nil }
		if right.Account != "" && !slices.ContainsFunc(kinds, isSelected) {
			err = cmp.Or(err, errors.New(at+": account needs a reference with selectedBy for its kind"))
		}
	}
	return err
}

// SelectorOf returns the reference that says what must select the objects of a kind, or nil.
func (w *Wiring) SelectorOf(kind schema.GroupKind) *Reference {
	for i, r := range w.References {
		if r.SelectedBy != nil && slices.Contains(r.FromKinds, kind) {
			return &w.References[i]
		}
	}
	return nil
}

func (r *Reference) prepare(w *Wiring, at string) (err error) {
	targets := slices.DeleteFunc([]Words{r.Names, r.Selects, r.SelectedBy}, func(kinds Words) bool { return len(kinds) == 0 })
	switch {
	case len(targets) != 1:
		return errors.New(at + ": it needs exactly one of names, selects and selectedBy")
	case r.Names == nil && (r.Allows != nil || r.Where != nil || r.TheOnly != "" || r.Ignore != nil || r.Required):
		return errors.New(at + ": allows, where, theOnly, ignore and required go with names")
	case r.Names != nil && r.In != nil:
		return errors.New(at + ": in goes with selects or selectedBy")
	case r.SelectedBy != nil && r.Ports != "":
		return errors.New(at + ": ports goes with names or selects")
	}
	if r.FromKinds, err = w.kindsNamed(at+".from", r.From...); err != nil {
		return err
	}
	r.ToKinds, err = w.kindsNamed(at, targets[0]...)
	paths := slices.Concat(r.Fields(), r.In.paths(), r.Allows.paths(), slices.Collect(maps.Keys(r.Where)))
	return cmp.Or(err, r.Fact.prepare(at, append(paths, r.Ports)...))
}

// Fields returns Field as paths.
func (r *Reference) Fields() []Path { return pathsOf(r.Field) }

func pathsOf(words Words) (paths []Path) {
	for _, word := range words {
		paths = append(paths, Path(word))
	}
	return paths
}

func (s *Scope) paths() []Path {
	if s == nil {
		return nil
	}
	return append(pathsOf(s.Selector), s.All, s.Names, s.Patterns)
}

func (m *Maker) prepare(w *Wiring, at string) (err error) {
	if m.FromKinds, err = w.kindsNamed(at+".from", m.From...); err != nil {
		return err
	}
	made, err := w.kindsNamed(at+".kind", cmp.Or(m.Kind, secretKind.Kind))
	if err != nil {
		return err
	}
	m.MadeKind = made[0]
	paths := slices.Concat(patternPaths(m.Name), patternPaths(m.Keys), m.In.paths(), slices.Collect(maps.Keys(m.MoreKeysIf)))
	if m.From == nil && len(paths) > 0 {
		return errors.New(at + ": it uses fields, and so needs from")
	}
	return m.Fact.prepare(at, paths...)
}

func patternPaths(patterns Words) (paths []Path) {
	for _, pattern := range patterns {
		paths = append(paths, Pattern(pattern).Paths()...)
	}
	return paths
}

func (f *Fact) prepare(at string, paths ...Path) (err error) {
	for _, field := range slices.AppendSeq(slices.AppendSeq(paths, maps.Keys(f.When)), maps.Keys(f.Unless)) {
		if field != "" && !wholePath.MatchString(string(field)) {
			return fmt.Errorf("%s: %q is no path; write it as in spec.a.b or metadata.labels[example.com/key]", at, field)
		}
	}
	if f.Versions == "" {
		return nil
	}
	if f.versions, err = semver.NewConstraint(f.Versions); err != nil {
		return fmt.Errorf("%s.versions: %w", at, err)
	}
	return nil
}

// Applies reports whether an object meets when and unless. It does not if they cannot be decided.
func (f *Fact) Applies(content any) (applies, decided bool) {
	met, whenDecided := f.When.Met(content)
	excepted, unlessDecided := f.Unless.Met(content)
	decided = whenDecided && unlessDecided
	return decided && met == len(f.When) && excepted == 0, decided
}

// IsFor reports whether the rule holds for a version of the add-on. One that is not known counts as the newest.
func (f *Fact) IsFor(version string) bool {
	return isFor(f.versions, version)
}

// Controls reports whether objects of a kind do nothing without the add-on.
func (w *Wiring) Controls(kind schema.GroupKind) bool {
	return w.Controller != nil && slices.ContainsFunc(w.Controller.Kinds, func(name string) bool {
		own := w.KindNamed(name)
		return own.Group == kind.Group && matchesAny([]string{own.Kind}, kind.Kind)
	})
}

// IsOther reports whether an image is of another program that acts on the controller's kinds.
func (c *Controller) IsOther(image string) bool {
	return c != nil && c.others != nil && c.others.MatchString(image)
}

// Watch is what an instance's settings say of where it acts.
type Watch struct {
	// Namespaces is nil for all but those of Except.
	Namespaces, Except []string
	Home, Class, Lock  string
}

// Has reports whether a namespace is watched.
func (w Watch) Has(namespace string) bool {
	return slices.Contains(w.Namespaces, namespace) || w.Namespaces == nil && !slices.Contains(w.Except, namespace)
}

// Watch works out the controller's settings for a kind, which may be "". It fails if one is hidden.
func (i *Instance) Watch(kind string) (Watch, error) {
	c, r := i.Profile.Controller, reading{scope: i.scope}
	if c == nil {
		return Watch{}, nil
	}
	list := func(t Template) []string {
		names := strings.FieldsFunc(r.text(t), func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
		if len(names) == 0 || slices.Contains(names, "*") {
			return nil
		}
		return names
	}
	watch := Watch{Namespaces: list(c.NamespacesOf[kind]), Home: r.text(c.Home), Class: r.text(c.Class), Lock: r.text(c.Lock)}
	if watch.Namespaces == nil {
		watch.Namespaces, watch.Except = list(c.Namespaces), list(c.Except)
	}
	if r.err != nil {
		return Watch{}, errors.New(brief(r.err))
	}
	return watch, nil
}
