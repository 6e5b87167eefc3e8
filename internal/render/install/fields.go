package install

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/values"
)

// FieldsByLevel lists the keys of some mappings of a resource. A level that is a list stands for each of its items.
// A level that lists * takes any key.
type FieldsByLevel map[string]string

// WarnOfStrayFields stands in for the CRD that the cluster lacks. A newer release may have more fields than are
// listed here, so only one that is almost another, or belongs at another level, is reported.
func (e Env) WarnOfStrayFields(one *Resource, levels FieldsByLevel) {
	if e.Cluster.ServedVersion(one.Key.GroupKind) != "" {
		return
	}
	var visit func(level, field string, value gjson.Result)
	visit = func(level, field string, value gjson.Result) {
		if value.IsArray() {
			for i, item := range value.Array() {
				visit(level, Indexed(field, i), item)
			}
			return
		}
		for _, key := range slices.Sorted(maps.Keys(value.Map())) {
			if below := level + "." + key; levels[below] != "" {
				visit(below, field+"."+key, value.Map()[key])
			} else if meant := levels.meant(level, key); meant != "" {
				e.Out.AddWarning(finding.InstallerSettingIgnored, one.Identity(), one.Locate(field+"."+key),
					fmt.Sprintf("%s has no field %s.%s; it reads %s", e.Installers.Of(one.Key.GroupKind).Name(), field, key, meant))
			}
		}
	}
	if levels != nil {
		visit("spec", "spec", gjson.GetBytes(one.JSON, "spec"))
	}
}

// meant returns the field that a stray key stands for, or "".
func (levels FieldsByLevel) meant(level, key string) string {
	own := strings.Fields(levels[level])
	if slices.Contains(own, key) || slices.Contains(own, "*") {
		return ""
	}
	for _, known := range own {
		if values.Resembles(key, known) {
			return level + "." + known
		}
	}
	// The nearest level comes first: one below, then one around.
	others := slices.Sorted(maps.Keys(levels))
	below := slices.DeleteFunc(slices.Clone(others), func(other string) bool { return !strings.HasPrefix(other, level+".") })
	for _, other := range slices.Concat(below, others) {
		if slices.Contains(strings.Fields(levels[other]), key) && key != "name" {
			return other + "." + key
		}
	}
	return ""
}
