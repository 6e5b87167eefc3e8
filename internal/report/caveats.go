package report

import (
	"slices"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

// mostClusters bounds how many clusters a sentence names.
const mostClusters = 8

// onClusters says where in a fleet something holds. For a report on one cluster it is empty.
func onClusters(some, all []*finding.Cluster) string {
	switch {
	case len(all) < 2:
		return ""
	case len(some) == len(all) && len(all) > 2:
		return "on all " + prose.Count(len(all), "cluster")
	}
	return "on " + someOf(namesOf(some), mostClusters)
}

func namesOf(clusters []*finding.Cluster) (names []string) {
	for _, c := range clusters {
		names = append(names, c.Name)
	}
	return names
}

// gathering collects names and clusters under keys, each once and in the order in which they came.
type gathering[K comparable] struct {
	keys     []K
	names    map[K][]string
	clusters map[K][]*finding.Cluster
}

func (g *gathering[K]) add(key K, name string, c *finding.Cluster) {
	if g.names == nil {
		g.names, g.clusters = map[K][]string{}, map[K][]*finding.Cluster{}
	}
	if g.names[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.names[key] = appendNew(g.names[key], []string{name})
	if !slices.Contains(g.clusters[key], c) {
		g.clusters[key] = append(g.clusters[key], c)
	}
}

// sentence ends a text with the clusters of a key.
func (g *gathering[K]) sentence(key K, text string, all []*finding.Cluster) string {
	if where := onClusters(g.clusters[key], all); where != "" {
		return text + " (" + where + ")"
	}
	return text
}

// sharedGap is one reason, with everything that it left unchecked.
type sharedGap struct {
	Code, Text string
	// Doubts marks one that could refuse the pods, and is not suppressed.
	Doubts bool
	// Location is set if all of it is in one place.
	Location finding.Location
	// names are those of its subjects, and count that of the gaps which it tells.
	names []string
	count int
}

// Place is the file and line. A file alone is left out, since the text names it.
func (g sharedGap) Place() string {
	if g.Location.Line == 0 {
		return ""
	}
	return Plain(placeOf(g.Location))
}

// line is the gap for a text report.
func (g sharedGap) line() string {
	switch {
	case g.Code == "":
		return g.Text
	case g.Place() == "":
		return g.Text + " [" + g.Code + "]"
	}
	return g.Text + " [" + g.Code + " at " + g.Place() + "]"
}

func gapsOf(clusters []*finding.Cluster) []sharedGap { return gapsNaming(clusters, mostSubjects) }

// gapsNaming names at most so many subjects of each reason.
func gapsNaming(clusters []*finding.Cluster, most int) (shared []sharedGap) {
	var reasons gathering[finding.Gap]
	locations, counts := map[finding.Gap]finding.Location{}, map[finding.Gap]int{}
	for _, doubts := range []bool{true, false} {
		for _, c := range clusters {
			for _, gap := range c.Gaps {
				if doubts != (gap.Blocking && gap.Stands()) {
					continue
				}
				reason := finding.Gap{Code: gap.Code, Why: gap.Why, Blocking: doubts, Suppressed: gap.Suppressed}
				reasons.add(reason, gap.What, c)
				counts[reason]++
				if first, seen := locations[reason]; !seen {
					locations[reason] = gap.Location
				} else if first != gap.Location {
					locations[reason] = finding.Location{}
				}
			}
		}
	}
	for _, reason := range reasons.keys {
		text := someOf(reasons.names[reason], most) + ": " + reason.Why
		// Such a gap names its cluster already.
		if reason.Code != finding.ClusterUnavailable {
			text = reasons.sentence(reason, text, clusters)
		}
		if !reason.Stands() {
			text += " — " + excuse(reason.Suppressed)
		}
		code := Plain(string(reason.Code))
		shared = append(shared, sharedGap{
			Code: code, Text: Plain(text), Doubts: reason.Blocking, Location: locations[reason],
			names: reasons.names[reason], count: counts[reason],
		})
	}
	return shared
}

func notesOf(clusters []*finding.Cluster) (notes []string) {
	var texts gathering[string]
	for _, c := range clusters {
		for _, note := range c.Notes {
			texts.add(note, "", c)
		}
	}
	for _, note := range texts.keys {
		notes = append(notes, Plain(texts.sentence(note, note, clusters)))
	}
	return notes
}

// excuse says why something does not count.
func excuse(s finding.Suppression) string {
	switch {
	case s.By == finding.ByBaseline:
		return "known from the baseline"
	case s.Expires != "":
		return "ignored until " + s.Expires + ": " + s.Reason
	}
	return "ignored: " + s.Reason
}

// suppressions gives a line for the baseline and for each ignore, with the findings that it covers.
func suppressions(clusters []*finding.Cluster) (lines []string) {
	var covered gathering[finding.Suppression]
	for _, c := range clusters {
		for _, found := range c.Findings {
			if found.Stands() || found.Severity == finding.Info {
				continue
			}
			name := string(found.Code)
			if found.Object != (finding.Object{}) {
				name += " in " + found.Object.String()
			}
			covered.add(found.Suppressed, name, c)
		}
	}
	for _, by := range covered.keys {
		lines = append(lines, Plain(covered.sentence(by, someOf(covered.names[by], mostSubjects), clusters)+" — "+excuse(by)))
	}
	return lines
}
