package simulate

import (
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// applyOf says how a step sends an object.
func (s *Simulation) applyOf(written *manifest.Object, step install.Step) install.Apply {
	how := step.ApplyOf(written)
	if how.Method == install.HelmAuto {
		how.Method = install.ServerSide
	}
	return how
}
