package render

import "github.com/willrun/willrun/internal/render/install"

// Renders counts those that were made.
func (s *Shared) Renders() int { return s.renders }

// Recording returns the target that a shared render is given.
func Recording(target install.Target) install.Target { return (&recorder{target: target}).recording() }
