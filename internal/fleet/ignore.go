package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/willrun/willrun/internal/config"
	"github.com/willrun/willrun/internal/finding"
)

// Ignores applies a configuration's ignores to the results of one command.
type Ignores struct {
	config  *config.Config
	command string
	now     time.Time
	used    map[int]bool
}

// NewIgnores returns the ignores as they hold for a command at a time.
func NewIgnores(settings *config.Config, command string, now time.Time) *Ignores {
	return &Ignores{config: settings, command: command, now: now, used: map[int]bool{}}
}

// Mark suppresses what is ignored, and warns of the ignores that have expired. The caller finishes the result.
func (g *Ignores) Mark(result *finding.Cluster) {
	if result.Error != "" {
		return
	}
	var expired []finding.Finding
	for index, ignore := range g.config.Ignore {
		at := g.config.Locate("ignore", index)
		if !ignore.Covers(result.Name) || !ignore.IsFor(g.command) {
			continue
		} else if ignore.Expired(g.now) {
			message := fmt.Sprintf("the ignore of %s expired on %s (%s)", describe(ignore), ignore.Expires, ignore.Reason)
			expired = append(expired, aboutEntry(finding.IgnoreExpired, at, message))
			continue
		}
		suppress := func(suppression *finding.Suppression) {
			if g.used[index] = true; suppression.By == "" {
				*suppression = finding.Suppression{By: finding.ByIgnore, Reason: ignore.Reason, Expires: ignore.Expires, Location: at}
			}
		}
		for i, found := range result.Findings {
			if ignore.MatchesFinding(found) {
				suppress(&result.Findings[i].Suppressed)
			}
		}
		for i, gap := range result.Gaps {
			if ignore.MatchesGap(gap) {
				suppress(&result.Gaps[i].Suppressed)
			}
		}
	}
	result.Findings = append(result.Findings, expired...)
}

// Drop is Mark for a command that acts on findings: it takes the ignored ones out, and leaves a note of each.
func (g *Ignores) Drop(result *finding.Cluster) {
	g.Mark(result)
	for _, found := range result.Findings {
		name := string(found.Code)
		if found.Object != (finding.Object{}) {
			name += " of " + found.Object.String()
		}
		note := fmt.Sprintf("%s ignores %s: %s.", g.config.File, name, strings.TrimSuffix(found.Suppressed.Reason, "."))
		if !found.Stands() && !slices.Contains(result.Notes, note) {
			result.Notes = append(result.Notes, note)
		}
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(found finding.Finding) bool { return !found.Stands() })
}

// ReportUnused adds a finding for each ignore and everyNode entry that has matched nothing, once Mark has seen
// the results of all inputs. Omitted names the configuration's clusters that have inputs and were not checked.
func (g *Ignores) ReportUnused(results []*finding.Cluster, omitted []string, severity finding.Severity) {
	report := func(scope config.Scope, found finding.Finding) {
		covered := slices.DeleteFunc(slices.Clone(results), func(result *finding.Cluster) bool { return !scope.Covers(result.Name) })
		isUnchecked := func(result *finding.Cluster) bool { return result.Error != "" }
		if slices.ContainsFunc(omitted, scope.Covers) || slices.ContainsFunc(covered, isUnchecked) {
			return
		}
		if len(covered) == 0 && len(g.config.Clusters) > 0 {
			// It is for no cluster at all.
			covered = results
		}
		if found.Severity = severity; slices.ContainsFunc(covered, isIncomplete) {
			found.Severity, found.Message = finding.Info, found.Message+", though not everything could be rendered"
		}
		for _, result := range covered {
			result.Findings = append(result.Findings, found)
		}
	}
	for index, ignore := range g.config.Ignore {
		if !g.used[index] && ignore.IsFor(g.command) && !ignore.Expired(g.now) {
			message := fmt.Sprintf("the ignore of %s matches nothing", describe(ignore))
			report(ignore.Scope, aboutEntry(finding.SettingUnused, g.config.Locate("ignore", index), message))
		}
	}
	for index, required := range g.config.EveryNode {
		matches := func(w finding.Workload) bool { return required.Matches(w.Object) }
		hasMatch := func(result *finding.Cluster) bool {
			return required.Covers(result.Name) && slices.ContainsFunc(result.Workloads, matches)
		}
		if !slices.ContainsFunc(results, hasMatch) {
			name := strings.TrimPrefix(required.Namespace+"/"+required.Name, "/")
			message := fmt.Sprintf("everyNode names %s, which matches no DaemonSet of the inputs", name)
			report(required.Scope, aboutEntry(finding.SettingUnused, g.config.Locate("everyNode", index), message))
		}
	}
}

// isIncomplete reports whether something that an entry might match has not been seen.
func isIncomplete(result *finding.Cluster) bool {
	return slices.ContainsFunc(result.Gaps, func(gap finding.Gap) bool { return gap.Blocking && gap.Application != "" }) ||
		slices.ContainsFunc(result.Findings, func(f finding.Finding) bool { return f.Stage == finding.Render && f.IsError() })
}

func aboutEntry(code finding.Code, at finding.Location, message string) finding.Finding {
	return finding.Finding{Code: code, Severity: finding.Warning, Stage: finding.Render, Location: at, Message: message}
}

func describe(ignore config.Ignore) string {
	if ignore.Gap != "" {
		return fmt.Sprintf("the gap %q", ignore.Gap)
	}
	words := []string{cmp.Or(ignore.Code, "everything")}
	if o := ignore.Object; o != nil && *o != (config.Objects{}) {
		objects := finding.Object{Kind: o.Kind, Namespace: o.Namespace, Name: cmp.Or(o.Name, "*")}
		words = append(words, "in", strings.TrimSpace(objects.String()))
	}
	if ignore.Message != "" {
		words = append(words, fmt.Sprintf("with %q", ignore.Message))
	}
	if len(ignore.Clusters) > 0 {
		words = append(words, "on", strings.Join(ignore.Clusters, ", "))
	}
	return strings.Join(words, " ")
}
