package cli_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

func copyExamples(to string) error {
	agent, clusters := filepath.Join("examples", "agent"), filepath.Join("examples", "clusters")
	return errors.Join(
		os.CopyFS(filepath.Join(to, agent), os.DirFS("../../"+agent)), os.CopyFS(filepath.Join(to, clusters), os.DirFS("../../"+clusters)))
}

const tour = `contexts real
nodes worker-1 worker-2 ingress-1
apply monitoring examples/clusters/prod.yaml
await quota-needs-resources willrun check examples/agent -n monitoring
exits 1 willrun check examples/agent -n monitoring
$REPORT
exits 0 willrun fix examples/agent -n monitoring
stdout '0 of 2 pods, now 2 of 2'
exits 0 willrun snapshot --all-contexts snapshots
exists snapshots/real.yaml.gz
rm examples/clusters
exits 0 willrun init
grep 'snapshots/real.yaml.gz' .willrun.yaml
grep examples/agent .willrun.yaml
exits 0 willrun check
stdout '^real .* runs|^runs'
helm monitoring install examples/agent
await quota-needs-resources willrun why deployment/server -n monitoring
exits 1 willrun why deployment/server -n monitoring
exits 1 willrun wait deployment/server -n monitoring
stdout quota-needs-resources
exits 0 willrun audit --pod-security baseline
stdout PodSecurity
exits 0 willrun cis plan
stderr 'will reach 3 of 3 nodes'
exits 1 willrun cis report
stdout 'No result for 3 nodes'
`

// checkReadmeLive builds the README's cluster for real, and runs each command on it.
func checkReadmeLive(t *testing.T, plane *controlplane.ControlPlane) {
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	// The real cluster must give each cause as the README shows it for the file.
	causes := ""
	for _, cause := range regexp.MustCompile(`(?m)^(?:[✗!] |  ).*`).FindAllString(consoleBlock.FindString(string(readme)), -1) {
		causes += "stdout '" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(cause)), "'", "''") + "'\n"
	}
	if causes == "" {
		t.Fatal("the README shows no report")
	}
	w := newWorkFolder(t)
	w.write("readme.txtar", strings.Replace(tour, "$REPORT", causes, 1))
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
