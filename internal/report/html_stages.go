package report

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// stageTile says how far the inputs get in one stage.
type stageTile struct {
	Name            finding.Stage
	Question, Label string
	State           state
}

var stageQuestions = map[finding.Stage]string{
	finding.Render: "Do the sources render?", finding.Apply: "Do the objects get in?", finding.Create: "Are the pods created?",
	finding.Schedule: "Does a node take them?", finding.Start: "Do they start?", finding.Connect: "Is all connected?",
	finding.Run: "Do they stay up?",
}

// stageTiles gives a tick only where no earlier error, and no gap, may hide a fault.
func (d *digest) stageTiles() (tiles []stageTile) {
	isSure := !slices.ContainsFunc(d.clusters, func(c *finding.Cluster) bool { return finding.HasBlocking(c.Gaps) })
	for _, stage := range finding.Stages {
		standing, excused := map[finding.Severity]int{}, 0
		for _, c := range d.clusters {
			for _, found := range c.Findings {
				if found.Stage == stage && found.Stands() {
					standing[found.Severity]++
				} else if found.Stage == stage && found.Severity != finding.Info {
					excused++
				}
			}
		}
		tile := stageTile{Name: stage, Question: stageQuestions[stage], Label: "nothing found"}
		switch {
		case standing[finding.Error] > 0:
			tile.State, tile.Label, isSure = blocked, prose.Count(standing[finding.Error], "error"), false
		case standing[finding.Warning] > 0:
			tile.State, tile.Label = warned, prose.Count(standing[finding.Warning], "warning")
		case excused > 0:
			tile.State, tile.Label = known, "nothing new"
		case isSure:
			tile.State = runs
		}
		tiles = append(tiles, tile)
	}
	return tiles
}
