package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// yamlToJSON converts as kubectl does, so that scalars such as `on` and 0644 mean the same.
func (s *stream) yamlToJSON(text []byte, firstLine int) ([]byte, error) {
	data, err := kubeyaml.YAMLToJSONStrict(text)
	if err == nil && !startsAsJSON(text) && !outdents(text) {
		return data, nil
	}
	if err == nil {
		// The parser stops after a flow mapping or an indented block, and would drop whatever follows it unseen.
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		if decoder.Decode(&yaml.Node{}) == nil && !atEnd(decoder) {
			return nil, s.explain(errors.New("text follows the end of the document; check the indentation, or put `---` between two objects"), text, firstLine)
		}
		return data, nil
	}
	// Strict mode also refuses a key that overrides a merged one, which is what merge keys are for.
	if data, err = kubeyaml.YAMLToJSON(text); err != nil {
		return nil, s.explain(err, text, firstLine)
	}
	if first, again := repeatedKey(newWrittenText(text, firstLine).root()); again != nil && !s.Generated {
		return nil, fmt.Errorf("%s: the key %q is repeated (first on line %d); remove one, or put `---` between two objects",
			s.source(firstLine+again.Line-1), again.Value, firstLine+first.Line-1)
	}
	return data, nil
}

// outdents reports whether any line starts further left than the first.
func outdents(text []byte) bool {
	margin := text[:len(text)-len(bytes.TrimLeft(text, " "))]
	if len(margin) == 0 {
		return false
	}
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(line, margin) && len(bytes.TrimSpace(line)) > 0 {
			return true
		}
	}
	return false
}

func atEnd(decoder *yaml.Decoder) bool {
	return errors.Is(decoder.Decode(&yaml.Node{}), io.EOF)
}

func repeatedKey(node *yaml.Node) (first, again *yaml.Node) {
	if node == nil {
		return nil, nil
	}
	if node.Kind == yaml.MappingNode {
		seen := map[string]*yaml.Node{}
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			if earlier := seen[key.Value]; earlier != nil && key.Value != "<<" {
				return earlier, key
			}
			seen[key.Value] = key
		}
	}
	for _, child := range node.Content {
		if first, again = repeatedKey(child); again != nil {
			return first, again
		}
	}
	return nil, nil
}

var (
	parserLine = regexp.MustCompile(`^line (\d+): `)
	// The scanner's errors count lines from one, and the grammar's from zero.
	countsFromZero = regexp.MustCompile(`^did not find expected (key|node content|<|'-'|',' or)`)
	templateAction = regexp.MustCompile(`(?m)^[^#"'\n]*\{\{`)
	tabIndent      = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
	describedName  = regexp.MustCompile(`\AName: {3,}\S`)
	// The parser quotes the text that it stumbled on, which may be a Secret's value.
	quotedText = regexp.MustCompile("`[^`]*`|anchor '[^']*'|(invalid map key|unsupported map key).*")
)

// explain turns a parser's error into one that names the likely cause and its line in the file.
func (s *stream) explain(err error, text []byte, firstLine int) error {
	at := func(offset int) Source { return s.source(firstLine + lineCount(text[:offset])) }
	var syntax *json.SyntaxError
	if looksLikeJSON(text) && errors.As(firstJSONError(text), &syntax) {
		return fmt.Errorf("%s: invalid JSON: %w", at(int(syntax.Offset)), syntax)
	} else if looksLikeJSON(text) {
		return fmt.Errorf("%s: invalid JSON: it ends before it is complete", at(len(bytes.TrimRight(text, whitespace))))
	}
	if match := templateAction.FindIndex(text); match != nil {
		return fmt.Errorf("%s: this is an unrendered {{ template }}; give the chart's folder, or render it first", at(match[1]))
	}
	if match := tabIndent.FindIndex(text); match != nil {
		return fmt.Errorf("%s: the line is indented with a tab; YAML allows only spaces", at(match[1]))
	}
	if describedName.Match(text) {
		return fmt.Errorf("%s: %s", at(0), describeHint)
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
