package cis

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/render"
)

// jobNames matches what jobName gives, and the names of those Jobs' pods.
var jobNames = regexp.MustCompile(`kube-bench-[a-z0-9-]+`)

// check has every Job judged. A live API server is asked about one of each shape, and not about thousands.
func (p *Plan) check(ctx context.Context, c *cluster.Cluster, job fix.Job) error {
	for _, s := range p.scans {
		s.findings = nil
	}
	examples, alike := examplesOf(p.scans)
	all := c.Clone()
	if len(examples) < len(p.scans) {
		all.DryRun = nil
	}
	if err := p.judge(ctx, all, job, p.scans, nil); err != nil || all.DryRun != nil || c.DryRun == nil {
		return err
	}
	// The server has the last word on what admission says of a whole shape.
	for _, example := range examples {
		said := slices.Clone(example.findings)
		for _, s := range alike[example] {
			s.findings = slices.DeleteFunc(s.findings, func(found finding.Finding) bool {
				return isAdmissions(found) && slices.ContainsFunc(said, func(other finding.Finding) bool { return other.Code == found.Code })
			})
		}
	}
	return p.judge(ctx, c.Clone(), job, examples, alike)
}

// judge installs some scans into the cluster. What admission says of one holds for those that are alike.
func (p *Plan) judge(ctx context.Context, c *cluster.Cluster, job fix.Job, scans []*scan, alike map[*scan][]*scan) error {
	install, err := p.install(scans)
	if err != nil {
		return err
	}
	result, _, err := job.Judge(ctx, c, install)
	if err = cmp.Or(c.Err(), err); err != nil {
		return err
	}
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
		case alike[s] != nil && isAdmissions(found):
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

func isAdmissions(found finding.Finding) bool {
	return found.Stage == finding.Apply || found.Stage == finding.Create
}

func isRefusal(found finding.Finding) bool { return found.IsError() && isAdmissions(found) }

// findException asks fix for a change to the rules alone: a pod that was hardened to meet them would see nothing of its node.
func (p *Plan) findException(ctx context.Context, c *cluster.Cluster, job fix.Job) error {
	refused, _ := examplesOf(slices.DeleteFunc(slices.Clone(p.scans), func(s *scan) bool { return !slices.ContainsFunc(s.findings, isRefusal) }))
	if len(refused) == 0 {
		return nil
	}
	job.Cluster, job.RulesOnly = c, true
	job.Render = func(context.Context, *cluster.Cluster, []string, render.Options) (*render.Plan, error) {
		return p.install(refused)
	}
	result, err := fix.Run(ctx, job)
	if err == nil && len(result.Changes) > 0 {
		p.Exception = result
	}
	return err
}
