package audit

import (
	"sync"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/scrub"
)

// scrubbing takes an object's secrets out of what is said of it, and then forgets them. A stream of any length so takes no more memory.
type scrubbing struct {
	scrubber *scrub.Scrubber

	mutex sync.Mutex
	// ofReplicas holds the scrubbed form of recent messages. A workload's pods have the same secrets, and mostly the same messages.
	ofReplicas map[replicaText]text
}

type replicaText struct {
	owner finding.Object
	text
}

const mostReplicaTexts = 1 << 10

// scrub changes the results, and returns the gaps.
func (s *scrubbing) scrub(object *manifest.Object, owner finding.Object, results []result, gaps []finding.Gap) []finding.Gap {
	scope := sync.OnceValue(func() *scrub.Scrubber {
		scope := s.scrubber.Scope()
		if scope.Learn(object.JSON); !scope.IsEmpty() {
			scope.PublicNames(object.JSON)
		}
		return scope
	})
	isReplica := owner.Kind != "" && object.GVK.GroupKind() == podKind
	for i := range results {
		key := replicaText{owner, results[i].text}
		shown, known := s.recall(key)
		if !known || !isReplica {
			shown = scrub.Value(scope(), key.text)
		}
		if results[i].text = shown; !known && isReplica {
			s.remember(key, shown)
		}
	}
	if len(gaps) > 0 {
		gaps = scrub.Value(scope(), gaps)
	}
	return gaps
}

func (s *scrubbing) recall(key replicaText) (shown text, known bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	shown, known = s.ofReplicas[key]
	return shown, known
}

func (s *scrubbing) remember(key replicaText, shown text) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ofReplicas == nil || len(s.ofReplicas) >= mostReplicaTexts {
		s.ofReplicas = map[replicaText]text{}
	}
	s.ofReplicas[key] = shown
}
