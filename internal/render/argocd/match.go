package argocd

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
)

// matches is Argo CD's glob, in which a star stops only at the separators. A pattern that does not compile matches nothing.
func matches(pattern, text string, separators ...rune) bool {
	if pattern == "*" && len(separators) == 0 || !strings.ContainsAny(pattern, `*?[{\`) {
		return pattern == "*" || pattern == text
	}
	compiled, err := glob.Compile(pattern, separators...)
	return err == nil && compiled.Match(text)
}

func anyMatches(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, text) })
}

func emptyOrMatches(patterns []string, text string) bool {
	return len(patterns) == 0 || anyMatches(patterns, text)
}

func denies(pattern string) bool { return strings.HasPrefix(pattern, "!") }

// allows is matches for a project's pattern, which a leading ! turns round.
func allows(pattern, text string, separators ...rune) bool {
	if denies(pattern) {
		return !matches(pattern[1:], text, separators...)
	}
	return pattern == "*" || matches(pattern, text, separators...)
}

// matchesName takes a glob, or a regular expression between slashes.
func matchesName(pattern, name string) bool {
	if len(pattern) > 1 && strings.HasPrefix(pattern, "/") && strings.HasSuffix(pattern, "/") {
		// Argo CD's expressions can look ahead, and Go's cannot. One that Go refuses is given the benefit of the doubt.
		matched, err := regexp.MatchString(pattern[1:len(pattern)-1], name)
		return matched || err != nil
	}
	return matches(pattern, name)
}

var scpAddress = regexp.MustCompile(`^[^/:]*@[^@]+$`)

// normalURL is the form in which Argo CD compares repositories and their patterns. It is "" for what does not parse.
func normalURL(address string) string {
	address = strings.ToLower(strings.TrimSpace(address))
	if scpAddress.MatchString(address) {
		address = "ssh://" + strings.Replace(address, ":", "/", 1)
	}
	parsed, err := url.Parse(strings.TrimSuffix(address, ".git"))
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(parsed.String(), "ssh://")
}
