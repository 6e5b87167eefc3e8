package cli_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pmezard/go-difflib/difflib"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
)

// maxChangedLines is how far a passing example may be from the failing one: room for a flag and a small object.
const maxChangedLines = 8

func TestEveryCodeHasAFailingAndAPassingExample(t *testing.T) {
	var shown []string
	for _, folder := range []string{scripts, scripts + "/live"} {
		paths, _ := filepath.Glob(folder + "/*.txtar")
		for _, path := range paths {
			script, err := txtar.ParseFile(path)
			succeed(t, err)
			for line := range strings.Lines(string(script.Comment)) {
				if codes, found := strings.CutPrefix(line, "mended "); found {
					shown = append(shown, strings.Fields(codes)...)
				}
			}
		}
	}
	for _, entry := range finding.Catalogue() {
		if !slices.Contains(shown, string(entry.Code)) {
			t.Errorf("no script has the line `mended %s`, after a run that reports it and a nearly identical run that passes", entry.Code)
		}
	}
}

// scriptRun is one command of a script.
type scriptRun struct {
	args []string
	// input is the arguments, with the lines of each file or folder in the place of its name.
	input []string
	// otherFiles has the lines of the script's files that no argument names. An input may refer to them.
	otherFiles map[string][]string
	exitCode   int
	// report is standard output, if that is a JSON report.
	report gjson.Result
}

// runsKey is where a script's values keep its runs.
type runsKey struct{}

func runsOf(ts *testscript.TestScript) *[]scriptRun { return ts.Value(runsKey{}).(*[]scriptRun) }

// newRun reads what a command is about to be given.
func newRun(ts *testscript.TestScript, args []string) scriptRun {
	run := scriptRun{args: args, otherFiles: map[string][]string{}}
	if !slices.Contains(args, "json") {
		return run
	}
	walkFiles(ts, ts.Getenv("WORK"), func(path string, lines []string) { run.otherFiles[path] = lines })
	for _, arg := range args {
		path := ts.MkAbs(arg[strings.LastIndex(arg, "=")+1:])
		if _, err := os.Stat(path); err != nil {
			run.input = append(run.input, arg)
			continue
		}
		walkFiles(ts, path, func(path string, lines []string) {
			run.input = append(run.input, lines...)
			delete(run.otherFiles, path)
		})
	}
	return run
}

func walkFiles(ts *testscript.TestScript, root string, visit func(path string, lines []string)) {
	ts.Check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular():
			visit(path, slices.Collect(strings.Lines(ts.ReadFile(path))))
		}
		return nil
	}))
}

// list returns the report's "findings" or "gaps": its own, or those of all its clusters.
func (r scriptRun) list(name string) []gjson.Result {
	return slices.Concat(r.report.Get(name).Array(), r.report.Get("clusters.#."+name+"|@flatten").Array())
}

func (r scriptRun) has(code string) bool {
	results := slices.Concat(r.list("findings"), r.list("gaps"))
	return slices.ContainsFunc(results, func(result gjson.Result) bool { return result.Get("code").Str == code })
}

// checkCodes holds a report to the catalogue.
func (r scriptRun) checkCodes() error {
	for _, found := range r.list("findings") {
		if entry, known := finding.Lookup(finding.Code(found.Get("code").Str)); !known || entry.IsGap {
			return fmt.Errorf("this finding lacks the code of a finding: %s", compact(found))
		}
	}
	for _, gap := range r.list("gaps") {
		if entry, _ := finding.Lookup(finding.Code(gap.Get("code").Str)); !entry.IsGap {
			return fmt.Errorf("this gap lacks the code of a gap: %s", compact(gap))
		}
		if gap.Get("subject.kind").Str == "" {
			return fmt.Errorf("this gap lacks a subject: %s", compact(gap))
		}
	}
	return nil
}

func mended(ts *testscript.TestScript, negated bool, codes []string) {
	if negated || len(codes) == 0 {
		ts.Fatalf("usage: mended CODE...")
	}
	for _, code := range codes {
		if err := checkMended(*runsOf(ts), code); err != nil {
			ts.Fatalf("%s: %v", code, err)
		}
	}
}

