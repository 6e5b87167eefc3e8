package manifest

import (
	"bytes"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// RepeatedKeyError is a key that a mapping has twice. Parsers differ in which they take.
type RepeatedKeyError struct {
	Key          string
	First, Again Source
}

func (e *RepeatedKeyError) Error() string {
	return fmt.Sprintf("%s: the key %q is repeated (first on line %d); remove one, or put `---` between two objects", e.Again, e.Key, e.First.Line)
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

// repeatedJSONKey returns the offsets of a key that an object of valid JSON has twice, or zeros.
func repeatedJSONKey(text []byte) (first, again int) {
	type span struct{ start, end int }
	// These hold the keys of the objects that are open, and where those of each begin. Most documents fit in.
	keys, open := make([]span, 0, 128), make([]int, 0, 32)
	compare := func(a, b span) int { return bytes.Compare(text[a.start:a.end], text[b.start:b.end]) }
	var last span
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			last = span{at, at + stringLength(text[at:])}
			at = last.end - 1
		case ':':
			keys = append(keys, last)
		case '{':
			open = append(open, len(keys))
		case '}':
			own := keys[open[len(open)-1]:]
			slices.SortFunc(own, compare)
			for i := 1; i < len(own); i++ {
				if compare(own[i-1], own[i]) == 0 {
					return min(own[i-1].start, own[i].start), max(own[i-1].start, own[i].start)
				}
			}
			keys, open = keys[:len(keys)-len(own)], open[:len(open)-1]
		}
	}
	return 0, 0
}
