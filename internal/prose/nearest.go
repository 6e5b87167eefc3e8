package prose

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the word that a misspelt one most likely stands for, or "".
func Nearest(word string, words []string) (meant string) {
	least := min(3, len(word)/3+1) + 1
	for _, candidate := range words {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < least {
			meant, least = candidate, distance
		}
	}
	return meant
}
