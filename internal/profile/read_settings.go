package profile

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// containerPlace is where the instance's container stands in its workload.
func (i *Instance) containerPlace() (at Place) {
	for _, key := range Path(kube.InTemplate(i.Object.Kind, "spec.containers")).Keys() {
		at = append(at, key)
	}
	return at.To(slices.IndexFunc(i.pod.Containers, func(c corev1.Container) bool { return c.Name == i.container.Name }))
}

var (
	shellFlag = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	shells    = []string{"sh", "bash", "ash", "dash"}
	// scriptWord is a word of a shell's script, with its quotes.
	scriptWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"';\\])+`)
)

// words returns the container's command and arguments. A script that a shell is given counts by its words.
func (t *trial) words() answer {
	i := t.instance
	if i.words != nil {
		return *i.words
	}
	var a answer
	env, _ := t.view.environment(i.Object.Namespace, i.pod, i.container)
	all, isShell := slices.Concat(i.container.Command, i.container.Args), false
	for n, word := range all {
		at := i.containerPlace().To("command", n)
		if n >= len(i.container.Command) {
			at = i.containerPlace().To("args", n-len(i.container.Command))
		}
		v := value{Match: Match{Value: expandValue(word, env), At: at}, holder: i.Object}
		if v.expands = isShell && shellFlag.MatchString(all[n-1]); !v.expands {
			// A hidden word may be a flag with one dash, or a script with flags.
			i.hidesFlags = i.hidesFlags || strings.HasPrefix(word, "-"+redact.Marker) || redact.Is(word) && n > 0 && all[n-1] == "-c"
			isShell = isShell || slices.Contains(shells, path.Base(word))
			a.values = append(a.values, v)
			continue
		}
		a.open, i.hasScript = cmp.Or(a.open, value{Match: v.Match}.unknown()), true
		for _, inner := range scriptWord.FindAllString(v.Text(), -1) {
			if v.Value = strings.NewReplacer(`"`, "", "'", "").Replace(inner); strings.HasPrefix(v.Text(), "$") {
				a.open = notApplicable
			}
			a.values = append(a.values, v)
		}
	}
	i.words = &a
	return a
}

// expandValue is expand, but a flag keeps its name where its value is hidden.
func expandValue(word string, env map[string]any) string {
	if name, value, assigns := strings.Cut(word, "="); assigns && strings.HasPrefix(name, "-") {
		return name + "=" + expand(value, env)
	}
	return expand(word, env)
}

func (t *trial) flag(pattern string) answer {
	words := t.words()
	a := answer{open: words.open}
	for n, v := range words.values {
		written, text, assigns := strings.Cut(v.Text(), "=")
		if !strings.HasPrefix(written, "-") || !fits(pattern, strings.TrimLeft(written, "-")) {
			continue
		}
		if !assigns && n+1 < len(words.values) && !strings.HasPrefix(words.values[n+1].Text(), "-") {
			text, v.mayBeSwitch = words.values[n+1].Text(), true
		} else if !assigns {
			text = "true"
		}
		v.Value, v.label, v.expands = text, "the flag "+written, v.expands || strings.Contains(text, "$(")
		a.values = append(a.values, v)
	}
	switch sought := t.instance.workload.GetAnnotations()[t.instance.flagsAnnotation()]; {
	case len(a.values) > 0:
		a.open = nil
	case t.instance.hidesFlags && sought == inScript:
		a.open = &cause{finding.ProfileUndecided, "they read the flags in a shell's script, which no snapshot keeps"}
	case t.instance.hidesFlags && slices.Contains(strings.Fields(sought), pattern+isGiven):
		hidden := Match{Value: redact.Marker + "-", At: t.instance.containerPlace()}
		return answer{values: []value{{Match: hidden, holder: t.instance.Object, label: "the flag -" + pattern}}}
	case t.instance.hidesFlags && !slices.Contains(strings.Fields(sought), pattern):
		a.open = notKept
	}
	return a
}

func (t *trial) env(pattern string) answer {
	all := t.environment()
	a := answer{open: all.open}
	for _, v := range all.values {
		if fits(pattern, strings.TrimPrefix(v.label, variableLabel)) {
			if a.values = append(a.values, v); !strings.Contains(pattern, "*") {
				a.open = nil
			}
		}
	}
	return a
}

const variableLabel = "the variable "

