package yamledit_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/yamledit"
)

type (
	path   = yamledit.Path
	object = map[string]any
)

var toleration = object{"key": "edge", "operator": "Equal", "value": "true"}

func TestApply(t *testing.T) {
	for _, test := range []struct {
		name, before string
		edit         yamledit.Edit
		after        string
	}{
		{"keeps quotes and comment", "a:   'x'  # why\n", yamledit.Set(path{"a"}, "it's"), "a:   'it''s'  # why\n"},
		{"quotes an old boolean", "a: yes\n", yamledit.Set(path{"a"}, "yes"), "a: \"yes\"\n"},
		{"leaves what is equal", "a: 0x10\n", yamledit.Set(path{"a"}, 16), "a: 0x10\n"},
		{"opens an empty list", "a: [] # none\nb: 1\n", yamledit.Append(path{"a"}, toleration),
			"a: # none\n  - key: edge\n    operator: Equal\n    value: \"true\"\nb: 1\n"},
		{"follows the indentation", "a:\n    b:\n    - 1\n", yamledit.Set(path{"c", "d"}, []int{2}),
			"a:\n    b:\n    - 1\nc:\n    d:\n    - 2\n"},
		{"keeps CRLF", "a:\r\n  b: 1\r\n", yamledit.Set(path{"a", "c"}, 2), "a:\r\n  b: 1\r\n  c: 2\r\n"},
		{"keeps a missing last break", "a: 1", yamledit.Set(path{"b"}, 2), "a: 1\nb: 2"},
		{"after a byte order mark", "\uFEFFé: ü\n", yamledit.Set(path{"é"}, 2), "\uFEFFé: 2\n"},
		{"after a commented child", "a:\n  b: 1\n  # c: 2\n\n# end\n", yamledit.Set(path{"d"}, 3), "a:\n  b: 1\n  # c: 2\nd: 3\n\n# end\n"},
		{"after a block", "a: |\n  # text\n\n  more\n\n", yamledit.Set(path{"b"}, 1), "a: |\n  # text\n\n  more\nb: 1\n\n"},
		{"in flow style", "a: {b: [1], c: 2}\n", yamledit.Append(path{"a", "b"}, object{"d": "e"}), "a: {b: [1, {d: e}], c: 2}\n"},
		{"JSON stays JSON", "{\n  \"a\": 1\n}\n", yamledit.Set(path{"b"}, []string{"c"}), "{\n  \"a\": 1,\n  \"b\": [\"c\"]\n}\n"},
		{"only comments", "# values", yamledit.Set(path{"a", "b"}, 1), "# values\na:\n  b: 1\n"},
		{"a longer list keeps its items", "a:\n- x # one\n", yamledit.Set(path{"a"}, []string{"x", "z"}), "a:\n- x # one\n- z\n"},
		{"deletes an item", "a:\n  # first\n  - b: 1\n    c: 2\n  - d\n", yamledit.Delete(path{"a", 0}), "a:\n  # first\n  - d\n"},
		{"deletes the key beside a dash", "- b: 1\n  c: 2\n", yamledit.Delete(path{0, "b"}), "- c: 2\n"},
		{"deletes the only key", "a: # why\n  b: 1\nc: 2\n", yamledit.Delete(path{"a", "b"}), "a: {} # why\nc: 2\n"},
		{"renames", "a:\n  'old': \"\" # why\n  z: 1\n", yamledit.Rename(path{"a", "old"}, "new"), "a:\n  'new': \"\" # why\n  z: 1\n"},
		{"beside an anchor", "a: &x 1\nb: *x\n", yamledit.Set(path{"c"}, 2), "a: &x 1\nb: *x\nc: 2\n"},
		{"inside a block", "v: | # why\r\n    # top\r\n    a:\r\n      b: 'c'\r\n  \r\n    z: 1\r\nw: 1\r\n",
			yamledit.Set(path{"v", yamledit.Inside, "a", "d"}, 1),
			"v: | # why\r\n    # top\r\n    a:\r\n      b: 'c'\r\n      d: 1\r\n  \r\n    z: 1\r\nw: 1\r\n"},
		{"inside a stripped block", "v: |-\n  a: 1\nw: 1\n", yamledit.Set(path{"v", yamledit.Inside, "b"}, 2),
			"v: |-\n  a: 1\n  b: 2\nw: 1\n"},
		{"inside a new block", "w: 1\n", yamledit.Set(path{"v", yamledit.Inside, "a"}, 2), "w: 1\nv: |\n  a: 2\n"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := yamledit.Apply([]byte(test.before), 0, test.edit)
			if err != nil || string(got) != test.after {
				t.Errorf("got %q, %v; want %q", got, err, test.after)
			}
		})
	}
}

