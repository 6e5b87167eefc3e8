// Package applied keeps what an update depends on besides the object: who owns each field, and what was applied last.
// A snapshot has both without their values.
package applied

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/kube"
)

// The types of a snapshot's entries in metadata.managedFields.
const (
	// byPosition is FieldsV1 with "#INDEX" for a value of a set and "#INDEX:KEY,KEY" for an item of a list.
	// FieldsV1 spells out their values, which may be secret.
	byPosition = "snapshot.willrun/Positions"
	// lastApplied holds the Outline of the last-applied annotation.
	lastApplied = "snapshot.willrun/LastApplied"
)

// Matters reports whether an installer may update an object. The others are most of a cluster, and their owners are not kept.
func Matters(object kube.Object) bool {
	switch kube.KindOf(object).String() {
	case "Pod", "Node", "Event", "Event.events.k8s.io":
		return false
	case "ReplicaSet.apps", "Job.batch", "EndpointSlice.discovery.k8s.io", "ControllerRevision.apps":
		return metav1.GetControllerOf(object) == nil
	}
	return true
}

// Trim leaves of an object's managedFields what an apply can run into.
func Trim(object kube.Object) {
	if !Matters(object) {
		object.SetManagedFields(nil)
		return
	}
	var kept []metav1.ManagedFieldsEntry
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsV1 == nil {
			continue
		}
		if entry.Subresource != "status" || bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:metadata"`)) {
			entry.Time = nil
			kept = append(kept, entry)
		}
	}
	object.SetManagedFields(kept)
}

// Save returns an object's managedFields for a snapshot. They name no key that its redacted content lacks, and hold no value.
func Save(entries []metav1.ManagedFieldsEntry, content, redacted map[string]any) (saved []metav1.ManagedFieldsEntry) {
	if redacted["kind"] == "Secret" && redacted["apiVersion"] == "v1" {
		// A manager goes on owning the keys of stringData, which are stored as data.
		redacted = maps.Clone(redacted)
		redacted["stringData"] = redacted["data"]
	}
	for _, entry := range entries {
		var fields map[string]any
		if entry.FieldsType != "FieldsV1" || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		if entry.Subresource == "status" {
			delete(fields, "f:status")
		}
		entry.FieldsType, entry.FieldsV1 = byPosition, fieldsV1(toPositions(fields, content, redacted))
		saved = append(saved, entry)
	}
	return saved
}

func fieldsV1(fields map[string]any) *metav1.FieldsV1 {
	return metav1.NewFieldsV1(textOf(fields))
}

// textOf is for what was decoded from JSON.
func textOf(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func toPositions(fields map[string]any, content, redacted any) map[string]any {
	kept, list := map[string]any{}, positions{}
	keep := func(key string, below map[string]any, content, redacted any) {
		if _, isHidden := redacted.(string); isHidden || len(below) == 0 {
			kept[key] = map[string]any{}
		} else if below = toPositions(below, content, redacted); len(below) > 0 {
			kept[key] = below
		}
	}
	entries, _ := content.(map[string]any)
	redactedEntries, _ := redacted.(map[string]any)
	list.items, _ = content.([]any)
	redactedItems, _ := redacted.([]any)
	for key, below := range fields {
		below, _ := below.(map[string]any)
		if name, isField := strings.CutPrefix(key, "f:"); isField {
			if value, exists := redactedEntries[name]; exists || name == corev1.LastAppliedConfigAnnotation {
				keep(key, below, entries[name], value)
			}
		} else if key == "." {
			kept[key] = map[string]any{}
		} else if i, names, found := list.find(key); found && i < len(redactedItems) {
			keep(strings.TrimSuffix(fmt.Sprintf("#%d:%s", i, names), ":"), below, list.items[i], redactedItems[i])
		}
	}
	return kept
}

// positions finds the items of a list by their keys in FieldsV1.
type positions struct {
	items []any
	// indexes has a map for each choice of key fields.
	indexes map[string]map[string]int
}

func (p *positions) find(key string) (index int, names string, found bool) {
	form, text, _ := strings.Cut(key, ":")
	var value any
	if utiljson.Unmarshal([]byte(text), &value) != nil {
		return 0, "", false
	}
	if keys, isKeyed := value.(map[string]any); isKeyed && form == "k" {
		names = strings.Join(slices.Sorted(maps.Keys(keys)), ",")
	}
	if p.indexes[names] == nil {
		if p.indexes == nil {
			p.indexes = map[string]map[string]int{}
		}
		p.indexes[names] = map[string]int{}
		for i, item := range slices.Backward(p.items) {
			p.indexes[names][keyOf(item, names)] = i
		}
	}
	index, found = p.indexes[names][form+":"+textOf(value)]
	return index, names, found
}

// keyOf is an item's key in FieldsV1. With no names it is that of a value in a set.
func keyOf(item any, names string) string {
	if names == "" {
		return "v:" + textOf(item)
	}
	fields, _ := item.(map[string]any)
	keys := map[string]any{}
	for name := range strings.SplitSeq(names, ",") {
		// Go leaves out an empty name, which is also that key's default.
		if keys[name] = fields[name]; keys[name] == nil {
			keys[name] = ""
		}
	}
	return "k:" + textOf(keys)
}

// Owners returns an object's managedFields as the API server has them. A snapshot's get the object's present values.
func Owners(object kube.Object) (owners []metav1.ManagedFieldsEntry) {
	var content map[string]any
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsType == byPosition {
			if content == nil {
				converted, err := kube.ToUnstructured(object)
				if err != nil {
					return nil
				}
				content = converted.Object
			}
			var fields map[string]any
			if json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
				return nil
			}
			entry.FieldsType, entry.FieldsV1 = "FieldsV1", fieldsV1(fromPositions(fields, content))
		}
		if entry.FieldsType == "FieldsV1" {
			owners = append(owners, *entry.DeepCopy())
		}
	}
	return owners
}

func fromPositions(fields map[string]any, content any) map[string]any {
	resolved := map[string]any{}
	entries, _ := content.(map[string]any)
	items, _ := content.([]any)
	for key, below := range fields {
		below, _ := below.(map[string]any)
		position, isItem := strings.CutPrefix(key, "#")
		if !isItem {
			resolved[key] = fromPositions(below, entries[strings.TrimPrefix(key, "f:")])
			continue
		}
		number, names, _ := strings.Cut(position, ":")
		if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(items) {
			resolved[keyOf(items[i], names)] = fromPositions(below, items[i])
		}
	}
	return resolved
}
