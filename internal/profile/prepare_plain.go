package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// mainComponent is the workload of detect.
const mainComponent = "main"

// preparePlain parses the subjects of the plain format.
func (o *Operator) preparePlain() (err error) {
	for _, name := range slices.Sorted(maps.Keys(o.Components)) {
		if o.Components[name] == nil || name == mainComponent {
			return fmt.Errorf("components.%s: it needs an image, and another name than %s", name, mainComponent)
		}
		err = cmp.Or(err, within("components."+name, o.Components[name].prepare()))
	}
	for _, name := range slices.Sorted(maps.Keys(o.Files)) {
		err = cmp.Or(err, within("files."+name, o.Files[name].prepare(o, name)))
	}
	names := map[string]bool{}
	for i := range o.Rules {
		rule := &o.Rules[i]
		if names[rule.Name] {
			return fmt.Errorf("two rules have the name %s", rule.Name)
		}
		earlier := o.uses
		names[rule.Name], err = true, cmp.Or(err, within("rule "+rule.Name, rule.prepare(o)))
		if rule.Sensitive {
			o.uses = earlier // Snapshots keep what the uses name.
		}
	}
	for i := range o.Pods {
		err = cmp.Or(err, within("pods "+o.Pods[i].Name, o.Pods[i].prepare(o)))
	}
	for i := range o.Registers {
		err = cmp.Or(err, within(fmt.Sprintf("registers[%d]", i), o.Registers[i].prepare(o)))
	}
	return err
}

// within says where an error is, unless it has a line.
func within(where string, err error) error {
	if err == nil || linePrefix.MatchString(err.Error()) {
		return err
	}
	return fmt.Errorf("%s: %w", where, err)
}

func (f *File) prepare(o *Operator, name string) (err error) {
	switch {
	case isSubjectWord(name) || !variableName.MatchString(strings.ReplaceAll(name, "-", "")):
		return errors.New("a file cannot have that name")
	case f == nil || f.Flag == nil && f.Env == "" && f.Path == nil && f.ConfigMap+f.Secret == "":
		return errors.New("it needs a flag, env, path, configMap or secret")
	case (f.ConfigMap+f.Secret == "") != (f.Key == "") || f.ConfigMap != "" && f.Secret != "":
		return errors.New("key goes with one of configMap and secret")
	}
	p := parser{o, &Circumstances{}}
	if f.Key != "" {
		f.holder, err = p.phrase(f.ConfigMap+f.Secret, itsValue)
	}
	for _, flag := range f.Flag {
		o.uses = append(o.uses, use{subject: &subject{word: "flag", name: flag}, about: p.about, need: itsValue})
	}
	if f.Env != "" {
		o.uses = append(o.uses, use{subject: &subject{word: "env", name: f.Env}, about: p.about, need: itsValue})
	}
	return err
}

