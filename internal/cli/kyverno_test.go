package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// kyvernoCLI puts the real command on PATH, behind a script that adds a line to $WORK/calls and keeps its input in
// $WORK/given.
func kyvernoCLI(ts *testscript.TestScript, negated bool, _ []string) {
	if negated {
		others := slices.DeleteFunc(filepath.SplitList(ts.Getenv("PATH")), func(dir string) bool {
			found, _ := filepath.Glob(filepath.Join(dir, "*kyverno"))
			return len(found) > 0
		})
		ts.Setenv("PATH", strings.Join(others, string(filepath.ListSeparator)))
		return
	}
	tool, err := controlplane.Tool("kyverno")
	ts.Check(err)
	script := fmt.Sprintf("#!/bin/sh\necho \"$KUBECONFIG\" >>%q\ntee -a %q | %q \"$@\"\n", ts.MkAbs("calls"), ts.MkAbs("given"), tool)
	ts.Check(os.MkdirAll(ts.MkAbs(".bin"), 0o700))
	ts.Check(os.WriteFile(ts.MkAbs(".bin/kyverno"), []byte(script), 0o700))
	ts.Setenv("PATH", ts.MkAbs(".bin")+string(filepath.ListSeparator)+ts.Getenv("PATH"))
}
