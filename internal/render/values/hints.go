package values

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/manifest"
)

// hints are what the chart's text suggests. They choose what to try, and are never evidence.
type hints struct {
	// mentions holds, for each template, the values that it names.
	mentions [][]mention
	// known lists every path in the defaults or in a template, maps too, with set for looking one up.
	known []Path
	set   map[string]bool
	// whole holds the paths at which a mention ends.
	whole map[string]bool
}

type mention struct {
	path Path
	// comparedWith is the text in `eq .Values.a "text"`.
	comparedWith string
}

var (
	valuePattern = regexp.MustCompile(`\.Values((?:\.\w+)+)(?:\)? +"([\w.-]+)")?`)
	apiPattern   = regexp.MustCompile(`APIVersions\.Has +"([^"]+)"`)
)

func (l *Lab) hint() *hints {
	if l.hints != nil {
		return l.hints
	}
	h := &hints{set: map[string]bool{}, whole: map[string]bool{}}
	add := func(path Path) {
		for length := 1; length <= len(path); length++ {
			if name := path[:length].String(); !h.set[name] {
				h.set[name], h.known = true, append(h.known, path[:length])
			}
		}
	}
	for _, leaf := range leaves(l.chart.Defaults, nil, false) {
		add(leaf.Path)
	}
	for _, template := range l.chart.Templates {
		var mentions []mention
		for _, match := range valuePattern.FindAllStringSubmatchIndex(template.Text, -1) {
			found := mention{path: PathOf(strings.Split(template.Text[match[2]+1:match[3]], ".")...)}
			if found.path[0] != globalKey {
				found.path = slices.Concat(template.Prefix, found.path)
			}
			if match[4] >= 0 {
				found.comparedWith = template.Text[match[4]:match[5]]
			}
			mentions = append(mentions, found)
			add(found.path)
			h.whole[found.path.String()] = true
		}
		h.mentions = append(h.mentions, mentions)
	}
	l.hints = h
	return h
}

const globalKey = "global"

// knownLength is how many steps of the path the chart has in its defaults or names in a template.
func (l *Lab) knownLength(path Path) int {
	length := 0
	for length < len(path) && l.hint().set[path[:length+1].String()] {
		length++
	}
	return length
}

func (l *Lab) declares(path Path) bool {
	_, found := path.In(l.chart.Defaults)
	return found
}

// isCompared reports whether a template compares the value at the path with this very text.
func (l *Lab) isCompared(setting Setting) bool {
	return slices.ContainsFunc(slices.Concat(l.hint().mentions...), func(m mention) bool {
		return m.comparedWith != "" && setting.Value == any(m.comparedWith) && slices.Equal(m.path, setting.Path)
	})
}

// inFreeFormMap reports whether the path is an entry of a map for which the chart names no keys.
func (l *Lab) inFreeFormMap(path Path) bool {
	length := l.knownLength(path)
	if length == 0 || length == len(path) {
		return false
	}
	value, _ := path[:length].In(l.chart.Defaults)
	if manifest.IsEmpty(value) {
		return true
	}
	// A map with defaults is free-form too if the templates take it whole, as toYaml does, and name no key of it.
	whole := false
	for _, named := range slices.Concat(l.hint().mentions...) {
		if named.path.HasPrefix(path[:length]) {
			if whole = len(named.path) == length; !whole {
				return false
			}
		}
	}
	return whole && !slices.ContainsFunc(switchKeys, func(key string) bool { return l.declares(path[:length].child(key)) })
}

// guardsNear returns what to try as the switch of a value: other settings of the values that the templates
// name around it, the nearest first.
func (l *Lab) guardsNear(path Path) []Setting {
	type guard struct {
		Setting
		distance int
	}
	var guards []guard
	longest := 1
	for _, mentions := range l.hint().mentions {
		for i, use := range mentions {
			if !path.HasPrefix(use.path) || len(use.path) < longest {
				continue
			}
			if len(use.path) > longest {
				longest, guards = len(use.path), nil
			}
			// The rest of one condition may follow the value.
			for j, before := range mentions[:min(len(mentions), i+3)] {
				// What a template names first often guards all of it.
				distance := min(max(i-j, 3*(j-i)), 2*j+1)
				value, _ := l.Value(before.path)
				if on, isBool := value.(bool); isBool && !slices.Equal(before.path, path) {
					if on {
						distance += 4
					}
					guards = append(guards, guard{Setting{before.path, !on}, distance})
				} else if before.comparedWith != "" && value != before.comparedWith && !slices.Equal(before.path, path) {
					guards = append(guards, guard{Setting{before.path, before.comparedWith}, distance})
				}
			}
		}
	}
	slices.SortStableFunc(guards, func(a, b guard) int { return cmp.Compare(a.distance, b.distance) })
	var settings []Setting
	for _, found := range guards {
		if !slices.ContainsFunc(settings, func(s Setting) bool { return slices.Equal(s.Path, found.Path) && s.Value == found.Value }) {
			settings = append(settings, found.Setting)
		}
	}
	return settings
}

// switchesBeside returns settings that turn on what is off in the nearest map around a value that has any such.
func (l *Lab) switchesBeside(path Path) []Setting {
	const mostTried = 4
	for length := len(path) - 1; length > 0; length-- {
		around, _ := path[:length].In(l.chart.Defaults)
		off := filter(leaves(around, path[:length], false), func(leaf Setting) bool {
			value, _ := l.Value(leaf.Path)
			return value == false && !slices.Equal(leaf.Path, path)
		})
		if len(off) > 0 {
			return each(off[:min(len(off), mostTried)], func(Setting) any { return true })
		}
	}
	return nil
}

// APIsAskedFor lists the API versions that the templates ask .Capabilities about by name.
func (c Chart) APIsAskedFor() []string {
	var apis []string
	for _, template := range c.Templates {
		for _, match := range apiPattern.FindAllStringSubmatch(template.Text, -1) {
			apis = append(apis, match[1])
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

// switchKeys are the usual names of the value that turns on the map that it is in.
var switchKeys = []string{"enabled", "enable", "create", "install", "deploy"}

// switchesAbove returns settings that turn on the maps and subcharts around a value, where those are off.
func (l *Lab) switchesAbove(path Path) []Setting {
	var candidates []Path
	for _, condition := range l.chart.Conditions {
		if path.HasPrefix(condition.Subchart) {
			candidates = append(candidates, condition.Switch)
		}
	}
	for length := 1; length < len(path); length++ {
		for _, key := range switchKeys {
			candidates = append(candidates, path[:length].child(key))
		}
	}
	var switches []Setting
	for _, candidate := range candidates {
		if value, _ := l.Value(candidate); value == false && !slices.Equal(candidate, path) && l.knownLength(candidate) == len(candidate) {
			switches = append(without(switches, []Setting{{Path: candidate}}), Setting{candidate, true})
		}
	}
	return switches
}

func (l *Lab) isGiven(setting Setting) bool {
	_, found := setting.Path.In(l.given)
	return found
}
