package report

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Style is how text is to look where it is going.
type Style struct {
	Colour bool
	// Width is the column at which lines are wrapped. 0 means DefaultWidth.
	Width int
}

// DefaultWidth is for output that is not a terminal, and is the most that a wide terminal gets.
const DefaultWidth = 120

// Paint is a terminal's colour or weight.
type Paint string

// The paints that reports use.
const (
	Red    Paint = "31"
	Green  Paint = "32"
	Yellow Paint = "33"
	Bold   Paint = "1"
	Faint  Paint = "2"
)

// Painted returns text that is safe for a terminal, in a paint if colour is on.
func (s Style) Painted(paint Paint, text string) string {
	if !s.Colour {
		return Plain(text)
	}
	return "\x1b[" + string(paint) + "m" + Plain(text) + "\x1b[0m"
}

// Plain makes text from a manifest or a policy safe to print: one line, with no terminal escape.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		} else if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return utf8.RuneError
		}
		return r
	}, text)
}

// Wrap breaks text at spaces into plain lines that fit after an indent. A long word is left whole.
func (s Style) Wrap(text string, indent int) []string {
	const narrowest = 30
	width := DefaultWidth
	if s.Width > 0 {
		width = min(s.Width, DefaultWidth)
	}
	width = max(width-indent, narrowest)
	lines := []string{""}
	for _, word := range strings.Fields(Plain(text)) {
		last := &lines[len(lines)-1]
		switch {
		case *last == "":
			*last = word
		case utf8.RuneCountInString(*last)+1+utf8.RuneCountInString(word) <= width:
			*last += " " + word
		default:
			lines = append(lines, word)
		}
	}
	return lines
}

// Count writes a number with its noun, such as "1 node" or "6 nodes".
func Count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}
