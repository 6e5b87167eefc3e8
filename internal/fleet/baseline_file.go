package fleet

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
)

// LoadBaseline reads a report of check or why.
func LoadBaseline(path string) (*Baseline, error) {
	data, err := manifest.ReadBytes(path)
	if err == nil {
		data, err = manifest.Text(path, data)
	}
	if err != nil {
		return nil, err
	}
	stored, err := decodeReport(migrateMarks(data))
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	baseline := &Baseline{}
	for _, one := range stored.Clusters {
		result := storedCluster(one)
		migrateFindings(result)
		// This makes the fingerprints, which the first reports did not have.
		result.Finish()
		baseline.clusters = append(baseline.clusters, result)
	}
	return baseline, nil
}

// decodeReport returns errors that read on from the file's name.
func decodeReport(data []byte) (stored reportv1.Report, err error) {
	const advice = "a baseline is what `willrun check -o json` prints"
	switch version := gjson.GetBytes(data, "schemaVersion"); {
	case len(data) == 0:
		return stored, fmt.Errorf("is empty, as after a run that could not do its job; %s", advice)
	case !gjson.ValidBytes(data):
		return stored, fmt.Errorf("is not JSON, or is cut off; %s", advice)
	case version.Int() > reportv1.SchemaVersion:
		return stored, fmt.Errorf("has schemaVersion %s, and this willrun reads %d; upgrade willrun", version.Raw, reportv1.SchemaVersion)
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return stored, fmt.Errorf("is not a report (%w); %s", err, advice)
	}
	hasNull := slices.ContainsFunc(gjson.GetBytes(data, "clusters").Array(), func(one gjson.Result) bool { return !one.IsObject() })
	if stored.SchemaVersion < 1 || len(stored.Clusters) == 0 || hasNull {
		return stored, fmt.Errorf("is not a report on clusters; %s", advice)
	}
	return stored, nil
}

// storedCluster keeps what a baseline is compared by.
func storedCluster(c reportv1.Cluster) *finding.Cluster {
	return &finding.Cluster{
		Name: c.Name, NodeCount: c.NodeCount, Error: c.Error,
		Workloads: reportv1.Each(c.Workloads, storedWorkload),
		Findings:  reportv1.Each(c.Findings, storedFinding),
		Gaps:      reportv1.Each(c.Gaps, storedGap),
	}
}

func storedWorkload(w reportv1.Workload) finding.Workload {
	return finding.Workload{
		Object: finding.Object(w.Object), Verdict: w.Verdict, Wanted: w.Wanted, Placed: w.Placed, AwaitingNodes: w.AwaitingNodes,
		Application: w.Application,
	}
}

func storedFinding(f reportv1.Finding) finding.Finding {
	return finding.Finding{
		Code: f.Code, Severity: f.Severity, Stage: f.Stage, Object: finding.Object(f.Object), Message: f.Message,
		Field: f.Field, Value: f.Value, Missing: finding.Reference{Object: finding.Object(f.Missing.Object), Key: f.Missing.Key},
		Constraint: finding.Object(f.Constraint), PolicyRule: f.PolicyRule, Rule: f.Rule,
		Nodes: f.Nodes, Application: f.Application, Suppressed: finding.Suppression{By: f.Suppressed.By},
	}
}

func storedGap(g reportv1.Gap) finding.Gap {
	return finding.Gap{
		Code: g.Code, Subject: finding.Object(g.Subject), What: g.What, Why: g.Why, Blocking: g.Blocking,
		Location: finding.Location(g.Location), Application: g.Application, Suppressed: finding.Suppression{By: g.Suppressed.By},
	}
}
