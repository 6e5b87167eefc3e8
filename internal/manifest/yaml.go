package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest/blockyaml"
)

// yamlToJSON converts as kubectl does, so that scalars such as `on` and 0644 mean the same.
func (s *stream) yamlToJSON(text []byte, firstLine int) ([]byte, error) {
	if len(text) <= limit.YAMLDocument && !bytes.Contains(text, []byte("\n\u00a0")) {
		if data, understood := blockyaml.ToJSON(text); understood {
			return data, nil
		}
	}
	if err := checkExpansion(text, s.source(firstLine)); err != nil {
		return nil, err
	}
	data, err := kubeyaml.YAMLToJSONStrict(text)
	if err != nil {
		// Strict mode also refuses a key that overrides a merged one, which is what merge keys are for.
		if data, err = kubeyaml.YAMLToJSON(text); err != nil {
			return nil, s.explain(err, text, firstLine)
		}
		if first, again := repeatedKey(newWrittenText(text, firstLine).root()); again != nil && !s.Generated {
			repeated := &RepeatedKeyError{again.Value, s.source(firstLine + first.Line - 1), s.source(firstLine + again.Line - 1)}
			return nil, cmp.Or(s.mistakenText(text, firstLine), error(repeated))
		}
	}
	if startsAsJSON(text) || outdents(text) {
		// The parser stops after a flow mapping or an indented block, and would drop whatever follows it unseen.
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		if decoder.Decode(&yaml.Node{}) == nil && !atEnd(decoder) {
			err := errors.New("text follows the end of the document; check the indentation, or put `---` between two objects")
			return nil, s.explain(err, text, firstLine)
		}
	}
	if tooDeep(data) >= 0 {
		return nil, nestedTooDeeply(s.source(firstLine))
	}
	// To the parser such a space is the first letter of a key, so the text means something else than it shows.
	if !s.Generated && bytes.Contains(data, []byte("\"\u00a0")) {
		if at := bytes.Index(text, []byte("\n\u00a0")); at >= 0 {
			return nil, fmt.Errorf("%s: %s", s.source(firstLine+lineCount(text[:at+1])), noBreakHint)
		}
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
