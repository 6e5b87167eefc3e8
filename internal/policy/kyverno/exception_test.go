package kyverno

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/finding"
)

// denyAll deny every pod, and speak of everything that an exception can be bound by.
const denyAll = `
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: all}
spec:
  rules:
    - name: all
      match: {any: [{resources: {kinds: [Pod]}}]}
      validate: {failureAction: Enforce, message: restrictedVolumes hostPID hostPort capabilities, deny: {}}
---
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: all}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations: [{expression: "false", message: restrictedVolumes hostPID hostPort capabilities}]
`

func TestAnExceptionAdmitsWhatIsAskedForAndNoMore(t *testing.T) {
	command := realCommand(t)
	const spec = `{hostPID: true, volumes: [{name: logs, hostPath: {path: /var/log}},
		{name: share, nfs: {server: a, path: /}}, {name: tmp, emptyDir: {}}],
  containers: [{name: main, image: a, ports: [{containerPort: 80}, {containerPort: 9100, hostPort: 9100}],
    securityContext: {capabilities: {add: [NET_ADMIN]}}, volumeMounts: [{name: logs, mountPath: /logs, readOnly: true}]}]}`
	var template corev1.PodTemplateSpec
	if err := yaml.Unmarshal([]byte("{metadata: {labels: {app: agent}}, spec: "+spec+"}"), &template); err != nil {
		t.Fatal(err)
	}
	text := denyAll
	for kind, rule := range map[string]string{"ClusterPolicy": "all", "ValidatingPolicy": ""} {
		exception, err := Except(load(t, "-", denyAll), Need{
			Policy: finding.Object{Kind: kind, Name: "all"}, Rule: rule,
			Object: finding.Object{Kind: "CronJob", Namespace: "addon", Name: "agent"}, Pod: &template, Label: "app",
		})
		if err != nil {
			t.Fatal(err)
		}
		text += "\n---\n" + string(encode(exception.Content))
	}
	made := func(name string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {namespace: addon, name: agent-%s, labels: {app: agent}}, spec: %s}",
			name, spec)
	}
	attempts := []attempt{
		{name: "its pod", object: made("a")},
		{
			name: "its Job", object: "{apiVersion: batch/v1, kind: Job, metadata: {namespace: addon, name: agent-1}, spec: " +
				"{template: {spec: " + spec + "}}}",
		},
		{
			name: "itself", object: "{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: addon, name: agent}, spec: " +
				"{jobTemplate: {spec: {template: {spec: " + spec + "}}}}}",
		},
		{name: "a pod that asks for less", object: strings.Replace(made("b"), spec, "{containers: [{name: main, image: a}]}", 1)},
	}
	for i, change := range [][2]string{
		{"namespace: addon", "namespace: other"}, {"name: agent-", "name: agents-"}, {"app: agent", "app: other"}, {"/var/log", "/etc"},
		{"readOnly: true", "readOnly: false"}, {"emptyDir: {}", "iscsi: {iqn: a}"}, {"hostPID", "hostIPC"}, {"hostPort: 9100",
			"hostPort: 22"},
		{"NET_ADMIN", "NET_ADMIN, SYS_ADMIN"}, {"containers:",
			"initContainers: [{name: first, image: a, volumeMounts: [{name: logs, mountPath: /l}]}], containers:"},
	} {
		attempts = append(attempts, attempt{
			name: change[1], object: strings.Replace(made(fmt.Sprint(i)), change[0], change[1], 1),
			want: "error: ClusterPolicy all .*\nerror: ValidatingPolicy all .*",
		})
	}
	admitAll(t, New(load(t, "-", text), command), attempts)
}

func TestNoExceptionWhereKyvernoWouldIgnoreIt(t *testing.T) {
	const controller = "\n---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: k, namespace: kyverno}, spec: {template: " +
		"{spec: {containers: [{name: kyverno, args: [%s]}]}}}}"
	need := Need{
		Policy: finding.Object{Kind: "ClusterPolicy", Name: "all"}, Rule: "all", Object: finding.Object{Kind: "Pod",
			Namespace: "addon", Name: "a"},
	}
	for arguments, want := range map[string]string{
		"--enablePolicyException=false, '--exceptionNamespace=*'": "Kyverno runs without --enablePolicyException",
		"--enablePolicyException=true":                            "Kyverno runs without --exceptionNamespace",
		"--enablePolicyException, --exceptionNamespace, '*'":      "<nil>",
	} {
		if _, err := Except(load(t, "-", denyAll+fmt.Sprintf(controller, arguments)), need); fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", arguments, err, want)
		}
	}
}
