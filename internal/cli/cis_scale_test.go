package cli_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestCISFitsOneScreenForFiveThousandNodes(t *testing.T) {
	if testing.Short() {
		t.Skip("plans 5,000 Jobs, which -short leaves out")
	}
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/cis/scale.txtar"},
		Setup: func(env *testscript.Env) error {
			return errors.Join(setUpScript(env), writeLargeCluster(env.WorkDir))
		},
		Cmds: commands{"exits": exits, "edit": edit, "one-screen": fitsOneScreen},
	})
}

func fitsOneScreen(ts *testscript.TestScript, _ bool, args []string) {
	const rows, columns = 50, 120
	lines := strings.Split(strings.TrimSpace(ts.ReadFile(args[0])), "\n")
	for i, line := range lines {
		if i == rows || utf8.RuneCountInString(line) > columns {
			ts.Fatalf("line %d of %d is off the screen: %s", i+1, len(lines), line)
		}
	}
}

// writeLargeCluster writes 5,000 nodes in 40 tainted pools, and results that differ by pool. Of each hundred nodes
// one runs Windows, one is not ready, one has no result and one an empty one.
func writeLargeCluster(folder string) error {
	err := os.Mkdir(filepath.Join(folder, "results"), 0o700)
	var nodes strings.Builder
	for i := range 5000 {
		name, pool, system, ready := fmt.Sprintf("ip-10-0-%d-%d.ec2.internal", i/250, i%250), i%40, "linux", "True"
		var checks []string
		for control := range 20 {
			status := map[bool]string{true: "FAIL", false: "PASS"}[control < pool%16]
			checks = append(checks, fmt.Sprintf(`{"test_number":"3.2.%d","test_desc":"%s","remediation":"%s","status":"%s"}`,
				control, strings.Repeat("A long title. ", 10), strings.Repeat("A long remedy. ", 20), status))
		}
		result := `{"id":"3","version":"eks-1.8.0","node_type":"node","tests":[{"results":[` + strings.Join(checks, ",") + `]}]}`
		switch i % 100 {
		case 0:
			system = "windows"
		case 1:
			ready = "False"
		case 2:
		case 3:
			result = ""
			fallthrough
		default:
			err = errors.Join(err, os.WriteFile(filepath.Join(folder, "results", name+".json"), []byte(result), 0o600))
		}
		fmt.Fprintf(&nodes, `{"apiVersion":"v1","kind":"Node","metadata":{"name":%q,`+
			`"labels":{"kubernetes.io/os":%q,"eks.amazonaws.com/nodegroup":"pool-%d"}},`+
			`"spec":{"taints":[{"key":"team","value":"%[3]d","effect":"NoSchedule"}]},`+
			`"status":{"allocatable":{"cpu":"4","memory":"8Gi","pods":"110"},`+
			`"conditions":[{"type":"Ready","status":%q}],"nodeInfo":{"kubeletVersion":"v1.36.2-eks-1"}}}`+"\n", name, system, pool, ready)
	}
	return errors.Join(err, os.WriteFile(filepath.Join(folder, "large.json"), []byte(nodes.String()), 0o600))
}
