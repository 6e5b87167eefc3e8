package node_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/testenv/node"
)

// deploymentOf has one container of the image web, with further fields.
func deploymentOf(fields string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {selector: {matchLabels: {app: app}},
  template: {metadata: {labels: {app: app}},
    spec: {terminationGracePeriodSeconds: 1, containers: [{name: app, image: "%s/web:1", %s}]}}}}`, node.Registry, fields)
}

// TestStoryAnEvictionLoop begins to wait after the first eviction, when the next pod is ready.
func TestStoryAnEvictionLoop(t *testing.T) {
	s := newStory(t)
	workload := deploymentOf(`command: [sh, -c, "head -c 5000000 /dev/zero >/tmp/cache; sleep 1d"],
  resources: {limits: {ephemeral-storage: 1Mi}}`)
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			namespace := s.Namespace(t)
			s.Apply(t, namespace, strings.Replace(workload, "Deployment", kind, 1))
			if !until(t.Context(), giveUp, func() bool {
				events, err := s.Client.CoreV1().Events(namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=Started"})
				return err == nil && len(events.Items) > 1
			}) {
				t.Fatal("no second pod has started")
			}
			r := launch(t.Context(), s.Cluster, "", "wait", "-n", namespace, "-o", "json", "--timeout=3m")
			r.exits(t, 1).finds(t, finding.PodEvicted)
		})
	}
}

// TestWaitFromTheStart begins to wait before the pods exist, as a pipeline does.
func TestWaitFromTheStart(t *testing.T) {
	c := node.Get(t)
	t.Parallel()
	cases := []struct {
		name, fields string
		want         finding.Code
		wait         *run
	}{
		{name: "a server"},
		{name: "a crash after a second", fields: `command: [sh, -c, "sleep 1; exit 1"]`, want: finding.CrashLoop},
		{name: "a liveness probe that kills after the settling time", want: finding.ProbeFailing,
			fields: "livenessProbe: {tcpSocket: {port: 1}, periodSeconds: 4, failureThreshold: 4}"},
	}
	for i, test := range cases {
		namespace := c.Namespace(t)
		cases[i].wait = launch(t.Context(), c, "", "wait", "deploy/app", "-n", namespace, "-o", "json", "--restarts=2", "--timeout=5m")
		c.Apply(t, namespace, deploymentOf(test.fields))
	}
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			if test.want == "" {
				test.wait.exits(t, 0)
			} else {
				test.wait.exits(t, 1).finds(t, test.want)
			}
			if line := test.wait.repeatedLine(); line != "" {
				t.Errorf("it repeats %q", line)
			}
		})
	}
}
