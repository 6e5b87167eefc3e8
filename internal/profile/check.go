package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
)

// The commands that a check may be for.
const (
	ForCheck = "check"
	ForWhy   = "why"
)

// findings calls complete for each finding, with the reading of its item.
func (m Remark) findings(s *scope, profile string, complete func(*reading, *finding.Finding)) (findings []finding.Finding, err error) {
	outer := reading{scope: s}
	for _, item := range outer.each(m.ForEach) {
		r := &reading{scope: s.with("item", item)}
		if r.holds(m.When) {
			found := finding.Finding{
				Severity: finding.Severity(r.text(m.Severity)), Rule: profile + "/" + m.Name,
				Message: r.text(m.Message), Advice: r.text(m.Advice), Field: r.text(m.Field),
			}
			complete(r, &found)
			if r.err == nil && !slices.Contains([]finding.Severity{finding.Error, finding.Warning, finding.Info}, found.Severity) {
				r.err = fmt.Errorf("%s:%d: severity must be error, warning or info", s.file, m.Severity.line)
			}
			findings = append(findings, found)
		}
		if r.err != nil {
			return nil, r.err
		}
	}
	return findings, outer.err
}

// Check returns the findings of the profile's checks for a command. Their Value is a path in the add-on's own chart.
func (i *Instance) Check(command string) (findings []finding.Finding) {
	for _, check := range i.Profile.Checks {
		if check.Only != "" && check.Only != command {
			continue
		}
		found, err := check.findings(i.scope, i.Profile.Name, func(r *reading, found *finding.Finding) {
			found.Code, found.Value = cmp.Or(finding.Code(check.Code), finding.AddonMisconfigured), r.text(check.Value)
			found.Stage, found.Object = finding.Run, i.Object
			for _, node := range r.list(check.Nodes) {
				found.Nodes = append(found.Nodes, fmt.Sprint(node))
			}
		})
		// A setting that does not decode is reported with the workload that needs it.
		_, err = settingErrors(err)
		i.failed("the rule "+i.Profile.Name+"/"+check.Name, err, false)
		findings = append(findings, found...)
	}
	findings = append(findings, i.staleSettings()...)
	Soften(findings, i.Doubt())
	return findings
}

// StopsOutcome reports whether a finding of Check, if it is an error, explains why the outcome does not come.
func (i *Instance) StopsOutcome(found finding.Finding) bool {
	return slices.ContainsFunc(i.Profile.Checks, func(check Check) bool {
		return check.StopsOutcome && i.Profile.Name+"/"+check.Name == found.Rule
	})
}

// staleSettings finds ConfigMaps that the input changes under an operator which it does not restart.
func (i *Instance) staleSettings() (findings []finding.Finding) {
	for _, once := range i.Profile.ReadOnce {
		name := finding.Object{Kind: configMapKind.Kind, Namespace: i.Object.Namespace, Name: once.ConfigMap}
		if !i.view.changes(name, "data") || i.view.changes(i.Object, "spec", "template") {
			continue
		}
		findings = append(findings, finding.Finding{
			Code: finding.RestartNeeded, Severity: finding.Warning, Stage: finding.Run, Object: i.Object,
			Message: fmt.Sprintf("%s changes, but %s reads it only when it starts, and nothing here restarts it", name, i.Profile.Name),
			Advice: fmt.Sprintf("Afterwards run `kubectl -n %s rollout restart %s/%s`.",
				i.Object.Namespace, strings.ToLower(i.Object.Kind), i.Object.Name),
		})
	}
	return findings
}

// Progress is how far an add-on is with its outcome.
type Progress struct {
	Total int
	// Done and Missing name the objects that have a result, and those that have none.
	Done, Missing []string
	// Unknown says why results may exist without being seen.
	Unknown string
	Advice  string
}

// Progress returns nil for an add-on without an outcome.
func (i *Instance) Progress() *Progress {
	outcome, r := i.Profile.Outcome, reading{scope: i.scope}
	if outcome == nil || !r.holds(outcome.When) && r.err == nil {
		return nil
	}
	progress := &Progress{Unknown: r.text(outcome.Unknown), Advice: r.text(outcome.Advice)}
	for _, item := range r.list(outcome.ForEach) {
		one := reading{scope: i.scope.with("item", item)}
		object, isObject := item.(map[string]any)
		name := nameIn(object).Name
		if !isObject {
			name = fmt.Sprint(item)
		}
		if progress.Total++; one.holds(outcome.Done) {
			progress.Done = append(progress.Done, name)
		} else {
			progress.Missing = append(progress.Missing, name)
		}
		r.err = cmp.Or(r.err, one.err)
	}
	if r.err != nil {
		return &Progress{Unknown: brief(r.err)}
	}
	return progress
}
