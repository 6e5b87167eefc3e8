package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/willrun/willrun/internal/finding"
)

// annotations writes GitHub Actions' workflow commands. GitHub shows only the first few of each level, so the worst
// come first, a fleet's cause is one annotation for each place, and a survey's rule is one for all its results.
func (d *digest) annotations(w io.Writer) error {
	var out strings.Builder
	// The runner's ActionCommand undoes these.
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	annotate := func(severity finding.Severity, title string, at finding.Location, text string) {
		level := map[finding.Severity]string{finding.Error: "error", finding.Warning: "warning", finding.Info: "notice"}[severity]
		properties := "title=" + property.Replace(Plain(d.title()+": "+title))
		if at.File != "" {
			properties += ",file=" + property.Replace(Plain(d.path(at.File)))
		}
		if at.File != "" && at.Line > 0 {
			properties += fmt.Sprintf(",line=%d", at.Line)
		}
		fmt.Fprintf(&out, "::%s %s::%s\n", level, properties, message.Replace(text))
	}
	for _, c := range d.clusters {
		if c.Error != "" {
			title := "not checked (" + string(finding.ClusterUnavailable) + ")"
			annotate(finding.Error, title, finding.Location{}, clip(c.Name+": "+c.Error))
		}
	}
	for _, rule := range d.rules {
		if rule.total > 0 {
			told := storyOfRule(rule.Rule, rule.sample)
			annotate(rule.severity, told.Code, finding.Location{}, told.Headlines[0].Text+"\n"+told.text())
		}
	}
	for _, c := range d.causes {
		if !c.Stands() {
			continue
		}
		for _, subject := range c.subjects() {
			annotate(c.Severity, string(c.Code), subject.Location, d.accountOf(c, subject))
		}
	}
	for _, gap := range gapsOf(d.checkedClusters()) {
		severity := finding.Info
		if gap.Doubts {
			severity = finding.Warning
		}
		annotate(severity, "not checked ("+gap.Code+")", gap.Location, clip(gap.Text))
	}
	fmt.Fprintf(&out, "%s: %s\n", d.title(), d.summary)
	_, err := io.WriteString(w, out.String())
	return err
}

// checkedClusters are the report's, without the gap that only repeats a cluster's error.
func (d *digest) checkedClusters() (clusters []*finding.Cluster) {
	for _, c := range d.clusters {
		if c.Error != "" {
			c = &finding.Cluster{Name: c.Name}
		}
		clusters = append(clusters, c)
	}
	return clusters
}
