package manifest

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

var fuzzSeeds = []string{
	first + "---\n" + second, firstJSON + secondJSON, "[" + firstJSON + "]", "kind: List\napiVersion: v1\nitems: [1, [], {}]",
	"apiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: a}\n" + indented(second),
	`{"apiVersion":"v1","kind":"PodList","items":[{"metadata":{}},{}]}`,
	"- &a [*a]", "a: &a {b: 1}\nc: {<<: *a}\n...\nd: 1", "\xff\xfea\x00", "\x1f\x8b", "a: \xe9\r",
	"Pulled: a\n{\"a\": [1,], /* b */ \"c\": \"\n\"} // d",
}

func fuzzWithSeeds(f *testing.F, check func(*testing.T, []byte)) {
	for _, seed := range fuzzSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(check)
}

func FuzzReader(f *testing.F) {
	fuzzWithSeeds(f, func(t *testing.T, text []byte) {
		for _, reader := range []Reader{{}, {Foreign: func(Document, *ForeignError) error { return nil }}} {
			objects, err := reader.Parse("in.yaml", text)
			if err != nil && !strings.HasPrefix(err.Error(), "in.yaml") {
				t.Errorf("the error does not name the file: %v", err)
			}
			for _, object := range objects {
				if object.GVK.Kind == "" || object.Locate("metadata.name").Line < 1 || !json.Valid(object.JSON) {
					t.Errorf("an object without a kind, a line or valid JSON: %s", object.JSON)
				}
			}
		}
	})
}

// FuzzLarge takes small texts the way of large ones.
func FuzzLarge(f *testing.F) {
	fuzzWithSeeds(f, func(t *testing.T, text []byte) {
		streamed := &stream{name: "in.yaml", yield: func(object *Object) error {
			if object.GVK.Kind == "" || !json.Valid(object.JSON) {
				t.Errorf("an object without a kind or valid JSON: %s", object.JSON)
			}
			return nil
		}}
		if err := streamed.large(text, bytes.NewReader(nil), 1); err != nil && !strings.HasPrefix(err.Error(), "in.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

// FuzzEncoding checks that a text which is saved again reads the same.
func FuzzEncoding(f *testing.F) {
	fuzzWithSeeds(f, func(t *testing.T, data []byte) {
		text, saved, err := Decode("in.yaml", data)
		if err != nil {
			return
		}
		if again, _ := saved.Encode(text); utf8.Valid(data) && !bytes.Equal(again, data) {
			t.Errorf("%q is saved again as %q", data, again)
		}
		contents := func(data []byte) (all []string) {
			documents, _ := ParseDocuments("in.yaml", data)
			for _, document := range documents {
				all = append(all, string(document.JSON))
			}
			return all
		}
		wide, _ := Encoding{characters: marked["\xff\xfe"]}.Encode(append([]byte(byteOrderMark+"#\n"), text...))
		if plain := contents(append([]byte("#\n"), text...)); !reflect.DeepEqual(contents(wide), plain) {
			t.Errorf("%q is %q, and in UTF-16 %q", text, plain, contents(wide))
		}
	})
}
