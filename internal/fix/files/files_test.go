package files

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/atomicfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// edited starts in a folder with two files, and returns edits to both and a new file.
func edited(t *testing.T) []Change {
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.WriteFile("a", []byte("a"), 0o600), os.WriteFile("z", []byte("z"), 0o644), os.Symlink("z", "link")))
	set := New()
	must(t, errors.Join(set.Put("a", []byte("A")), set.Put("new/deep/file", []byte("N")), set.Put("link", []byte("Z"))))
	return set.Changes()
}

func assertUntouched(t *testing.T, z string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	must(t, err)
	if len(entries) != 3 || textOf(t, "a") != "a" || textOf(t, "z") != z {
		t.Errorf("the folder holds %v, a is %q", entries, textOf(t, "a"))
	}
}

func TestWriteKeepsModesAndLinks(t *testing.T) {
	must(t, Write(edited(t)))
	info, err := os.Stat("a")
	must(t, err)
	_, err = os.Readlink("link")
	if got := textOf(t, "a") + textOf(t, "new/deep/file") + textOf(t, "z"); got != "ANZ" || info.Mode().Perm() != 0o600 || err != nil {
		t.Errorf("got %q, mode %v, link %v", got, info.Mode(), err)
	}
}

func TestHardLinksAreOneFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.WriteFile("a", []byte("old"), 0o600), os.Link("a", "b")))
	set := New()
	must(t, set.Put("a", []byte("first")))
	must(t, set.Put("b", append(set.Text("b"), " second"...)))
	must(t, Write(set.Changes()))
	if a, b := textOf(t, "a"), textOf(t, "b"); a != "first second" || b != a {
		t.Errorf("a is %q, and b %q", a, b)
	}
}

func TestAFileThatChangedStopsAll(t *testing.T) {
	changes := edited(t)
	must(t, os.WriteFile("z", []byte("theirs"), 0o644))
	if err := Write(changes); err == nil || !strings.Contains(err.Error(), "z has changed since it was read") {
		t.Errorf("got %v", err)
	}
	assertUntouched(t, "theirs")
}

func TestALateFailureIsUndone(t *testing.T) {
	changes, committed := edited(t), 0
	err := write(changes, func(file *atomicfile.Staged) error {
		if committed++; committed == len(changes) {
			return os.ErrPermission
		}
		return file.Commit()
	})
	if !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v", err)
	}
	assertUntouched(t, "z")
}
