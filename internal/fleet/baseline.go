package fleet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/scrub"
)

// Baseline is an earlier JSON report, whose findings and gaps are not new.
type Baseline struct {
	clusters []*finding.Cluster
}

// LoadBaseline reads a report of check or why.
func LoadBaseline(path string) (*Baseline, error) {
	data, err := manifest.ReadBytes(path)
	if err == nil {
		data, err = manifest.Text(path, data)
	}
	if err != nil {
		return nil, err
	}
	const advice = "a baseline is what `willrun check -o json` prints"
	var earlier finding.Report
	switch version := gjson.GetBytes(data, "schemaVersion"); {
	case len(data) == 0:
		return nil, fmt.Errorf("%s is empty, as after a run that could not do its job; %s", path, advice)
	case !gjson.ValidBytes(data):
		return nil, fmt.Errorf("%s is not JSON, or is cut off; %s", path, advice)
	case version.Int() > finding.SchemaVersion:
		return nil, fmt.Errorf("%s has schemaVersion %s, and this willrun reads %d; upgrade willrun", path, version.Raw, finding.SchemaVersion)
	}
	// Reports have also had this mark for a secret, and a name's mark is a part of its fingerprint.
	data = bytes.ReplaceAll(data, []byte("(hidden)"), []byte(scrub.Mark))
	if err := json.Unmarshal(data, &earlier); err != nil {
		return nil, fmt.Errorf("%s is not a report (%w); %s", path, err, advice)
	} else if earlier.SchemaVersion < 1 || len(earlier.Clusters) == 0 || slices.Contains(earlier.Clusters, nil) {
		return nil, fmt.Errorf("%s is not a report on clusters; %s", path, advice)
	}
	for _, one := range earlier.Clusters {
		// A report from before fingerprints has all that they are made of.
		one.Finish()
	}
	return &Baseline{clusters: earlier.Clusters}, nil
}

// Scrubbed returns the baseline as this run would have reported it, so that it has a mark wherever a result has one.
func (b *Baseline) Scrubbed(scrubber *scrub.Scrubber) *Baseline { return scrub.Value(scrubber, b) }

// Mark suppresses what the baseline has for the cluster of the same name. The result must be finished.
func (b *Baseline) Mark(result *finding.Cluster) {
	i := slices.IndexFunc(b.clusters, func(earlier *finding.Cluster) bool { return earlier.Name == result.Name && earlier.Error == "" })
	if result.Error != "" {
		return
	} else if i < 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("The baseline has no result for a cluster named %s, so everything here is new.", result.Name))
		return
	}
	earlier := b.clusters[i]
	before := map[finding.Object]finding.Workload{}
	for _, workload := range earlier.Workloads {
		before[workload.Object] = workload
	}
	// Counts of pods and nodes also change as nodes come and go, and by the minute in what is installed.
	comparesCounts := result.NodeCount == earlier.NodeCount && !result.Observed
	worse, newlyUnknown := map[finding.Object]bool{}, false
	for _, workload := range result.Workloads {
		was, known := before[workload.Object]
		worse[workload.Object] = was.Verdict == finding.Partial && (workload.Verdict == finding.Blocked || comparesCounts && unplaced(workload) > unplaced(was))
		newlyUnknown = newlyUnknown || workload.Verdict == finding.Unknown && (!known || was.Verdict == finding.Runs)
	}
	gone := markFindings(result, earlier.Findings, worse, comparesCounts)
	markGaps(result, earlier.Gaps, newlyUnknown)
	if gone > 0 && !isIncomplete(result) {
		result.Notes = append(result.Notes, fmt.Sprintf("Gone since the baseline: %s.", prose.Count(gone, "error")))
	}
}

func unplaced(w finding.Workload) int { return w.Wanted - w.Placed - w.AwaitingNodes }

// absence finds what a message says is missing, which no fingerprint holds.
var absence = regexp.MustCompile(`^(\w+ \S+) (?:does not exist|is needed|has no key ([\w.-]+))`)

// excuses reports whether an earlier finding with the same fingerprint is the same fault, and no milder.
func excuses(old, found finding.Finding, comparesCounts bool) bool {
	was, is := absence.FindStringSubmatch(old.Message), absence.FindStringSubmatch(found.Message)
	switch {
	case was != nil && is != nil && !slices.Equal(was[1:], is[1:]):
		return false
	case found.Object == finding.Object{} && old.Application != "" && old.Application != found.Application:
		// All charts that do not render have one fingerprint.
		return false
	case comparesCounts && (found.Code == finding.NodesMissed || found.Code == finding.RequiredNodesUnselected) && len(found.Nodes) > len(old.Nodes):
		return false
	}
	return finding.CompareSeverities(old.Severity, found.Severity) <= 0
}

// markFindings lets each earlier finding excuse one of today's, since several may share a fingerprint.
// It returns how many earlier errors of the applications that were checked are gone.
func markFindings(result *finding.Cluster, earlier []finding.Finding, worse map[finding.Object]bool, comparesCounts bool) (gone int) {
	unmatched, present := map[string][]finding.Finding{}, map[string]bool{}
	for _, found := range earlier {
		// What an ignore excused counts again once that is removed or has expired.
		if found.Suppressed.By != finding.ByIgnore {
			unmatched[found.Fingerprint] = append(unmatched[found.Fingerprint], found)
		}
	}
	// Those that are word for word the same go first, so that the one which is left is the new one.
	for _, exactly := range []bool{true, false} {
		for i, found := range result.Findings {
			present[found.Fingerprint] = true
			if !found.Stands() || worse[found.Object] && found.Severity == finding.Error {
				continue
			}
			candidates := unmatched[found.Fingerprint]
			if at := slices.IndexFunc(candidates, func(old finding.Finding) bool {
				return excuses(old, found, comparesCounts) && (!exactly || old.Message == found.Message)
			}); at >= 0 {
				result.Findings[i].Suppressed.By, unmatched[found.Fingerprint] = finding.ByBaseline, slices.Delete(candidates, at, at+1)
			}
		}
	}
	for _, old := range earlier {
		checked := slices.ContainsFunc(result.Applications, func(a finding.Application) bool { return a.Name == old.Application })
		if old.Severity == finding.Error && checked && !present[old.Fingerprint] {
			gone++
		}
	}
	return gone
}

var lineNumber = regexp.MustCompile(`(?i)(\.(?:ya?ml|json)):\d+`)

// markGaps does not excuse a gap about the whole cluster, such as a webhook, if it leaves another workload in doubt.
func markGaps(result *finding.Cluster, earlier []finding.Gap, newlyUnknown bool) {
	subject := func(gap finding.Gap) string { return lineNumber.ReplaceAllString(gap.What, "$1") }
	for i, gap := range result.Gaps {
		if gap.Blocking && gap.Stands() && (!newlyUnknown || gap.Application != "") && slices.ContainsFunc(earlier, func(old finding.Gap) bool {
			return old.Blocking && old.Suppressed.By != finding.ByIgnore && subject(old) == subject(gap)
		}) {
			result.Gaps[i].Suppressed.By = finding.ByBaseline
		}
	}
}
