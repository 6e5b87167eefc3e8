// Package installers holds `check` against real installers. A seed gives two commits of a repository, with edits by other
// hands between them. `check` predicts each commit, live and from a snapshot, and then the installer applies it. They must
// agree on whether it succeeds, and on the objects that then exist.
package installers

import (
	"context"
	"testing"

	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// Installer is a real program under test.
type Installer interface {
	// Start readies the installer on a new control plane, until the test ends. A batch of scenarios then shares it.
	Start(t *testing.T, plane *controlplane.ControlPlane)
	// Prepare picks the installer's own settings for a scenario. It may change the scenario, of which nothing is applied yet.
	Prepare(t *testing.T, s *Scenario) Application
}

// Application is one scenario in the hands of an installer. Commits are numbered 0 and 1.
type Application interface {
	// Write puts a commit into files. The installer must not act on it yet.
	Write(t *testing.T, commit int) Check
	// Install has the real installer apply the commit, and returns once it has succeeded or given up. From then on the installer
	// must leave the objects alone. Refusal is its own word on a failure, and err a fault of the harness.
	// The scenarios of a batch are installed side by side.
	Install(ctx context.Context, commit int) (refusal string, err error)
}

// Check is how a user would check a commit.
type Check struct {
	// Arguments follow `willrun check`: inputs, -n, --as, and the flags of render.Options.
	Arguments []string
	// Amend, unless it is nil, sets what Arguments cannot. The target is this check's own.
	Amend func(*target.Target, *engine.Request)
}
