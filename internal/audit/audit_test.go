package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

const policies = `
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: hostpid}
spec:
  crd: {spec: {names: {kind: HostPID}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package hostpid
        violation[{"msg": sprintf("%v <shares> processes", [input.review.name])}] { input.review.object.spec.hostPID }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: HostPID
metadata: {name: no-host-pid}
spec: {match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}`

func pod(name, metadata, spec string) string {
	return fmt.Sprintf(
		"apiVersion: v1\nkind: Pod\nmetadata: {name: %s, namespace: shop, %s}\nspec: {containers: [{name: main, image: app}], %s}",
		name, metadata, spec)
}

func stream(documents ...string) string { return strings.Join(documents, "\n---\n") }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, documents ...string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Reader{}.Parse("assumed.yaml", []byte(stream(documents...)))
	must(t, err)
	return objects
}

func try(t *testing.T, options Options, documents ...string) (*Report, error) {
	t.Helper()
	source, err := OpenSnapshot("-", strings.NewReader(stream(documents...)))
	must(t, err)
	defer func() { must(t, source.Close()) }()
	return Run(t.Context(), source, options)
}

// expect compares the verdict, then a line for each violation and gap.
func expect(t *testing.T, options Options, documents []string, verdict finding.Verdict, want ...string) *Report {
	t.Helper()
	report, err := try(t, options, documents...)
	must(t, err)
	var got []string
	for _, c := range report.Constraints {
		for v := range c.Violations() {
			got = append(got, fmt.Sprintf("%s %s: %s: %s", c.Action, c, v.Name, v.Message))
		}
	}
	for _, gap := range report.Gaps {
		got = append(got, "gap "+gap.What+": "+gap.Why)
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) || report.Verdict() != verdict {
		t.Errorf("got %s:\n%s\nwant %s:\n%s", report.Verdict(), strings.Join(got, "\n"), verdict, strings.Join(want, "\n"))
	}
	return report
}

func TestEveryViolationInTheSameBytes(t *testing.T) {
	const owned = "labels: {pod-template-hash: abc}, ownerReferences: [{kind: ReplicaSet, name: web-abc, controller: true}]"
	var documents []string
	for i := range 300 {
		documents = append(documents, pod(fmt.Sprintf("web-%03d", 299-i), owned, fmt.Sprintf("hostPID: %t", i%2 == 0)))
	}
	documents = append(documents, "{apiVersion: v1, kind: Secret, metadata: {name: unmatched}}", policies)
	var outputs [2]bytes.Buffer
	for i := range outputs {
		report, err := try(t, Options{}, documents...)
		must(t, err)
		must(t, report.WriteJSON(&outputs[i]))
	}
	var decoded struct {
		SchemaVersion, Objects int
		Constraints            []struct {
			TotalViolations int
			Violations      []json.RawMessage
		}
	}
	must(t, json.Unmarshal(outputs[0].Bytes(), &decoded))
	c := decoded.Constraints[0]
	const first = `{"kind":"Pod","namespace":"shop","name":"web-001","message":"web-001 <shares> ` +
		`processes","owner":{"kind":"Deployment","name":"web"}}`
	if decoded.SchemaVersion != 1 || decoded.Objects != 300 || c.TotalViolations != 150 || len(c.Violations) != 150 ||
		string(c.Violations[0]) != first {
		t.Errorf("got %.600s", &outputs[0])
	}
	if outputs[0].String() != outputs[1].String() {
		t.Error("two runs differ")
	}
}

func TestLaterObjectsReplaceEarlier(t *testing.T) {
	cluster := []string{policies, pod("a", "", "hostPID: true"), pod("b", "", "hostPID: true"), pod("a", "", "")}
	if report := expect(t, Options{}, cluster, finding.Blocked, "deny HostPID/no-host-pid: b"); report.Objects != 2 {
		t.Errorf("%d objects", report.Objects)
	}
	assumed := parse(t, pod("b", "", ""), pod("c", "", "hostPID: true"),
		strings.Replace(policies, "spec: {match", "spec: {enforcementAction: warn, match", 1))
	expect(t, Options{Assumed: assumed}, cluster, finding.Runs, "warn HostPID/no-host-pid: c")
	expect(t, Options{Namespace: "default"}, cluster, finding.Runs)
	expect(t, Options{Namespace: "shpo"}, cluster, finding.Unknown, "gap Namespace shpo")
}

func TestWhatADumpLacksIsAGap(t *testing.T) {
	stored := pod("a", `resourceVersion: "7"`, "hostPID: true")
	expect(t, Options{}, []string{stored}, finding.Unknown, "gap the cluster's policies")
	expect(t, Options{}, []string{pod("a", "", "")}, finding.Runs)
	expect(t, Options{}, []string{
		policies, `{apiVersion: v1, kind: Node, metadata: {name: a, resourceVersion: "7"}}`,
	}, finding.Runs, "gap Pod: the dump holds none")
	selecting := strings.Replace(policies, "{match: {", "{match: {namespaceSelector: {matchLabels: {stage: live}}, ", 1)
	expect(t, Options{}, []string{selecting, stored}, finding.Unknown,
		"gap Gatekeeper constraint HostPID/no-host-pid: it depends on Namespace shop")
	expect(t, Options{}, []string{
		selecting, stored, "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {stage: live}}}",
	}, finding.Blocked, "deny")
}

