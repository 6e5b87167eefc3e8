package values

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/manifest"
)

// takesText reports whether a chart may want a map or a list as a string of YAML. A word, such as a preset's name, is none.
func takesText(value, want any) bool {
	text, isText := value.(string)
	isYAML := text == "" || strings.ContainsAny(text, ":{[")
	return isText && isYAML && (KindOf(want) == "map" || KindOf(want) == "list")
}

func asText(value any) string {
	text, _ := yaml.Marshal(value) // It is plain content.
	return string(text)
}

// attempts are the ways to write the change at a value, the smallest first.
func (l *Lab) attempts(path Path, have, want any) [][]Setting {
	current, _ := l.Value(path)
	if takesText(current, want) {
		return [][]Setting{{{path, asText(want)}}}
	}
	attempts := [][]Setting{l.difference(path, have, want), l.difference(path, nil, want)}
	if switches := l.ownSwitches(path); len(switches) > 0 {
		attempts = append(attempts, append(l.difference(path, nil, want), switches...))
	}
	return attempts
}

// ownSwitches turn on a value that reaches nothing while it is off, as securityContext.enabled does.
func (l *Lab) ownSwitches(path Path) (switches []Setting) {
	for _, key := range switchKeys {
		if on, _ := l.Value(path.child(key)); on == false {
			switches = append(switches, Setting{path.child(key), true})
		}
	}
	return switches
}

// difference returns the settings under a path that mirror the change from have to want.
func (l *Lab) difference(path Path, have, want any) (settings []Setting) {
	switch wanted := want.(type) {
	case map[string]any:
		had, _ := have.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			if there, found := had[key]; !found || !reflect.DeepEqual(there, wanted[key]) {
				settings = append(settings, l.difference(path.child(key), there, wanted[key])...)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(had)) {
			if _, kept := wanted[key]; !kept && l.declares(path.child(key)) {
				settings = append(settings, Setting{path.child(key), nil})
			} else if !kept {
				settings = append(settings, Setting{path.child(key), Unset})
			}
		}
		if len(wanted)+len(had) > 0 {
			return settings
		}
	case []any:
		// A list replaces the chart's default, so the default's entries are carried over. Those that the
		// template adds by itself are not.
		if had, _ := have.([]any); len(had) > 0 && len(had) <= len(wanted) && reflect.DeepEqual(had, wanted[:len(had)]) {
			current, _ := l.Value(path)
			items, _ := current.([]any)
			want = slices.Concat(items, wanted[len(had):])
		}
	}
	return []Setting{{path, want}}
}

// Mirror returns the settings for a value that is known to fill a field, and whose effect no render shows.
func (l *Lab) Mirror(path Path, have, want any) []Setting {
	// A value that is empty stands for a default of the program's, which the new one replaces whole.
	if current, _ := l.Value(path); manifest.IsEmpty(current) && KindOf(want) == "map" {
		have = nil
	}
	return l.difference(path, have, want)
}

// flagSettings returns, for the arguments --some-flag=VALUE that are to change, the values called someFlag.
func (l *Lab) flagSettings(have, want any) (settings []Setting) {
	had, _ := have.([]any)
	wanted, _ := want.([]any)
	for i := range min(len(had), len(wanted)) {
		argument, _ := wanted[i].(string)
		flag, text, isFlag := strings.Cut(argument, "=")
		if !isFlag || had[i] == argument {
			continue
		}
		var value any
		key := strings.ReplaceAll(flag, "-", "")
		index := slices.IndexFunc(l.hint().known, func(path Path) bool { return strings.EqualFold(path.last(), key) })
		if index >= 0 && yaml.Unmarshal([]byte(text), &value) == nil {
			settings = append(settings, Setting{l.hint().known[index], value})
		}
	}
	return settings
}