func (c *Circumstances) prepare(o *Operator) (err error) {
	p := parser{o, c}
	if c.forKinds, err = o.kindsNamed("for", c.For...); err != nil {
		return err
	}
	if c.Component == nil {
		c.Component = Words{mainComponent}
	}
	for _, name := range c.Component {
		if o.component(name) == nil {
			return fmt.Errorf("components has no %s", name)
		}
	}
	if c.Versions != "" {
		if c.versions, err = semver.NewConstraint(c.Versions); err != nil {
			return fmt.Errorf("versions: %w", err)
		}
	}
	if c.Each.isExpression() {
		c.each = &subject{word: "expression"}
	} else if len(c.Each.parts) > 0 {
		if c.each, err = p.subject(c.Each.parts[0].text, itsPresence); err != nil {
			return fmt.Errorf("each: %w", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.With)) {
		if err := within("with."+name, c.With[name].prepare(p, name)); err != nil {
			return err
		}
	}
	for _, test := range slices.Concat(c.When, c.Any, c.Unless) {
		err = cmp.Or(err, test.prepare(p, test.text))
	}
	return err
}

func (r *Related) prepare(p parser, name string) (err error) {
	if r == nil || isSubjectWord(name) {
		return errors.New("it needs objects, and a name that is no subject")
	}
	if r.objects, err = p.subject(r.Objects, itsPresence); err != nil {
		return err
	} else if r.objects.word != "objects" || r.objects.keys != nil {
		return errors.New("objects must be KIND.GROUP, KIND/* or KIND/NAME")
	}
	for _, test := range r.Where {
		err = cmp.Or(err, test.prepare(p, name+" "+test.text))
	}
	return err
}

// fixable are the subjects that a fix can set.
var fixable = []string{"flag", "env", "field", "pod", "container", "containers", "item", "file", "objects", "args"}

func (r *AddonRule) prepare(o *Operator) error {
	p := parser{o, &r.Circumstances}
	if err := r.Circumstances.prepare(o); err != nil {
		return err
	} else if r.When == nil && r.Any == nil && r.Unless == nil && !r.CEL.isSet() && r.Versions == "" && r.For == nil {
		return errors.New("it has no condition")
	}
	err := cmp.Or(p.template(&r.Message, itsValue), p.template(&r.Advice, itsValue))
	for _, change := range r.Fix.changes {
		var subjectErr error
		if change.subject, subjectErr = p.subject(change.key, itsPresence); subjectErr != nil {
			return fmt.Errorf("fix: %w", subjectErr)
		} else if !slices.Contains(fixable, change.subject.word) {
			return fmt.Errorf("fix cannot set %s", change.key)
		}
		err = cmp.Or(err, p.template(&change.value, itsPresence))
	}
	return err
}

func (w *Pods) prepare(o *Operator) error {
	p := parser{o, &w.Circumstances}
	err := cmp.Or(w.Circumstances.prepare(o), p.template(&w.Object, asPartOfPod),
		p.template(&w.Doubt, itsValue), p.template(&w.Count, itsValue))
	err = cmp.Or(err, p.template(&Template{fields: w.Variables}, asPartOfPod))
	patchable := []string{"template", "pod", "pod.containers", "pod.initContainers"}
	for _, copied := range slices.Concat(w.Copy, w.Add, w.Patch) {
		_, pathErr := keysOf(copied.key)
		if pathErr != nil || copied.key == "" || len(copied.value.parts) != 1 || copied.value.isExpression() {
			return fmt.Errorf("line %d: write a path in the workload, a colon and a subject", copied.value.line)
		} else if slices.Contains(w.Patch, copied) && !slices.Contains(patchable, copied.key) {
			return fmt.Errorf("line %d: patch takes one of %s", copied.value.line, strings.Join(patchable, ", "))
		}
		var choiceErr error
		text := copied.value.parts[0].text
		if strings.HasPrefix(text, "<") {
			text = strings.TrimSuffix(text[1:], ">")
		}
		copied.sources, choiceErr = p.choice(text, asPartOfPod)
		err = cmp.Or(err, choiceErr)
	}
	return err
}

func (r *Registration) prepare(o *Operator) error {
	if r.Kinds == nil && r.ClusterKinds == nil || r.For != nil {
		return errors.New("it needs kinds or clusterKinds, and takes no for")
	}
	if slices.ContainsFunc(slices.Concat(r.Kinds, r.ClusterKinds), func(name string) bool { return o.KindNamed(name).Group == "" }) {
		return errors.New("write each kind as KIND.GROUP, or give the profile a group")
	}
	return r.Circumstances.prepare(o)
}

// template finds the subjects in a template's strings.
func (p parser) template(t *Template, need need) (err error) {
	for i := range t.parts {
		if part := &t.parts[i]; strings.Contains(part.text, "<") {
			if part.phrase, err = p.phrase(part.text, need); err != nil {
				return fmt.Errorf("line %d: %w", t.line, err)
			}
		}
	}
	for i := range t.items {
		err = cmp.Or(err, p.template(&t.items[i], need))
	}
	for _, key := range slices.Sorted(maps.Keys(t.fields)) {
		field := t.fields[key] // It shares its parts and items with the map's.
		err = cmp.Or(err, p.template(&field, need))
	}
	return err
}
