package kyverno

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/policy"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

func realCommand(t *testing.T) *Command {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the kyverno command, which -short leaves out")
	}
	path, err := controlplane.Tool("kyverno")
	if err != nil {
		t.Fatal(err)
	}
	return &Command{path: path}
}

func load(t *testing.T, path, text string) *cluster.Cluster {
	t.Helper()
	c, err := cluster.Load(path, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func creation(object []byte) *admissionv1.AdmissionRequest {
	var header metav1.PartialObjectMetadata
	_ = json.Unmarshal(object, &header)
	resource, _ := meta.UnsafeGuessKindToResource(header.GroupVersionKind())
	return &admissionv1.AdmissionRequest{
		Kind: metav1.GroupVersionKind(header.GroupVersionKind()), Resource: metav1.GroupVersionResource(resource),
		Name: header.Name, Namespace: header.Namespace, Operation: admissionv1.Create,
		UserInfo: authenticationv1.UserInfo{Username: "kubernetes-admin"}, Object: runtime.RawExtension{Raw: object},
	}
}

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	object, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func summary(decisions ...policy.Decision) string {
	var lines []string
	for _, decision := range decisions {
		for _, found := range decision.Findings {
			lines = append(lines, fmt.Sprintf("%s: %s", found.Severity, found.Message))
		}
		gaps := slices.Clone(decision.Gaps)
		for _, open := range decision.ServerChecks {
			gaps = append(gaps, open.Gap)
		}
		for _, gap := range gaps {
			lines = append(lines,
				fmt.Sprintf("%s: %s: %s", map[bool]string{true: "blocking gap", false: "gap"}[gap.Blocking], gap.What, gap.Why))
		}
	}
	return strings.Join(lines, "\n")
}

// attempt is one request, and a pattern for all that is said of it.
type attempt struct {
	name, object, old, controller, want string
	// mutated is a path in the mutated object, and its value.
	mutated [2]string
}

func admitAll(t *testing.T, e *Engine, cases []attempt) {
	t.Helper()
	said, objects := make([]string, len(cases)), make([][]byte, len(cases))
	run := func() error {
		for i, c := range cases {
			request := creation(toJSON(t, c.object))
			if c.old != "" {
				request.Operation, request.OldObject.Raw = admissionv1.Update, toJSON(t, c.old)
			}
			if c.controller != "" {
				request.UserInfo.Username = "system:serviceaccount:kube-system:" + c.controller
			}
			mutated, first, err := e.Mutate(t.Context(), request)
			if err != nil {
				return err
			} else if mutated != nil {
				request.Object.Raw = mutated
			}
			second, err := e.Validate(t.Context(), request)
			if err != nil {
				return err
			}
			said[i], objects[i] = summary(first, second), request.Object.Raw
		}
		return nil
	}
	for learned, err := true, error(nil); learned; {
		if learned, err = e.Rehearse(t.Context(), run); err != nil {
			t.Fatal(err)
		}
	}
	for i, c := range cases {
		if !regexp.MustCompile("^(" + c.want + ")$").MatchString(said[i]) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, said[i], c.want)
		}
		if got := gjson.GetBytes(objects[i], c.mutated[0]).Raw; c.mutated[0] != "" && got != c.mutated[1] {
			t.Errorf("%s: %s is %s, want %s", c.name, c.mutated[0], got, c.mutated[1])
		}
	}
}

func pod(namespace, name, spec string) string {
	return fmt.Sprintf(
		"{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s}, spec: {containers: [{name: main, image: "+
			"'registry.example/a:1'}], %s}}", namespace, name, spec)
}

func deployment(namespace, name, spec string) string {
	return fmt.Sprintf(
		"{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %s}, spec: {template: {spec: {containers: [{name: "+
			"main, image: 'registry.example/a:1'}], %s}}}}", namespace, name, spec)
}

func object(kind, namespace, name, rest string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {namespace: %s, name: %s}, %s}", kind, namespace, name, rest)
}