// environment is the View's, with the place of each variable and the values of the input's Secrets.
func (t *trial) environment() answer {
	i := t.instance
	if i.env != nil {
		return *i.env
	}
	var a answer
	byName, namespace := map[string]value{}, i.Object.Namespace
	for _, source := range i.container.EnvFrom {
		holder, optional := finding.Object{Kind: secretKind.Kind, Namespace: namespace}, (*bool)(nil)
		if ref := source.ConfigMapRef; ref != nil {
			holder.Kind, holder.Name, optional = configMapKind.Kind, ref.Name, ref.Optional
		} else if ref := source.SecretRef; ref != nil {
			holder.Name, optional = ref.Name, ref.Optional
		}
		entries := t.entries(holder, optional)
		a.open = cmp.Or(a.open, entries.open)
		for _, v := range entries.values {
			byName[source.Prefix+v.At[1].(string)] = v
		}
	}
	texts, _ := t.view.environment(namespace, i.pod, corev1.Container{Env: i.container.Env})
	for n, variable := range i.container.Env {
		v := value{Match: Match{Value: texts[variable.Name], At: i.containerPlace().To("env", n)}, holder: i.Object}
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			secret := finding.Object{Kind: secretKind.Kind, Namespace: namespace, Name: from.SecretKeyRef.Name}
			v.Value, v.secret = t.view.secretValue(secret, from.SecretKeyRef.Key), true
		} else if from != nil && from.ConfigMapKeyRef == nil && v.Value == redact.Marker {
			v.Value = "$(" + variable.Name + ")" // The kubelet fills it in.
		}
		if v.expands = strings.Contains(v.Text(), "$("); v.Value != nil {
			byName[variable.Name] = v
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		v := byName[name]
		v.label = variableLabel + name
		a.values = append(a.values, v)
	}
	i.env = &a
	return a
}

// entries returns the data of a ConfigMap or Secret. One that is needed and missing may yet be made, with any keys.
func (t *trial) entries(holder finding.Object, optional *bool) answer {
	kind := configMapKind
	if holder.Kind == secretKind.Kind {
		kind = secretKind
	}
	object := t.named(kind, holder.Namespace, holder.Name)
	switch {
	case len(object.values) == 0 && object.open == nil && (optional == nil || !*optional):
		return inapplicable
	case len(object.values) == 0 && object.open != nil && kind == secretKind:
		return answer{open: inSecret}
	case len(object.values) > 0 && kind == secretKind:
		return t.secretFields(object, []string{"data", "*"})
	}
	return object.below([]string{"data", "*"})
}

// atFault returns the conditions that name the setting at fault: those of any that hold, or else the first of when that is about one.
func (t *trial) atFault() (conditions []*condition) {
	for _, c := range t.about.Any {
		if _, holds := t.hits[c]; holds {
			conditions = append(conditions, c)
		}
	}
	isSetting := func(c *condition) bool {
		return c.subject.word != "installed" && (slices.Contains(fixable, c.subject.core().word) || c.subject.word == "helm")
	}
	if at := slices.IndexFunc(t.about.When, isSetting); conditions == nil && at >= 0 {
		return t.about.When[at : at+1]
	}
	return conditions
}

// settings is the subject setting: the names of what is at fault.
func (t *trial) settings() (a answer) {
	for _, c := range t.atFault() {
		for _, v := range t.hits[c] {
			name := v.At.String()
			if v.secret && v.file != "" {
				name = c.subject.title() + " in " + v.file // A key that a * has matched is a part of the Secret.
			} else if len(v.At) == 1 && v.file != "" {
				name = fmt.Sprint(v.At[0], " in ", v.file)
			} else if v.file != "" {
				name += " in " + v.file
			} else if c.subject.word == "args" && v.unknown() == nil {
				name = "the argument " + strings.SplitN(v.Text(), "=", 2)[0]
			} else if c.subject.word == "count" {
				name = c.subject.core().title()
			}
			a.add(just(cmp.Or(v.label, name, c.subject.title())))
		}
		if len(t.hits[c]) == 0 {
			a.add(just(c.subject.title()))
		}
	}
	return a
}

// title names a subject in a sentence.
func (s *subject) title() string {
	s = s.core()
	_, rest := cutOutside(s.text, ' ')
	switch s.word {
	case "flag":
		return "the flag --" + s.name
	case "env":
		return variableLabel + s.name
	case "helm":
		return "the Helm value " + rest
	case "args":
		return "the arguments"
	}
	return cmp.Or(rest, s.text)
}
