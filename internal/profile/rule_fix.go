package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/yamledit"
)

// errNoFix means that a rule's change cannot be made here. Its finding then has only the advice.
var errNoFix = errors.New("no fix")

// change is one object, as it is written, while a fix is made in it.
type change struct {
	*trial
	holder  finding.Object
	content any
	fields  []yamledit.Path
	steps   []string
}

// edit returns the change that a rule names, or nil.
func (t *trial) edit(fix Fix) *finding.Edit {
	c := &change{trial: t}
	if c.make(fix) != nil || len(c.fields) == 0 {
		return nil
	}
	edit := &finding.Edit{Summary: prose.And(slices.Compact(c.steps)), Object: c.holder}
	for i, field := range c.fields {
		isCovered := false
		for n, other := range c.fields {
			isAbove := len(other) <= len(field) && slices.Equal(other, field[:len(other)])
			isCovered = isCovered || isAbove && (len(other) < len(field) || n < i)
		}
		if want, _ := field.In(c.content); !isCovered {
			edit.Fields = append(edit.Fields, finding.FieldValue{Path: field, Value: yamledit.Plain(want)})
		}
	}
	return edit
}

func (c *change) make(fix Fix) error {
	// Removals come last and from the end, so that the places of the others hold.
	var removed []value
	if fix.removes {
		for _, at := range c.atFault() {
			removed = append(removed, c.removals(at.subject, c.hits[at])...)
		}
	}
	for _, one := range fix.changes {
		if parts := one.value.parts; len(parts) == 1 && parts[0].text == "unset" {
			removed = append(removed, c.removals(one.subject, c.whole(one.subject).values)...)
			continue
		}
		want, err := c.scope().value(one.value)
		if err != nil || (Match{Value: want}).IsHidden() {
			return errNoFix
		} else if want == nil {
			continue
		}
		if err := c.assign(one.subject, want); err != nil {
			return err
		}
		if _, isScalar := want.(string); isScalar || (Match{Value: want}).Text() != "" {
			c.steps = append(c.steps, fmt.Sprintf("set %s to %v", one.subject.title(), want))
		} else {
			c.steps = append(c.steps, "set "+one.subject.title())
		}
	}
	slices.SortStableFunc(removed, func(a, b value) int { return slices.CompareFunc(b.At, a.At, compareSteps) })
	for _, v := range slices.CompactFunc(removed, func(a, b value) bool { return a.file == b.file && slices.Equal(a.At, b.At) }) {
		if err := c.apply(v, yamledit.Delete(yamledit.Path(v.At)), v.At[:max(len(v.At)-1, 0)]); err != nil {
			return err
		}
	}
	return nil
}

