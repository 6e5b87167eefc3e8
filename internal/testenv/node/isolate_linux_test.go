package node_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/willrun/willrun/internal/testenv/node"
)

func TestTheNodeIsCutOffFromTheMachine(t *testing.T) {
	node.Get(t)
	routes, err := os.ReadFile("/proc/net/route")
	must(t, err)
	if lines := strings.Split(strings.TrimSpace(string(routes)), "\n"); len(lines) != 2 || !strings.HasPrefix(lines[1], "cni0\t") {
		t.Errorf("want only the route to the pods, got:\n%s", routes)
	}
	for _, path := range []string{"/", "/proc/sys/kernel/panic", "/proc/sys/vm/overcommit_memory"} {
		if err := unix.Access(path, unix.W_OK); !errors.Is(err, unix.EROFS) {
			t.Errorf("%s is not read-only: %v", path, err)
		}
	}
}
