package installers_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/testenv/controlplane"
	"github.com/willrun/willrun/internal/testenv/installers"
)

func TestHelm(t *testing.T) { installers.Run(t, &realHelm{}, "0-7") }

// realHelm is the helm command, of Helm 4 or Helm 3.
type realHelm struct {
	plane *controlplane.ControlPlane
	home  string
}

func (h *realHelm) Start(t *testing.T, plane *controlplane.ControlPlane) {
	h.plane, h.home = plane, t.TempDir()
}

func (h *realHelm) run(ctx context.Context, version int, args ...string) (refusal string, err error) {
	_, refusal, err = runHelm(ctx, version, h.home, h.plane.Kubeconfig, args...)
	return refusal, err
}

// runHelm returns what Helm prints, or what it says of its failure.
func runHelm(ctx context.Context, version int, home, kubeconfig string, args ...string) (output []byte, refusal string, err error) {
	program, err := controlplane.Tool(map[int]string{3: "helm3", 4: "helm"}[version])
	if err != nil {
		return nil, "", err
	}
	command := exec.CommandContext(ctx, program, args...)
	// Helm names its field manager after its file.
	command.Args[0], command.Env = "helm", []string{"HOME=" + home, "KUBECONFIG=" + kubeconfig, "GOGC=400"}
	output, err = command.Output()
	if failure, failed := errors.AsType[*exec.ExitError](err); failed {
		return nil, failure.Error() + ": " + strings.TrimSpace(string(failure.Stderr)), nil
	}
	return output, "", err
}

// helmRelease is a scenario as a chart.
type helmRelease struct {
	*realHelm
	*installers.Scenario
	folder string
	// versions and flags are those of each commit. Helm and `check` take the same flags.
	versions [2]int
	flags    [2][]string
	// crds is each commit's crds folder.
	crds [2]installers.Objects
	// bulk is the size of a file in the second commit that does not compress.
	bulk int
	// then is what happens to the release after the first commit.
	then func(context.Context) error
}

func (h *realHelm) Prepare(t *testing.T, s *installers.Scenario) installers.Application {
	r := &helmRelease{realHelm: h, Scenario: s, folder: t.TempDir()}
	r.chooseFlags()
	r.addHooks()
	r.addCRDs()
	r.troubleTheRecord()
	if s.Has("Job named by the revision", 8) {
		s.Add(installers.Job("revision-{{ .Release.Revision }}"))
	}
	if s.Has("capabilities", 8) {
		const seen = `{{ .Capabilities.KubeVersion }} {{ .Capabilities.KubeVersion.Minor }} {{ .Release.IsUpgrade }} ` +
			`{{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }} {{ .Capabilities.APIVersions.Has "batch/v1beta1" }}`
		s.Add(installers.ConfigMap("capabilities").Set("data", "{a: %q}", seen))
	}
	if s.Has("lookup", 8) {
		lookup := installers.Pick(s, `"v1" "Secret" .Release.Namespace "login"`, `"v1" "Node" "" ""`)
		s.Add(installers.ConfigMap("seen").Set("data", "{a: %q}", "{{ lookup "+lookup+" | empty }}x"))
	}
	return r
}

func (r *helmRelease) chooseFlags() {
	r.versions = installers.Pick(r.Scenario, [2]int{4, 4}, [2]int{4, 4}, [2]int{4, 4}, [2]int{3, 3}, [2]int{3, 4})
	switch {
	case r.versions[1] == 3:
		r.flags[1] = installers.Pick(r.Scenario, nil, nil, nil, []string{"--force-replace"})
	case r.versions[0] == 3 || r.Chance(4):
		if r.versions[0] == 4 {
			r.flags[0] = []string{"--server-side=false"}
		}
		r.flags[1] = installers.Pick(r.Scenario, nil, nil, []string{"--server-side=true"},
			[]string{"--server-side=false", "--force-replace"})
	default:
		r.flags[1] = installers.Pick(r.Scenario, nil, nil, nil, []string{"--force-conflicts"}, []string{"--server-side=false"})
	}
	for commit, flag := range []string{"--create-namespace", "--take-ownership"} {
		if r.Chance(6) {
			r.flags[commit] = append(r.flags[commit], flag)
		}
	}
	r.Traits = append(r.Traits, fmt.Sprintf("Helm %d %s then Helm %d %s", r.versions[0], r.flags[0], r.versions[1], r.flags[1]))
}

