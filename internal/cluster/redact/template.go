package redact

import (
	"maps"
	"regexp"
	"slices"
)

// templateKey matches metadata.annotations.KEY, and the quoted key of index, get, hasKey and dig.
var templateKey = regexp.MustCompile(`metadata\.annotations\.([\w./-]*\w)|annotations"?\)?\s+["'\x60]([\w./-]+)|` +
	`\bdig\s+"([\w./-]+)"[^{}]*?\.annotations`)

// AnnotationsInTemplate returns the keys of the annotations that an ApplicationSet, as YAML or JSON, takes from a cluster.
func AnnotationsInTemplate(text string) []string {
	return slices.Sorted(maps.Keys(groups(templateKey, escapes.Replace(text))))
}
