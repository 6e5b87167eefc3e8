package manifest

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestUnindentedKeepsLinesAndInnerSpaces(t *testing.T) {
	const text, want = "{\r\n    \"a\": \"  b \",\n\n        \"c\": 1\n  }  ", "{\r\n\"a\": \"  b \",\n\n\"c\": 1\n}  "
	for _, in := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		if got, err := io.ReadAll(&unindented{in: in}); err != nil || string(got) != want {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestAppendLineReadsPastTheBuffer(t *testing.T) {
	long := strings.Repeat("x", 100) + "\n"
	if got, err := appendLine(nil, bufio.NewReaderSize(strings.NewReader(long+"next"), 16)); err != nil || string(got) != long {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyBorrowedTextIsOverwritten(t *testing.T) {
	document := func(kind, name string) string {
		return `{"apiVersion":"v1","kind":"` + kind + `","metadata":{"name":"` + name + `"}}`
	}
	text := strings.Join([]string{
		document("Pod", "aaaa"), document("Secret", "b"), document("Pod", "c") + document("Secret", "d"), document("Pod", "e"),
		document("Pod", "f"),
	}, "\n---\n")
	objects, err := Reader{Borrows: func(object *Object) bool { return object.GVK.Kind == "Pod" }}.Parse("a.yaml", []byte(text))
	if err != nil || len(objects) != 6 {
		t.Fatal(objects, err)
	}
	for _, kept := range []*Object{objects[1], objects[3]} {
		if string(kept.JSON) != document("Secret", kept.Name) {
			t.Errorf("%s became %s", kept, kept.JSON)
		}
	}
	if &objects[4].JSON[0] != &objects[5].JSON[0] {
		t.Error("a borrowed object's memory was not used again")
	}
}
