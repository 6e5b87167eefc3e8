package scrub

import (
	"hash/maphash"
	"strings"
	"sync"

	"github.com/willrun/willrun/internal/credential"
)

// recognizer remembers what the package credential has said, whose patterns are slow. Replicas and renders repeat their texts.
type recognizer struct {
	roles   memo[role]
	values  memo[[]string]
	evident memo[[][]int]
	// arguments takes the words of a command, joined by wordEnd.
	arguments memo[[]string]
}

const wordEnd = "\x00"

func newRecognizer() *recognizer {
	r := &recognizer{}
	r.roles.answer, r.values.answer, r.evident.answer = roleOf, credential.Values, credential.Evident
	r.arguments.answer = func(joined string) []string { return credential.InArguments(strings.Split(joined, wordEnd)) }
	return r
}

// mostRemembered bounds a memo, which starts anew when it is full.
const mostRemembered = 1 << 14

var memoSeed = maphash.MakeSeed()

type memo[V any] struct {
	answer  func(string) V
	mutex   sync.RWMutex
	answers map[uint64]V
}

func (m *memo[V]) of(text string) V {
	key := maphash.String(memoSeed, text)
	m.mutex.RLock()
	answer, known := m.answers[key]
	m.mutex.RUnlock()
	if known {
		return answer
	}
	// The answer may be a part of the text, which must not keep a whole object in memory.
	answer = m.answer(strings.Clone(text))
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.answers == nil || len(m.answers) >= mostRemembered {
		m.answers = map[uint64]V{}
	}
	m.answers[key] = answer
	return answer
}
