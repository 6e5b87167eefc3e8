package helm

import (
	"fmt"
	"path/filepath"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// lostNulls judges the nulls of a chart in a folder, which may be the user's wrapper around another.
func (c *ChartValues) lostNulls() (findings []finding.Finding) {
	if c.job.Chart.Dir == "" || len(c.job.Chart.Dependencies()) == 0 {
		return nil
	}
	bare := *c.job.Chart.Chart
	bare.Values = nil
	for _, fault := range c.Lab.LostNulls(c.job.Chart.Values, describeChart(&bare, nil, &values.Chart{})) {
		found := c.finding(fault)
		if c.job.Owner == install.NoOwner {
			found.Location = finding.Location{File: filepath.ToSlash(filepath.Join(c.job.Chart.Path, "values.yaml"))}
		}
		const advice = "Helm drops a null in a parent chart's values.yaml. Give %s: null in a values file of your own."
		found.Advice = fmt.Sprintf(advice, fault.Path)
		findings = append(findings, found)
	}
	return findings
}
