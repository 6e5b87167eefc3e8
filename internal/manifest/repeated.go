package manifest

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// RepeatedKeyError is a key that a mapping has twice. Parsers differ in which they take.
type RepeatedKeyError struct {
	Key          string
	First, Again Source
}

func (e *RepeatedKeyError) Error() string {
	return fmt.Sprintf("%s: the key %q is repeated (first on line %d); remove one, or put `---` between two objects",
		e.Again, e.Key, e.First.Line)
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
