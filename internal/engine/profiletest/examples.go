// Package profiletest runs the examples of a profile: for each rule, a situation in which it holds and one in which it does not.
package profiletest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/willrun/willrun/internal/manifest"
)

type object = map[string]any

// examples are those of one profile.
type examples struct {
	Given    layer     `yaml:"given"`
	Examples []example `yaml:"examples"`
}

type example struct {
	Rule   string `yaml:"rule"`
	Pods   string `yaml:"pods"`
	Given  layer  `yaml:"given"`
	Fails  layer  `yaml:"fails"`
	Passes layer  `yaml:"passes"`
	Says   string `yaml:"says"`
}

// layer is a part of a situation. A key with a space names an object.
type layer struct {
	entries object
	// first is the key of its first object, or "".
	first string
	line  int
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *layer) UnmarshalYAML(node *yaml.Node) error {
	// The library refuses aliases that nest without end or multiply, and keys that stand twice.
	var checked object
	if err := node.Decode(&checked); err != nil {
		return err
	}
	l.entries, _ = plain(node, false).(object)
	l.line = node.Line
	for pair := range slices.Chunk(node.Content, 2) {
		if l.first == "" && strings.Contains(pair[0].Value, " ") {
			l.first = pair[0].Value
		}
	}
	return nil
}

// textKeys hold text, however it is written: the tag 1.20 is not the number 1.2.
var textKeys = []string{"tag", "kubernetes", "kernel", "kubelet", "args", "command", "labels", "annotations", "podLabels", "podAnnotations"}

func plain(node *yaml.Node, asText bool) (value any) {
	switch node.Kind {
	case yaml.AliasNode:
		return plain(node.Alias, asText)
	case yaml.SequenceNode:
		items := []any{}
		for _, item := range node.Content {
			items = append(items, plain(item, asText))
		}
		return items
	case yaml.MappingNode:
		entries := object{}
		for pair := range slices.Chunk(node.Content, 2) {
			key, inner := pair[0].Value, pair[1]
			isText := slices.Contains(textKeys, key) && (key != "kubernetes" || inner.Kind == yaml.ScalarNode) ||
				key == "from" && inner.Kind == yaml.ScalarNode || key == "env" && inner.Kind == yaml.MappingNode
			entries[key] = plain(inner, isText || asText && inner.Kind == yaml.ScalarNode)
			if pair[0].Tag == "!!merge" {
				merged, _ := entries[key].(object)
				delete(entries, key)
				entries = overlay(merged, entries)
			}
		}
		return entries
	}
	if node.Tag != "!!null" && asText || node.Tag == "!!timestamp" {
		return node.Value
	}
	_ = node.Decode(&value) // The whole has been decoded.
	return value
}

func readExamples(file string) (*examples, error) {
	saved, err := manifest.ReadBytes(file)
	if err != nil {
		return nil, err
	}
	documents, err := manifest.ParseDocuments(file, saved)
	if err != nil {
		return nil, err
	} else if len(documents) != 1 {
		return nil, fmt.Errorf("%s: it must have one document, with given and examples", file)
	}
	text, err := manifest.Text(file, saved)
	if err != nil {
		return nil, err
	}
	var all examples
	decoder := yaml.NewDecoder(bytes.NewReader(manifest.Alone(text, documents[0])))
	decoder.KnownFields(true)
	if err := decoder.Decode(&all); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	for i, e := range all.Examples {
		if (e.Rule == "") == (e.Pods == "") || e.Fails.line == 0 || e.Passes.line == 0 {
			return nil, fmt.Errorf("%s: examples[%d] needs rule or pods, and both fails and passes", file, i)
		}
	}
	return &all, nil
}

// overlay merges maps. Anything else replaces what was there, and null removes it.
func overlay(base, over object) object {
	merged := object{}
	maps.Copy(merged, base)
	for key, value := range over {
		inner, isMap := value.(object)
		below, isBelow := merged[key].(object)
		switch _, exists := merged[key]; {
		case value == nil && exists:
			delete(merged, key)
		case isMap && isBelow:
			merged[key] = overlay(below, inner)
		default:
			merged[key] = value
		}
	}
	return merged
}

// situationKeys are those of a situation that name no object.
var situationKeys = []string{"nodes", "kubernetes", "platform", "helm", "apis"}

// situation lays the parts over each other. Any other key without a space is a field of the first object of the last given that has one.
func (all *examples) situation(e example, last layer) (object, error) {
	whole, first := object{}, ""
	for i, l := range []layer{all.Given, e.Given, last} {
		if l.first != "" && (i < 2 || first == "") && l.entries[l.first] != nil {
			first = l.first
		}
		own, bare := object{}, object{}
		for key, value := range l.entries {
			if strings.Contains(key, " ") || slices.Contains(situationKeys, key) {
				own[key] = value
			} else {
				bare[key] = value
			}
		}
		if whole = overlay(whole, own); len(bare) > 0 && first == "" {
			return nil, errors.New("it has fields of an object, and given has no object")
		} else if len(bare) > 0 {
			whole = overlay(whole, object{first: bare})
		}
	}
	return whole, nil
}
