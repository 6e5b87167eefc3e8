package install

import (
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Amender is shown an object beside the one that exists, just before it is sent, and may change how it is sent.
// It is not called for an object that does not exist. It keeps no state.
type Amender func(written *manifest.Object, live kube.Object, how *Apply) Amendment

// Amendment is what an installer decides once it has read the object that exists. The zero value changes nothing.
type Amendment struct {
	// Object, unless it is nil, is sent in the place of what was written.
	Object *manifest.Object
	// IfExists, unless it is Update, takes the place of the step's. It is Keep or Recreate.
	IfExists Existing
	// Findings are about the object. After an error it is not stored.
	Findings []finding.Finding
	Gaps     []finding.Gap
}
