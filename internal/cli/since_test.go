package cli_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/willrun/willrun/internal/finding"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
)

var sinceSeeds = flag.Int("since-seeds", 8, "how many random changes --since is held to, besides one for each switch")

// switchedRepository is a Git checkout whose files follow from some switches.
type switchedRepository struct {
	*testing.T
	dir       string
	files     []txtar.File
	installed []string
}

func (r switchedRepository) write(switches map[string]bool) {
	functions := template.FuncMap{
		"installed": func() []string { return r.installed },
		"record": func(name string) string {
			const format = `{"name": %q, "namespace": %[1]q, "version": 1, "info": {"status": "deployed"},
				"chart": {"metadata": {"name": "web", "version": "1.0.0"}}}`
			encode := base64.StdEncoding.EncodeToString
			return encode([]byte(encode(fmt.Appendf(nil, format, name))))
		},
	}
	for _, file := range r.files {
		var text strings.Builder
		path, layout := filepath.Join(r.dir, file.Name), template.New("").Delims("[[", "]]").Option("missingkey=zero").Funcs(functions)
		err := template.Must(layout.Parse(string(file.Data))).Execute(&text, switches)
		if strings.TrimSpace(text.String()) == "" {
			err = errors.Join(err, os.RemoveAll(path))
			_ = os.Remove(filepath.Dir(path)) // Git keeps no empty folder.
		} else {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text.String()), 0o600))
		}
		if err != nil {
			r.Fatal(err)
		}
	}
}

func (r switchedRepository) run(program string, arguments ...string) (output []byte, code int) {
	command := exec.CommandContext(r.Context(), program, arguments...)
	var complaints strings.Builder
	command.Dir, command.Stderr = r.dir, &complaints
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.TempDir(), "KUBECONFIG=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.Output()
	if code = command.ProcessState.ExitCode(); err != nil && (program != "willrun" || code != 1 && code != 3) {
		r.Fatalf("%s %s: %v\n%s", program, arguments, err, &complaints)
	}
	return output, code
}

// news lists what fails a check. A deletion that only --since knows of is left out.
func (r switchedRepository) news(arguments ...string) (news []string, result reportv1.Cluster, code int) {
	output, code := r.run("willrun", append([]string{"check", "--offline", "-o", "json", "--fail-on", "warning"}, arguments...)...)
	var report reportv1.Report
	if err := json.Unmarshal(output, &report); err != nil {
		r.Fatal(err)
	}
	result = report.Clusters[0]
	for _, found := range result.Findings {
		if found.Suppressed.By == "" && found.Severity != finding.Info && found.Code != finding.DataDeleted {
			news = append(news, fmt.Sprint(found.Severity, " ", found.Code, " ", found.Object))
		}
	}
	for _, gap := range result.Gaps {
		if gap.Suppressed.By == "" && gap.Blocking {
			news = append(news, fmt.Sprint("gap ", gap.Code, " ", gap.Subject))
		}
	}
	slices.Sort(news)
	return news, result, code
}

// compare returns the result of --since, and whether the change fails.
func (r switchedRepository) compare(before, after map[string]bool) (reportv1.Cluster, bool) {
	r.write(before)
	r.run("git", "init", "-q")
	r.run("git", "add", ".")
	r.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "base")
	baseline := filepath.Join(r.TempDir(), "baseline.json")
	r.run("willrun", "check", "--offline", "--report", "json="+baseline)
	r.write(after)
	want, _, wantCode := r.news("--baseline", baseline)
	got, result, code := r.news("--since", "HEAD")
	// What the change deletes may be a fault for a workload that an old fault had stopped before it got that far.
	got = slices.DeleteFunc(got, func(news string) bool { return strings.Contains(news, string(finding.DeletedInUse)) })
	if !slices.Equal(got, want) || code != wantCode && (wantCode == 1 || len(result.Removals) == 0) {
		r.Errorf("from %v to %v, --since exits %d with %q, and two checks %d with %q", before, after, code, got, wantCode, want)
	}
	return result, wantCode != 0
}

func TestSinceAgreesWithTwoWholeChecks(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil || testing.Short() {
		t.Skip("it needs git, and runs many checks")
	}
	archive, err := txtar.ParseFile("testdata/since/repository.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var switches []string
	for _, match := range regexp.MustCompile(`\[\[(?:else )?(?:if )?(?:not )?\.(\w+)`).FindAllSubmatch(txtar.Format(archive), -1) {
		switches = append(switches, string(match[1]))
	}
	open := func(t *testing.T, installed ...string) switchedRepository {
		t.Parallel()
		return switchedRepository{t, t.TempDir(), archive.Files, installed}
	}
	for _, name := range switches {
		t.Run(name, func(t *testing.T) {
			result, fails := open(t, "web", "api").compare(nil, map[string]bool{name: true})
			isNarrowed := slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, "does not reach") })
			if isSound := name == "newImage" || name == "noService"; fails == isSound || isNarrowed != (name == "newImage") {
				t.Errorf("the change fails: %t; the installed releases were left out: %t", fails, isNarrowed)
			}
		})
	}
	t.Run("bystander", func(t *testing.T) {
		result, fails := open(t).compare(map[string]bool{"noService": true}, map[string]bool{"noService": true, "newImage": true})
		if fails || slices.ContainsFunc(result.Workloads, func(w reportv1.Workload) bool { return w.Name == "api" }) {
			t.Errorf("the change fails: %t, and these were checked: %v", fails, result.Workloads)
		}
	})
	for seed := range *sinceSeeds {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			before, after := map[string]bool{}, map[string]bool{}
			for _, name := range switches {
				was := random.IntN(7) == 0
				before[name], after[name] = was, was != (random.IntN(8) == 0)
			}
			open(t, []string{"web", "api"}[:random.IntN(3)]...).compare(before, after)
		})
	}
}
