package profile

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// arguments are the words that a test of args looks for, as a snapshot names them. None may stand for any word, or for a script.
func (u use) arguments() (words []string) {
	if areFlagNames(u.words) {
		return nil
	}
	for _, word := range u.words {
		word, _, _ = strings.Cut(strings.TrimLeft(word, "-"), "=")
		if word != "" && !strings.HasPrefix(word, "*") && !strings.ContainsAny(word, "<{} ") {
			words = append(words, word)
		}
	}
	return words
}

// flagName matches the patterns that ask only for a flag whose name every snapshot shows.
var flagName = regexp.MustCompile(`^(--[a-zA-Z][\w.-]*(=?\*)?|-[a-zA-Z])$`)

func areFlagNames(words []string) bool {
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !flagName.MatchString(word) })
}

func (s *subject) isArguments() bool {
	last := len(s.keys) - 1
	return s.word == "args" || last >= 0 && (s.keys[last] == "args" || s.keys[last] == "command")
}

// flagNames makes redacted arguments fit for a test that looks at no flag's value.
func (t *trial) flagNames(s *subject, a answer) answer {
	named := answer{open: a.open}
	for _, v := range a.values {
		if name, _, assigns := strings.Cut(v.Text(), "="); redact.Is(v.Text()) && assigns && !redact.Is(name) {
			v.Value = name + "="
		} else if redact.Is(v.Text()) && (s.word != "args" || !t.instance.hidesFlags) {
			continue // It is neither such a flag nor a script that is read.
		}
		named.values = append(named.values, v)
	}
	return named
}

// keptFileFlags keeps of the flags that lead to a file only a path. Some programs also take a URL there, or the file's text.
func (o *Operator) keptFileFlags() []redact.Read {
	read := redact.Read{By: o.Name, Image: o.imagePattern(), Only: []string{`^(file:|env:)?[\w.,$(){}/-]+$`}}
	for _, name := range slices.Sorted(maps.Keys(o.Files)) {
		read.Fields = append(read.Fields, redact.Entries("Container.args", o.Files[name].Flag)...)
	}
	if read.Fields == nil {
		return nil
	}
	return []redact.Read{read}
}
