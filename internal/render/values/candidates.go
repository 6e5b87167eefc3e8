package values

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// candidates are the values that may fill a field, going by names alone. Each list starts with the likeliest.
type candidates struct {
	// named are called after the field, or lie just under a value that is, as securityContext.container does.
	named []Path
	// beside are absent, and belong in a map that describes a pod. Elsewhere are absent, in any other map that a template takes.
	beside, elsewhere []Path
}

// mostGuesses bounds the absent values that are tried for a field.
const mostGuesses = 200

var (
	// chainPattern finds keys as templates reach them: .a.b, (.a).b, and "a" "b" after index or dig.
	chainPattern = regexp.MustCompile(`(?:\)?\.\w+)+(?: +"[\w-]+")*|"[\w-]+"(?: +"[\w-]+")*`)
	keyPattern   = regexp.MustCompile(`[\w-]+`)
	textsOnly    = regexp.MustCompile(`(?i)annotations|labels|selector`)
	podKeys      = []string{"image", "resources", "nodeSelector", "affinity", "tolerations", "replicas", "replicaCount", "accessModes"}
)

// stemOf is what the name of a value for a field has in it: podTolerations has "toleration", and memLimit "mem".
func stemOf(key string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(key), "name"), "s")
	switch {
	case strings.HasSuffix(stem, "strategy"):
		return "strategy"
	case stem == "memory":
		return "mem"
	case stem == "":
		return key
	}
	return stem
}

func (l *Lab) candidatesFor(field Field) (found candidates) {
	name := field.Path.last()
	stem := stemOf(name)
	isNamed := func(key string) bool { return strings.Contains(strings.ToLower(key), stem) }
	known, relative := l.places(), []Path{{name}}
	for _, template := range l.chart.Templates {
		absolute, others := chainsIn(template, isNamed)
		known, relative = append(known, absolute...), append(relative, others...)
	}
	known, relative = distinct(known), distinct(relative)
	container, _ := field.Path[:len(field.Path)-1].child("name").In(decoded(field.Object))
	var underContainer []Path
	for _, path := range known {
		if isNamed(path.last()) || isNamed(path.key(len(path)-2)) || isNamed(path.key(len(path)-3)) && path.last() != "" {
			found.named = append(found.named, path)
		}
		if key, isKey := container.(string); isKey && isNamed(path.last()) {
			underContainer = append(underContainer, path.child(key))
		}
	}
	for _, scope := range slices.Concat([]Path{{}}, known) {
		value, _ := l.Value(scope)
		entries, isMap := value.(map[string]any)
		if !isMap && value != nil || textsOnly.MatchString(scope.last()) || isNamed(scope.last()) {
			continue
		}
		describesPod := len(scope) == 0 || scope.last() == globalKey || slices.ContainsFunc(podKeys, func(key string) bool {
			return entries[key] != nil || l.declares(scope.child(key))
		})
		if !describesPod && !l.isTakenWhole(scope) && !l.isTakenWhole(scope[:len(scope)-1]) {
			continue
		}
		for _, rest := range relative {
			if path := scope.child(rest...); describesPod {
				found.beside = append(found.beside, path)
			} else {
				found.elsewhere = append(found.elsewhere, path)
			}
		}
	}
	words := squash(strings.Join([]string{field.Object.Name, templateName(field.Object.Source.File), field.Name()}, " "))
	guesses := func(paths []Path) []Path {
		paths = likeliestFirst(distinct(slices.Concat(found.named, paths))[len(found.named):], words)
		return paths[:min(len(paths), mostGuesses)]
	}
	found.beside, found.elsewhere = guesses(found.beside), guesses(slices.Concat(underContainer, found.elsewhere))
	found.named = likeliestFirst(found.named, words)
	return found
}

// places lists the values that the chart knows or the user gives, with the items of lists.
func (l *Lab) places() []Path {
	paths := slices.Clone(l.hint().known)
	var walk func(value any, at Path)
	walk = func(value any, at Path) {
		entries, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			paths = append(paths, at.child(key))
			walk(entries[key], at.child(key))
		}
		items, _ := value.([]any)
		for i, item := range items {
			if KindOf(item) == "map" {
				paths = append(paths, at.child(i))
				walk(item, at.child(i))
			}
		}
	}
	walk(l.given, nil)
	for _, leaf := range leaves(l.chart.Defaults, nil, false) {
		if !l.isGiven(leaf) {
			walk(leaf.Value, leaf.Path)
		}
	}
	return paths
}

// isTakenWhole reports whether a template names the value itself, as `with`, `range` and a helper's argument do.
func (l *Lab) isTakenWhole(path Path) bool { return l.hint().whole[path.String()] }

// chainsIn returns a template's paths to a key that is wanted: those from .Values, and those from something else.
func chainsIn(template Template, wanted func(key string) bool) (absolute, relative []Path) {
	for line := range strings.Lines(template.Text) {
		if !strings.Contains(line, "{{") || !wanted(line) {
			continue
		}
		for _, chain := range chainPattern.FindAllString(line, -1) {
			keys := keyPattern.FindAllString(chain, -1)
			start := slices.Index(keys, "Values") + 1
			keys = keys[start:]
			at := slices.IndexFunc(keys, wanted)
			if at < 0 {
				continue
			}
			paths := []Path{PathOf(keys[:at+1]...), PathOf(keys[:min(at+2, len(keys))]...)}
			switch {
			case start == 0:
				relative = append(relative, paths[0], paths[1], Path{keys[at]})
			case keys[0] == globalKey:
				absolute = append(absolute, paths...)
			default:
				absolute = append(absolute, template.Prefix.child(paths[0]...), template.Prefix.child(paths[1]...))
			}
		}
	}
	return absolute, relative
}

func distinct(paths []Path) []Path {
	seen := map[string]bool{}
	return filter(paths, func(path Path) bool {
		name := path.String()
		isNew := !seen[name]
		seen[name] = true
		return isNew
	})
}

// likeliestFirst orders paths by how many of their keys are among some words, and how few are not.
func likeliestFirst(paths []Path, words string) []Path {
	type scored struct {
		path  Path
		score int
	}
	all := make([]scored, len(paths))
	for i, path := range paths {
		all[i].path = path
		for step := range path {
			if strings.Contains(words, squash(path.key(step))) {
				all[i].score += 2
			} else {
				all[i].score--
			}
		}
	}
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	for i := range all {
		paths[i] = all[i].path
	}
	return paths
}

// apart splits probes into groups that can share a render, since none of a group lies under another.
func apart(probes []Setting) (groups [][]Setting) {
	for _, probe := range probes {
		overlaps := func(other Setting) bool { return other.Path.HasPrefix(probe.Path) || probe.Path.HasPrefix(other.Path) }
		index := slices.IndexFunc(groups, func(group []Setting) bool { return !slices.ContainsFunc(group, overlaps) })
		if index < 0 {
			index, groups = len(groups), append(groups, nil)
		}
		groups[index] = append(groups[index], probe)
	}
	return groups
}
