package prose

import (
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// IsSlip reports whether a word differs from the one that is meant only by a slip of the hand.
// Two that differ in a number, as v1 and v2 do, are meant to.
func IsSlip(word, meant string) bool {
	withoutDigits := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "") }
	// In a very short word, one other letter mostly makes another word.
	const shortest, long = 4, 16
	most := min(2, (len(meant)-1)/2)
	if len(meant) >= long {
		most++
	}
	if len(meant) < shortest {
		most = 0
	}
	if len(word) > len(meant)+most || len(word) < len(meant)-most || withoutDigits(word) == withoutDigits(meant) {
		return false
	}
	word, meant = strings.ToLower(word), strings.ToLower(meant)
	return levenshtein.ComputeDistance(word, meant) <= most || isSwap(word, meant)
}

// isSwap reports whether two words differ only in the order of two neighbouring letters.
func isSwap(a, b string) bool {
	for i := 0; i+1 < len(a) && len(a) == len(b); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// Nearest returns the word that is the same, or else the one that a misspelt word most likely stands for, or "".
func Nearest(word string, words []string) (meant string) {
	least := 0
	for _, candidate := range words {
		if word != candidate && !IsSlip(word, candidate) {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); meant == "" || distance < least {
			meant, least = candidate, distance
		}
	}
	return meant
}
