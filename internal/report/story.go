package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// story is a cause or a violated rule, in words of a bounded length. All of its text is Plain.
type story struct {
	State state
	Code  string
	Stage finding.Stage
	// Headlines has one for each of the first few objects.
	Headlines []storyHeadline
	// Where names the clusters, in a fleet, and Aside says whose nodes and figures follow.
	Where, Aside string
	// Message, or else Rows, tell the cause. More counts the rows that are left out.
	Message string
	Rows    []storyRow
	More    string
	// Evidence is what the cluster has said, and what follows from the cause.
	Evidence, Log []string
	Fix           string
	// Excuse is set for what is suppressed.
	Excuse string
}

type storyHeadline struct{ Text, Place string }

type storyRow struct {
	Label string
	Lines []string
}

func (d *digest) storyOfCause(c *cause) story {
	s := story{State: stateOfSeverity(c.Severity), Code: Plain(string(c.Code)), Where: Plain(onClusters(c.clusters(), d.clusters))}
	subjects := c.subjects()
	for i, subject := range subjects {
		if i == mostSubjects-1 && len(subjects) > mostSubjects {
			s.Headlines = append(s.Headlines, storyHeadline{Text: fmt.Sprintf("and %d more objects", len(subjects)-i)})
			break
		}
		s.Headlines = append(s.Headlines, storyHeadline{clip(d.headlineOf(c, subject)), clip(placeOf(subject.Location))})
	}
	s.Aside = d.aside(c)
	s.tell(*c.Finding, c.onItsCluster())
	return s
}

func storyOfFinding(c *finding.Cluster, found finding.Finding) story {
	s := story{State: stateOfSeverity(found.Severity), Code: Plain(string(found.Code))}
	s.Headlines = []storyHeadline{{clip(headlineOf(c, found).String()), clip(placeOf(found.Location))}}
	if !found.Stands() {
		s.State, s.Excuse = stateOfSuppression(found.Suppressed.By), clip(excuse(found.Suppressed))
	}
	s.tell(found, []finding.Finding{found})
	return s
}

// tell fills in the cause and the fix, as one cluster has them.
func (s *story) tell(found finding.Finding, subjects []finding.Finding) {
	if s.Stage = found.Stage; len(found.Reasons) == 0 || found.Code == finding.RolloutStuck {
		s.Message = clip(found.Message)
	} else {
		s.addReasons(found.Reasons)
	}
	var evidence, effects []string
	for _, subject := range subjects {
		evidence, effects = appendNew(evidence, subject.Evidence), appendNew(effects, subject.Effects)
	}
	if found.AtNextRestart {
		s.Evidence = append(s.Evidence, "It holds from the next restart.")
	}
	for _, said := range evidence[:min(len(evidence), mostRows)] {
		s.Evidence = append(s.Evidence, clip("seen: "+said))
	}
	for _, effect := range effects[:min(len(effects), mostRows)] {
		s.Evidence = append(s.Evidence, clip("→ "+effect))
	}
	if found.MayClear != "" {
		s.Evidence = append(s.Evidence, clip("It may clear by itself: "+found.MayClear+"."))
	}
	if found.LogLeftOut != "" {
		s.Evidence = append(s.Evidence, clip(found.LogLeftOut))
	}
	for _, line := range found.Log {
		s.Log = append(s.Log, clip(line))
	}
	if found.Severity != finding.Info {
		s.Fix = clip(fixLine(found))
	}
}

func (s *story) addReasons(groups []finding.NodeReasons) {
	others := 0
	for i, group := range groups {
		if i >= mostRows {
			others += len(group.Nodes)
			continue
		}
		row := storyRow{Label: clip(NodeList(group.Nodes))}
		for _, reason := range group.Reasons {
			row.Lines = append(row.Lines, clip(reason))
		}
		s.Rows = append(s.Rows, row)
	}
	if others > 0 {
		s.More = "and " + prose.Count(others, "more node")
	}
}

