package redact

import "testing"

func TestACombinedEventKeepsWhatASingleOneDoes(t *testing.T) {
	for _, message := range []string{
		`Error creating: pods "agent-wpc9x" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)`,
		`Readiness probe failed: plum`,
		`Unable to attach or mount volumes: plum`,
		`0/3 nodes are available: 3 Insufficient cpu.`,
	} {
		if got, want := Message(combinedEvents+message), combinedEvents+Message(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
