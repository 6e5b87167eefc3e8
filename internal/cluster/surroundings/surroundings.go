// Package surroundings holds what is known of a cluster besides its objects, and who may be asked about it.
package surroundings

import (
	"slices"
	"sync"

	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/scrub"
)

// Surroundings go with one cluster.Cluster. The zero value knows nothing and asks nobody.
type Surroundings struct {
	// Settings are those of the configuration.
	Settings Settings
	// Pages is nil unless the user has had them measured.
	Pages *PageSizes
	// Live marks a running cluster. DryRun is set if its API server is to judge requests too.
	Live   bool
	DryRun DryRunner
	// Review, unless it is nil, asks the API server what a user may do.
	Review access.Reviewer
	// Images is nil unless the user lets willrun ask registries.
	Images ImageReader
	// Notes and Gaps go into every report on the cluster.
	Notes []string
	Gaps  []finding.Gap

	// Scrubber is set by SetScrubber, and may be nil.
	Scrubber *scrub.Scrubber
	// learned has the held objects that the scrubber was shown. Clones share it.
	learned *sync.Map
}

// Clone returns a copy to go with a clone of the cluster.
func (s *Surroundings) Clone() Surroundings {
	clone := *s
	clone.Notes, clone.Gaps = slices.Clone(s.Notes), slices.Clone(s.Gaps)
	return clone
}
