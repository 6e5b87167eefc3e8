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
//	workload NAME VERDICT PLACED/WANTED    it has such a workload
//	json PATH VALUE                        the value at a gjson path, as compact JSON or a bare string
//	edit FILE COPY OLD NEW...              write a copy of FILE with texts replaced; \n is a line break
//	[!] kyverno-cli                        put the real kyverno command on PATH, or take any off it
//	registry FILE                          serve the images that FILE lists at $REGISTRY, as imagestest.Start does
//
// $SHARED is testdata/shared, which holds clusters that many scripts use.
func TestScripts(t *testing.T) {
	shared, err := filepath.Abs("testdata/shared")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: scripts,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SHARED", shared)
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("KUBECONFIG", os.DevNull)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "finding": hasFinding, "gap": hasGap,
			"workload": hasWorkload, "json": hasJSON, "edit": edit, "kyverno-cli": kyvernoCLI, "registry": startRegistry,
		},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		var exit *exec.ExitError
		if !errors.As(err, &exit) {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	if stderr := ts.ReadFile("stderr"); strings.Contains(stderr, "internal error") || strings.Contains(stderr, "goroutine ") {
		ts.Fatalf("it crashed")
	}
}

func compact(value gjson.Result) string { return value.Get("@ugly").Raw }

func hasFinding(ts *testscript.TestScript, negated bool, args []string) {
	expectAmong(ts, negated, fmt.Sprintf("findings|@flatten|#(severity==%q)#", args[0]), args[1], args[2:])
}

func hasGap(ts *testscript.TestScript, negated bool, args []string) {
	expectAmong(ts, negated, "gaps|@flatten", args[0], args[1:])
}

// expectAmong looks for a code in a list that each cluster of the report has.
func expectAmong(ts *testscript.TestScript, negated bool, list, code string, patterns []string) {
	report := ts.ReadFile("stdout")
	if !gjson.Valid(report) {
		ts.Fatalf("stdout is not JSON; add -o json")
	}
	found := slices.ContainsFunc(gjson.Get(report, "clusters.#."+list).Array(), func(one gjson.Result) bool {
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
