package helm

import (
	"fmt"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/values"
)

// offerSwitch names the value that leaves out an object of a kind which the cluster lacks.
func (c *ChartValues) offerSwitch(found *finding.Finding, object *manifest.Object) {
	if path, exists := c.Lab.SwitchOf(object); exists {
		found.Value = path.String()
		found.Advice = fmt.Sprintf("Install what serves %s, or set %s=false to leave it out.", object.GVK.Kind, path)
	}
}

// DefaultSwitchOf returns the value that leaves a rendered object out, unless the user has turned it on.
func (c *ChartValues) DefaultSwitchOf(object *manifest.Object) (values.Path, bool) {
	path, exists := c.Lab.SwitchOf(object)
	return path, exists && !c.isUsers(path)
}
