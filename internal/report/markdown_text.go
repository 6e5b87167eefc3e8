package report

import (
	"slices"
	"strings"
	"unicode"
)

// markdownText makes text safe in Markdown. A backslash does not keep a code host from linking an address, an issue or a
// person, and a code span does: so every word that is more than a word goes into one.
func markdownText(text string) string {
	var words []string
	for i, piece := range codeSpans(clip(text)) {
		if i%2 == 1 {
			words = append(words, code(piece))
			continue
		}
		for j, word := range strings.Fields(piece) {
			if j == 0 && i > 0 && word[0] == piece[0] && strings.Trim(word, closers) == "" {
				words[len(words)-1] += word
			} else {
				words = append(words, proseWord(word))
			}
		}
	}
	return strings.Join(words, " ")
}

// codeSpans splits a text at its backticks, if they pair up. Every second piece is code.
func codeSpans(text string) []string {
	pieces := strings.Split(text, "`")
	isBlank := func(piece string) bool { return strings.TrimSpace(piece) == "" }
	if len(pieces)%2 == 0 || len(pieces) > 1 && slices.ContainsFunc(pieces[1:len(pieces)-1], isBlank) {
		return []string{strings.Join(pieces, "'")}
	}
	return pieces
}

const closers = ").,;:"

func proseWord(word string) string {
	opened := strings.TrimPrefix(word, "(")
	core := strings.TrimRight(opened, closers)
	isMarkup := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`-'"—·→…`, r)
	}
	startsMarkup := strings.HasPrefix(core, "-") || strings.HasPrefix(strings.ToUpper(core), "GH-")
	isPlain := !startsMarkup && !strings.ContainsFunc(core, isMarkup)
	if isPlain || strings.Trim(core, "0123456789.") == "" {
		return word
	}
	return word[:len(word)-len(opened)] + code(core) + opened[len(core):]
}

// code is a code span that nothing in the text can end. It is safe in a table too.
func code(text string) string {
	text = strings.TrimSpace(strings.ReplaceAll(strings.ReplaceAll(clip(text), "`", "'"), "|", "¦"))
	if text == "" {
		return ""
	}
	if strings.HasSuffix(text, `\`) {
		return "` " + text + " `"
	}
	return "`" + text + "`"
}

// fenced is a code block that nothing in the lines can end.
func fenced(lines []string) string {
	const columns = 100
	var wrapped []string
	for _, line := range lines {
		wrapped = append(wrapped, strings.Join(Style{Width: columns}.Wrap(line, 0), "\n    "))
	}
	return "```text\n" + strings.ReplaceAll(strings.Join(wrapped, "\n"), "```", "'''") + "\n```\n"
}
