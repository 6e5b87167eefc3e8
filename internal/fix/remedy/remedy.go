// Package remedy works out, from a check's findings, the least change to each object or rule that should remove
// them. It neither knows where an object is written nor proves anything.
package remedy

import (
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/yamledit"
)

// Scene is what remedies are worked out from.
type Scene struct {
	// Cluster is as the install leaves it, and Installed, unless it is nil, as it is today.
	Cluster, Installed *cluster.Cluster
	// Findings are those to remove, and Workloads how each workload fares.
	Findings  []finding.Finding
	Workloads []finding.Workload
	// Object returns an object as it is sent, or nil.
	Object func(finding.Object) *manifest.Object
	// Vendors reports whether a workload is a vendor's, which only the cluster's rules can help.
	Vendors func(finding.Object) bool
	// Stiff holds the other workloads that cannot be made to meet a rule.
	Stiff map[finding.Object]bool
	// AllNodes makes a DaemonSet reach every node that it selects.
	AllNodes bool
}

func (s Scene) unchangeable(name finding.Object) bool { return s.Stiff[name] || s.Vendors(name) }

// Remedy is one change, to an object or to a rule of the cluster.
type Remedy struct {
	// Summary is an instruction in a line.
	Summary string
	// Cost is what the change may break that no check can see.
	Cost string
	// Answers are the findings that it is for.
	Answers []finding.Finding

	// Ways are alternative changes to Object, the smallest first.
	Object finding.Object
	Ways   [][]Goal
	// Leaves are the nodes that it takes the workload off, since it could never run there.
	Leaves []string
	// HasOutcome means that only the work that its pods do will show that it has helped.
	HasOutcome bool

	// Rule is set in place of those.
	Rule *Rule
}

// Goal is a field with all that it should hold, as plain content.
type Goal struct {
	Field yamledit.Path
	Want  any
}

// Propose returns the remedies that are known for the scene's findings.
func Propose(scene Scene) []Remedy {
	remedies := scene.podSecurity()
	remedies = append(remedies, scene.constraints()...)
	remedies = append(remedies, scene.securityConstraints()...)
	remedies = append(remedies, scene.kyvernoPolicies()...)
	remedies = append(remedies, scene.killedAudits()...)
	for _, found := range scene.Findings {
		if quoting, known := scene.quote(found); known {
			remedies = append(remedies, quoting)
		}
		w := scene.workload(found.Object)
		if w == nil || scene.Vendors(found.Object) {
			continue
		}
		for _, propose := range byCode[found.Code] {
			for _, remedy := range propose(w, found) {
				remedy.Answers = []finding.Finding{found}
				remedies = append(remedies, remedy)
			}
		}
	}
	return remedies
}

var byCode = map[finding.Code][]func(*workload, finding.Finding) []Remedy{
	finding.TaintNotTolerated:     {tolerate},
	finding.NodesMissed:           {tolerate},
	finding.PodAntiAffinity:       {tolerateMore},
	finding.TopologySpreadUnmet:   {tolerateMore},
	finding.HostPortTaken:         {tolerateMore},
	finding.InsufficientResources: {tolerateMore},
	finding.NodeNotSelected:       {renameLabels},
	finding.NoNodeSelected:        {renameLabels},
	finding.PlatformRule:          {selectOS},
	finding.NodeRejectsPod:        {selectOS},
	finding.ImageWrongPlatform:    {selectPlatform},
	finding.QuotaNeedsResources:   {fitResources},
	finding.LimitRangeViolated:    {fitResources},
	finding.InvalidField:          {fitResources},
	finding.RolloutStuck:          {freeRollout},
	finding.QuotaExceeded:         {freeRollout},
	finding.SidecarOutlivesJob:    {setPodMetadata},
	finding.ClaimCannotBind:       {chooseClass},
}

// words is a list of phrases without repeats.
type words []string

func (w *words) add(phrases ...string) {
	for _, phrase := range phrases {
		if phrase != "" && !slices.Contains(*w, phrase) {
			*w = append(*w, phrase)
		}
	}
}

func (w words) String() string { return prose.And(w) }
