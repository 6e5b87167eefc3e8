package layout

import (
	"slices"
	"strings"
	"unicode"
)

var synonyms = map[string]string{
	"production": "prod", "prd": "prod", "stage": "staging", "stg": "staging", "development": "dev", "testing": "test",
}

// Words splits the name of a cluster or a folder, and gives each environment its usual word.
func Words(name string) []string {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range parts {
		if usual, has := synonyms[word]; has {
			parts[i] = usual
		}
	}
	return parts
}

// Likeness is 0 unless one name has all the words of the other. It is highest for the same words.
func Likeness(a, b string) int {
	few, many := Words(a), Words(b)
	if len(few) > len(many) {
		few, many = many, few
	}
	if len(few) == 0 || slices.ContainsFunc(few, func(word string) bool { return !slices.Contains(many, word) }) {
		return 0
	}
	return 100*len(few) - min(len(many)-len(few), 99)
}
