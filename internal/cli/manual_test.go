package cli_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

var consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")

// The task pages and the README show what their commands really print. `make docs` writes that output.
func TestTheManualShowsRealOutput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the pages' commands are for a POSIX shell")
	}
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range append(pages, "../../README.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			page := withRealOutput(t, string(text))
			if *updateDocs {
				if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if page != string(text) {
				t.Errorf("%s is out of date: run `make docs`, and read the change. It should be:\n%s", path, page)
			}
		})
	}
}

// withRealOutput runs a page's commands in one shell, from an empty folder, and puts what they print below them.
func withRealOutput(t *testing.T, page string) string {
	const end = "\x1e"
	commandsOf := func(block string) (commands []string) {
		for line := range strings.Lines(block) {
			if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
				commands = append(commands, command)
			}
		}
		return commands
	}
	script := ""
	for _, block := range consoleBlock.FindAllString(page, -1) {
		for _, command := range commandsOf(block) {
			script += command + "status=$?; printf '" + end + "'; (exit $status)\n"
		}
	}
	shell := exec.CommandContext(t.Context(), "sh", "-c", script+"true")
	shell.Dir = t.TempDir()
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "KUBECONFIG=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		shell.Env = append(shell.Env, role+"NAME=test", role+"EMAIL=test@example.com", role+"DATE=2026-03-01T09:00:00Z")
	}
	output, err := shell.CombinedOutput()
	if failure := regexp.MustCompile(`(?m)(^|` + end + `)(willrun|sh|fatal|error): .*`).Find(output); err != nil || failure != nil {
		t.Fatalf("a command fails: %s (%v)", cmp.Or(string(failure), string(output)), err)
	}
	printed := strings.Split(string(output), end)
	return consoleBlock.ReplaceAllStringFunc(page, func(block string) string {
		shown := "```console\n"
		for _, command := range commandsOf(block) {
			shown, printed = shown+"$ "+command+printed[0], printed[1:]
		}
		return shown + "```"
	})
}
