package install

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// PathAt names the innermost value that a decoder was reading at an offset. Its own path has no indexes.
func PathAt(value gjson.Result, offset int) string {
	path, index := "", 0
	if value.Type != gjson.JSON {
		return ""
	}
	value.ForEach(func(key, child gjson.Result) bool {
		if offset > child.Index && offset <= child.Index+len(child.Raw) {
			if path = "." + key.Str; value.IsArray() {
				path = fmt.Sprintf("[%d]", index)
			}
			path += PathAt(child, offset)
		}
		index++
		return path == ""
	})
	return path
}

// Indexed names an item of a list.
func Indexed(field string, index int) string { return fmt.Sprintf("%s[%d]", field, index) }

// PathKeys splits a field at its dots and opening brackets.
func PathKeys(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return c == '.' || c == '[' })
}
