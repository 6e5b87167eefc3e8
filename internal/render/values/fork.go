package values

import (
	"maps"
	"sync"
)

// commonResults are the results of experiments that a lab and its forks have in common.
type commonResults struct {
	sync.Mutex
	results map[string]renderResult
	noise   *noise
}

// Fork returns a lab that goes on from here, and may be used beside this one and its other forks. What one
// has rendered the others take over, but each counts it, so no answer depends on which of them was first.
func (l *Lab) Fork() *Lab {
	fork := *l
	fork.results, fork.markers.tokens = maps.Clone(l.results), maps.Clone(l.markers.tokens)
	return &fork
}

func (c *commonResults) resultOf(key string, render func() renderResult) renderResult {
	c.Lock()
	defer c.Unlock()
	result, known := c.results[key]
	if !known {
		result = render()
		c.results[key] = result
	}
	return result
}

func (c *commonResults) noiseOf(measure func() *noise) *noise {
	c.Lock()
	defer c.Unlock()
	if c.noise == nil {
		c.noise = measure()
	}
	return c.noise
}
