package render

import (
	"fmt"
	"path/filepath"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/values"
)

// lostNulls judges the nulls of a chart in a folder, which may be the user's wrapper around another.
func (c *ChartValues) lostNulls() (findings []finding.Finding) {
	if c.job.chart.Dir == "" || len(c.job.chart.Dependencies()) == 0 {
		return nil
	}
	bare := *c.job.chart.Chart
	bare.Values = nil
	for _, fault := range c.Lab.LostNulls(c.job.chart.Values, describeChart(&bare, nil, &values.Chart{})) {
		found := c.finding(fault)
		if c.job.owner == noOwner {
			found.Location = finding.Location{File: filepath.ToSlash(filepath.Join(c.job.chart.Path, "values.yaml"))}
		}
		found.Advice = fmt.Sprintf("Helm drops a null in a parent chart's values.yaml. Give %s: null in a values file of your own.", fault.Path)
		findings = append(findings, found)
	}
	return findings
}
