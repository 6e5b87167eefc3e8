package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/credential"
)

// flag is a flag's dashes and name, with the = that joins it to a value.
var flag = regexp.MustCompile(`^(--?)([a-zA-Z][\w.-]*)(=|$)`)

func wordsOf(list any) (words []string) {
	items, _ := list.([]any)
	for _, item := range items {
		word, _ := item.(string)
		words = append(words, word)
	}
	return words
}

// arguments returns the redacted words of a command, which may follow others. A flag stays a flag, so that it is not
// taken for the value of the one before it.
func (p *pass) arguments(before any, items []any, at place) []any {
	words := wordsOf(items)
	secret := p.credentialsAmong(slices.Concat(wordsOf(before), words))
	secret = secret[len(secret)-len(words):]
	redacted, previous := make([]any, len(words)), ""
	at.field = "Container.args"
	for i, word := range words {
		redacted[i] = p.argument(word, previous, secret[i], at)
		if previous = ""; flag.FindString(word) == word && !strings.HasSuffix(word, "=") {
			previous = strings.TrimLeft(word, "-")
		}
	}
	return redacted
}

func (p *pass) credentialsAmong(words []string) []string {
	key := [1]string{strings.Join(words, "\x00")}
	found, known := p.judged.Load(key)
	if !known || len(found.([]string)) != len(words) {
		found = credential.InArguments(words)
		p.judged.Store(key, found)
	}
	return found.([]string)
}

// argument redacts one word. Previous is the flag that it may be the value of, and secret the credential that it holds.
func (p *pass) argument(word, previous, secret string, at place) string {
	parts := flag.FindStringSubmatch(word)
	if parts != nil && len(secret) <= len(word)-len(parts[0]) {
		// After one dash, what looks like a name may be a letter and its value: -phunter2.
		if named := at.entry(parts[2]); parts[1] == "--" || len(parts[2]) == 1 || p.reading(named) != nil {
			if secret != "" {
				return parts[0] + Marker
			}
			return parts[0] + p.text(word[len(parts[0]):], named)
		}
	}
	dash := ""
	if strings.HasPrefix(word, "-") {
		dash = "-"
	}
	switch {
	case secret != "":
		return dash + Marker
	case word == "-" || word == "--":
		return word
	case previous != "" && p.reading(at.entry(previous)) != nil:
		return p.text(word, at.entry(previous))
	case p.reading(at.entry(word)) != nil:
		return p.text(word, at.entry(word))
	}
	return dash + p.standIn(word, at)
}
