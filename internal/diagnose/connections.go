package diagnose

import (
	"context"
	"slices"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
)

// AddConnections adds to the result of Examine what the stage connect finds, and what the objects that make no pods say of themselves.
// It examines what the selection names, and all that the namespaces hold.
func AddConnections(
	ctx context.Context, t *target.Target, selection *Selection, namespaces []string, options Options, result *finding.Cluster,
) error {
	e := newExamination(ctx, t, options)
	unreadBefore := e.cluster.UnreadGaps()
	objects := selection.connected(namespaces)
	causes, err := e.Engine.Connections(ctx, t, objects, e.Now)
	if err != nil {
		return err
	}
	// cause has the first error of each object, or else its first warning.
	cause := map[finding.Object]int{}
	note := func(at int) {
		found := result.Findings[at]
		if first, has := cause[found.Object]; found.Severity != finding.Info && (!has || found.IsError() && !result.Findings[first].IsError()) {
			cause[found.Object] = at
		}
	}
	result.Findings = append(result.Findings, causes.Findings...)
	for at := range result.Findings {
		note(at)
	}
	for _, object := range objects {
		name := cluster.ObjectOf(object)
		own, hasCause := cause[name]
		found, isTroubled := e.statusOf(object, slices.Contains(selection.Objects, object))
		if hasCause || isTroubled {
			e.learn(object)
		}
		if !isTroubled {
			continue
		}
		owned := selection.owned(name)
		failing := slices.IndexFunc(owned, func(w finding.Object) bool {
			at, has := cause[w]
			return has && result.Findings[at].IsError()
		})
		switch {
		case hasCause:
			// The rule has the cause, and the status confirms it.
			kept := &result.Findings[own]
			kept.Evidence = append(kept.Evidence, found.Message)
			kept.Severity = slices.MinFunc([]finding.Severity{kept.Severity, found.Severity}, finding.CompareSeverities)
		case failing >= 0:
			root := &result.Findings[cause[owned[failing]]]
			root.Effects = append(root.Effects, name.String()+": "+found.Message)
		default:
			result.Findings = append(result.Findings, found)
		}
	}
	// The gaps about what was not read are merged by their cause, so the new ones take the place of the old.
	result.Gaps = slices.DeleteFunc(result.Gaps, func(gap finding.Gap) bool {
		return !gap.Blocking && slices.ContainsFunc(unreadBefore, func(old finding.Gap) bool { return old.Identity() == gap.Identity() })
	})
	for _, gap := range slices.Concat(causes.Gaps, e.cluster.UnreadGaps()) {
		gap.Blocking = false
		result.Gaps = append(result.Gaps, gap)
	}
	return e.cluster.Err()
}
