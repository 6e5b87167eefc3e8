package rules

import (
	"reflect"

	"github.com/willrun/willrun/internal/finding"
)

type memoKey struct {
	of  reflect.Type
	key any
	// rule is set on a view that shows each rule only the text that it has declared.
	rule finding.Code
}

// Memo returns what build has made for a key and a type in this pass, and calls it the first time. It is for an index that all
// subjects and rules share, and that none may change. The gaps of what build reads are given once.
func Memo[T any](v *View, key any, build func() T) T {
	full := memoKey{of: reflect.TypeFor[T](), key: key}
	if v.asSnapshot {
		full.rule = v.code
	}
	made, isMade := v.memos[full].(T)
	if !isMade {
		made = build()
		v.memos[full] = made
	}
	return made
}
