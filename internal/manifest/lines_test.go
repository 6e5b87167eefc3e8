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
