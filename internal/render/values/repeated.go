package values

import (
	"bytes"

	"go.yaml.in/yaml/v3"
)

// Repeat is a key that one mapping has twice. The lines count from the start of the text.
type Repeat struct {
	Path         Path
	First, Again int
}

// Repeats lists the repeated keys of a YAML text.
func Repeats(text []byte) (repeats []Repeat) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return repeats
		}
		walk(&document, nil, func(node *yaml.Node, at Path) {
			lines := map[string]int{}
			for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
				key := node.Content[i]
				if first := lines[key.Value]; first > 0 && key.Value != "<<" {
					repeats = append(repeats, Repeat{at.child(key.Value), first, key.Line})
				}
				lines[key.Value] = key.Line
			}
		})
	}
}
