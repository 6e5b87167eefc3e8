package draft

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/profile"
)

// link says that the operator takes a field of the workload from a field of the resource.
type link struct {
	// how is copy, add or patch.
	how            string
	target, source string
	guessed        bool
}

// finder explains the fields of a role's workloads by those of their resources.
type finder struct {
	*role
	// sources has, for each field of the resources, its value in each sample.
	sources map[string][]any
	links   []link
	// varying are the fields that differ between the samples, and that no field explains.
	varying []string
}

func newFinder(r *role) *finder {
	f := &finder{role: r, sources: map[string][]any{}}
	for i, s := range r.samples {
		f.index(s.resource, nil, i)
	}
	if len(f.links) == 0 {
		return f
	}
	// A resource with a patch shows little of what the operator does by itself.
	if unpatched := f.where(func(i int) bool { return f.sources[f.links[0].source][i] == nil }); len(unpatched.samples) > 0 {
		unpatched.links = f.links
		return unpatched
	}
	return f
}

// where returns a finder for some of the samples.
func (f *finder) where(keep func(sample int) bool) *finder {
	some := &finder{role: &role{kind: f.kind, name: f.name}, sources: map[string][]any{}}
	for i, s := range f.samples {
		if keep(i) {
			some.samples = append(some.samples, s)
			for source, values := range f.sources {
				some.sources[source] = append(some.sources[source], values[i])
			}
		}
	}
	maps.DeleteFunc(some.sources, func(_ string, values []any) bool {
		return !slices.ContainsFunc(values, func(value any) bool { return value != nil })
	})
	return some
}

func (f *finder) index(value any, at profile.Place, sample int) {
	entries, _ := value.(map[string]any)
	if path := at.String(); len(at) > 1 && value != nil {
		if f.sources[path] == nil {
			f.sources[path] = make([]any, len(f.samples))
		}
		f.sources[path][sample] = value
	}
	if path := at.String(); len(at) > 1 && entries["containers"] != nil {
		// A pod's spec within the resource is laid over the operator's.
		if !slices.ContainsFunc(f.links, func(l link) bool { return l.how == "patch" }) {
			f.links = append(f.links, link{how: "patch", target: "pod", source: path})
		}
		return
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		f.index(entries[key], at.To(key), sample)
	}
}

// explain returns what the workloads have at a target when the resource sets nothing. values has one for each sample.
func (f *finder) explain(target, key string, values []any) any {
	if source := f.find(key, values, same); source != "" {
		f.links = append(f.links, link{how: "copy", target: target, source: source})
		if unset := slices.Index(f.sources[source], nil); unset >= 0 {
			return values[unset]
		} else if key == "image" || key == "storage" {
			return values[0] // Without one, the workload is not valid.
		}
		return nil
	}
	if source := f.find(key, values, includes); source != "" && isLike(key, lastKey(source)) {
		f.links = append(f.links, link{how: "add", target: target, source: source})
		values = slices.Clone(values)
		for i := range values {
			values[i] = minus(values[i], f.sources[source][i])
		}
	}
	switch first := values[max(0, slices.IndexFunc(values, func(value any) bool { return value != nil }))].(type) {
	case map[string]any:
		return f.explainMap(target, values)
	case []any:
		if slices.Contains([]string{"containers", "initContainers", "claims"}, key) && len(first) > 0 {
			return f.explainItems(target, values)
		}
	}
	if slices.ContainsFunc(values, func(value any) bool { return !same(value, values[0]) }) {
		f.varying = append(f.varying, target)
	}
	return values[0]
}

func (f *finder) explainMap(target string, values []any) any {
	keys, plain := map[string]any{}, map[string]any{}
	for _, value := range values {
		entries, _ := value.(map[string]any)
		maps.Copy(keys, entries)
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		inner := make([]any, len(values))
		for i, value := range values {
			entries, _ := value.(map[string]any)
			inner[i] = entries[key]
		}
		path := target + "." + key
		if strings.ContainsAny(key, "./") {
			path = target + "[" + key + "]"
		}
		if key == "name" {
			plain[key] = inner[0]
		} else if value := f.explain(path, key, inner); value != nil {
			plain[key] = value
		}
	}
	if len(plain) == 0 && (len(keys) > 0 || values[0] == nil) {
		return nil
	}
	return plain
}