func compareSteps(a, b any) int {
	first, _ := a.(int)
	second, _ := b.(int)
	return cmp.Or(cmp.Compare(first, second), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
}

// removals adds the words that are the values of flags.
func (c *change) removals(s *subject, values []value) (all []value) {
	for _, v := range values {
		if s.word == "flag" && v.expands {
			v.holder = finding.Object{} // It may be a part of a script.
		}
		c.steps, all = append(c.steps, "remove "+cmp.Or(v.label, v.At.String())), append(all, v)
		if last := len(v.At) - 1; v.mayBeSwitch {
			v.At = v.At[:last].To(v.At[last].(int) + 1)
			all = append(all, v)
		}
	}
	return all
}

func (c *change) assign(s *subject, want any) error {
	if c.instance == nil && slices.Contains([]string{"flag", "env", "args", "file"}, s.word) {
		return errNoFix
	}
	switch text := (Match{Value: want}).Text(); s.word {
	case "flag":
		return c.setFlag(s.name, text)
	case "env":
		return c.setEnv(s.name, text)
	case "args":
		return c.appendTo("args", text)
	case "file":
		texts := c.texts(c.operator.Files[s.name]).values
		if len(texts) != 1 || len(s.keys) == 0 {
			return errNoFix
		}
		document, _ := c.parsed(c.operator.Files[s.name], texts[0], s.keys)
		return c.assignBelow(value{Match: Match{Value: document}, holder: texts[0].holder, file: texts[0].At[1].(string)}, s.keys, want)
	}
	whole := *s
	if whole.keys = nil; s.kind == configMapKind {
		want = (Match{Value: want}).Text()
	}
	roots := c.read(&whole).values
	if len(roots) != 1 {
		return errNoFix
	}
	return c.assignBelow(roots[0], s.keys, want)
}

// assignBelow sets a field in each place that the keys lead to, and makes the maps that are missing on the way.
func (c *change) assignBelow(from value, keys []string, want any) error {
	for known := max(len(keys)-1, 0); known >= 0; known-- {
		parents := answer{values: []value{from}}.below(keys[:known]).values
		if len(parents) > 0 && slices.ContainsFunc(keys[known:], isSelector) {
			break
		}
		for _, parent := range parents {
			at := parent.At.To(anys(keys[known:])...)
			if err := c.apply(parent, yamledit.Set(yamledit.Path(at), want), at); err != nil {
				return err
			}
		}
		if len(parents) > 0 {
			return nil
		}
	}
	return errNoFix
}

func (c *change) setFlag(name, text string) error {
	given := c.flag(name)
	if len(given.values) == 0 {
		dashes := "--"
		for _, word := range c.words().values {
			if word.expands {
				return errNoFix
			} else if flag, _, _ := strings.Cut(word.Text(), "="); len(flag) > 2 && flag[0] == '-' && flag[1] != '-' {
				dashes = "-"
			}
		}
		// Arguments take the place of the image's own, which are not known.
		if len(c.instance.container.Args) == 0 && len(c.instance.container.Command) > 0 {
			return c.appendTo("command", dashes+name+"="+text)
		}
		return c.appendTo("args", dashes+name+"="+text)
	}
	v := given.values[len(given.values)-1]
	at, word := v.At, strings.TrimPrefix(v.label, "the flag ")+"="+text
	if last := len(at) - 1; v.expands {
		return errNoFix
	} else if v.mayBeSwitch {
		at, word = at[:last].To(at[last].(int)+1), text
	}
	return c.apply(v, yamledit.Set(yamledit.Path(at), word), at)
}

func (c *change) setEnv(name, text string) error {
	given := c.env(name).values
	if len(given) == 0 {
		return c.appendTo("env", map[string]any{"name": name, "value": text})
	}
	v := given[0]
	if v.holder == c.instance.Object {
		if v.At = v.At.To("value"); c.instance.container.Env[v.At[len(v.At)-2].(int)].ValueFrom != nil {
			return errNoFix
		}
	}
	return c.apply(v, yamledit.Set(yamledit.Path(v.At), text), v.At)
}

func (c *change) appendTo(list string, item any) error {
	at := c.instance.containerPlace().To(list)
	return c.apply(value{holder: c.instance.Object}, yamledit.Append(yamledit.Path(at), item), at)
}

// apply makes an edit in the object or the file that has a value. Field is what then differs.
func (c *change) apply(in value, edit yamledit.Edit, field Place) (err error) {
	if c.content == nil {
		c.holder, c.content = in.holder, c.view.Written(in.holder)
	}
	if written, _ := c.content.(map[string]any); written == nil || in.holder != c.holder || in.holder.Kind == secretKind.Kind {
		return errNoFix
	}
	if in.file != "" {
		field = Place{"data", in.file}
		old, _ := yamledit.Path(field).In(c.content)
		text, _ := old.(string)
		edited, err := yamledit.Apply([]byte(text), 0, edit)
		if err != nil || !c.isYAML(in) {
			return errNoFix
		}
		edit = yamledit.Set(yamledit.Path(field), string(edited))
	}
	if c.content, err = edit.On(c.content); err != nil || len(field) == 0 {
		return errNoFix
	}
	c.fields = append(c.fields, yamledit.Path(field))
	return nil
}

// isYAML reports whether a value is in a file that can be edited. An edit need not leave JSON as JSON.
func (c *change) isYAML(in value) bool {
	for file, texts := range c.instance.files {
		for _, text := range texts.values {
			if text.holder == in.holder && text.At[1] == in.file {
				return cmp.Or(file.Format, "yaml") == "yaml" && !strings.HasPrefix(strings.TrimSpace(text.Text()), "{")
			}
		}
	}
	return false
}
