package render

import (
	"github.com/willrun/willrun/internal/render/kustomize"
	"github.com/willrun/willrun/internal/render/source"
)

// Kept spares a pass over the inputs the charts that another has loaded and the kustomizations that it has built. It lives in
// memory, and is for one render at a time.
type Kept struct {
	sources *source.Kept
	builds  kustomize.Builds
}

// NewKept returns one that holds nothing.
func NewKept() *Kept { return &Kept{source.NewKept(), kustomize.Builds{}} }
