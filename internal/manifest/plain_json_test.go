package manifest

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// damaged returns the text with a few bytes replaced, added or dropped.
func damaged(random *rand.Rand, text []byte, parts []string) []byte {
	text = slices.Clone(text)
	for range random.IntN(3) {
		at := random.IntN(len(text))
		text = slices.Replace(text, at, at+random.IntN(2), []byte(parts[random.IntN(len(parts))])...)
	}
	return text
}

func TestThePlainPassAcceptsWhatTheFullOnesLeaveAsItIs(t *testing.T) {
	samples := []string{
		`{"a":{"b":[1,-20,0,{"c":null}],"d":"e\"\u00e9\\"},"b":[true,false,[],{}],"c":"x","d":{"a":1,"b":1}}`,
		`{"a": ["b", "c"], "b": {"a": 10 , "c": [ "a" ] },` + "\n" + ` "d": {"b": 1}}`,
		`{"a":{"b":"c","c":"b"},"b":[{"a":1},{"a":1}]}`,
	}
	parts := []string{
		"", "a", "b", `"`, `\`, ",", ":", "{", "}", "[", "]", "0", "1", ".5", "e1", "-", " ", "\n", "\x00", "é", `"a":1,`, `\u`,
	}
	random, accepted := rand.New(rand.NewPCG(1, 1)), 0
	var plain plainJSON
	const trials = 200_000
	for trial := range trials {
		text := bytes.Trim(damaged(random, []byte(samples[trial/7%len(samples)]), parts), whitespace)
		want := json.Valid(text) && text[0] == '{'
		if want {
			_, again, floats := scanJSON(text)
			want = again == 0 && !floats
		}
		if plain.accepts(text) != want {
			t.Fatalf("%s: want %t", text, want)
		} else if want {
			accepted++
		}
	}
	if accepted < trials/4 || accepted > trials*3/4 {
		t.Errorf("%d of %d were plain", accepted, trials)
	}
}

func TestTextIsDecodedAsKubectlDoesIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		text := bytes.Repeat([]byte([]string{"name: web\n", "café ☕ "}[random.IntN(2)]), 1+random.IntN(1200))
		text = damaged(random, text, []string{"", "\xff", "\xc3", "\xed\xa0\x80", byteOrderMark})
		want, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
		decoded, _, err := plainText(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(decoded); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%q gives %q, %v", text, got, err)
		}
	}
}
