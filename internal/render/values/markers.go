package values

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// markers hands out tokens that the chart does not render by itself.
type markers struct {
	// tokens are by path, so that the same experiment is the same render.
	tokens map[string]int
	// numbers are the words of four digits that are in the render already.
	numbers map[string]bool
	next    int
}

var (
	tokenPattern  = regexp.MustCompile(`(?i)wr\d{4}x|\b\d{4}\b`)
	numberPattern = regexp.MustCompile(`\b\d{4}\b`)
)

func (l *Lab) token(path Path) int {
	m := &l.markers
	if m.tokens == nil {
		// Numbers stay small, since a chart may loop over one.
		m.tokens, m.numbers, m.next = map[string]int{}, map[string]bool{}, 1107
		for _, object := range l.baseline {
			if object.GVK.Kind != "CustomResourceDefinition" {
				for _, number := range numberPattern.FindAll(object.JSON, -1) {
					m.numbers[string(number)] = true
				}
			}
		}
	}
	if _, found := m.tokens[path.String()]; !found {
		for m.next += 2; m.numbers[strconv.Itoa(m.next)]; {
			m.next += 2
		}
		m.tokens[path.String()] = m.next
	}
	return m.tokens[path.String()]
}

func textToken(token int) string { return fmt.Sprintf("wr%dx", token) }

// marked returns a value of the same type and shape that carries the token, and whether it could be put in.
// A text keeps its start, so that it still passes most of what a chart checks.
func marked(value any, token int) (any, bool) {
	switch value := value.(type) {
	case string:
		if strings.Contains(value, "\n") {
			return strings.TrimRight(value, "\n") + "\n# " + textToken(token) + "\n", true
		}
		if value == "" {
			return textToken(token), true
		}
		return value + "-" + textToken(token), true
	case float64:
		return float64(token), true
	case int64, int:
		return int64(token), true
	case []any:
		list, carries := make([]any, len(value)), false
		for i, item := range value {
			var done bool
			list[i], done = marked(item, token)
			carries = carries || done
		}
		return list, carries
	case map[string]any:
		entries, carries := map[string]any{}, false
		for key, item := range value {
			var done bool
			entries[key], done = marked(item, token)
			carries = carries || done
		}
		return entries, carries
	}
	return value, false
}

func markable(setting Setting) bool {
	_, carries := marked(setting.Value, 0)
	return carries
}

// Reach tells which fields each probe's value ends up in, when it is set together with the other settings.
// A probe's value is a sample of the right shape, with a text or a number somewhere in it: a toleration for a
// list of them, say. Many probes share a render, so two whose paths overlap need a call each.
func (l *Lab) Reach(probes []Setting, with ...Setting) [][]Field {
	reached := make([][]Field, len(probes))
	for i, changes := range l.reach(trial{settings: with}, probes) {
		for _, change := range changes {
			reached[i] = append(reached[i], change.Field)
		}
	}
	return reached
}

func (l *Lab) reach(t trial, probes []Setting) [][]Change {
	reached := make([][]Change, len(probes))
	if len(probes) == 0 {
		return reached
	}
	owners := map[string]int{}
	for i, probe := range probes {
		token := l.token(probe.Path)
		owners[textToken(token)] = i
		if slices.ContainsFunc(leaves(probe.Value, probe.Path, true), func(leaf Setting) bool { return KindOf(leaf.Value) == "number" }) {
			owners[strconv.Itoa(token)] = i
		}
	}
	changes, err := l.run(t.with(each(probes, l.mark)...))
	if err != nil && len(probes) > 1 && !l.exhausted() && l.rendersAtAll(t) {
		// The chart refuses a marker. Halving finds it, and saves the others.
		half := len(probes) / 2
		return append(l.reach(t, probes[:half]), l.reach(t, probes[half:])...)
	}
	for _, change := range changes {
		seen := map[int]bool{}
		for _, token := range tokenPattern.FindAllString(searchable(change), -1) {
			if owner, found := owners[strings.ToLower(token)]; found && !seen[owner] {
				seen[owner], reached[owner] = true, append(reached[owner], change)
			}
		}
	}
	return reached
}

func (l *Lab) mark(setting Setting) any {
	value, _ := marked(setting.Value, l.token(setting.Path))
	return value
}

func (l *Lab) rendersAtAll(t trial) bool {
	if len(t.settings) == 0 && len(t.when.MoreAPIs) == 0 && !t.when.OtherAction {
		return l.failure == nil
	}
	_, err := l.run(t)
	return err == nil
}

// searchable is the text of a change in which a token may stand: its key, and its new value, decoded in a Secret.
func searchable(change Change) string {
	if !change.After.Exists() {
		return ""
	}
	text := change.After.String()
	if change.Object.GVK.Kind == "Secret" && change.Path.key(0) == "data" {
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			text = string(decoded)
		}
	}
	return change.Path.last() + " " + text
}