// headline leaves out the counts of pods, or the outcome, where the clusters do not agree on them.
func (s *subject) headline() string {
	shared := headlineOf(s.cluster, *s.Finding)
	for _, other := range s.clusters[1:] {
		theirs := headlineOf(other, *s.Finding)
		if theirs.outcome != shared.outcome {
			return s.Object.String()
		}
		if theirs.counts != shared.counts {
			shared.counts = ""
		}
	}
	return shared.String()
}

func (d *digest) headlineOf(c *cause, s *subject) string {
	text := s.headline()
	if len(s.clusters) < len(c.clusters()) {
		text += " (" + onClusters(s.clusters, d.clusters) + ")"
	}
	return text
}

func (d *digest) aside(c *cause) string {
	switch {
	case !c.varies():
		return ""
	case len(c.clusters()) > 1:
		return clip("The nodes and figures are those of " + c.cluster.Name + ".")
	}
	return clip("The nodes and figures are those of " + c.Object.String() + ".")
}

func storyOfRule(rule Rule, results sample) story {
	s := story{State: stateOfSeverity(results.severity), Code: clip(rule.ID), Fix: clip(rule.Advice)}
	s.Headlines = []storyHeadline{{Text: clip(cmp.Or(rule.Summary, rule.ID) + ": " + prose.Count(results.total, "violation"))}}
	for _, result := range results.first {
		label := clip(result.Object.String())
		if last := len(s.Rows) - 1; last >= 0 && s.Rows[last].Label == label {
			s.Rows[last].Lines = append(s.Rows[last].Lines, clip(result.Message))
		} else {
			s.Rows = append(s.Rows, storyRow{label, []string{clip(result.Message)}})
		}
	}
	if others := results.total - len(results.first); others > 0 {
		s.More = "and " + prose.Count(others, "more violation")
	}
	if rule.Unchecked != "" {
		s.Evidence = []string{clip("There may be more: " + rule.Unchecked)}
	}
	return s
}

// stories tells what stands, the worst first.
func (d *digest) stories() (stories []story) {
	for _, rule := range d.rules {
		if rule.total > 0 {
			stories = append(stories, storyOfRule(rule.Rule, rule.sample))
		}
	}
	for _, c := range d.causes {
		if c.Stands() {
			stories = append(stories, d.storyOfCause(c))
		}
	}
	slices.SortStableFunc(stories, func(a, b story) int { return compareStates(a.State, b.State) })
	return stories
}

// lines gives the cause without the fix, for a format that has only plain text.
func (s story) lines() (lines []string) {
	if s.Message != "" {
		lines = append(lines, s.Message)
	}
	for _, row := range s.Rows {
		lines = append(lines, row.Label+": "+strings.Join(row.Lines, "; "))
	}
	if s.More != "" {
		lines = append(lines, s.More)
	}
	lines = append(lines, s.Evidence...)
	for _, line := range s.Log {
		lines = append(lines, "| "+line)
	}
	return lines
}

// text gives the cause and the fix.
func (s story) text() string {
	lines := s.lines()
	if s.Fix != "" {
		lines = append(lines, "Fix: "+s.Fix)
	}
	return strings.Join(lines, "\n")
}

// account tells one finding by itself, under its headline.
func account(found occurrence) string {
	s := storyOfFinding(found.cluster, *found.Finding)
	return s.Headlines[0].Text + "\n" + s.text()
}

// accountOf tells of one subject by itself, under a headline that says where it holds. The details are its first cluster's.
func (d *digest) accountOf(c *cause, s *subject) string {
	where := onClusters(s.clusters, d.clusters)
	if len(s.clusters) > 1 && c.varies() {
		where += "; the nodes and figures are those of " + s.cluster.Name
	}
	if where != "" {
		where = " (" + where + ")"
	}
	told := storyOfFinding(s.cluster, *s.Finding)
	return clip(s.headline()) + Plain(where) + "\n" + told.text()
}
