package diagnose

import (
	"context"
	"slices"
	"time"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Scope is what is examined besides what a selection names.
type Scope struct {
	Namespaces []string
	// MadeSince, unless it is zero, leaves out what the namespaces held before.
	MadeSince time.Time
}

// AddConnections adds to the result of Examine what the stage connect finds, and what the objects that make no pods say of themselves.
// It reports whether it has examined a Service, an Ingress or a custom resource.
func AddConnections(
	ctx context.Context, t *target.Target, selection *Selection, scope Scope, options Options, result *finding.Cluster,
) (hasAny bool, err error) {
	e := newExamination(ctx, t, options)
	unreadBefore := e.cluster.UnreadGaps()
	objects := selection.connected(scope)
	hasAny = slices.ContainsFunc(objects, func(object kube.Object) bool {
		kind := kube.KindOf(object)
		return kind.Kind == "Service" || kind.Kind == "Ingress" || cluster.IsWanted(kind)
	})
	causes, err := e.Engine.Connections(ctx, t, objects, e.Now)
	if err != nil {
		return false, err
	}
	// cause has the first error of each object, or else its first warning.
	cause := map[finding.Object]int{}
	note := func(at int) {
		found := result.Findings[at]
		first, has := cause[found.Object]
		if found.Severity != finding.Info && (!has || found.IsError() && !result.Findings[first].IsError()) {
			cause[found.Object] = at
		}
	}
	podless, err := e.explainPodless(selection)
	if err != nil {
		return false, err
	}
	result.Findings = slices.Concat(result.Findings, causes.Findings, podless)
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
		owned := selection.Owned(name)
		failing := slices.IndexFunc(owned, func(w finding.Object) bool {
			at, has := cause[w]
			return has && result.Findings[at].IsError()
		})
		switch {
		case hasCause:
			// The rule has the cause, and the status confirms it.
			kept := &result.Findings[own]
			kept.Evidence = append(kept.Evidence, found.Message)
			if !kept.IsError() {
				kept.MayClear = found.MayClear
			}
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
	return hasAny, e.cluster.Err()
}
