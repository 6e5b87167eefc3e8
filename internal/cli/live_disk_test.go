package cli_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// checkFullDisk has a new snapshot outgrow the room for it, which a limit on the size of files stands for.
func checkFullDisk(t *testing.T, plane *controlplane.ControlPlane) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no ulimit")
	}
	w := newWorkFolder(t)
	w.write("prod.yaml", "the earlier snapshot")
	_, said := w.run(2, "sh", "-c", `ulimit -f 1; willrun snapshot prod.yaml --kubeconfig "$0"`, plane.Kubeconfig)
	if !strings.Contains(said, "prod.yaml") || !strings.HasSuffix(said, "file too large\n") {
		t.Errorf("it said %q", said)
	}
	if left, _ := os.ReadDir(w.path); len(left) != 1 || w.read("prod.yaml") != "the earlier snapshot" {
		t.Errorf("it left %v, and %.50q", left, w.read("prod.yaml"))
	}
}
