package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func assertHolds(t *testing.T, path, want string) {
	t.Helper()
	if text, err := os.ReadFile(path); string(text) != want {
		t.Errorf("%s holds %q (%v), want %q", path, text, err, want)
	}
}

func TestAFailureLeavesTheOldFileAndNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, Write("file", []byte("old"), Shared), Write("linked", []byte("old"), Shared), os.Link("linked", "twin"))
	must(t, Write("read-only", []byte("old"), 0o444), os.Mkdir("folder", 0o700), os.Symlink("loop", "loop"))
	full := errors.New("the disk is full")
	for _, path := range []string{"file", "linked", "new"} {
		if err := Replace(path, Shared, func(w io.Writer) error {
			_, err := io.WriteString(w, "half")
			return errors.Join(err, full)
		}); !errors.Is(err, full) {
			t.Errorf("a failed write of %s gives %v", path, err)
		}
	}
	for _, path := range []string{"folder", "read-only", "loop", "no/such"} {
		if Check(path) == nil || Write(path, nil, Shared) == nil {
			t.Errorf("%s can be written", path)
		}
	}
	for _, path := range []string{"file", "linked", "read-only"} {
		assertHolds(t, path, "old")
	}
	if left, _ := os.ReadDir("."); len(left) != 6 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestEveryLinkLeadsToTheNewContent(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll(filepath.Join("far", "deep"), 0o700), Write("far/file", []byte("middle"), Shared), os.Link("far/file", "hard"))
	must(t, os.Symlink("far/deep", "near"), os.Symlink("../file", "far/deep/soft"), os.Symlink("../made", "far/deep/dangling"))
	for _, text := range []string{"a longer text", "short", ""} {
		must(t, Write("near/soft", []byte(text), Shared))
		assertHolds(t, "hard", text)
	}
	must(t, Write("near/dangling", []byte("new"), Shared), Write("near/../beside", []byte("new"), Shared))
	assertHolds(t, "far/made", "new")
	assertHolds(t, "far/beside", "new")
	if !Same("near/soft", "hard") || !Same("near/none", "far/deep/none") || Same("hard", "far/made") || Same("hard", "none") {
		t.Error("Same goes by spelling")
	}
}
