package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func parsed[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestIsControlPlane(t *testing.T) {
	for text, want := range map[string]bool{
		`metadata: {labels: {node-role.kubernetes.io/control-plane: ""}}`:          true,
		`metadata: {labels: {node-role.kubernetes.io/controlplane: "true"}}`:       true,
		`spec: {taints: [{key: node-role.kubernetes.io/master}]}`:                  true,
		`metadata: {labels: {node-role.kubernetes.io/worker: "", master: "true"}}`: false,
	} {
		if got := IsControlPlane(parsed[corev1.Node](t, text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestPinnedNode(t *testing.T) {
	terms := func(list string) string {
		return `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [` + list + `]}}}`
	}
	const onA = `{matchFields: [{key: metadata.name, operator: In, values: [a]}]}`
	for text, want := range map[string]string{
		`{}`:                         "",
		terms(onA):                   "a",
		terms(onA) + "\nnodeName: b": "b",
		terms(onA + `, {matchExpressions: [{key: pool, operator: Exists}]}`):         "",
		terms(`{matchFields: [{key: metadata.name, operator: NotIn, values: [a]}]}`): "",
	} {
		if got := PinnedNode(parsed[corev1.PodSpec](t, text)); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestIsReady(t *testing.T) {
	for text, want := range map[string]bool{
		`{}`:                    false,
		`{spec: {nodeName: a}}`: true,
		`{spec: {nodeName: a}, status: {phase: Pending}}`:                                               false,
		`{spec: {nodeName: a}, status: {phase: Running, containerStatuses: [{ready: false}]}}`:          false,
		`{spec: {nodeName: a}, status: {phase: Running, conditions: [{type: Ready, status: "False"}]}}`: false,
		`{status: {conditions: [{type: Ready, status: "True"}]}}`:                                       true,
	} {
		if got := IsReady(parsed[corev1.Pod](t, text)); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
