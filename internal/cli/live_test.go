package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// TestLive runs the scripts in testdata/script/live, one at a time, with KUBECONFIG set to an administrator of a real
// control plane. What a script creates is removed after it. Beside the commands of TestScripts, a script has:
//
//	apply NAMESPACE FILE       apply objects on the server
//	nodes NAME...              add nodes with 4 CPUs, and play their kubelets
//	user NAME                  from here on, be a user with only the rights that the script binds; "admin" goes back
//	grant ROLE USER [NAMESPACE]  apply deploy/ROLE.yaml and bind it
//	await REGEXP willrun ARG...  run until the output matches, for what the cluster learns only after a moment
//	same CODE willrun ARG...   a fresh snapshot and the live cluster both give that exit code, and the same JSON
//	gatekeeper                 start Gatekeeper
//	webhook                    serve the webhook of live_webhook_test.go; $WEBHOOK in applied files is its clientConfig
//	contexts NAME...           see live_fleet_test.go
//	helm ...                   see live_helm_test.go
//	pods ...                   see live_fix_test.go
//
// The condition [1.N] holds from that release on.
func TestLive(t *testing.T) {
	plane := controlplane.New(t,
		controlplane.Options{Audit: true, APIServerArgs: []string{"--enable-admission-plugins", "PodNodeSelector"}})
	files, _ := filepath.Glob(filepath.Join(scripts, "live", "*.txtar"))
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			testscript.Run(t, liveScript{t, plane}.params(file))
		})
	}
	t.Run("chart", func(t *testing.T) { checkChart(t, plane) })
	t.Run("readme", func(t *testing.T) { checkReadmeLive(t, plane) })
	t.Run("interrupt", func(t *testing.T) { checkInterrupt(t, plane) })
	t.Run("full disk", func(t *testing.T) { checkFullDisk(t, plane) })
	t.Run("nothing was written", func(t *testing.T) { checkNothingWasWritten(t, plane) })
}

// checkNothingWasWritten reads the API server's own record of every request that the scripts' willrun has sent.
func checkNothingWasWritten(t *testing.T, plane *controlplane.ControlPlane) {
	reads, dryRuns := 0, 0
	for _, request := range plane.Requests(t) {
		uri, err := url.Parse(request.RequestURI)
		switch {
		case request.User.Username == helmUser:
		case slices.Contains([]string{"get", "list", "watch"}, request.Verb):
			reads++
		case err == nil && uri.Query().Get("dryRun") == "All":
			dryRuns++
		default:
			t.Errorf("%s sent %s %s", request.User.Username, request.Verb, request.RequestURI)
		}
	}
	if reads == 0 || dryRuns == 0 {
		t.Errorf("the audit log holds %d reads and %d dry runs, so it proves nothing", reads, dryRuns)
	}
	t.Logf("%d reads, %d dry runs", reads, dryRuns)
}

type liveScript struct {
	t     *testing.T
	plane *controlplane.ControlPlane
}

// scriptTB makes the control plane's helpers fail the script, and undo their work when it ends.
type scriptTB struct {
	testing.TB
	ts *testscript.TestScript
}

func (s scriptTB) Fatal(args ...any) { s.ts.Fatalf("%s", fmt.Sprint(args...)) }

func (l liveScript) params(file string) testscript.Params {
	with := func(run func(testing.TB, *testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, args []string) { run(scriptTB{l.t, ts}, ts, args) }
	}
	all := scriptCommands()
	maps.Copy(all, commands{
		"apply": with(l.apply), "nodes": with(l.nodes), "user": with(l.user), "grant": with(l.grant), "await": with(await),
		"webhook": with(l.webhook), "helm": l.helm, "pods": with(l.pods), "same": same, "contexts": with(l.contexts),
		"gatekeeper": with(func(t testing.TB, _ *testscript.TestScript, _ []string) { l.plane.StartGatekeeper(t) }),
	})
	return testscript.Params{
		Files: []string{file},
		Setup: func(env *testscript.Env) error {
			err := setUpScript(env)
			env.Setenv("KUBECONFIG", l.plane.Kubeconfig)
			return err
		},
		Condition: func(condition string) (bool, error) {
			var minor uint
			_, err := fmt.Sscanf(condition, "1.%d", &minor)
			return l.plane.AtLeast(minor), err
		},
		Cmds: all,
	}
}

func (l liveScript) apply(t testing.TB, ts *testscript.TestScript, args []string) {
	l.plane.Apply(t, args[0], strings.ReplaceAll(ts.ReadFile(args[1]), "$WEBHOOK", ts.Getenv("WEBHOOK")))
}

func (l liveScript) nodes(t testing.TB, _ *testscript.TestScript, names []string) {
	for _, name := range names {
		l.plane.AddNode(t, name, nil)
	}
	l.plane.RunKubelet(t, nil)
}

func (l liveScript) user(t testing.TB, ts *testscript.TestScript, args []string) {
	if ts.Setenv("KUBECONFIG", l.plane.Kubeconfig); args[0] != "admin" {
		ts.Setenv("KUBECONFIG", l.plane.User(t, args[0]))
	}
}

func (l liveScript) grant(t testing.TB, ts *testscript.TestScript, args []string) {
	role, err := os.ReadFile("../../deploy/" + args[0] + ".yaml")
	ts.Check(err)
	kind, namespace := "ClusterRoleBinding", ""
	if len(args) > 2 {
		kind, namespace = "RoleBinding", args[2]
	}
	l.plane.Apply(t, namespace, fmt.Sprintf(`%s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %s
metadata: {name: %[3]s-%[4]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: willrun-%[3]s}
subjects: [{kind: User, name: %[4]s}]`, role, kind, args[0], args[1]))
}

func await(t testing.TB, ts *testscript.TestScript, args []string) {
	pattern := regexp.MustCompile(args[0])
	controlplane.Eventually(t, func(context.Context) error {
		code := execute(ts, args[1:])
		if !pattern.MatchString(ts.ReadFile("stdout")) {
			return fmt.Errorf("the output never matched; the last exit code is %d", code)
		}
		return nil
	})
}

// same leaves the snapshot in same.yaml, and its report on stdout.
func same(ts *testscript.TestScript, _ bool, args []string) {
	report := func(more ...string) string {
		exits(ts, false, slices.Concat(args, []string{"-o", "json"}, more))
		var content map[string]any
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &content))
		// A snapshot has its file's name, and a note on its age.
		described := content
		if clusters, isCheck := content["clusters"].([]any); isCheck {
			described = clusters[0].(map[string]any)
		}
		for _, key := range []string{"name", "cluster", "notes"} {
			delete(described, key)
		}
		text, err := json.MarshalIndent(content, "", " ")
		ts.Check(err)
		return string(text)
	}
	var readOnly []string
	if args[2] == "check" {
		readOnly = append(readOnly, "--no-dry-run")
	}
	live := report(readOnly...)
	exits(ts, false, []string{"0", "willrun", "snapshot", "same.yaml"})
	if saved := report("--snapshot", "same.yaml"); saved != live {
		ts.Fatalf("live:\n%s\nfrom the snapshot:\n%s", live, saved)
	}
}
