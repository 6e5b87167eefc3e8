package scrub

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// Public takes names that anyone who reads a report knows. A secret that is spelled as a word of one, or as several that
// follow each other there, is not hidden: a mark in the name postgres-0 would spoil the report, and tell the password.
func (s *Scrubber) Public(names ...string) {
	for _, name := range names {
		s.publish(name, nil)
	}
}

// PublicNames takes the names in an object that no template or substitution has made.
func (s *Scrubber) PublicNames(object []byte) { s.RenderedNames(object, nil) }

// plainName leaves out what cannot be a name, and may be a password in the wrong place.
var plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9._/:-]*$`)

// RenderedNames takes the names in an object as far as their words are those of its source. Any other word may be a secret's.
func (s *Scrubber) RenderedNames(object []byte, source Words) {
	if s == nil {
		return
	}
	document := gjson.ParseBytes(object)
	isSecret := document.Get("kind").Str == "Secret"
	if isSecret {
		for _, key := range gjson.GetManyBytes(object, "kind", "data.@keys", "stringData.@keys") {
			eachScalar(key, func(_, text string) { s.publish(text, source) })
		}
		document = document.Get("metadata")
	}
	eachScalar(document, func(key, text string) {
		if !s.recognizer.roles.of(key).name {
			return
		}
		if name, _, _ := strings.Cut(text, "@sha256:"); key == "kind" || plainName.MatchString(name) {
			s.publish(name, source)
		}
	})
}

// publish takes the words of a name that the source has. A nil source has all.
func (s *Scrubber) publish(name string, source Words) {
	if s == nil {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.public == nil {
		s.public = map[string]bool{}
	}
	previous := ""
	for _, word := range wordsOf(name) {
		if source != nil && !source[word] {
			previous = ""
			continue
		}
		s.public[word] = true
		if previous != "" {
			s.public[pair(previous, word)] = true
		}
		previous = word
	}
}

func pair(first, second string) string { return first + "-" + second }

func wordsOf(text string) []string {
	return strings.FieldsFunc(fold(text), func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) })
}

// Words are those that a chart could put into a name without reading a secret.
type Words map[string]bool

// Add takes the words of a template or a name.
func (w Words) Add(text string) {
	for _, word := range wordsOf(text) {
		w[word] = true
	}
}

// AddValues takes the words of a chart's values, but for those that are secret.
func (w Words) AddValues(s *Scrubber, values any) {
	if s == nil {
		return
	}
	document := gjson.ParseBytes(encode(values))
	secret := map[string]bool{}
	(&search{recognizer: s.recognizer, found: func(key, text string) {
		secret[text] = secret[text] || !s.recognizer.roles.of(key).mayRefer
	}}).value(field{}, document)
	eachScalar(document, func(key, text string) {
		if w.Add(key); !secret[text] && plainName.MatchString(text) && !s.HoldsLent(text) {
			w.Add(text)
		}
	})
}

func (s *Scrubber) isPublic(word string) bool {
	for scope := s; scope != nil; scope = scope.outer {
		scope.mutex.RLock()
		public := scope.public[word]
		scope.mutex.RUnlock()
		if public {
			return true
		}
	}
	return false
}

// spares reports whether a secret in a text is just as well a public name or an ordinary word.
func (s *Scrubber) spares(text string, found span) bool {
	// Such a word is also a part of longer ones, as security is of securityContext.
	if own := fold(text[found.start:found.end]); found.whole && !strings.Contains(own, "-") && (ordinary[own] || s.isPublic(own)) {
		return true
	}
	words := touchedWords(text, found)
	for i, word := range words {
		if !ordinary[word] && !s.isPublic(word) {
			return false
		}
		// Plain words make a password too, unless a name joins them in the same way.
		if found.whole && i > 0 && !s.isPublic(pair(words[i-1], word)) {
			return false
		}
	}
	// Nor is admin! or @admin a word.
	isBare := isWordByte(text[found.start]) && isWordByte(text[found.end-1])
	return len(words) > 0 && (isBare || !found.whole)
}

// touchedWords returns the words that a span lies in. A part of a value agrees with a few letters of the next word by chance.
func touchedWords(text string, found span) []string {
	const longestWord = 64
	start, end := found.start, found.end
	for start > found.start-longestWord && splitsWord(text, start) {
		start--
	}
	for end < found.end+longestWord && splitsWord(text, end) {
		end++
	}
	words := wordsOf(text[start:end])
	if last := len(words) - 1; !found.whole && last > 0 && end > found.end && len(words[last])-(end-found.end) < shortestSecret {
		words = words[:last]
	}
	if !found.whole && len(words) > 1 && start < found.start && len(words[0])-(found.start-start) < shortestSecret {
		words = words[1:]
	}
	return words
}