func (r *helmRelease) addHooks() {
	if !r.Chance(3) {
		return
	}
	hook := installers.Pick(r.Scenario, installers.Job("hook"), installers.ConfigMap("hook"))
	events := installers.Pick(r.Scenario, "pre-install,pre-upgrade", "post-install,post-upgrade", "pre-upgrade")
	policy := installers.Pick(r.Scenario, "before-hook-creation", "hook-succeeded", "hook-failed", "before-hook-creation,hook-succeeded")
	if r.Has("hook with a generated name", 6) {
		hook.Set("metadata", "{generateName: hook-}")
	}
	r.Add(hook.Annotate("helm.sh/hook", events).Annotate("helm.sh/hook-delete-policy", policy))
	r.Traits = append(r.Traits, fmt.Sprintf("%s at %s with %s", hook.GetKind(), events, policy))
}

// addCRDs ships a CRD, and an object that needs it.
func (r *helmRelease) addCRDs() {
	if !r.Chance(8) {
		return
	}
	group := r.Name + ".example.com"
	crd := installers.Parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.%s},
		spec: {group: %[1]s, scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}}]}}`, group)
	gadget := installers.Parse(`{apiVersion: %s/v1, kind: Gadget, metadata: {name: one}, spec: {size: 1}}`, group)
	r.crds = [2]installers.Objects{{crd}, {crd}}
	story := installers.Pick(r.Scenario, "crds folder", "crds folder from the second commit", "crds folder whose CRD exists")
	switch r.Traits = append(r.Traits, story); story {
	case "crds folder from the second commit":
		r.crds[0], r.Commits[1] = nil, append(r.Commits[1], gadget)
		return
	case "crds folder whose CRD exists":
		older := crd.Copy()
		if r.Has("in another version", 2) {
			older.Set("spec.versions.0.schema.openAPIV3Schema.properties.spec.properties.color", "{type: string}")
		}
		r.Setup = append(r.Setup, older)
	}
	r.Add(gadget)
}

func (r *helmRelease) troubleTheRecord() {
	switch {
	case r.Has("quota on Secrets", 12):
		const quota = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {secrets: '%d'}}}`
		r.Setup = append(r.Setup, installers.Parse(quota, installers.Pick(r.Scenario, 1, 2, 3)))
	case r.Has("large chart", 16):
		r.bulk = installers.Pick(r.Scenario, 700_000, 760_000, 790_000, 1_100_000)
	case r.Has("uninstalled with its history kept", 16):
		r.then = func(ctx context.Context) error {
			_, err := r.run(ctx, 4, "uninstall", r.Name, "-n", r.Name, "--keep-history")
			return err
		}
	case r.Has("left in another status", 12):
		status := installers.Pick(r.Scenario, "pending-install", "failed", "uninstalling", "superseded", "unknown")
		r.Traits = append(r.Traits, status)
		r.then = func(context.Context) error { return r.setStatus(status) }
	case r.Has("marks of Helm removed by hand", 16):
		r.Edits = append(r.Edits, installers.Edit{
			Manager: "kubectl-annotate", Kind: "Secret", Name: "login",
			Type: types.MergePatchType, Patch: "{metadata: {annotations: null}}",
		})
	}
}

func (r *helmRelease) chart(commit int) string { return filepath.Join(r.folder, fmt.Sprint(commit)) }

func (r *helmRelease) Write(t *testing.T, commit int) installers.Check {
	if commit == 1 && r.then != nil {
		if err := r.then(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	files := map[string]string{
		"Chart.yaml":         fmt.Sprintf("{apiVersion: v2, name: app, version: 1.0.%d}", commit),
		"templates/all.yaml": r.Commits[commit].YAML(),
	}
	if len(r.crds[commit]) > 0 {
		files["crds/all.yaml"] = r.crds[commit].YAML()
	}
	if commit == 1 && r.bulk > 0 {
		bulk := make([]byte, r.bulk)
		_, _ = rand.NewChaCha8([32]byte{}).Read(bulk)
		files["bulk.bin"] = string(bulk)
	}
	for name, text := range files {
		path := filepath.Join(r.chart(commit), name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	arguments := []string{r.chart(commit), "--release", r.Name, "-n", r.Name, "--offline", "--helm-version", fmt.Sprint(r.versions[commit])}
	return installers.Check{Arguments: slices.Concat(arguments, r.flags[commit], r.as("--as"))}
}

func (r *helmRelease) as(flag string) []string {
	if r.Account == "" {
		return nil
	}
	return []string{flag, "system:serviceaccount:" + r.Name + ":" + r.Account}
}

func (r *helmRelease) Install(ctx context.Context, commit int) (refusal string, err error) {
	args := slices.Concat([]string{"upgrade", "--install", r.Name, r.chart(commit), "-n", r.Name, "--timeout", "3m"},
		r.flags[commit], r.as("--kube-as-user"))
	if i := slices.Index(args, "--force-replace"); i >= 0 && r.versions[commit] == 3 {
		args[i] = "--force"
	}
	return r.run(ctx, r.versions[commit], args...)
}
