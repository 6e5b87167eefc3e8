package draft

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document is YAML with comments, in which what fits on a line is on one.
type document struct{ strings.Builder }

const widest = 120

func (d *document) line(depth int, text string) {
	d.WriteString(strings.Repeat("  ", depth) + text + "\n")
}

func (d *document) comment(depth int, text string) { d.line(depth, "# "+text) }

func (d *document) field(depth int, key string, value any) {
	mapping := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{nodeOf(key, 0), nodeOf(value, 2*depth+len(key))}}
	for text := range strings.Lines(encoded(mapping)) {
		d.line(depth, strings.TrimSuffix(text, "\n"))
	}
}

func flow(value any) string { return strings.TrimSpace(encoded(nodeOf(value, -1<<20))) }

func encoded(node *yaml.Node) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(node) // It holds only values of JSON.
	return text.String()
}

// leading are the keys that come first, in this order.
var leading = []string{"kind", "name", "image", "metadata", "replicas", "template"}

// nodeOf takes how many columns of the line are used up.
func nodeOf(value any, used int) *yaml.Node {
	node := &yaml.Node{}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		rank := func(key string) int { return (slices.Index(leading, key) + len(leading) + 1) % (len(leading) + 1) }
		byRank := func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) }
		for _, key := range slices.SortedFunc(maps.Keys(value), byRank) {
			inner := reflect.ValueOf(value[key])
			if inner.IsValid() && (inner.Kind() != reflect.Map && inner.Kind() != reflect.Slice || !inner.IsNil()) {
				node.Content = append(node.Content, nodeOf(key, 0), nodeOf(value[key], used+6))
			}
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item, used+2))
		}
	case string:
		// The cluster's text must not become an expression.
		node.SetString(strings.ReplaceAll(value, "${", "$${"))
		return node
	default:
		_ = node.Encode(value)
		return node
	}
	if node.Style = yaml.FlowStyle; used+len(encoded(node)) > widest {
		node.Style = 0
	}
	return node
}
