package node

import (
	"path/filepath"
	"testing"
)

func TestTheNodeGoesUnderTheNearestCgroupThatGivesItsControllers(t *testing.T) {
	root := t.TempDir()
	enable := func(path, controllers string) {
		must(t, writeFile(filepath.Join(root, path, "cgroup.subtree_control"), controllers+"\n"))
	}
	enable("user.slice/session.scope", "")
	enable("user.slice", "memory pids")
	enable("", "cpuset memory pids")
	if got, err := delegatingAncestor(root, "/user.slice/session.scope"); err == nil {
		t.Errorf("got %s, which does not give cpu", got)
	}
	for _, want := range []string{"", "user.slice"} {
		enable(want, "cpu memory pids")
		if got, err := delegatingAncestor(root, "/user.slice/session.scope"); got != filepath.Join(root, want) {
			t.Errorf("got %s and %v, want /%s", got, err, want)
		}
	}
}
