package redact

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Blank is what a message shows in the place of a secret.
const Blank = "[redacted]"

// Hide puts a mark in the place of every byte of a text that belongs to one of the values, so values may overlap.
// A very short value counts only as a word of its own, since its letters are in every sentence.
func Hide(text, mark string, values []string) string {
	const shortestWithinWords = 4
	var covered []bool
	for _, value := range values {
		for from := 0; value != ""; from++ {
			offset := strings.Index(text[from:], value)
			if offset < 0 {
				break
			}
			from += offset
			end := from + len(value)
			if len(value) < shortestWithinWords && (isWordByte(text, from-1) || isWordByte(text, end)) {
				continue
			}
			if covered == nil {
				covered = make([]bool, len(text))
			}
			for i := from; i < end; i++ {
				covered[i] = true
			}
		}
	}
	if covered == nil {
		return text
	}
	var shown strings.Builder
	for i := range len(text) {
		if !covered[i] {
			shown.WriteByte(text[i])
		} else if i == 0 || !covered[i-1] {
			shown.WriteString(mark)
		}
	}
	return shown.String()
}

func isWordByte(text string, i int) bool {
	return i >= 0 && i < len(text) && (text[i] >= '0' && text[i] <= '9' || text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z')
}

// HideSecret returns a message about an object without the object's values, if it is a Secret.
func HideSecret(kind schema.GroupKind, document []byte, message string) string {
	return Hide(message, Blank, SecretForms(kind, document))
}
