package scrub

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// Learn takes the secrets of a JSON document: an object, or a chart's values.
func (s *Scrubber) Learn(document []byte) {
	if s != nil {
		s.search().value(field{}, gjson.ParseBytes(document))
	}
}

// LearnValue is Learn for what has been decoded.
func (s *Scrubber) LearnValue(value any) {
	if s != nil {
		s.Learn(encode(value))
	}
}

// LearnArguments takes the secrets of a command line.
func (s *Scrubber) LearnArguments(words []string) {
	s.LearnValue(map[string]any{"args": words})
}

// shortestLent is longer than shortestSecret, since a Secret that holds a chart's values is full of settings such as 100m.
const shortestLent = 5

// Lend takes each string and number of a value that an installer or a template has read from a Secret, and may put anywhere.
func (s *Scrubber) Lend(value any) {
	if s == nil {
		return
	}
	eachScalar(gjson.ParseBytes(encode(value)), func(_, text string) {
		if len(strings.TrimSpace(text)) < shortestLent || isPlaceholder(text) {
			return
		}
		text = strings.Clone(text)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.secrets.add(text)
		s.lent.add(text)
	})
}

func (s *Scrubber) search() *search {
	return &search{recognizer: s.recognizer, found: func(_, secret string) { s.add(secret) }}
}

func (s *Scrubber) add(secret string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.secrets.values[secret] {
		s.secrets.add(strings.Clone(secret))
	}
}

// encode gives nothing for what has no JSON form, which no object or value of a chart lacks.
func encode(value any) []byte {
	document, _ := json.Marshal(value)
	return document
}

func isScalar(value gjson.Result) bool {
	return value.Type == gjson.String || value.Type == gjson.Number
}

// eachScalar visits the strings and numbers of a document, each with the nearest key above it.
func eachScalar(document gjson.Result, visit func(key, text string)) {
	var walk func(key string, value gjson.Result)
	walk = func(key string, value gjson.Result) {
		if isScalar(value) {
			visit(key, value.String())
		} else if value.Type == gjson.JSON && !unread[key] {
			value.ForEach(func(name, child gjson.Result) bool {
				if name.Type == gjson.String {
					walk(name.Str, child)
				} else {
					walk(key, child)
				}
				return true
			})
		}
	}
	walk("", document)
}
