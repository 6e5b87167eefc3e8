package cli_test

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// checkInterrupt runs each command against a server that hangs once it is asked for pods. With no time limit
// on requests, only the signal can end it.
func checkInterrupt(t *testing.T, plane *controlplane.ControlPlane) {
	folder := t.TempDir()
	for _, args := range [][]string{
		{"check", "testdata/shared/web.yaml"},
		{"audit", "--pod-security", "baseline"},
		{"snapshot", filepath.Join(folder, "prod.yaml")},
	} {
		hanging := make(chan struct{}, 100)
		kubeconfig := plane.Proxy(t, plane.Kubeconfig, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if !strings.HasSuffix(r.URL.Path, "/pods") {
				server.ServeHTTP(w, r)
				return
			}
			hanging <- struct{}{}
			<-r.Context().Done()
		})
		run := func(timeout string, started func(*os.Process)) string {
			var stdout, stderr bytes.Buffer
			command := exec.CommandContext(t.Context(), "willrun",
				append(args, "--kubeconfig", kubeconfig, "--request-timeout", timeout)...)
			command.Stdout, command.Stderr, command.Env = &stdout, &stderr, []string{"HOME=" + t.TempDir()}
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			started(command.Process)
			if _ = command.Wait(); command.ProcessState.ExitCode() != 2 || stdout.Len() > 0 {
				t.Errorf("%s: %s, with the output %q", args[0], command.ProcessState, &stdout)
			}
			return stderr.String()
		}
		interrupt := func(process *os.Process) {
			<-hanging
			_ = process.Signal(os.Interrupt)
		}
		if said := run("0", interrupt); said != "willrun: interrupted\n" {
			t.Errorf("%s, interrupted, said %q", args[0], said)
		}
		if said := run("2s", func(*os.Process) {}); !strings.Contains(said, "did not answer within 2s") || strings.Count(said, "\n") != 1 {
			t.Errorf("%s, timed out, said %q", args[0], said)
		}
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("a snapshot that failed left %v", left)
	}
}
