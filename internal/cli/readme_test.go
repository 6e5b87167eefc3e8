package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// readme is what README.md shows of commands, in its order.
type readme struct {
	// lines are those of its sh blocks, and tabled the commands in its tables, which need a cluster.
	lines, tabled []string
	sessions      []session
}

// session is a command in a console block, with what it prints.
type session struct{ command, output string }

func readReadme(t *testing.T) (r readme) {
	text, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(string(text), -1) {
		switch block[1] {
		case "console":
			command, output, _ := strings.Cut(strings.TrimPrefix(block[2], "$ "), "\n")
			r.sessions = append(r.sessions, session{command, output})
		case "sh":
			for line := range strings.Lines(block[2]) {
				command, _, _ := strings.Cut(line, "#")
				r.lines = append(r.lines, strings.TrimSpace(command))
			}
		default:
			t.Fatalf("the README has a block that is neither sh nor console, and so is not run:\n%s", block[0])
		}
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `willrun [^|]*").FindAllString(string(text), -1) {
		for _, command := range regexp.MustCompile("`(willrun [^`]*)`").FindAllStringSubmatch(row, -1) {
			r.tabled = append(r.tabled, command[1])
		}
	}
	if len(r.lines) == 0 || len(r.tabled) == 0 || len(r.sessions) == 0 {
		t.Fatalf("the README lacks its commands or its report: %+v", r)
	}
	return r
}

func copyExamples(to string) error {
	return os.CopyFS(filepath.Join(to, "examples"), os.DirFS("../../examples"))
}

func TestReadmeWithoutACluster(t *testing.T) {
	t.Parallel()
	shown, w := readReadme(t), newWorkFolder(t)
	if err := copyExamples(w.path); err != nil {
		t.Fatal(err)
	}
	for _, s := range shown.sessions {
		if report, _ := w.run(1, "sh", "-c", s.command); report != s.output {
			t.Errorf("the README's report is out of date; `%s` prints:\n%s", s.command, report)
		}
	}
	for _, line := range shown.lines {
		switch words := strings.Fields(line); {
		case words[0] == "make":
			// This test is a part of what it would run.
			if out, err := exec.Command("make", append([]string{"-n", "-C", "../.."}, words[1:]...)...).CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", line, err, out)
			}
		case strings.Contains(line, "willrun check"):
			w.run(1, "sh", "-c", line)
		default:
			w.run(0, "sh", "-c", strings.Replace(line, "go run ./cmd/willrun ", "willrun ", 1))
		}
	}
	if page := w.read("examples/report.html"); !strings.Contains(page, "quota-needs-resources") || !strings.Contains(page, "staging") {
		t.Error("the page lacks the cause or the second cluster")
	}
}

// liveOutcomes are, by how a command of the README starts, the script that runs it. The longest start counts.
var liveOutcomes = map[string]string{
	"check examples/agent": "await quota-needs-resources %[1]s\nexits 1 %[1]s\n$REPORT",
	"fix":                  "exits 0 %s\nstdout '0 of 2 pods, now 2 of 2'",
	"snapshot":             "exits 0 %s\nexists snapshots/real.yaml.gz",
	"init":                 "exits 0 %s\ngrep 'snapshots/real.yaml.gz' .willrun.yaml\ngrep examples/agent .willrun.yaml",
	"check":                "exits 0 %s\nstdout '^real .* runs'",
	"why":                  "helm monitoring install examples/agent\nawait quota-needs-resources %[1]s\nexits 1 %[1]s",
	"wait":                 "exits 1 %s\nstdout quota-needs-resources",
	"audit":                "exits 0 %s\nstdout PodSecurity",
	"cis plan":             "exits 0 %s\nstderr 'will reach 3 of 3 nodes'",
	"cis report":           "exits 1 %s\nstdout 'No result for 3 nodes'",
}

// checkReadmeLive builds the example cluster for real, and runs the README's table on it.
func checkReadmeLive(t *testing.T, plane *controlplane.ControlPlane) {
	shown := readReadme(t)
	script := "contexts real\nnodes worker-1 worker-2 ingress-1\napply monitoring examples/clusters/prod.yaml\n"
	for _, command := range shown.tabled {
		start := ""
		for known := range liveOutcomes {
			if strings.HasPrefix(command, "willrun "+known) && len(known) > len(start) {
				start = known
			}
		}
		if start == "" {
			t.Fatalf("liveOutcomes does not say what `%s` does", command)
		}
		script += fmt.Sprintf(liveOutcomes[start], command) + "\n"
	}
	// The real cluster must give each cause as the README shows it for the file.
	causes := ""
	for _, cause := range regexp.MustCompile(`(?m)^(?:[✗!] |  ).*`).FindAllString(shown.sessions[0].output, -1) {
		causes += "stdout '" + strings.ReplaceAll(regexp.QuoteMeta(cause), "'", "''") + "'\n"
	}
	w := newWorkFolder(t)
	w.write("readme.txtar", strings.Replace(script, "$REPORT", causes, 1))
	params := liveScript{t, plane}.params(filepath.Join(w.path, "readme.txtar"))
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		if err := copyExamples(env.WorkDir); err != nil {
			return err
		}
		return setup(env)
	}
	testscript.Run(t, params)
}
