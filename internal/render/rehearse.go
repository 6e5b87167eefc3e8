package render

import (
	"runtime"

	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// rehearse starts the charts of the resources after the next one, so that the other cores render them meanwhile. It does so only
// while charts are being rendered, and not past a resource of another sort, which may deliver or patch those behind it.
func (q *queue) rehearse(next *queued) {
	ahead, _ := q.env.Files.Ahead.(*helm.Ahead)
	if ahead == nil || q.env.Files.Surveying() || ahead.Renders == q.renders {
		return
	}
	q.renders = ahead.Renders
	left := 2 * (runtime.GOMAXPROCS(0) - 1)
	for _, one := range q.pending {
		if left == 0 {
			return
		} else if one == next || one.postponed || one.rest != nil || q.isHeld(one) {
			continue
		}
		if left--; !one.rehearsed {
			own := *one.Resource
			one.rehearsed, one.hasChart = true, q.env.Installers.Of(one.Key.GroupKind).Rehearse(q.rehearsalEnv(), &own)
		}
		if !one.hasChart {
			return
		}
	}
}

// rehearsalEnv throws findings away, and reads no object of the cluster: one that is refused would be a gap, though a resource
// that comes first may yet deliver it.
func (q *queue) rehearsalEnv() install.Env {
	env, files, cluster := q.env, *q.env.Files, *q.env.Cluster
	nothing := func(_, _, _, _ string) (map[string]any, error) { return map[string]any{}, nil }
	if files.Rehearsing = true; cluster.Target.Lookup != nil {
		cluster.Target.Lookup, cluster.Target.Read = nothing, nothing
	}
	env.Files, env.Cluster, env.Out = &files, &cluster, install.NewOutput()
	return env
}
