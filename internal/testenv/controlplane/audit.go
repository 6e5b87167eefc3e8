package controlplane

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

const (
	auditPolicyFile = "audit-policy.yaml"
	auditLogFile    = "audit.log"
	// A request is logged before it is served, so the log is whole once the client has its answers.
	auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules:
- {level: Metadata, userGroups: [` + auditedGroup + `]}
- {level: None}
`
)

// Requests returns every request that the users of Kubeconfig and User have sent. It needs Options.Audit.
func (c *ControlPlane) Requests(t testing.TB) []auditv1.Event {
	t.Helper()
	log, err := os.ReadFile(c.path(auditLogFile))
	must(t, err)
	var events []auditv1.Event
	for line := range bytes.Lines(log) {
		var event auditv1.Event
		must(t, json.Unmarshal(line, &event))
		events = append(events, event)
	}
	return events
}