func TestValidation(t *testing.T) {
	const hostPID, denies = "hostPID: true", `error: ClusterPolicy host-pid \(rule none\) denies it: no hostPID \(at spec.hostPID\)`
	admitAll(t, New(load(t, "testdata/validation.yaml", ""), realCommand(t)), []attempt{
		{name: "a selected namespace", object: pod("strict", "a", hostPID), want: denies},
		{name: "a pod that meets it", object: pod("strict", "b", ""), want: ""},
		{name: "a namespace that is not selected", object: pod("lax", "a", hostPID), want: ""},
		{name: "a controller", object: deployment("strict", "a", hostPID), want: denies},
		{name: "an override", object: pod("trial", "a", hostPID), want: "warning: .* admits it but objects: no hostPID.*"},
		{name: "a resource filter", object: pod("strict", "filtered-1", hostPID), want: ""},
		{name: "the webhooks' selector", object: pod("unwatched", "a", hostPID), want: ""},
		{name: "an exception", object: pod("strict", "excepted", hostPID), want: ""},
		{name: "an exception in the wrong namespace", object: pod("strict", "misplaced", hostPID), want: denies},
		{
			name: "an update that brings the violation", object: deployment("strict", "worse", hostPID), old: deployment("strict",
				"worse", ""), want: denies,
		},
		{
			name: "an update that keeps it", object: deployment("strict", "same", hostPID), old: deployment("strict", "same", hostPID),
			want: "warning: .* only because the old object violates it too.*",
		},
		{name: "a ConfigMap's value", object: pod("listed", "a", "priorityClassName: low"), want: ""},
		{
			name: "a value that it lacks", object: pod("listed", "b", "priorityClassName: high"),
			want: `error: Policy listed/classes \(rule listed\) denies it: not listed`,
		},
		{
			name: "a call beside a plain rule", object: pod("calls", "a", "hostIPC: true, hostname: counted"),
			want: `error: .*\(rule plain\) denies it.*\nblocking gap: .*\(rule counts\): it calls the cluster's API`,
		},
		{name: "a call behind a precondition", object: pod("calls", "b", ""), want: ""},
		{
			name: "a signed registry", object: strings.Replace(pod("calls", "c", ""), "registry.example", "signed.example", 1),
			want: `blocking gap: .*\(rule signed\): it verifies signatures.*`,
		},
		{name: "a controller that is spared", object: pod("users", "a", ""), controller: "job-controller", want: ""},
		{name: "one that is not", object: pod("users", "b", ""), controller: "replicaset-controller", want: "error: .*only Jobs"},
		{
			name: "an unknown user", object: pod("users", "c", ""),
			want: "warning: .* may deny it: only Jobs\nblocking gap: .*who sends the request is not known",
		},
		{
			name: "a policy that the command drops", object: pod("broken", "a", ""),
			want: "blocking gap: Policy broken/newer: the kyverno command does not load it.*",
		},
		{
			name: "one that does not compile", object: pod("broken-cel", "a", ""),
			want: "blocking gap: NamespacedValidatingPolicy broken-cel/typo: .*failed to compile.*",
		},
		{
			name: "CEL", object: pod("cel", "a", "hostNetwork: true"),
			want: "error: ValidatingPolicy host-network denies it: not in tier gold",
		},
		{
			name: "CEL for a controller", object: deployment("cel", "a", "hostNetwork: true"),
			want: "error: ValidatingPolicy host-network denies it: not in tier gold",
		},
		{name: "CEL that is met", object: deployment("cel", "b", ""), want: ""},
		{name: "an exception in CEL", object: pod("cel", "excepted", "hostNetwork: true"), want: ""},
		{
			name: "CEL that calls out", object: object("Service", "cel", "a", ""),
			want: "gap: ValidatingPolicy asks: it calls a service over HTTP",
		},
		{name: "a webhook's own condition", object: object("ServiceAccount", "lax", "free", ""), want: ""},
		{name: "that condition met", object: object("ServiceAccount", "lax", "held", ""), want: "error: .*no accounts"},
		{
			name: "a Secret's value", object: object("Secret", "lax", "a", "data: {password: aHVudGVyMg==}"),
			want: `error: .* denies it: weak: (hunter2|aHVudGVyMg==)`,
		},
		{
			name: "a redacted value", object: object("Secret", "lax", "b", "data: {password: d2lsbHJ1bi1yZWRhY3RlZA==}"),
			want: "blocking gap: .*which a snapshot does not keep.*",
		},
	})
}

