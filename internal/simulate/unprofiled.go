package simulate

import "github.com/willrun/willrun/internal/profile"

// noteUnknownOperators judges the custom resources that no profile predicts. Only the context or the cluster can fail it.
func (s *Simulation) noteUnknownOperators(instances []*profile.Instance) {
	_ = s.addCustoms(instances, nil)
}
