package gatekeeper

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/policy/azure"
	"github.com/willrun/willrun/internal/prose"
)

func refusal(code finding.Code, message string) finding.Finding {
	return finding.Finding{Code: code, Severity: finding.Error, Message: message}
}

// findings makes one finding of each constraint's violations.
func findings(violations []Violation) []finding.Finding {
	var all []finding.Finding
	for len(violations) > 0 {
		first, reasons := violations[0], []string{}
		for len(violations) > 0 && violations[0].Constraint == first.Constraint && violations[0].Action == first.Action {
			if reason := violations[0].Reason(); !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
			violations = violations[1:]
		}
		found, verb := finding.Finding{Code: finding.GatekeeperWarns, Severity: finding.Warning}, ""
		switch first.Action {
		case Deny:
			found, verb = refusal(finding.GatekeeperDenies, ""), "denies it"
		case Warn:
			verb = "warns"
		case DryRun:
			verb = "is violated, but only audits (dryrun)"
		default:
			continue // The webhook skips an action that it does not know.
		}
		found.Constraint = finding.Object{Kind: first.Constraint.Kind, Name: first.Constraint.Name}
		subject := "Gatekeeper constraint " + first.Constraint.String()
		if origin := first.Constraint.Azure; origin != nil {
			subject += " (" + origin.String() + ")"
			found.Advice = azureAdvice(origin.Assignment)
		} else if _, installed := azure.Installed(first.Constraint.object); installed {
			found.Advice = azureAdvice("that made this constraint")
		}
		found.Message = fmt.Sprintf("%s %s: %s", subject, verb, strings.Join(reasons, "; "))
		all = append(all, found)
	}
	return all
}

func azureAdvice(assignment string) string {
	return "Change the workload, or the parameters of the Azure Policy assignment " + assignment +
		". The fix belongs in the assignment: the add-on overwrites edits to its constraints."
}

// Reason is the violation's message for a person to read: its explanation first, if it has one.
func (v Violation) Reason() string {
	if v.Explanation == "" {
		return v.Message
	}
	return fmt.Sprintf("%s (from the template's Rego; its CEL says only: %s)", v.Explanation, prose.OneLine(v.Message))
}