// checkMended compares the last run with the latest one that reported the code.
func checkMended(runs []scriptRun, code string) error {
	for i, failing := range slices.Backward(runs) {
		if !failing.has(code) {
			continue
		}
		passing := runs[len(runs)-1]
		changed := changedInput(failing, passing)
		switch {
		case i == len(runs)-1:
			return errors.New("the last run still reports it")
		case !passing.report.Exists():
			return errors.New("the last run wrote no JSON report; add -o json")
		case passing.exitCode != 0 || strings.Contains(strings.Join(passing.args, "="), "--fail-on=never"):
			return errors.New("the last run must pass: exit code 0, without --fail-on never")
		case failing.args[1] != passing.args[1]:
			return fmt.Errorf("it was reported by %s, and the last run is %s", failing.args[1], passing.args[1])
		case changed > maxChangedLines:
			return fmt.Errorf("the last run differs from %q by %d arguments and lines; %d are allowed",
				failing.args, changed, maxChangedLines)
		}
		return nil
	}
	return errors.New("no earlier run reports it; add -o json")
}

func changedInput(before, after scriptRun) int {
	changed := changedLines(before.input, after.input)
	for path, lines := range before.otherFiles {
		if now, found := after.otherFiles[path]; found {
			changed += changedLines(lines, now)
		}
	}
	return changed
}

func changedLines(before, after []string) (changed int) {
	for _, change := range difflib.NewMatcherWithJunk(before, after, false, nil).GetOpCodes() {
		if change.Tag != 'e' {
			changed += max(change.I2-change.I1, change.J2-change.J1)
		}
	}
	return changed
}

func TestMendedAcceptsOnlyANearlyIdenticalRunThatPasses(t *testing.T) {
	const code = "claim-missing"
	lines := strings.Fields("a b c d e f g h i j")
	others := strings.Fields("k l m n o p q r s t")
	failing := scriptRun{
		args: []string{"willrun", "check"}, input: lines, otherFiles: map[string][]string{"base.yaml": lines}, exitCode: 1,
		report: gjson.Parse(`{"clusters": [{}, {"findings": [{"code": "claim-missing", "severity": "info"}]}]}`),
	}
	passing := failing
	passing.input, passing.exitCode, passing.report = lines[1:], 0, gjson.Parse(`{"clusters": [{"findings": []}]}`)
	succeed(t, checkMended([]scriptRun{failing, passing}, code))
	if checkMended([]scriptRun{passing, passing}, code) == nil {
		t.Error("a code that was never reported is accepted")
	}
	for name, spoil := range map[string]func(*scriptRun){
		"still reported":       func(r *scriptRun) { r.report = failing.report },
		"no report":            func(r *scriptRun) { r.report = gjson.Result{} },
		"fails in another way": func(r *scriptRun) { r.exitCode = 3 },
		"cannot fail":          func(r *scriptRun) { r.args = []string{"willrun", "check", "--fail-on", "never"} },
		"another command":      func(r *scriptRun) { r.args = []string{"willrun", "why"} },
		"another input":        func(r *scriptRun) { r.input = others },
		"another base":         func(r *scriptRun) { r.otherFiles = map[string][]string{"base.yaml": others} },
	} {
		spoilt := passing
		spoil(&spoilt)
		if checkMended([]scriptRun{failing, spoilt}, code) == nil {
			t.Errorf("%s: it is accepted", name)
		}
	}
}

func TestAReportIsHeldToTheCatalogue(t *testing.T) {
	for report, isValid := range map[string]bool{
		`{"findings": [{"code": "claim-missing"}], "gaps": [{"code": "not-read", "subject": {"kind": "Cluster"}}]}`: true,
		`{"findings": [{"code": "not-read"}]}`:                                  false,
		`{"findings": [{"code": "unheard-of"}]}`:                                false,
		`{"clusters": [{"gaps": [{"subject": {"kind": "Cluster"}}]}]}`:          false,
		`{"gaps": [{"code": "claim-missing", "subject": {"kind": "Cluster"}}]}`: false,
		`{"gaps": [{"code": "not-read", "subject": {}}]}`:                       false,
	} {
		if err := (scriptRun{report: gjson.Parse(report)}).checkCodes(); (err == nil) != isValid {
			t.Errorf("%s: got %v", report, err)
		}
	}
}