func TestOneDocumentOfMany(t *testing.T) {
	text := []byte("# head\na: 1\n---\n---\n# second\na: 2\n---\na: 3\n")
	index, content, err := yamledit.Document(text, 6)
	if err != nil || !reflect.DeepEqual(content, object{"a": 2.0}) {
		t.Fatalf("got %v, %v", content, err)
	}
	got, err := yamledit.Apply(text, index, yamledit.Set(path{"b"}, 4))
	if want := strings.Replace(string(text), "a: 2\n", "a: 2\nb: 4\n", 1); err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSharedAnchorsAreRefused(t *testing.T) {
	text := []byte("base: &base\n  list: [1]\nalias: *base\nmerged:\n  <<: *base\n")
	for _, edit := range []yamledit.Edit{
		yamledit.Append(path{"base", "list"}, 2), yamledit.Set(path{"alias", "new"}, 2),
		yamledit.Append(path{"merged", "list"}, 2), yamledit.Delete(path{"base"}),
	} {
		if _, err := yamledit.Apply(text, 0, edit); !errors.Is(err, yamledit.ErrShared) {
			t.Errorf("%s: got %v", edit.Path, err)
		}
	}
}

// author writes random documents in a random hand, with a numbered comment here and there.
type author struct {
	*rand.Rand
	step, listStep, comments int
}

func (a *author) scalar() string {
	scalars := []string{
		"word", "two words", "'it''s'", `"q \" # x"`, "12", "1.5", "true", "null", "é", "{}", "[]", "{p: 1, q: [r, 's']}", "[1, {t: u}]",
	}
	return scalars[a.IntN(len(scalars))]
}

func (a *author) comment() string {
	if a.IntN(3) > 0 {
		return ""
	}
	a.comments++
	return fmt.Sprintf(" # c%d.", a.comments)
}

func (a *author) mapping(indent, depth int) (text string) {
	pad := strings.Repeat(" ", indent)
	for i := range 1 + a.IntN(3) {
		text += fmt.Sprintf("%sk%d:", pad, i)
		switch choice := a.IntN(3 + 3*min(depth, 1)); choice {
		case 0:
			text += " |" + a.comment() + "\n" + pad + "  one\n\n" + pad + "   two\n"
		case 3, 4:
			text += a.comment() + "\n" + a.mapping(indent+a.step, depth-1)
		case 5:
			text += a.comment() + "\n"
			for range 1 + a.IntN(2) {
				item := a.scalar() + a.comment() + "\n"
				if a.IntN(2) == 0 {
					item = strings.TrimLeft(a.mapping(indent+a.listStep+2, depth-1), " ")
				}
				text += pad + strings.Repeat(" ", a.listStep) + "- " + item
			}
		default:
			text += " " + a.scalar() + a.comment() + "\n" + strings.Repeat("\n", a.IntN(2))
		}
	}
	return text
}

// edit picks a place and something to do there, and reports whether that only adds.
func (a *author) edit(content any) (edit yamledit.Edit, adds bool) {
	values := []any{"x", "on", "", "a: b # c", "one\ntwo\n", 7, nil, toleration, []any{toleration, []any{1}}, object{}}
	value, at := values[a.IntN(len(values))], path{}
	for {
		entries, isMap := content.(object)
		items, isList := content.([]any)
		switch stop := a.IntN(3) == 0; {
		case isMap && (stop || len(entries) == 0):
			return yamledit.Set(at.To(fmt.Sprint("new", a.Uint32()), "deep"), value), true
		case isList && (stop || len(items) == 0):
			return yamledit.Append(at, value), true
		case isMap:
			key := slices.Sorted(maps.Keys(entries))[a.IntN(len(entries))]
			at, content = at.To(key), entries[key]
		case isList:
			index := a.IntN(len(items))
			at, content = at.To(index), items[index]
		}
		if !isMap && !isList || a.IntN(5) == 0 {
			return []yamledit.Edit{yamledit.Delete(at), yamledit.Set(at, value)}[a.IntN(2)], false
		}
	}
}

func decode(t *testing.T, text []byte) (content any) {
	t.Helper()
	if err := kubeyaml.Unmarshal(text, &content); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return content
}

// TestRandomEdits holds the editor against the parser that kubectl and Helm use, which is not the editor's own.
func TestRandomEdits(t *testing.T) {
	comments := regexp.MustCompile(`# c\d+\.`)
	for seed := range uint64(400) {
		a := &author{Rand: rand.New(rand.NewPCG(seed, 1))}
		a.step, a.listStep = 2+2*a.IntN(2), 2*a.IntN(2)
		lineBreak := []string{"\n", "\r\n"}[a.IntN(2)]
		text := []byte(strings.ReplaceAll(a.mapping(0, 3), "\n", lineBreak))
		for range 3 {
			edit, adds := a.edit(decode(t, text))
			want, _ := edit.On(decode(t, text))
			got, err := yamledit.Apply(text, 0, edit)
			if err != nil || !reflect.DeepEqual(decode(t, got), want) {
				t.Fatalf("seed %d: %+v: %v\n%s\nbecame\n%s", seed, edit, err, text, got)
			}
			if adds && !slices.Equal(comments.FindAllString(string(text), -1), comments.FindAllString(string(got), -1)) {
				t.Fatalf("seed %d: %+v lost a comment:\n%s\nbecame\n%s", seed, edit, text, got)
			}
			if strings.Count(string(got), lineBreak) != strings.Count(string(got), "\n") {
				t.Fatalf("seed %d: mixed line ends in %q", seed, got)
			}
			text = got
		}
	}
}

// FuzzApply checks that any text is either refused or edited as asked, and that a second edit changes nothing.
func FuzzApply(f *testing.F) {
	for _, text := range []string{
		"a:\n  b: [1]\n", "a: &x {b: 1}\nc: *x\n", "a: |+\n  b: 1\n\n", "? a\n: b\n", `{"a": {"b": null}}`, "---\n...\n",
		"Pulled: x\na: {}\n...\nb: 1\n\ufeff---\n", `{"a": {}} {"b": 1}`, "a: !!map\n  b: >\n   c",
	} {
		f.Add(text, "a", "b", "value")
	}
	f.Fuzz(func(t *testing.T, text, first, second, value string) {
		at := path{first, second}
		for _, edit := range []yamledit.Edit{
			yamledit.Append(at, value), yamledit.Rename(at, value), yamledit.Set(path{first, yamledit.Inside, second}, value),
		} {
			_, _ = yamledit.Apply([]byte(text), 0, edit)
		}
		for _, edit := range []yamledit.Edit{yamledit.Set(at, value), yamledit.Delete(at)} {
			once, err := yamledit.Apply([]byte(text), 0, edit)
			if err != nil {
				continue
			}
			if twice, err := yamledit.Apply(once, 0, edit); err != nil || string(twice) != string(once) {
				t.Errorf("%q became %q and then %q, %v", text, once, twice, err)
			}
		}
	})
}
