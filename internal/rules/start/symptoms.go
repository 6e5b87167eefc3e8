package start

import (
	"regexp"
	"slices"
	"sync"

	"github.com/willrun/willrun/internal/finding"
)

// symptoms holds the words in which kubelets and runtimes report each cause. It does not change once the program has started.
var symptoms = map[finding.Code][]func() *regexp.Regexp{}

// showsAs is for the init function of a rule's file. A snapshot must keep the words: see the phrases in package redact.
func showsAs(code finding.Code, pattern string) {
	symptoms[code] = append(symptoms[code], sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) }))
}

// Explains reports whether a rule's finding can be the cause of what a kubelet has said.
func Explains(code finding.Code, said string) bool {
	return slices.ContainsFunc(symptoms[code], func(pattern func() *regexp.Regexp) bool { return pattern().MatchString(said) })
}
