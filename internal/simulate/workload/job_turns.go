package workload

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/willrun/willrun/internal/finding"
)

// roomCodes are the refusals that end when another pod ends.
var roomCodes = []finding.Code{
	finding.InsufficientResources, finding.TooManyPods, finding.HostPortTaken, finding.PodAntiAffinity, finding.QuotaExceeded,
}

// allowForTurns makes a warning of a Job's lack of room where only the input's other Jobs hold that room, since they end.
func (c *checker) allowForTurns() error {
	lacksRoom := func(f finding.Finding) bool { return f.IsError() && slices.Contains(roomCodes, f.Code) }
	if c.ID.Group != batchv1.GroupName || !slices.ContainsFunc(c.findings, lacksRoom) {
		return nil
	}
	others := slices.DeleteFunc(c.manager.Active(), func(w *Workload) bool {
		return w == c.Workload || w.ID.Group != batchv1.GroupName || len(w.replicas) == 0
	})
	if len(others) == 0 {
		return nil
	}
	defer func(before Workload) { *c.Workload = before }(*c.Workload)
	c.replicas = cloneReplicas(c.replicas)
	return c.manager.Try(func() error {
		for _, other := range others {
			for _, r := range other.replicas {
				c.deletePod(r.pod)
			}
		}
		if err := c.manager.Settle(c.Workload); err != nil || c.count((*replica).placed) < c.summary.Wanted {
			return err
		}
		for i, found := range c.findings {
			if lacksRoom(found) {
				c.findings[i] = finding.AsWarnings([]finding.Finding{found}, "it waits while the input's other Jobs run: ")[0]
			}
		}
		return nil
	})
}
