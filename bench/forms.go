//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// form is a way to write a cluster's objects into one file.
type form struct {
	name, extension     string
	head, between, tail string
	write               func(to *bytes.Buffer, object []byte) error
}

var (
	// asStream is what a generator writes: a YAML stream in which each document is a line of JSON.
	asStream = form{name: "stream", extension: ".yaml"}
	// asLines is the same without the separators, which jq does not read.
	asLines = form{name: "lines", extension: ".json", between: "\n", tail: "\n", write: func(to *bytes.Buffer, object []byte) error {
		_, err := to.Write(object)
		return err
	}}
	// asYAMLList and asJSONList are laid out as `kubectl get` does it.
	asYAMLList = form{
		name: "yaml-list", extension: ".yaml", head: "apiVersion: v1\nitems:\n", tail: "kind: List\nmetadata:\n  resourceVersion: \"\"\n",
		write: func(to *bytes.Buffer, object []byte) error {
			to.WriteString("- ")
			writeYAML(to, gjson.ParseBytes(object), 2)
			return nil
		},
	}
	asJSONList = form{
		name: "json-list", extension: ".json", head: "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n        ", between: ",\n        ",
		tail:  "\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n",
		write: func(to *bytes.Buffer, object []byte) error { return json.Indent(to, object, "        ", "    ") },
	}
)

func (f form) convert(stream string, to io.Writer) error {
	out, before := bufio.NewWriterSize(to, 1<<20), f.head
	var text bytes.Buffer
	err := eachObject(stream, func(object []byte) error {
		text.WriteString(before)
		before = f.between
		if err := f.write(&text, object); err != nil {
			return err
		}
		_, err := text.WriteTo(out)
		return err
	})
	if err != nil {
		return err
	}
	_, _ = out.WriteString(f.tail) // Flush meets the same error.
	return out.Flush()
}

func isBlock(value gjson.Result) bool { return value.Type == gjson.JSON && len(value.Raw) > len("{}") }

// writeYAML writes compact JSON as block YAML, from the present place on a line. A YAML library would take minutes for the largest cluster.
func writeYAML(to *bytes.Buffer, value gjson.Result, column int) {
	if !isBlock(value) {
		to.WriteString(yamlScalar(value))
		to.WriteByte('\n')
		return
	}
	margin, indent := "", strings.Repeat(" ", column)
	for key, member := range value.ForEach {
		to.WriteString(margin)
		margin = indent
		switch {
		case value.IsArray():
			to.WriteString("- ")
			writeYAML(to, member, column+2)
		case !isBlock(member):
			to.WriteString(yamlScalar(key) + ": ")
			writeYAML(to, member, column)
		case member.IsArray():
			to.WriteString(yamlScalar(key) + ":\n" + indent)
			writeYAML(to, member, column)
		default:
			to.WriteString(yamlScalar(key) + ":\n" + indent + "  ")
			writeYAML(to, member, column+2)
		}
	}
}

// yamlScalar quotes a generated string unless it surely needs no quotes.
func yamlScalar(value gjson.Result) string {
	text := value.Str
	isWord := text != "" && (text[0]|0x20-'a' < 26 || text[0] == '/') && !strings.Contains(text, " ") && !strings.HasSuffix(text, ":")
	keywords := []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
	isKeyword := len(text) <= len("false") && slices.Contains(keywords, strings.ToLower(text))
	if isWord && !isKeyword || text == "." || strings.Count(text, ".") == 3 && strings.Trim(text, "0123456789.") == "" {
		return text
	}
	return value.Raw
}