func TestInventoryMayComeLast(t *testing.T) {
	needsAccount := strings.Replace(policies, "input.review.object.spec.hostPID",
		"not data.inventory.namespace[input.review.namespace].v1.ServiceAccount[input.review.name]", 1)
	const config = "{apiVersion: config.gatekeeper.sh/v1alpha1, kind: Config, metadata: {name: config, namespace: " +
		"gatekeeper-system}, spec: {sync: {syncOnly: [{version: v1, kind: ServiceAccount}]}}}"
	const account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: shop}}"
	expect(t, Options{}, []string{
		pod("a", "", ""), pod("b", "", ""), needsAccount, config, account,
	}, finding.Blocked, "deny HostPID/no-host-pid: b")
	expect(t, Options{}, []string{pod("a", `resourceVersion: "7"`, ""), needsAccount, config}, finding.Unknown,
		"gap Gatekeeper constraint HostPID/no-host-pid: it reads ServiceAccount")
}

func admissionPolicy(name, rule, expression, action string) string {
	return fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %s}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{apiVersions: ["*"], %s}]}
  validations: [{expression: %q, message: refused}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [%[4]s], paramRef: {name: limits, namespace: default, parameterNotFoundAction: Deny}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: limits}, data: {banned: b}}`, name, rule, expression, action)
}

func TestAdmissionPolicies(t *testing.T) {
	const pods, banned = `apiGroups: [""], resources: [pods], operations: [CREATE]`, "object.metadata.name != params.data.banned"
	with := func(more ...string) []string { return append(more, pod("a", "", ""), pod("b", "", "")) }
	expect(t, Options{}, with(admissionPolicy("p", pods, banned, "Deny")), finding.Blocked, "deny ValidatingAdmissionPolicy/p: b: refused")
	expect(t, Options{}, with(admissionPolicy("p", pods, banned, "Audit")), finding.Runs, "dryrun ValidatingAdmissionPolicy/p: b")
	expect(t, Options{}, with(admissionPolicy("p", pods, "request.userInfo.username == 'ci'", "Deny")), finding.Runs,
		"gap ValidatingAdmissionPolicy p: it depends on who")
	expect(t, Options{}, with(admissionPolicy("p", strings.Replace(pods, "CREATE", "DELETE", 1), "false", "Deny")),
		finding.Runs, "gap ValidatingAdmissionPolicy p: it judges no creation")
	expect(t, Options{}, with(admissionPolicy("p", `apiGroups: [zoo.example], resources: [geese], operations: ["*"]`, banned, "Deny"),
		"{apiVersion: zoo.example/v1, kind: Goose, metadata: {name: b, namespace: shop}}",
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: geese.zoo.example},
  spec: {group: zoo.example, scope: Namespaced, names: {kind: Goose, plural: geese}, versions: [{name: v1, served: true}]}}`),
		finding.Blocked, "deny ValidatingAdmissionPolicy/p: b")

	const celTemplate = `{apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, metadata: {name: hostpid},
		spec: {crd: {spec: {names: {kind: HostPID}}},
  targets: [{target: admission.k8s.gatekeeper.sh, code: [{engine: K8sNativeValidation,
    source: {validations: [{expression: "object.metadata.name != 'b'"}]}}]}]}}`
	expect(t, Options{}, with(policies, celTemplate, admissionPolicy("gatekeeper-hostpid", pods, banned, "Deny")),
		finding.Blocked, "deny HostPID/no-host-pid: b")
}

func TestPodSecurityFollowsTheClustersVersion(t *testing.T) {
	cluster := func(release string) []string {
		return []string{
			pod("a", "", "securityContext: {sysctls: [{name: net.ipv4.tcp_keepalive_time, value: '1'}]}"), pod("b", "", "hostPID: true"),
			"{apiVersion: v1, kind: Node, metadata: {name: one}, status: {nodeInfo: {kubeletVersion: " + release + "}}}",
		}
	}
	const hostPID = "deny PodSecurity/baseline: b: host namespaces (hostPID=true)"
	expect(t, Options{PodSecurity: "baseline"}, cluster("v1.34.1"), finding.Blocked, hostPID)
	expect(t, Options{PodSecurity: "baseline"}, cluster("v1.27.1"), finding.Blocked, "deny PodSecurity/baseline: a: forbidden sysctls",
		hostPID)
}

func TestBadInputNamesItsPlace(t *testing.T) {
	for want, documents := range map[string][]string{
		"holds no Kubernetes object":                      {""},
		"standard input:9: Pod shop/b: spec.hostPID":      {pod("a", "", ""), pod("b", "", "hostPID: maybe")},
		"standard input:10: the key \"kind\" is repeated": {pod("a", "", ""), pod("b", "", "") + "\nkind: Pod"},
	} {
		if _, err := try(t, Options{PodSecurity: "baseline"}, documents...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFolderAndProgress(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"a.yaml": stream(pod("a", "", ""), pod("b", "", "")), "b.yaml": policies, "values.yaml": "replicas: 1",
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	source, err := OpenSnapshot(folder, nil)
	must(t, err)
	var steps []string
	report, err := Run(t.Context(), source, Options{
		Progress: func(done, total int) { steps = append(steps, fmt.Sprint(done, "/", total)) },
	})
	must(t, err)
	if !slices.Equal(steps, []string{"1/2", "2/2"}) || !strings.Contains(report.Notes[0], "values.yaml") {
		t.Errorf("progress %v, notes %v", steps, report.Notes)
	}
}

func TestSpoolHoldsNoPlainText(t *testing.T) {
	copied, err := newSpool("pipe", strings.NewReader("a Secret's value"))
	must(t, err)
	defer func() { must(t, copied.close()) }()
	onDisk := make([]byte, copied.size)
	_, err = copied.file.ReadAt(onDisk, 0)
	must(t, err)
	if bytes.Contains(onDisk, []byte("Secret")) {
		t.Errorf("the disk holds %q", onDisk)
	}
}
