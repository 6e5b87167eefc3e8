package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cli"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
)

const scripts = "testdata/script"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"willrun": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs the real command in its own process. Beside testscript's commands, a script has:
//
//	exits CODE willrun ARG...              run, and expect that exit code
//	[!] finding SEVERITY CODE [REGEXP...]  the JSON report on stdout has such a finding, whose JSON matches each pattern
//	[!] gap CODE [REGEXP...]               it has such a gap
//	mended CODE...                         the last run passes without the code, and is nearly identical to the latest run that had it
//	workload NAME VERDICT PLACED/WANTED    it has such a workload
//	json PATH VALUE                        the value at a gjson path, as compact JSON or a bare string
//	edit FILE COPY OLD NEW...              write a copy of FILE with texts replaced; \n is a line break
//	[!] kyverno-cli                        put the real kyverno command on PATH, or take any off it
//	registry FILE                          serve the images that FILE lists at $REGISTRY, as imagestest.Start does
//
// A JSON report fails the script if a finding or a gap lacks its code from the catalogue, or a gap lacks its subject.
// $SHARED is testdata/shared, which holds clusters that many scripts use.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: scripts, Setup: setUpScript, Cmds: scriptCommands()})
}

func setUpScript(env *testscript.Env) error {
	shared, err := filepath.Abs("testdata/shared")
	env.Setenv("SHARED", shared)
	env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
	env.Setenv("KUBECONFIG", os.DevNull)
	env.Values[runsKey{}] = new([]scriptRun)
	return err
}

type commands = map[string]func(*testscript.TestScript, bool, []string)

func scriptCommands() commands {
	return commands{
		"exits": exits, "finding": hasFinding, "gap": hasGap, "mended": mended,
		"workload": hasWorkload, "json": hasJSON, "edit": edit, "kyverno-cli": kyvernoCLI, "registry": startRegistry,
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	if code := execute(ts, args[1:]); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// execute runs a command, adds it to the script's runs, and returns its exit code.
func execute(ts *testscript.TestScript, args []string) int {
	run := newRun(ts, args)
	if err := ts.Exec(args[0], args[1:]...); err != nil {
		var exit *exec.ExitError
		if !errors.As(err, &exit) {
			ts.Fatalf("%v", err)
		}
		run.exitCode = exit.ExitCode()
	}
	if stderr := ts.ReadFile("stderr"); strings.Contains(stderr, "internal error") || strings.Contains(stderr, "goroutine ") {
		ts.Fatalf("it crashed")
	}
	if stdout := ts.ReadFile("stdout"); gjson.Valid(stdout) && gjson.Get(stdout, "schemaVersion").Exists() {
		run.report = gjson.Parse(stdout)
	}
	ts.Check(run.checkCodes())
	runs := runsOf(ts)
	*runs = append(*runs, run)
	return run.exitCode
}

func compact(value gjson.Result) string { return value.Get("@ugly").Raw }

func hasFinding(ts *testscript.TestScript, negated bool, args []string) {
	found := slices.DeleteFunc(lastReport(ts).list("findings"), func(one gjson.Result) bool { return one.Get("severity").Str != args[0] })
	expectAmong(ts, negated, found, args[1], args[2:])
}

func hasGap(ts *testscript.TestScript, negated bool, args []string) {
	expectAmong(ts, negated, lastReport(ts).list("gaps"), args[0], args[1:])
}

func lastReport(ts *testscript.TestScript) scriptRun {
	stdout := ts.ReadFile("stdout")
	if !gjson.Valid(stdout) {
		ts.Fatalf("stdout is not JSON; add -o json")
	}
	return scriptRun{report: gjson.Parse(stdout)}
}

func expectAmong(ts *testscript.TestScript, negated bool, list []gjson.Result, code string, patterns []string) {
	found := slices.ContainsFunc(list, func(one gjson.Result) bool {
		return one.Get("code").Str == code &&
			!slices.ContainsFunc(patterns, func(pattern string) bool { return !regexp.MustCompile(pattern).MatchString(compact(one)) })
	})
	if found == negated {
		ts.Fatalf("%s %q: found is %t", code, patterns, found)
	}
}

func hasWorkload(ts *testscript.TestScript, _ bool, args []string) {
	var report reportv1.Report
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &report))
	var got []string
	for _, workload := range report.Clusters[0].Workloads {
		got = append(got, fmt.Sprintf("%s %s %d/%d", workload.Name, workload.Verdict, workload.Placed, workload.Wanted))
	}
	if want := strings.Join(args, " "); !slices.Contains(got, want) {
		ts.Fatalf("no workload %q among %q", want, got)
	}
}

func hasJSON(ts *testscript.TestScript, _ bool, args []string) {
	value := gjson.Get(ts.ReadFile("stdout"), args[0])
	if !value.Exists() || compact(value) != args[1] && value.String() != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], compact(value), args[1])
	}
}

func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	for pair := range slices.Chunk(args[2:], 2) {
		old, replacement := strings.ReplaceAll(pair[0], `\n`, "\n"), strings.ReplaceAll(pair[1], `\n`, "\n")
		if !strings.Contains(text, old) {
			ts.Fatalf("%s does not contain %q", args[0], old)
		}
		text = strings.ReplaceAll(text, old, replacement)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o600))
}