func TestMutation(t *testing.T) {
	generated := strings.Replace(pod("apps", "x", ""), "name: x", "generateName: web-", 1)
	admitAll(t, New(load(t, "testdata/mutation.yaml", ""), realCommand(t)), []attempt{
		{
			name: "policies in turn", object: pod("apps", "a", ""), mutated: [2]string{
				"[spec.nodeSelector,spec.hostname,spec.securityContext]", `[{"pool":"apps"},"apps",{"runAsUser":1000670000}]`,
			},
		},
		{
			name: "a controller", object: deployment("apps", "a", ""), mutated: [2]string{
				"spec.template.spec.nodeSelector", `{"pool":"apps"}`,
			},
		},
		{
			name: "a pod with no name yet", object: generated, mutated: [2]string{
				"[metadata,spec.nodeSelector]", `[{"generateName":"web-","namespace":"apps"},{"pool":"apps"}]`,
			},
		},
		{name: "a namespaced CEL policy", object: pod("own", "a", ""), mutated: [2]string{"spec.priorityClassName", `"own"`}},
		{name: "another namespace than its own", object: pod("apps", "b", ""), mutated: [2]string{"spec.priorityClassName", ""}},
		{
			name: "a Secret keeps its values", object: object("Secret", "apps", "a", "data: {password: aHVudGVyMg==}"), mutated: [2]string{
				"[metadata.labels,data]", `[{"seen":"yes"},{"password":"aHVudGVyMg=="}]`,
			},
		},
		{
			name: "settings that are not known", object: pod("kube-system", "a", ""),
			want:    "(blocking gap: .*it would change the object, but Kyverno's settings may spare namespace kube-system.*\n?)+",
			mutated: [2]string{"spec.nodeSelector", ""},
		},
		{
			name: "a generating rule", object: "{apiVersion: v1, kind: Namespace, metadata: {name: new}}",
			want: "blocking gap: .*it generates objects.*",
		},
	})
}

const oneRule = `
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: p}
spec: {rules: [{name: r, match: {any: [{resources: {kinds: [Pod]}}]}, validate: {failureAction: Enforce, deny: {}}}]}`

func TestACommandThatFailsIsAGap(t *testing.T) {
	for script, want := range map[string]string{
		"echo 'Error: unknown flag: --output-format' >&2; exit 1": "fails: unknown flag: --output-format",
		"echo 'panic: nil map' >&2; exit 2":                       "fails: exit status 2: nil map",
		"echo all is well":                                        "does not load it.*",
		`echo '{"kind":"ClusterReport","results":3}'`:             "cannot be read.*",
		"exec sleep 60":                                           "fails: no answer in .*",
	} {
		temporary, path := t.TempDir(), filepath.Join(t.TempDir(), "kyverno")
		t.Setenv("TMPDIR", temporary)
		if t.Setenv("WILLRUN_POLICY_TIME", ""); strings.Contains(script, "sleep") {
			t.Setenv("WILLRUN_POLICY_TIME", "10ms")
		}
		if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		admitAll(t, New(load(t, "-", oneRule), &Command{path: path}), []attempt{
			{name: script, object: pod("apps", "a", ""), want: "blocking gap: ClusterPolicy p: .*" + want},
		})
		if left, _ := os.ReadDir(temporary); len(left) > 0 {
			t.Errorf("%s: %s is left behind", script, left[0].Name())
		}
	}
}
