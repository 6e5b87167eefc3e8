package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/willrun/willrun/internal/change"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fleet"
	"github.com/willrun/willrun/internal/inputfile"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/scrub"
)

// side is one revision on one cluster.
type side struct {
	engine  *engine.Engine
	target  *target.Target
	request engine.Request
}

// fork returns the side with a cluster of its own, which a check may change.
func (r side) fork() side {
	warnings := r.target.Warnings
	r.target = r.target.Clone()
	r.target.Warnings = warnings
	return r
}

// check checks today's inputs on a cluster, and the earlier revision as far as it must be known.
func (s *since) check(ctx context.Context, run clusterRun, request engine.Request) (*engine.Check, error) {
	m, today := s.flags.target.members[run.index], side{run.engine, run.target, request}
	changes := &finding.Changes{Since: s.revision, Commit: s.copy.Commit}
	var check *engine.Check
	earlier, err := s.openEarlier(ctx, m, today, changes)
	if err == nil {
		check, err = s.newComparison(m.Name, earlier, today, changes).run(ctx)
	}
	var failure earlierError
	if !errors.As(err, &failure) || limit.Runaway(err) != nil || ctx.Err() != nil {
		return check, err
	}
	if check, err = today.engine.Check(ctx, today.target, request); err != nil {
		return nil, err
	}
	const format = "%s could not be checked, so every finding counts as new and no deletion is presumed: %s."
	check.Result.Notes = append(check.Result.Notes, fmt.Sprintf(format, s.revision, prose.OneLine(failure.Error())))
	return check, nil
}

// earlierError is a fault of the earlier revision, which the change may well mend.
type earlierError struct{ error }

func (e earlierError) Unwrap() error { return e.error }

// openEarlier reads the cluster again only if the change has touched its snapshot or its settings.
func (s *since) openEarlier(ctx context.Context, m *member, today side, changes *finding.Changes) (side, error) {
	if s.unusable != nil {
		return side{}, earlierError{s.unusable}
	}
	earlier := today.fork()
	earlier.request = engine.Request{}
	i := slices.IndexFunc(s.target.members, func(old *member) bool { return old.Name == m.Name })
	if changes.Settings = s.changedSettings(m); i < 0 {
		return earlier, nil // The cluster is new, and had no inputs.
	}
	old := s.target.members[i]
	sent := s.earlierInputs(s.deliveries[old], today.request.Inputs)
	earlier.request = engine.Request{Inputs: sent.inputs, Options: sent.options}
	earlier.request.Options.Namespace, earlier.request.Options.Shared = today.request.Options.Namespace, nil
	earlier.request.Options.Place = func() install.Place { return s.clusters.Place(s.clusters[i]) }
	if len(changes.Settings) == 0 {
		return earlier, nil
	}
	return earlier, s.earlierWork(func() error {
		if s.stdin != nil {
			s.cmd.SetIn(bytes.NewReader(s.stdin))
			defer s.cmd.SetIn(bytes.NewReader(s.stdin))
		}
		options, err := s.target.commonOptions(s.cmd)
		if err != nil {
			return err
		}
		// The earlier revision may name another context, and only the one that is named today is contacted.
		reached := *old
		if old.isLive() {
			reached.Snapshot, reached.Context = m.Snapshot, m.Context
		}
		if earlier.engine, err = s.flags.engines.engineFor(s.target.config, old); err != nil {
			return err
		} else if options, err = s.target.optionsFor(s.cmd, &reached, options); err != nil {
			return err
		}
		earlier.target, err = earlier.engine.Open(ctx, options)
		return err
	})
}

// earlierWork is inCopy, and fails if the work has strayed into the working tree.
func (s *since) earlierWork(work func() error) error {
	known := sets.New(inputfile.Paths()...)
	err := s.inCopy(func() error {
		if err := work(); err != nil {
			return err
		}
		if file := s.copy.Strayed(slices.DeleteFunc(inputfile.Paths(), known.Has)); file != "" {
			return fmt.Errorf("an absolute path or link leads to %s in the working tree", file)
		}
		return nil
	})
	if err != nil {
		return earlierError{err}
	}
	return nil
}

// conclude is the review of today's results, with the earlier revision for a baseline.
func (s *since) conclude(review fleet.Review, results []*finding.Cluster) {
	var before []*finding.Cluster
	if s.unusable == nil {
		for _, m := range s.target.members {
			result := finding.Unchecked(m.Name, "it was not compared")
			if compared := s.compared[m.Name]; compared != nil {
				result = compared.result
			}
			before = append(before, result)
		}
		fleet.Review{Clusters: s.clusters, Ignores: ignoresOf(s.cmd, s.target.config)}.Conclude(before)
	}
	before = only(before, func(result *finding.Cluster) bool { return result.Error == "" })
	for _, result := range results {
		// A cluster that is new, or was not compared, has nothing that is known.
		before = append(before, &finding.Cluster{Name: result.Name})
	}
	review.Baseline = fleet.NewBaseline(before...)
	review.Conclude(results)
	for _, result := range results {
		if compared := s.compared[result.Name]; compared != nil && result.Changes != nil {
			change.Conclude(result, scrub.Value(review.Scrubber, compared.unrendered))
		}
	}
}
