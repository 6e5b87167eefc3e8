package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	parserLine = regexp.MustCompile(`^line (\d+): `)
	// The scanner's errors count lines from one, and the grammar's from zero.
	countsFromZero   = regexp.MustCompile(`^did not find expected (key|node content|<|'-'|',' or)`)
	templateAction   = regexp.MustCompile(`(?m)^[^#"'\n]*\{\{`)
	tabIndent        = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
	noBreakIndent    = regexp.MustCompile(`(?m)^ *\x{a0}`)
	controlCharacter = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x{84}\x{86}-\x{9f}]`)
	// The parser quotes the text that it stumbled on, which may be a Secret's value.
	quotedText = regexp.MustCompile("`[^`]*`|anchor '[^']*'|(invalid map key|unsupported map key).*")
)

const (
	noBreakHint  = "the line is indented with a no-break space, as text that is copied from a web page may be; use plain spaces"
	describeHint = "this looks like the output of `kubectl describe`; use `kubectl get -o yaml`"
)

// mistakes are texts that get into a manifest's place, and are none.
var mistakes = []struct {
	pattern *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile(`\A.*\x00`), "this is a binary file, or text in UTF-32 or in UTF-16 with no byte-order mark; save it as UTF-8"},
	{regexp.MustCompile(`(?m)^\x{feff}`), "the line starts with a byte-order mark, as where two files were joined; remove the mark"},
	{regexp.MustCompile(`\AName: {2,}\S`), describeHint},
	{regexp.MustCompile(`\A(NAMESPACE +)?NAME {2,}[A-Z]`), "this looks like the table that `kubectl get` prints; add `-o yaml`"},
	{regexp.MustCompile(`(?i)\A<(!doctype html|html)`), "this is a web page; save the raw file"},
	{regexp.MustCompile(`\Aversion https://git-lfs`), "this is a Git LFS pointer; run `git lfs pull`"},
	{regexp.MustCompile("(?m)^```"), "this is Markdown's code fence; remove it"},
	{regexp.MustCompile(`(?m)^[ -]*[\w./-]+:\x{a0}`), "a no-break space follows the colon; use a plain space"},
	{regexp.MustCompile(`(?m)^<{7} `), "a merge conflict is not resolved here"},
	{regexp.MustCompile(`\x1b\[[0-9;]*m`), "the text has a terminal's colour codes; save it with colours off"},
}

// mistakenText explains a text that could not be read, if it is one of the mistakes.
func (s *stream) mistakenText(text []byte, firstLine int) error {
	for _, mistake := range mistakes {
		if match := mistake.pattern.FindIndex(text); match != nil {
			return fmt.Errorf("%s: %s", s.source(firstLine+lineCount(text[:match[0]])), mistake.hint)
		}
	}
	return nil
}

// checkLineEnds refuses lines that end in a carriage return alone. kubectl finds no `---` among them, and drops the later documents.
func (s *stream) checkLineEnds(text []byte, firstLine int) error {
	text = bytes.TrimRight(text, whitespace)
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		return fmt.Errorf("%s: the lines end in a carriage return alone; save the file with LF or CRLF", s.source(firstLine))
	}
	return nil
}

// Unrendered is the error of a template that was given in the place of its output.
func Unrendered(at Source) error {
	return fmt.Errorf("%s: this is an unrendered {{ template }}; give the chart's folder, or render it first", at)
}

// explain turns a parser's error into one that names the likely cause and its line in the file.
func (s *stream) explain(err error, text []byte, firstLine int) error {
	at := func(offset int) Source { return s.source(firstLine + lineCount(text[:offset])) }
	switch message := err.Error(); {
	case strings.Contains(message, "exceeded max depth"):
		return nestedTooDeeply(at(0))
	case strings.Contains(message, "excessive aliasing"):
		return aliasesTooLarge(at(0))
	}
	if err := s.mistakenText(text, firstLine); err != nil {
		return err
	}
	var syntax *json.SyntaxError
	if looksLikeJSON(text) && errors.As(firstJSONError(text), &syntax) {
		return fmt.Errorf("%s: invalid JSON: %w", at(int(syntax.Offset)), syntax)
	} else if looksLikeJSON(text) {
		return fmt.Errorf("%s: invalid JSON: it ends before it is complete", at(len(bytes.TrimRight(text, whitespace))))
	}
	if match := templateAction.FindIndex(text); match != nil {
		return Unrendered(at(match[1]))
	}
	if match := tabIndent.FindIndex(text); match != nil {
		return fmt.Errorf("%s: the line is indented with a tab; YAML allows only spaces", at(match[1]))
	}
	if match := noBreakIndent.FindIndex(text); match != nil {
		return fmt.Errorf("%s: %s", at(match[1]), noBreakHint)
	}
	if match := controlCharacter.FindIndex(text); match != nil {
		return fmt.Errorf("%s: the line has the control character %+q, which YAML does not allow", at(match[0]), text[match[0]:match[1]])
	}
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), firstLine
	if match := parserLine.FindStringSubmatch(message); match != nil {
		relative, _ := strconv.Atoi(match[1])
		message, line = message[len(match[0]):], firstLine+relative-1
		if countsFromZero.MatchString(message) {
			line++
		}
	}
	message = quotedText.ReplaceAllStringFunc(message, func(quoted string) string {
		if strings.HasPrefix(quoted, "anchor") {
			return "anchor"
		} else if strings.HasPrefix(quoted, "`") {
			return "value"
		}
		return "a key is not a plain value"
	})
	return fmt.Errorf("%s: invalid YAML: %s", s.source(line), message)
}

var jsonObjectStart = regexp.MustCompile(`\A\s*(\[\s*)?\{\s*"`)

func looksLikeJSON(text []byte) bool { return jsonObjectStart.Match(text) }

func firstJSONError(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		if err := decoder.Decode(&json.RawMessage{}); err != nil {
			return err
		}
	}
}
