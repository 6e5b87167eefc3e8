// Package prose words the counts, lists and sentences of messages.
package prose

import (
	"fmt"
	"slices"
	"strings"
)

// Count writes a number with its noun, such as "1 node" or "6 nodes".
func Count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// And lists items as "a, b and c".
func And(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Abridged returns at most so many items, the last of which may count those that it stands for: "3 more".
func Abridged(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(slices.Clone(items[:most-1]), fmt.Sprintf("%d more", len(items)-most+1))
}

// Few names so many items with commas, and counts any others: "a, b and 3 more".
func Few(items []string, named int) string {
	if len(items) <= named {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:named], ", "), len(items)-named)
}

// Capitalized gives a text that begins with an ASCII letter a capital.
func Capitalized(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// Sentence gives a phrase a capital and a full stop.
func Sentence(phrase string) string { return Capitalized(phrase) + "." }

// OneLine makes a single space of each run of white space, and trims the ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
