package files

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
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

func TestContextStopsBeforeASecret(t *testing.T) {
	const secret = "---\nstringData:\n  a: hunter2\n"
	diff := Change{Path: "f", Before: []byte("a: 1\n" + secret), After: []byte("a: 2\n" + secret)}.Diff()
	if strings.Contains(diff, "hunter2") {
		t.Error(diff)
	}
}

func TestGitAppliesTheDiff(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Chdir(t.TempDir())
	random, set, diff := rand.New(rand.NewPCG(1, 1)), New(), "Words before the diff.\n"
	line := func() string {
		return []string{"---\n", "a: 1\n", "b: 2\r\n", "password: hunter2\n", "\n", fmt.Sprintln(random.Int())}[random.IntN(6)]
	}
	for i := range 200 {
		name, lines := fmt.Sprint("file ", i), []string{}
		for range random.IntN(30) {
			lines = append(lines, line())
		}
		last := []string{"", "end"}[random.IntN(2)]
		if len(lines) > 0 {
			must(t, os.WriteFile(name, []byte(strings.Join(lines, "")+last), 0o644))
		}
		for range 1 + random.IntN(3) {
			at := random.IntN(len(lines) + 1)
			lines = slices.Replace(lines, at, min(at+random.IntN(2), len(lines)), line())
		}
		must(t, set.Put(name, []byte(strings.Join(lines, "")+last)))
	}
	changes := set.Changes()
	for _, change := range changes {
		diff += change.Diff()
	}
	git := exec.Command("git", "apply")
	git.Stdin = strings.NewReader(diff + "\nWords after it.\n")
	if output, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, change := range changes {
		if got := textOf(t, change.Path); got != string(change.After) {
			t.Errorf("%s is %q after\n%s", change.Path, got, change.Diff())
		}
	}
}
