package blockyaml

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	kubeyaml "sigs.k8s.io/yaml"
)

// agrees fails if the text is understood in another way than the full parser's.
func agrees(t *testing.T, text []byte) (understood bool) {
	t.Helper()
	got, understood := ToJSON(text)
	if !understood {
		return false
	}
	if want, err := kubeyaml.YAMLToJSONStrict(text); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%q\n got %s\nwant %s (%v)", text, got, want, err)
	}
	return true
}

var samples = []string{
	"kind: Pod\napiVersion: v1 # why\nmetadata:\n  labels: {}\n\n  # a comment\n  name: a#b\nspec:\n  list:\n  - a: 1\n    b:\n" +
		"  - - x\n    -\n  - []\nz:",
	"  f:spec:\r\n    .: {}\r\n    k:{\"name\":\"a\"}:\r\n      'it''s': \"a\\\"b\\n\"\r\n",
	"a: one\n  two\n\n  - three\nb: 'one  \n\n  two '\nc: \"one \\\n  \\ two\n  three\"\nd:\n  below\n",
	"a: |\n  one\n\n    two\n  # three\n\nb: |-\n  x\nc: |+ # keep\n  x\n\n\nd: >\n  one\n  two\n\n  three\n   four\n  five\ne:\n" +
		"- >-\n x\n y",
	"- 0644\n- 1e3\n- -7\n- 0x1F\n- 1_000\n- 1.50\n- on\n- No\n- ~\n- 2026-01-01\n- 10.0.0.1\n- 100m\n- --v=2\n- <é&>\n- 12:30\n" +
		"- 123456789012345678901\n",
}

func TestOrdinaryYAMLIsUnderstood(t *testing.T) {
	for _, sample := range samples {
		if !agrees(t, []byte(sample)) {
			t.Errorf("declined %q", sample)
		}
	}
}

func TestTheRestIsDeclined(t *testing.T) {
	for _, text := range []string{
		"", "# only a comment", "word", "a: 1\na: 2", "b: 1\na: 2\n'b': 3", "a: &x 1\nb: *x", "a: !!str 1", "<<: {}",
		"a: [1]", "a:\n\tb: 1",
		"a: {{ .Values.a }}", "a: b: c", "a: 1\n---\nb: 2", "  a: 1\nb: 2", "on: 1", "1: a", "a: .inf", "a: 'open", "a: \xff",
		strings.Repeat("- ", maxDepth+1) + "a",
	} {
		if data, understood := ToJSON([]byte(text)); understood {
			t.Errorf("%q gave %s", text, data)
		}
	}
}

var pieces = []string{
	" ", " ", "  ", "\n", "\n", "\n  ", "\n\n", ":", ": ", "- ", "-", "#", " #", "'", "\"", "\\", "|", ">", "+", "{}",
	"[]", "?", ",", "&", "*", "!", "%",
	"a", "b", "e", "x", "0", "1", ".", "_", "y", "null", ".inf", ".NaN", "0b", "0o", "<<", "=", "---", "...", "é",
	"\u0085", "\u00a0", "\u2028", "\r", "\t",
}

func TestDamagedYAMLAgreesWithTheFullParser(t *testing.T) {
	dice, understood := rand.New(rand.NewPCG(1, 1)), 0
	const rounds = 20000
	for range rounds {
		text := samples[dice.IntN(len(samples))]
		for range 1 + dice.IntN(3) {
			at := dice.IntN(len(text) + 1)
			text = text[:at] + strings.Repeat(pieces[dice.IntN(len(pieces))], dice.IntN(3)) + text[min(at+dice.IntN(3), len(text)):]
		}
		if agrees(t, []byte(text)) {
			understood++
		}
	}
	if understood < rounds/5 {
		t.Errorf("only %d of %d texts were compared", understood, rounds)
	}
}

func TestWhatKubectlWritesAgreesWithTheFullParser(t *testing.T) {
	dice, understood := rand.New(rand.NewPCG(2, 2)), 0
	text := func(most int) (text string) {
		for range dice.IntN(most) {
			if text += pieces[dice.IntN(len(pieces)-5)]; dice.IntN(2) == 0 {
				text += "some more words"
			}
		}
		return text
	}
	const rounds = 3000
	for range rounds {
		written, err := kubeyaml.Marshal(map[string]any{
			"k" + text(3): text(4), "list": []any{text(20), dice.Int64() >> dice.IntN(64), map[string]any{"a": text(20)}},
		})
		if err == nil && agrees(t, written) {
			understood++
		}
	}
	if understood < rounds/3 {
		t.Errorf("only %d of %d texts were compared", understood, rounds)
	}
}

func FuzzToJSON(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, text []byte) { agrees(t, text) })
}
