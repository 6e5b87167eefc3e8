package simulate

import (
	"fmt"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
)

// presumeRemovals adds the deletions of what an earlier revision installs and the cluster does not show.
func (s *Simulation) presumeRemovals() {
	for _, earlier := range s.plan.Earlier {
		if id := cluster.ID(earlier.Key); earlier.Cause != "" && s.atStart(id) == nil {
			presumed := finding.Removal{Object: id.Object(), Application: earlier.Application, Cause: earlier.Cause, Presumed: true}
			s.removals = append(s.removals, removal{presumed, id})
		}
	}
}

// atStart returns an object as the cluster had it before the install, or nil.
func (s *Simulation) atStart(id cluster.ID) kube.Object {
	if before, isChanged := s.before[id]; isChanged {
		return before
	}
	return s.server.Existing(id.GroupKind, id.Namespace, id.Name)
}

// asWritten returns nil for an object that cannot be decoded.
func asWritten(earlier install.Earlier) kube.Object {
	object, _, err := kube.Decode(earlier.Object.GVK, earlier.Object.JSON)
	if err != nil {
		return nil
	}
	object.SetNamespace(earlier.Key.Namespace)
	return object
}

// warnOfMove reports a claim, a namespace or a CRD that one application gives up and another takes.
func (s *Simulation) warnOfMove(earlier install.Earlier) {
	const format = "it moves to %s. If %s acts first, it deletes the object, and the new one is empty"
	s.result.Findings = append(s.result.Findings, finding.Finding{
		Code: finding.DataDeleted, Severity: finding.Warning, Stage: finding.Apply,
		Object: earlier.Key.Object(), Application: earlier.MovedTo, Message: fmt.Sprintf(format, earlier.MovedTo, earlier.Application),
		Advice: "Mark the object to be kept in one change, and move it in the next.",
	})
}
