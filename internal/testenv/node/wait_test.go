package node_test

import (
	"fmt"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/testenv/node"
)

// deploymentOf has one container of the image web, with further fields.
func deploymentOf(fields string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {selector: {matchLabels: {app: app}},
  template: {metadata: {labels: {app: app}},
    spec: {terminationGracePeriodSeconds: 1, containers: [{name: app, image: "%s/web:1", %s}]}}}}`, node.Registry, fields)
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
