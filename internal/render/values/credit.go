package values

import (
	"path/filepath"
	"slices"
	"strings"
)

// uncredited returns the values of a group that none of its changes is named after. A switch carries no marker,
// and would cost a render of its own; but when serviceMonitor.enabled is turned with others and a ServiceMonitor
// goes, that is put down to it. A wrong guess can only hide a fault, and never invents one.
func (l *Lab) uncredited(group []Setting, changes []Change) []Setting {
	words, declared := make([][]string, len(group)), make([]bool, len(group))
	for i, leaf := range group {
		words[i], declared[i] = tellingWords(leaf.Path), l.knownLength(leaf.Path) == len(leaf.Path)
	}
	var credited []Setting
	taken := make([]bool, len(group))
	for _, change := range changes {
		const longestTelling = 200
		description := strings.Join([]string{templateName(change.Object.Source.File), change.Object.GVK.Kind, change.Path.Plain()}, " ")
		for _, value := range []string{change.Before.Raw, change.After.Raw} {
			if len(value) < longestTelling {
				description += " " + value
			}
		}
		description = squash(description)
		scores, best := make([]int, len(group)), 0
		for i, leaf := range group {
			// A key that the chart does not know is the likeliest fault, and must be in the render letter for letter.
			sameParent := change.Path.key(len(change.Path)-2) == leaf.Path.key(len(leaf.Path)-2)
			if declared[i] || change.Path.last() == leaf.Path.last() && sameParent {
				scores[i] = score(words[i], description)
			}
			best = max(best, scores[i])
		}
		for i, leaf := range group {
			if best > 0 && scores[i] == best && !taken[i] {
				taken[i], credited = true, append(credited, leaf)
			}
		}
	}
	return without(group, credited)
}

// templateName leaves out the folder of the chart itself, which is in every change.
func templateName(file string) string {
	before, name, _ := strings.Cut(filepath.ToSlash(file), "/templates/")
	if name == "" {
		before, name, _ = strings.Cut(before, "/crds/")
		name = "crds/" + name
	}
	if folder, subchart, found := cutLast(before, "/"); found && strings.HasSuffix(folder, "/charts") {
		return subchart + "/" + name
	}
	return name
}

func cutLast(text, separator string) (before, after string, found bool) {
	index := strings.LastIndex(text, separator)
	if index < 0 {
		return text, "", false
	}
	return text[:index], text[index+len(separator):], true
}

// score counts the words in a description. The last must be among them.
func score(words []string, description string) int {
	if len(words) == 0 || !strings.Contains(description, words[len(words)-1]) {
		return 0
	}
	return len(filter(words, func(word string) bool { return strings.Contains(description, word) }))
}

var separators = strings.NewReplacer("-", "", "_", "", ".", "")

func squash(text string) string { return separators.Replace(strings.ToLower(text)) }

// tellingWords are a path's keys, without what only says "switch": enableMetrics and metrics.enabled are "metric".
func tellingWords(path Path) []string {
	var words []string
	for i := range path {
		word := squash(path.key(i))
		if !slices.Contains(switchKeys, word) {
			for _, key := range switchKeys[:4] {
				word = strings.TrimSuffix(strings.TrimPrefix(word, key), key)
			}
			if word = strings.TrimSuffix(word, "s"); word != "" {
				words = append(words, word)
			}
		}
	}
	return words
}
