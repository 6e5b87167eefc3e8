package values

import "go.yaml.in/yaml/v3"

// Anchors lists the values of a YAML text that are used again through an alias. Such a value may stand under
// a key of the user's own invention, and still does its work.
func Anchors(text []byte) []Path {
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil {
		return nil
	}
	places := map[*yaml.Node]Path{}
	var used []Path
	walk(&document, nil, func(node *yaml.Node, at Path) {
		if node.Anchor != "" {
			places[node] = at
		}
		if node.Kind == yaml.AliasNode {
			used = append(used, places[node.Alias])
		}
	})
	return used
}

// walk visits each node with the path of the value that it is, or is a key in.
func walk(node *yaml.Node, at Path, visit func(*yaml.Node, Path)) {
	visit(node, at)
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 1:
			walk(child, at.child(node.Content[i-1].Value), visit)
		case node.Kind == yaml.SequenceNode:
			walk(child, at.child(i), visit)
		default:
			walk(child, at, visit)
		}
	}
}
