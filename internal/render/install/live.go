package install

import "github.com/willrun/willrun/internal/manifest"

// Live returns an object as the cluster has it before any step, or nil.
func (c *Cluster) Live(key Key) *manifest.Object {
	if key.Name == "" {
		return nil
	}
	if objects := c.lookUp(key); len(objects) > 0 {
		return objects[0]
	}
	return nil
}
