// Package scrub keeps secrets out of what willrun says. A run has one Scrubber. It is shown each object and value where
// that is read, and every result, progress line and error passes it on the way out.
package scrub

import (
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/willrun/willrun/internal/credential"
)

// Mark is what a text shows in the place of a secret.
const Mark = credential.Blank

// Scrubber knows secrets, and the public names that they may coincide with. It is safe for concurrent use.
// A nil Scrubber learns nothing and hides nothing.
type Scrubber struct {
	// outer is the scrubber that this one is a scope of.
	outer      *Scrubber
	recognizer *recognizer

	mutex sync.RWMutex
	// secrets has all, and lent those that an installer or a template has taken from a Secret.
	secrets, lent index
	public        map[string]bool
}

// New returns a scrubber that knows no secret yet.
func New() *Scrubber { return &Scrubber{recognizer: newRecognizer()} }

// Scope returns a scrubber that knows what s does, and keeps what it learns to itself. One for each object of a stream
// keeps s from growing.
func (s *Scrubber) Scope() *Scrubber {
	if s == nil {
		return nil
	}
	return &Scrubber{outer: s, recognizer: s.recognizer}
}

// IsEmpty reports whether neither s nor what it is a scope of knows a secret.
func (s *Scrubber) IsEmpty() bool {
	if s == nil {
		return true
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return len(s.secrets.values) == 0 && s.outer.IsEmpty()
}

// Text returns a text with a Mark in the place of each secret.
func (s *Scrubber) Text(text string) string {
	if s == nil || len(text) < shortestSecret {
		return text
	}
	spans := s.find(text, func(s *Scrubber) *index { return &s.secrets })
	for _, evident := range s.recognizer.evident.of(text) {
		spans = append(spans, span{start: evident[0], end: evident[1]})
	}
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var shown strings.Builder
	end := 0
	for i, hidden := range spans {
		if i == 0 || hidden.start > end {
			shown.WriteString(text[end:hidden.start] + Mark)
		}
		end = max(end, hidden.end)
	}
	return shown.String() + text[end:]
}

// HoldsLent reports whether a text has a value that was given to Lend. Such a value is in none of the user's files.
func (s *Scrubber) HoldsLent(text string) bool {
	return len(s.find(text, func(s *Scrubber) *index { return &s.lent })) > 0
}

// find returns where a text has secrets that are no public names.
func (s *Scrubber) find(text string, indexOf func(*Scrubber) *index) (spans []span) {
	for scope := s; scope != nil; scope = scope.outer {
		scope.mutex.RLock()
		spans = append(spans, indexOf(scope).find(text)...)
		scope.mutex.RUnlock()
	}
	return slices.DeleteFunc(spans, func(found span) bool { return s.spares(text, found) })
}

// Writer scrubs each Write by itself, so a line must be written whole.
type Writer struct {
	Scrubber *Scrubber
	To       io.Writer
}

func (w Writer) Write(text []byte) (int, error) {
	if _, err := io.WriteString(w.To, w.Scrubber.Text(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}
