package report

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Style is how text is to look where it is going.
type Style struct {
	Colour bool
	// Private means that only the user sees the text, so that it may have what no file or pipeline gets.
	Private bool
	// All turns off the cutting and folding that keep a report short.
	All bool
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

// Plain makes text from a manifest or a policy safe to print: one line, with no terminal escape and no command
// to a CI runner.
func Plain(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		} else if isUnprintable(r) {
			return utf8.RuneError
		}
		return r
	}, text)
	if strings.Contains(text, "##") {
		// GitHub's runner and Azure Pipelines' agent find these anywhere in a line.
		text = strings.ReplaceAll(strings.ReplaceAll(text, "##[", "## ["), "##vso[", "## vso[")
	}
	for strings.Contains(text, "::") && workflowCommand().MatchString(text) {
		text = workflowCommand().ReplaceAllString(text, "$1: :$2")
	}
	return text
}

// workflowCommand matches a word that would begin a command to GitHub's runner, if wrapping put it first in a line.
var workflowCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^| )::([A-Za-z-]+(?: |::|$))`) })

func isUnprintable(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsControl(r)
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xFEFF || r == 0xFFFE || r == 0xFFFF
}

// clip is Plain, and cuts what is too long to be read.
func clip(text string) string {
	const longest = 1500
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return Plain(text)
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

// someOf lists up to most items, and counts the rest.
func someOf(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
}
