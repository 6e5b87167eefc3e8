// Package azure turns Azure Policy assignments into the Gatekeeper objects that the Azure Policy add-on
// would install. The add-on's source is not public: this follows Microsoft's documentation and what
// clusters show.
package azure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure/arm"
)

// Options say where definitions and templates come from.
type Options struct {
	// Libraries are folders of definitions, initiatives and templates.
	Libraries []string
	// Offline forbids fetching a template.
	Offline bool
	// CacheDir is willrun's cache folder. With "" nothing is cached.
	CacheDir string
}

// AddFlags adds --policy-library.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.Libraries, "policy-library", nil,
		"look up Azure Policy definitions, initiatives and their templates in this `DIR` (repeatable)")
}

// Result is how the assignments change a cluster.
type Result struct {
	// Objects are what the add-on would install.
	Objects []*manifest.Object
	// Replaced are the installed constraints and mutators of the same assignments, which it would remove.
	Replaced []*manifest.Object
	Findings []finding.Finding
	Gaps     []finding.Gap
}

// Resolve works out the effect of the assignments among the documents, which Recognises has accepted.
// Installed are the cluster's ConstraintTemplates, constraints, mutators and ExpansionTemplates.
func Resolve(ctx context.Context, documents []manifest.Document, installed []*manifest.Object, options Options) (Result, error) {
	if len(documents) == 0 {
		return Result{}, nil
	}
	resources, gaps, err := readResources(documents)
	if err != nil {
		return Result{}, err
	}
	library, err := openLibrary(options.Libraries)
	if err != nil {
		return Result{}, err
	}
	r := &resolver{
		Result: Result{Gaps: gaps}, library: library, installed: installed,
		fetcher: &fetcher{offline: options.Offline, cacheDir: options.CacheDir, unreachable: map[string]error{}},
	}
	assignments, err := r.sort(resources)
	if err != nil {
		return Result{}, err
	}
	if len(assignments) == 0 && len(r.Gaps) == 0 {
		file := finding.SourceNamed(documents[0].Source.File)
		r.note(file, "Azure Policy in "+file.Name, "nothing assumed assigns a policy, so nothing changes")
	}
	for _, assignment := range assignments {
		r.replaceInstalled(assignment)
		for _, rule := range r.rulesOf(assignment) {
			r.install(ctx, rule)
		}
	}
	return r.Result, ctx.Err()
}

type resolver struct {
	Result
	library   *library
	fetcher   *fetcher
	installed []*manifest.Object
}

// note records something that was taken for granted.
func (r *resolver) note(subject finding.Object, what, why string) {
	gap := finding.Gap{Code: finding.PolicyNotEvaluated, Subject: subject, What: what, Why: why}
	if !slices.Contains(r.Gaps, gap) {
		r.Gaps = append(r.Gaps, gap)
	}
}

func (r *resolver) warn(code finding.Code, assignment *resource, at manifest.Source, message, advice string) {
	r.Findings = append(r.Findings, finding.Finding{
		Code: code, Severity: finding.Warning, Stage: finding.Render,
		Object:  finding.Object{Kind: "PolicyAssignment", Name: assignment.id.name},
		Message: message, Advice: advice, Location: finding.Location(at),
	})
}

func subject(r *resource) string { return fmt.Sprintf("Azure Policy %s %s", r.id.noun(), r.id.name) }

func (r *resource) object() finding.Object {
	return finding.Object{Kind: "AzurePolicy", Name: r.id.resourceType + "/" + r.id.name}
}

// sort files the definitions in the library, and returns the assignments that stand at the end.
func (r *resolver) sort(resources []*resource) ([]*resource, error) {
	var assignments []*resource
	for _, found := range resources {
		switch found.id.resourceType {
		case exemptionType:
			r.note(found.object(), subject(found),
				"exemptions are not applied; to see the effect of one, override the rule's effect with Disabled")
		case assignmentType:
			target := arm.Field(found.properties, "policyDefinitionId")
			if arm.TypeOf(target) != "unknown" && !isDefinitionID(arm.Text(target)) {
				return nil, fmt.Errorf(
					"%s: the policyDefinitionId of %s is not the id of a definition or an initiative, such as /providers/%s/%s/NAME",
					found.locate("policyDefinitionId"), found, provider, definitionType)
			}
			assignments = slices.DeleteFunc(assignments, func(earlier *resource) bool {
				return r.replaces(found, earlier.id, arm.Text(earlier.properties, "policyDefinitionId"))
			})
			assignments = append(assignments, found)
		default:
			r.library.assumed = slices.Insert(r.library.assumed, 0, found)
		}
	}
	return assignments, nil
}

func isDefinitionID(text string) bool {
	id, ok := parseID(text)
	return ok && (id.resourceType == definitionType || id.resourceType == initiativeType)
}

// replaces reports whether an assignment takes the place of an earlier one, which assigned earlierTarget.
func (r *resolver) replaces(assignment *resource, earlier resourceID, earlierTarget string) bool {
	if assignment.doubt != nil || !assignment.id.mayBe(earlier) {
		return false
	}
	if !strings.EqualFold(assignment.id.scope, earlier.scope) {
		r.note(assignment.object(), subject(assignment),
			fmt.Sprintf("a file leaves its scope open, so it is taken to replace %s", earlier))
	}
	before, hadTarget := parseID(earlierTarget)
	after, hasTarget := parseID(arm.Text(assignment.properties, "policyDefinitionId"))
	if hadTarget && hasTarget && !before.mayBe(after) {
		command := "az policy assignment delete --name " + earlier.name
		if earlier.scope != unstatedScope && !arm.HasPlaceholder(earlier.scope) {
			command += " --scope " + earlier.scope
		}
		r.warn(finding.AzureAssignmentInvalid, assignment, assignment.locate("policyDefinitionId"),
			fmt.Sprintf("Azure does not point an existing assignment at another definition: this one assigns %s %s, and was of %s %s",
				after.noun(), after.name, before.noun(), before.name),
			fmt.Sprintf("Delete the old assignment first: `%s`.", command))
	}
	return true
}

func (r *resolver) replaceInstalled(assignment *resource) {
	replaced := map[string]bool{}
	for _, object := range r.installed {
		origin, managed := OriginOf(object)
		id, ok := parseID(origin.Assignment)
		if !managed || !ok || !isConstraint(object) && !isMutator(object) {
			continue
		}
		if _, asked := replaced[origin.Assignment]; !asked {
			replaced[origin.Assignment] = r.replaces(assignment, id, origin.assigned())
		}
		if replaced[origin.Assignment] && !slices.Contains(r.Replaced, object) {
			r.Replaced = append(r.Replaced, object)
		}
	}
}
