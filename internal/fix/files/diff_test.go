package files

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func holdsPassword(line string) bool { return strings.Contains(line, "hunter2") }

func gitApply(t *testing.T, diff string, flags ...string) error {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	git := exec.Command("git", append([]string{"apply"}, flags...)...)
	git.Stdin = strings.NewReader("Words before the diff.\n" + diff + "\nWords after it.\n")
	if output, err := git.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func TestContextGivesWayToASecret(t *testing.T) {
	const secret = "password: hunter2\n"
	for _, test := range []struct {
		name, before, after string
		want                Diff
	}{
		{"the only line", secret, secret + "a: 1\n", Diff{}},
		{"the line before", "z: 0\n" + secret + "b: 1\n", "z: 0\n" + secret + "a: 1\nb: 1\n", Diff{}},
		{"the last line", "z: 0\n" + secret, "z: 0\n" + secret + "a: 1\n", Diff{}},
		{"the second line after", "a: 1\nb: 1\n" + secret, "a: 2\nb: 1\n" + secret, Diff{}},
		{"the line after", "a: 1\n" + secret, "a: 2\n" + secret, Diff{LacksContext: true}},
		{"both sides", secret + secret, secret + "a: 1\n" + secret, Diff{Hides: true}},
		{"the changed line", secret, "pass" + secret, Diff{Hides: true}},
	} {
		t.Chdir(t.TempDir())
		must(t, os.WriteFile("f", []byte(test.before), 0o644))
		diff := Change{Path: "f", Before: []byte(test.before), After: []byte(test.after)}.Diff(holdsPassword)
		if holdsPassword(diff.Text) || diff.Hides != test.want.Hides || diff.LacksContext != test.want.LacksContext {
			t.Errorf("%s: %+v", test.name, diff)
		}
		err := gitApply(t, diff.Text)
		if plain := test.want == (Diff{}); plain != (err == nil) || plain && textOf(t, "f") != test.after {
			t.Errorf("%s: git says %v of\n%s", test.name, err, diff.Text)
		}
	}
}

func randomChanges(t *testing.T) []Change {
	random, set := rand.New(rand.NewPCG(1, 1)), New()
	line := func() string {
		return []string{"---\n", "a: 1\n", "b: 2\r\n", "\n", fmt.Sprintln(random.Int())}[random.IntN(5)]
	}
	for i := range 300 {
		name, lines := fmt.Sprint("file ", i), []string{}
		for range random.IntN(20) {
			lines = append(lines, []string{line(), line(), line(), "password: hunter2\n"}[random.IntN(4)])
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
	return set.Changes()
}

// git makes the right file of a diff, or refuses it as foretold.
func TestGitAppliesTheDiff(t *testing.T) {
	t.Chdir(t.TempDir())
	changes, plain, bare, counts := randomChanges(t), "", "", map[Diff]int{}
	for _, change := range changes {
		diff := change.Diff(holdsPassword)
		counts[Diff{Hides: diff.Hides, LacksContext: diff.LacksContext && !diff.Hides}]++
		switch {
		case holdsPassword(diff.Text):
			t.Errorf("it shows the password:\n%s", diff.Text)
		case !diff.Hides && !diff.LacksContext:
			plain += diff.Text
		case gitApply(t, diff.Text, "--check") == nil:
			t.Errorf("git takes\n%s", diff.Text)
		case !diff.Hides:
			bare += diff.Text
		}
	}
	must(t, gitApply(t, plain))
	must(t, gitApply(t, bare, "--unidiff-zero"))
	for _, change := range changes {
		if diff := change.Diff(holdsPassword); !diff.Hides && textOf(t, change.Path) != string(change.After) {
			t.Errorf("%s is %q after\n%s", change.Path, textOf(t, change.Path), diff.Text)
		}
	}
	if len(counts) != 3 {
		t.Errorf("not every sort of diff was tried: %v", counts)
	}
}
