// Package render works out what an installer would send to the API server, and in which order.
package render

import (
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

// Plan is everything that the inputs install.
type Plan struct {
	// Steps happen one after the other.
	Steps []install.Step
	// Findings are those of the render stage.
	Findings []finding.Finding
	Gaps     []finding.Gap
	// Notes say what was left out, such as a file in a folder that holds no object.
	Notes []string
	// Unseen is what would install objects and could not be rendered. MayBring says what follows from it.
	Unseen []Unseen
	// Routing is set where Applications go by the names of a fleet.
	Routing install.Routing

	charts []*ChartValues
	// broken are the charts that a value keeps from rendering.
	broken []*ChartValues
	routes map[routeKey]Route
	order  installOrder
	// doubted are the failures that an unserved lookup may have caused.
	doubted       []doubtedFailure
	unknownValues []unknownValue
}

// NewPlan is the plan of objects that no input stands behind.
func NewPlan(steps ...install.Step) *Plan { return &Plan{Steps: steps} }