// explainItems goes by the containers or claims of the plainest sample.
func (f *finder) explainItems(target string, values []any) any {
	var plain []any
	items, _ := values[0].([]any)
	for _, item := range items {
		var inner []any
		for _, value := range values {
			if own := named(value, nameOf(item)); own != nil {
				inner = append(inner, own)
			}
		}
		having := f.where(func(i int) bool { return named(values[i], nameOf(item)) != nil })
		plain = append(plain, having.explainMap(target+"[name="+nameOf(item)+"]", inner))
		f.links, f.varying = append(f.links, having.links...), append(f.varying, having.varying...)
	}
	for _, value := range values {
		if others, _ := value.([]any); len(others) != len(items) && !slices.Contains(f.varying, target) {
			f.varying = append(f.varying, target)
		}
	}
	if plain == nil {
		return nil
	}
	return plain
}

// find returns the field of the resources that fits the workloads in every sample that sets it, or "".
func (f *finder) find(key string, values []any, fits func(made, given any) bool) string {
	var found []string
	for source, given := range f.sources {
		agrees := func() bool {
			for i := range given {
				if given[i] != nil && (!fits(values[i], given[i]) || !isLike(key, lastKey(source)) && !isTelling(given[i])) {
					return false
				}
			}
			return true
		}
		if agrees() {
			found = append(found, source)
		}
	}
	if found == nil {
		return ""
	}
	rank := func(source string) int {
		if isLike(key, lastKey(source)) {
			return 0
		}
		return 1
	}
	return slices.MinFunc(found, func(a, b string) int { return cmp.Or(rank(a)-rank(b), len(a)-len(b), strings.Compare(a, b)) })
}

func lastKey(path string) string {
	keys := profile.Path(path).Keys()
	return keys[len(keys)-1]
}

var otherNames = map[string][]string{
	"replicas":         {"instances", "size", "count", "members", "nodes"},
	"storage":          {"size", "capacity"},
	"storageclassname": {"class", "classname"},
}

// isLike reports whether a field of a resource is called as a field of a workload is, such as imageName and image.
func isLike(key, given string) bool {
	key, given = strings.ToLower(key), strings.ToLower(given)
	return strings.Contains(given, key) || len(given) > 4 && strings.HasPrefix(key, given) || slices.Contains(otherNames[key], given)
}

// isTelling reports whether a value is unlikely to be in two places by chance.
func isTelling(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) > 0
	case []any:
		return len(value) > 0
	case string:
		return len(value) >= 8 && value == strings.ToLower(value) && !strings.Contains(value, ownName)
	}
	return false
}

// same takes two spellings of a quantity for equal.
func same(made, given any) bool {
	switch made := made.(type) {
	case map[string]any:
		entries, isMap := given.(map[string]any)
		return isMap && maps.EqualFunc(made, entries, same)
	case []any:
		items, isList := given.([]any)
		return isList && slices.EqualFunc(made, items, same)
	case string:
		a, aErr := resource.ParseQuantity(made)
		b, bErr := resource.ParseQuantity(profile.Match{Value: given}.Text())
		if aErr == nil && bErr == nil {
			return a.Equal(b)
		}
	}
	return reflect.DeepEqual(made, given)
}

// includes reports whether a map or a list has all that another has. Containers and volumes go by their names.
func includes(made, given any) bool {
	switch given := given.(type) {
	case map[string]any:
		entries, _ := made.(map[string]any)
		for key, value := range given {
			if !same(entries[key], value) && !includes(entries[key], value) {
				return false
			}
		}
		return len(given) > 0
	case []any:
		items, _ := made.([]any)
		return len(given) > 0 && !slices.ContainsFunc(given, func(item any) bool { return !slices.ContainsFunc(items, isItem(item)) })
	}
	return false
}

func isItem(item any) func(any) bool {
	return func(other any) bool { return same(other, item) || nameOf(item) != "" && nameOf(item) == nameOf(other) }
}

// minus returns a map or a list without what another has.
func minus(made, given any) any {
	switch given := given.(type) {
	case nil:
		return made
	case map[string]any:
		entries, _ := made.(map[string]any)
		left := map[string]any{}
		for key, value := range entries {
			if value = minus(value, given[key]); value != nil {
				left[key] = value
			}
		}
		if len(left) > 0 {
			return left
		}
	case []any:
		items, _ := made.([]any)
		left := slices.DeleteFunc(slices.Clone(items), func(item any) bool { return slices.ContainsFunc(given, isItem(item)) })
		if len(left) > 0 {
			return left
		}
	}
	return nil
}

func nameOf(item any) string {
	entries, _ := item.(map[string]any)
	name, _ := entries["name"].(string)
	return name
}

func named(list any, name string) any {
	items, _ := list.([]any)
	if at := slices.IndexFunc(items, func(item any) bool { return nameOf(item) == name }); at >= 0 {
		return items[at]
	}
	return nil
}
