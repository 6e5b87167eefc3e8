package simulate

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
)

// Follow has the recomputer apply the rules of the cluster's platforms.
func (r *Recomputer) Follow(profiles *profile.Set) { r.follow(profiles) }

// Foresee judges workloads that an installed operator would make now.
func (r *Recomputer) Foresee(predictions []*profile.Prediction) (predicted []Predicted, gaps []finding.Gap, err error) {
	before := *r.result
	defer func() { *r.result = before }()
	err = r.journal.try(func() error {
		predicted, err = r.concludeWith(predictions)
		return err
	})
	return predicted, slices.Clone(r.result.Gaps[len(before.Gaps):]), err
}
