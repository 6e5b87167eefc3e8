package helm

import (
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/willrun/willrun/internal/render/install"
)

// TestSteps are those of `helm test`.
func TestSteps(hooks []Hook, namespace string) []install.Step {
	return hookSteps(hooks, releasev1.HookTest, namespace)
}
