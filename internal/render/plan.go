// Package render works out what the inputs install, and in which order. It reads the inputs and orders the work;
// each installer is a package below it.
package render

import (
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// Plan is everything that the inputs install, with the values of their charts.
type Plan struct {
	install.Plan
	helm.Renders
}

// NewPlan is the plan of objects that no input stands behind.
func NewPlan(steps ...install.Step) *Plan { return &Plan{Plan: install.Plan{Steps: steps}} }

// fork returns a plan that one cluster may change and experiment on.
func (p *Plan) fork() *Plan { return &Plan{p.Plan.Fork(), p.Renders.Fork()} }
