package audit

import (
	"fmt"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/scrub"
)

func TestAStreamDoesNotGrowTheScrubber(t *testing.T) {
	s := &scrubbing{scrubber: scrub.New()}
	for i := range 4 * mostReplicaTexts {
		// Each workload has two replicas.
		password, owner := fmt.Sprint("Swordfish", i/2), finding.Object{Kind: "Deployment", Name: fmt.Sprint("app-", i/2)}
		pod := &manifest.Object{GVK: podKind.WithVersion("v1")}
		pod.JSON = fmt.Appendf(nil, `{"spec": {"containers": [{"env": [{"name": "DB_PASSWORD", "value": %q}]}]}}`, password)
		results := []result{{text: text{message: "it has " + password}}}
		gaps := s.scrub(pod, owner, results, []finding.Gap{{Why: password}})
		if results[0].message != "it has "+scrub.Mark || gaps[0].Why != scrub.Mark {
			t.Fatal(results, gaps)
		}
	}
	if !s.scrubber.IsEmpty() || len(s.ofReplicas) > mostReplicaTexts {
		t.Errorf("the scrubber has learned from the stream, or %d texts are kept", len(s.ofReplicas))
	}
}
