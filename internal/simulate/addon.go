package simulate

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
)

func isAddon(input string) bool { return strings.HasPrefix(input, profile.AddonPrefix) }

// Plan renders the inputs for a cluster. An input addon:NAME brings the objects of that profile, after all others.
func Plan(
	ctx context.Context, c *cluster.Cluster, around *surroundings.Surroundings, inputs []string, options render.Options,
	profiles *profile.Set,
) (*render.Plan, error) {
	var plan *render.Plan
	var err error
	options.Scrubber = around.Scrubber
	if others := slices.DeleteFunc(slices.Clone(inputs), isAddon); len(others) > 0 || len(inputs) == 0 {
		if plan, err = render.Render(ctx, others, options, targetOf(c, around)); err != nil {
			return nil, err
		}
	} else if plan = (&render.Plan{}); !reflect.ValueOf(options.Helm).IsZero() {
		return nil, errors.New("a flag for a Helm chart is given, and no input is one")
	}
	for _, input := range inputs {
		if !isAddon(input) {
			continue
		}
		addon, err := profiles.Addon(input)
		if err != nil {
			return nil, err
		}
		objects, err := addon.Manifests()
		if err != nil {
			return nil, err
		}
		// A stand-in is no update of the real thing: it takes the place of a workload, and leaves a namespace as it is.
		var namespaces, others []*manifest.Object
		for _, object := range objects {
			if object.GVK.Kind == "Namespace" {
				namespaces = append(namespaces, object)
			} else {
				others = append(others, object)
			}
		}
		plan.Steps = append(plan.Steps,
			install.Step{Objects: namespaces, IfExists: install.Keep, Application: input},
			install.Step{Objects: others, IfExists: install.Recreate, Application: input})
		plan.Gaps = append(plan.Gaps, finding.Gap{
			Code: finding.PodsUnknown, Subject: finding.ProfileNamed(addon.Name),
			What: "the real manifests of " + addon.Name, Why: "its objects here are " + addon.Basis,
		})
	}
	return plan, nil
}

// qualifyAddons marks what was found of the objects of an addon:NAME.
func (s *Simulation) qualifyAddons() {
	for _, step := range s.plan.Steps {
		for _, written := range step.Objects {
			if !isAddon(written.Source.File) {
				continue
			} else if addon, err := s.profiles.Addon(written.Source.File); err == nil {
				s.qualify(addon, s.originOf(written, step.Namespace).Name())
			}
		}
	}
}

func (s *Simulation) qualify(addon *profile.Addon, object finding.Object) {
	failed := false
	for i, found := range s.result.Findings {
		if found.Object == object {
			addon.Qualify(&s.result.Findings[i])
			failed = failed || s.result.Findings[i].Severity == finding.Error
		}
	}
	for i, summary := range s.result.Workloads {
		if summary.Object != object {
			continue
		}
		s.result.Workloads[i].CreatedBy = addon.Name
		if !failed && summary.Verdict != finding.Runs {
			s.result.Workloads[i].Verdict = finding.Unknown
		}
	}
}
