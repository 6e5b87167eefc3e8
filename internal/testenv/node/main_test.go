package node_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/willrun/willrun/internal/finding"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
	"github.com/willrun/willrun/internal/testenv/node"
)

func TestMain(m *testing.M) { os.Exit(node.Main(m)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run is one run of willrun. Its other fields may be read once it has ended.
type run struct {
	ended          chan struct{}
	endedAt        time.Time
	code           int
	stdout, stderr bytes.Buffer
}

// launch starts willrun, which the context's end kills.
func launch(ctx context.Context, c *node.Cluster, stdin string, args ...string) *run {
	r := &run{ended: make(chan struct{})}
	cmd := exec.CommandContext(ctx, c.Willrun, args...)
	cmd.Dir, cmd.Env = os.TempDir(), []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + os.TempDir()}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &r.stdout, &r.stderr
	go func() {
		defer close(r.ended)
		if err := cmd.Run(); cmd.ProcessState == nil {
			r.stderr.WriteString(err.Error())
		}
		r.code, r.endedAt = cmd.ProcessState.ExitCode(), time.Now()
	}()
	return r
}

func (r *run) end() *run {
	<-r.ended
	return r
}

func (r *run) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

func (r *run) String() string { return fmt.Sprintf("exit code %d\n%s%s", r.code, &r.stderr, &r.stdout) }

// exits fails the test at another exit code.
func (r *run) exits(t testing.TB, code int) *run {
	t.Helper()
	if r.end().code != code {
		t.Fatalf("want exit code %d, got %s", code, r)
	}
	return r
}

// findings returns those of a JSON report.
func (r *run) findings() []reportv1.Finding {
	var report reportv1.Report
	if json.Unmarshal(r.end().stdout.Bytes(), &report) != nil || len(report.Clusters) == 0 {
		return nil
	}
	return report.Clusters[0].Findings
}

// finds fails the test unless a JSON report has an error of the code with each of the words.
func (r *run) finds(t testing.TB, code finding.Code, words ...string) {
	t.Helper()
	for _, found := range r.findings() {
		lacks := func(word string) bool { return !strings.Contains(fmt.Sprint(found), word) }
		if found.Code == code && found.Severity == finding.Error && !slices.ContainsFunc(words, lacks) {
			return
		}
	}
	t.Fatalf("no error %s with %q in: %s", code, words, r)
}

// repeatedLine returns a line of progress that was written twice, or "".
func (r *run) repeatedLine() string {
	said := map[string]bool{}
	for line := range strings.Lines(r.end().stderr.String()) {
		if said[line] {
			return line
		}
		said[line] = true
	}
	return ""
}
