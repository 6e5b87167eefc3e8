package yamledit

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Plain returns a copy of any value as maps, lists, strings, booleans and float64, by way of its JSON.
func Plain(value any) any {
	var plain any
	if data, err := json.Marshal(value); err == nil {
		_ = json.Unmarshal(data, &plain) // It has just been written.
	}
	return plain
}

// On makes the edit in plain content, which it does not change, and returns the result.
func (e Edit) On(content any) (any, error) {
	if e.op == remove || e.op == rename {
		if _, found := e.Path.In(content); !found && e.op == remove {
			return content, nil
		} else if !found || len(e.Path) == 0 {
			return nil, errors.New("there is no such key")
		}
	}
	return e.at(content, e.Path)
}

func (e Edit) at(node any, path Path) (any, error) {
	if len(path) == 0 && e.op == set {
		return e.value, nil
	}
	items, isList := node.([]any)
	if len(path) == 0 {
		if !isList && node != nil {
			return nil, errors.New("it is not a list")
		}
		return append(slices.Clone(items), e.value), nil
	}
	var err error
	if index, isIndex := path[0].(int); isIndex {
		if index < 0 || index >= len(items) || len(path) == 1 && e.op == rename {
			return nil, errors.New("there is no such item")
		}
		if items = slices.Clone(items); len(path) == 1 && e.op == remove {
			return slices.Delete(items, index, index+1), nil
		}
		items[index], err = e.at(items[index], path[1:])
		return items, err
	}
	key, isKey := path[0].(string)
	old, isMap := node.(map[string]any)
	if !isKey || !isMap && node != nil {
		return nil, errors.New("it is not in a mapping")
	}
	entries := map[string]any{}
	maps.Copy(entries, old)
	switch {
	case len(path) == 1 && e.op == remove:
		delete(entries, key)
	case len(path) == 1 && e.op == rename:
		if _, taken := entries[e.value.(string)]; taken {
			return nil, fmt.Errorf("the key %s is there already", e.value)
		}
		entries[e.value.(string)] = entries[key]
		delete(entries, key)
	default:
		entries[key], err = e.at(entries[key], path[1:])
	}
	return entries, err
}

// inSteps breaks the setting of a mapping or a list into edits of the parts that differ, or returns nil.
func (e Edit) inSteps(content any) (steps []Edit) {
	old, _ := e.Path.In(content)
	if e.op != set {
		return nil
	}
	switch value := e.value.(type) {
	case map[string]any:
		entries, _ := old.(map[string]any)
		if len(entries) == 0 || len(value) == 0 {
			return nil
		}
		for _, key := range orderedKeys(value) {
			if there, found := entries[key]; !found || !reflect.DeepEqual(there, value[key]) {
				steps = append(steps, Edit{e.Path.To(key), set, value[key]})
			}
		}
		for _, key := range orderedKeys(entries) {
			if _, kept := value[key]; !kept {
				steps = append(steps, Delete(e.Path.To(key)))
			}
		}
	case []any:
		items, _ := old.([]any)
		if len(items) == 0 || len(items) > len(value) {
			return nil
		}
		for i, item := range value {
			if i >= len(items) {
				steps = append(steps, Edit{e.Path, add, item})
			} else if !reflect.DeepEqual(items[i], item) {
				steps = append(steps, Edit{e.Path.To(i), set, item})
			}
		}
	}
	return steps
}

// contents decodes each document. An alias shares its anchor's content, so that a bomb of them stays small.
func (s *source) contents() []any {
	decoded := map[*yaml.Node]any{}
	var decode func(node *yaml.Node) any
	decode = func(node *yaml.Node) (value any) {
		switch node.Kind {
		case yaml.AliasNode:
			return decoded[node.Alias]
		case yaml.SequenceNode:
			items := []any{}
			for _, item := range node.Content {
				items = append(items, decode(item))
			}
			value = items
		case yaml.MappingNode:
			value = decodeMapping(node, decode)
		default:
			value = decodeScalar(node)
		}
		if node.Anchor != "" {
			decoded[node] = value
		}
		return value
	}
	var contents []any
	for _, root := range s.roots {
		contents = append(contents, decode(root))
	}
	return contents
}

func decodeMapping(node *yaml.Node, decode func(*yaml.Node) any) map[string]any {
	entries, merged := map[string]any{}, []any{}
	for pair := range slices.Chunk(node.Content, 2) {
		decode(pair[0]) // A key may be an anchor.
		value := decode(pair[1])
		if list, isList := value.([]any); isMerge(pair[0]) && isList {
			merged = append(merged, list...)
		} else if isMerge(pair[0]) {
			merged = append(merged, value)
		} else {
			entries[pair[0].Value] = value
		}
	}
	for _, other := range merged {
		more, _ := other.(map[string]any)
		for key, value := range more {
			if _, own := entries[key]; !own {
				entries[key] = value
			}
		}
	}
	return entries
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

// oldBooleans are those of YAML 1.1, which is what kubectl and Helm read.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func decodeScalar(node *yaml.Node) any {
	if truth, isOld := oldBooleans[node.Value]; isOld && node.Style == 0 {
		return truth
	}
	var number float64
	var truth bool
	switch {
	case node.Tag == "!!null":
		return nil
	case node.Tag == "!!bool" && node.Decode(&truth) == nil:
		return truth
	case (node.Tag == "!!int" || node.Tag == "!!float") && node.Decode(&number) == nil && !math.IsNaN(number):
		return number
	}
	return node.Value
}
