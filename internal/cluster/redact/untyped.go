package redact

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/credential"
)

// untyped redacts a part of a custom resource, or of another value that can be any JSON. There a number can be a password too.
func (p *pass) untyped(value any, at place) any {
	read := p.table.reading(at.field)
	if read != nil && read.As == Code {
		p.kept++
		return value
	}
	if part, isPart := p.parts[at.field]; isPart && read == nil && !at.enclosed && part.holds(value) {
		return p.typed(value, part.Type, at.named(part.Field))
	}
	switch value := value.(type) {
	case string:
		return p.text(value, at)
	case int64, float64:
		if text := fmt.Sprint(value); p.text(text, at) != text {
			return p.standIn(text, at)
		}
	case []any:
		return p.list(value, read, at)
	case map[string]any:
		return p.entries(value, read, at)
	}
	return value
}

func (p *pass) list(items []any, read *row, at place) any {
	onlyText := !slices.ContainsFunc(items, func(item any) bool { return reflect.TypeOf(item) != reflect.TypeFor[string]() })
	if onlyText && (read == nil || read.As == Plain) {
		// Any list of words may be a command.
		return p.words(items, at)
	}
	if read != nil && read.As == Plain && at.key == "env" {
		at.field = "EnvVar"
	}
	for i, item := range items {
		items[i] = p.untyped(item, at)
	}
	return items
}

func (p *pass) words(items []any, at place) []any {
	if at.key == "args" || at.key == "command" {
		return p.arguments(nil, items, at)
	}
	secret := credential.InArguments(wordsOf(items))
	for i, item := range items {
		if items[i] = Marker; secret[i] == "" {
			items[i] = p.untyped(item, at.below())
		}
	}
	return items
}

// below is the place of what a map or a list holds.
func (at place) below() place {
	at.enclosed = at.enclosed || credential.Encloses(at.key)
	return at
}

// podParts gives the fields that the maps of a pod or an object are, where a custom resource embeds one.
var podParts = map[string]string{
	"labels": "ObjectMeta.labels", "matchLabels": "ObjectMeta.labels", "nodeSelector": "ObjectMeta.labels",
	"annotations": "ObjectMeta.annotations",
	"data":        "Secret.data", "stringData": "Secret.data",
	"options": "FlexVolumeSource.options", "httpGet": "HTTPGetAction",
	"volumeAttributes": "CSIVolumeSource.volumeAttributes", "gitRepo": "GitRepoVolumeSource",
}

func (p *pass) entries(content map[string]any, read *row, at place) any {
	if part := podParts[at.key]; part != "" && read != nil && read.As == Plain {
		return p.podPart(content, part, at)
	}
	name, isNamed := content["name"].(string)
	isSecret, kept, inner := content["kind"] == "Secret", p.kept, at.below()
	for key, value := range content {
		child := inner.child(key).named(at.field + "." + key)
		if isSecret && (key == "data" || key == "stringData") {
			content[key] = Marker
			continue
		}
		if key == "value" && isNamed {
			child = child.entry(name)
		} else if key == "value" {
			child.key = at.key
		}
		if key == "valueFrom" && at.field == "EnvVar" {
			content[key] = p.typed(value, reflect.TypeFor[corev1.EnvVarSource](), child)
		} else {
			content[key] = p.untyped(value, child)
		}
	}
	if read == nil && p.kept == kept && len(content) > 0 && (credential.Encloses(at.key) || p.hasCredentialKey(content)) {
		return Marker // Its keys may be the credentials.
	}
	return content
}

func (p *pass) hasCredentialKey(content map[string]any) bool {
	for key := range content {
		if p.isCredential("", key) {
			return true
		}
	}
	return false
}

func (p *pass) podPart(content map[string]any, part string, at place) any {
	at.enclosed = at.enclosed || part == "Secret.data"
	for key, value := range content {
		// Kyverno writes a condition as (key), and a probe's port and scheme are validated.
		if !strings.HasPrefix(strings.TrimPrefix(key, "<"), "(") && (part != "HTTPGetAction" || key != "port" && key != "scheme") {
			content[key] = p.embedded(value, at.child(key).named(part).entry(key))
		}
	}
	return content
}

func (p *pass) embedded(value any, at place) any {
	if at.field == "HTTPGetAction[httpHeaders]" {
		at.field = "HTTPHeader"
	}
	return p.untyped(value, at)
}
