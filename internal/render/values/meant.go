package values

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/willrun/willrun/internal/manifest"
)

// move is a guess that what stands at from was meant to stand at to.
type move struct {
	from, to Path
	// rank orders guesses, the likeliest first.
	rank int
}

func (m move) of(leaf Setting) Setting {
	return Setting{slices.Concat(m.to, leaf.Path[len(m.from):]), leaf.Value}
}

const movesTried = 24

// misplaced finds the keys at which a value would count.
func (l *Lab) misplaced(leaf Setting, freeForm bool) (Fault, bool) {
	if l.knownLength(leaf.Path) == len(leaf.Path) {
		return Fault{}, false
	}
	near := l.nearMisses(leaf.Path)
	moves := near
	if !freeForm {
		moves = slices.Concat(near, l.namesakes(leaf.Path))
	}
	moves = moves[:min(len(moves), movesTried)]
	proved := l.prove(leaf, moves)
	if len(proved) == 0 && len(moves) > 0 && markable(leaf) && l.isCompared(moves[0].of(leaf)) && l.changesSomething(moves[0].of(leaf)) {
		// A word that the chart only compares, as in kind: DaemonSet, carries no marker anywhere.
		proved = moves[:1]
	}
	if len(proved) == 0 {
		// A key that the chart has is worth naming, even if it too waits for a switch.
		proved = filter(near, func(m move) bool { return l.knownLength(m.to) == len(m.to) })
	}
	if len(proved) == 0 {
		return Fault{}, false
	}
	fault := Fault{Kind: Misplaced, Path: proved[0].from}
	for _, m := range proved {
		if m.rank == proved[0].rank && slices.Equal(m.from, fault.Path) {
			fault.Meant = append(fault.Meant, m.to)
		}
	}
	return fault, true
}

// prove returns the moves after which the value counts.
func (l *Lab) prove(leaf Setting, moves []move) []move {
	if !markable(leaf) {
		const oneByOne = 3
		for _, m := range moves[:min(len(moves), oneByOne)] {
			// The value may be the default there, so its opposite shows whether the key is read.
			moved, isBoolean := m.of(leaf), KindOf(leaf.Value) == "boolean"
			if l.changesSomething(moved) || isBoolean && l.changesSomething(Setting{moved.Path, l.altered(moved)}) {
				return []move{m}
			}
		}
		return nil
	}
	// A text in the place of a map would break the render for all the others.
	moves = filter(moves, func(m move) bool {
		to := m.of(leaf).Path
		there, depth := to.follow(l.chart.Defaults)
		if depth < len(to) {
			return manifest.IsEmpty(there) || KindOf(there) == "map"
		}
		return manifest.IsEmpty(there) || KindOf(there) == KindOf(leaf.Value) || KindOf(there) != "map" && KindOf(there) != "list"
	})
	probes := make([]Setting, len(moves))
	for i, m := range moves {
		probes[i] = m.of(leaf)
	}
	var proved []move
	for i, changes := range l.reach(trial{}, probes) {
		if len(changes) > 0 {
			proved = append(proved, moves[i])
		}
	}
	return proved
}

func (l *Lab) looksMisspelt(path Path) bool {
	return !l.inFreeFormMap(path) && len(l.nearMisses(path)) > 0
}

// nearMisses are the chart's keys that the path's first unknown key is almost: with dots for levels, in another
// letter case, or a letter or two off.
func (l *Lab) nearMisses(path Path) []move {
	length := l.knownLength(path)
	if length == len(path) {
		return nil
	}
	parent, key, from := path[:length], path.key(length), path[:length+1]
	var moves []move
	if parts := strings.Split(key, "."); len(parts) > 1 && l.knownLength(parent.child(parts[0])) > length {
		moves = append(moves, move{from, l.nest(parent, parts), 0})
	}
	for _, known := range l.hint().known {
		if len(known) != length+1 || !known.HasPrefix(parent) {
			continue
		}
		if distance, close := editDistance(key, known.last()); close {
			moves = append(moves, move{from, known, 1 + distance})
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(a.rank, b.rank) })
	return moves
}

// nest makes levels of a dotted key. What is left at a free-form map, such as a label's name, stays one key.
func (l *Lab) nest(parent Path, parts []string) Path {
	nested := slices.Concat(parent, PathOf(parts...))
	if length := l.knownLength(nested); l.inFreeFormMap(nested) {
		if rest := strings.Join(parts[length-len(parent):], "."); strings.Contains(rest, "/") {
			return nested[:length].child(rest)
		}
	}
	return nested
}

// Resembles reports whether one key is likely a slip for another.
func Resembles(a, b string) bool {
	_, alike := editDistance(a, b)
	return alike
}

func editDistance(a, b string) (distance int, close bool) {
	a, b = squash(a), squash(b)
	distance = levenshtein.ComputeDistance(a, b)
	sorted := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
	swapped := distance == 2 && slices.Equal(sorted(a), sorted(b))
	return distance, swapped || distance <= min(2, min(len(a), len(b))/4)
}

// namesakes are the places where the chart has the same keys: the path may be another chart's, or a subchart's
// on its parent, or have a level too many or too few.
func (l *Lab) namesakes(path Path) []move {
	unknownAt := l.knownLength(path)
	words := tellingWords(path)
	// A label's name is an entry of a map, even where one default happens to have it.
	longest := len(path)
	if strings.Contains(path.last(), "/") && longest-1 > unknownAt {
		longest--
	}
	var moves []move
	for _, known := range l.hint().known {
		for end := longest; end > unknownAt; end-- {
			run := 0
			for run < min(end, len(known)) && path[end-1-run] == known[len(known)-1-run] {
				run++
			}
			// A key that the chart qualifies, such as scanJobTolerations, is a namesake too.
			if key := path.key(end - 1); run == 0 && len(key) > 7 && strings.HasSuffix(known.last(), strings.ToUpper(key[:1])+key[1:]) {
				run = 1
			}
			moved := slices.Concat(known, path[end:])
			// A key such as enabled or name is everywhere, and says nothing by itself.
			isCommonKey := slices.Contains(switchKeys, known.last()) || slices.Contains(commonKeys, known.last())
			common := run == 1 && isCommonKey && len(known) > 1 && !known.HasPrefix(path[:max(1, end-1)])
			if run == 0 || common || end < longest && (l.knownLength(moved) > len(known) || !l.inFreeFormMap(moved)) {
				continue
			}
			// The more of the path's words a key has, the likelier it is. Under an unknown top key, the chart's top comes first.
			rank := 1000 - 20*sharedWords(words, tellingWords(known)) - 5*run - sharedLength(known, path)
			if unknownAt == 0 && run == len(known) {
				rank -= 2
			}
			moves = append(moves, move{path[:end], known, rank})
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(len(a.to), len(b.to))) })
	return moves
}

// sharedWords counts the words that one of the others ends in, as prometheus-node-exporter does in nodeExporter.
func sharedWords(words, others []string) int {
	return len(filter(words, func(word string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return strings.HasSuffix(other, word) })
	}))
}

var commonKeys = []string{"name", "type", "key", "value", "path", "port", "host", "url", "config", "mode", "size", "version", "namespace"}
