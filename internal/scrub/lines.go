package scrub

import (
	"encoding/base64"
	"regexp"
	"strings"
)

// entry finds each key of a line of YAML or JSON, with its plain value.
var entry = regexp.MustCompile(`([\w./-]+)["']?:[ \t]+["']?([^"'{}\[\],#\r\n]*)`)

// SecretLines returns a test of whether a line of some YAML or JSON files holds a secret. Since it sees where a value is
// written, it also knows one that is short or an ordinary word, or that a later file overrides.
func (s *Scrubber) SecretLines(files ...[]byte) func(line string) bool {
	if s == nil {
		return func(string) bool { return false }
	}
	scope, entries, blockLines := s.Scope(), map[[2]string]bool{}, map[string]bool{}
	search := &search{recognizer: s.recognizer, found: func(key, secret string) {
		scope.add(secret)
		if s.recognizer.roles.of(key).mayRefer && scope.Text(secret) == secret {
			return
		}
		entries[[2]string{key, secret}], entries[[2]string{key, base64.StdEncoding.EncodeToString([]byte(secret))}] = true, true
		for line := range strings.Lines(secret) {
			blockLines[strings.TrimSpace(line)] = true
		}
	}}
	parsed := true
	for _, file := range files {
		parsed = search.documents(string(file)) && parsed
	}
	return func(line string) bool {
		for _, match := range entry.FindAllStringSubmatch(line, -1) {
			if entries[[2]string{match[1], strings.TrimSpace(match[2])}] || s.assignsNumber(match[1], match[2]) {
				return true
			}
		}
		unparsed := line
		if parsed {
			_, unparsed, _ = strings.Cut(line, "#")
		}
		trimmed := strings.TrimSpace(line)
		return scope.Text(line) != line || trimmed != "" && blockLines[trimmed] || len(s.recognizer.values.of(unparsed)) > 0
	}
}

// assignsNumber is for a password such as 012345 or 1e10, which YAML reads as a number that is spelled otherwise.
func (s *Scrubber) assignsNumber(key, value string) bool {
	return s.recognizer.roles.of(key).credential && value != "" && value[0] >= '0' && value[0] <= '9'
}
