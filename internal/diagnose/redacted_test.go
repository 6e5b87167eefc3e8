package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// A snapshot cuts messages down to the phrases in its table, which must hold all by which a cause is known here.
func TestSnapshotKeepsWhatTellsTheCause(t *testing.T) {
	patterns := []*regexp.Regexp{
		transientPull, refusedPull, absentImage, busyRuntime, transientRefusal, webhookTimeout, mountSummary, permanentFailure, calledPort,
	}
	for _, r := range slices.Concat(refusalRules, setUpRules, startRules) {
		patterns = append(patterns, r.pattern)
	}
	messages := []string{
		`Error creating: Internal error occurred: failed calling webhook "a.example": Post "https://a.b.svc:443/plum": i/o timeout`,
		`admission webhook "validation.gatekeeper.sh" denied the request: [owner] plum`,
		`pods "a-" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)`,
		`unable to validate against any security context constraint: [plum]`,
		`ValidatingAdmissionPolicy 'a' with binding 'b' denied request: plum`,
		`exceeded quota: a, requested: cpu=1, used: cpu=2, limited: cpu=2`, `failed quota: a: must specify cpu for: app`,
		`error looking up service account a/b: serviceaccount "b" not found`, `no PriorityClass with name a was found`,
		`pod rejected: RuntimeClass "a" not found`, `maximum cpu usage per Container is 1, but limit is 2`,
		`unable to create new content in namespace a because it is being terminated`,
		`Pod "a" is invalid: spec.containers[0].env[0].name: Invalid value: "plum"`,
		`Multi-Attach error for volume "a" plum`, `driver name a.example not found in the list of registered CSI drivers`,
		`Unable to attach or mount volumes: plum`, `hostPath type check failed: /plum is not a directory`,
		`no runtime for "a" is configured`,
		`configmap "a" not found`, `container has runAsNonRoot and image will run as root`, `exec /plum: exec format error`,
		`Failed to pull image "a.example/b:1": plum: 401 Unauthorized`, `plum: 503 Service Unavailable`, `name "plum" is reserved for "b"`,
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(messages, pattern.MatchString) {
			t.Errorf("no message here matches %s", pattern)
		}
		for _, message := range messages {
			if kept := redact.Message(message); pattern.MatchString(kept) != pattern.MatchString(message) ||
				strings.Contains(kept, "plum") {
				t.Errorf("for %s, %q becomes %q", pattern, message, kept)
			}
		}
	}
}
