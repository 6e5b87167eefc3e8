package cis

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
)

// jobNames matches what jobName gives, and the names of those Jobs' pods.
var jobNames = regexp.MustCompile(`kube-bench-[a-z0-9-]+`)

// check has every Job judged. A live API server is asked about one of each shape, and not about thousands.
func (p *Plan) check(ctx context.Context, e *engine.Engine, t *target.Target) error {
	for _, s := range p.scans {
		s.findings = nil
	}
	examples, alike := examplesOf(p.scans)
	all := t.Clone()
	if len(examples) < len(p.scans) {
		all.Surroundings.DryRun = nil
	}
	if err := p.judge(ctx, e, all, p.scans, nil); err != nil || all.Surroundings.DryRun != nil || t.Surroundings.DryRun == nil {
		return err
	}
	// The server has the last word on what admission says of a whole shape.
	for _, example := range examples {
		said := slices.Clone(example.findings)
		for _, s := range alike[example] {
			s.findings = slices.DeleteFunc(s.findings, func(found finding.Finding) bool {
				sameCode := func(other finding.Finding) bool { return other.Code == found.Code }
				return isFromAdmission(found) && slices.ContainsFunc(said, sameCode)
			})
		}
	}
	return p.judge(ctx, e, t.Clone(), examples, alike)
}

// judge installs some scans into the cluster. What admission says of one holds for those that are alike.
func (p *Plan) judge(ctx context.Context, e *engine.Engine, t *target.Target, scans []*scan, alike map[*scan][]*scan) error {
	steps, err := p.steps(scans)
	if err != nil {
		return err
	}
	check, err := e.Check(ctx, t, engine.Request{Steps: steps})
	if err != nil {
		return err
	}
	result := check.Result
	p.gaps = generalised(result.Gaps)
	byJob := map[string]*scan{}
	for _, s := range scans {
		byJob[s.job.Name] = s
	}
	unplaced := map[finding.Object]bool{}
	for _, workload := range result.Workloads {
		unplaced[workload.Object] = workload.Placed == 0
	}
	for _, found := range result.Findings {
		// A node that an autoscaler adds is not the one that the Job is for.
		if unplaced[found.Object] && found.Stage == finding.Schedule && len(found.Reasons) > 0 && !found.IsError() {
			found.Severity, found.Advice = finding.Error, ""
		}
		about := p.scans
		switch s := byJob[found.Object.Name]; {
		case found.Severity == finding.Info:
			continue
		case alike[s] != nil && isFromAdmission(found):
			about = alike[s]
		case s != nil:
			about = []*scan{s}
		}
		for _, s := range about {
			s.findings = append(s.findings, found)
		}
	}
	return nil
}

// examplesOf returns the first scan of each shape, and all that each stands for.
func examplesOf(scans []*scan) (examples []*scan, alike map[*scan][]*scan) {
	first, alike := map[string]*scan{}, map[*scan][]*scan{}
	for _, s := range scans {
		shape := s.shape()
		if first[shape] == nil {
			first[shape], examples = s, append(examples, s)
		}
		alike[first[shape]] = append(alike[first[shape]], s)
	}
	return examples, alike
}

// generalised tells a gap once, and not for each Job.
func generalised(gaps []finding.Gap) []finding.Gap {
	distinct, seen := []finding.Gap{}, map[[2]string]bool{}
	for _, gap := range gaps {
		for _, text := range []*string{&gap.What, &gap.Why, &gap.Subject.Name} {
			*text = jobNames.ReplaceAllString(*text, "kube-bench-*")
		}
		if key := [2]string{gap.What, gap.Why}; !seen[key] {
			seen[key], distinct = true, append(distinct, gap)
		}
	}
	return distinct
}

// refusedByPodSecurity also knows the API server's own words, which alone tell of a default level.
func (p *Plan) refusedByPodSecurity() bool {
	return slices.ContainsFunc(p.scans, func(s *scan) bool {
		return slices.ContainsFunc(s.findings, func(found finding.Finding) bool {
			return found.IsError() && found.Code == finding.PodSecurityViolated ||
				found.Code == finding.DryRunRefused && strings.Contains(found.Message, "violates PodSecurity")
		})
	})
}

func isFromAdmission(found finding.Finding) bool {
	return found.Stage == finding.Apply || found.Stage == finding.Create
}

func isRefusal(found finding.Finding) bool { return found.IsError() && isFromAdmission(found) }

// findException asks fix for a change to the rules alone: a pod that was hardened to meet them would see nothing of its node.
func (p *Plan) findException(ctx context.Context, t *target.Target, options PlanOptions) error {
	admitted := func(s *scan) bool { return !slices.ContainsFunc(s.findings, isRefusal) }
	refused, _ := examplesOf(slices.DeleteFunc(slices.Clone(p.scans), admitted))
	if len(refused) == 0 {
		return nil
	}
	steps, err := p.steps(refused)
	if err != nil {
		return err
	}
	job := fix.Job{Engine: options.Engine, Target: t, Steps: steps, RulesOnly: true, Out: options.Out, Context: options.Context}
	result, err := fix.Run(ctx, job)
	if err == nil && len(result.Changes) > 0 {
		p.Exception = result
	}
	return err
}
