package simulate

import (
	"context"
	"time"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/profile/wiring"
	"github.com/willrun/willrun/internal/rules/connect"
	"github.com/willrun/willrun/internal/schedule/nodepool"
)

// Connections runs the rules of the stage connect on objects that are installed.
func Connections(ctx context.Context, c *cluster.Cluster, options Options, objects []kube.Object, now time.Time) (Causes, error) {
	var all Causes
	install := &connect.Install{Now: now}
	graph := wiring.New(ctx, c, options.Profiles, wiring.Input{})
	pass := connect.Rules.Begin(ctx, c, options.Surroundings, nil).WithWiring(func() *wiring.Graph { return graph })
	for _, object := range objects {
		id := cluster.IDOf(object)
		said, err := pass.Check(finding.Connect, &connect.Subject{ID: id, Object: object, Install: install})
		if err != nil {
			return Causes{}, err
		}
		for _, found := range said.Findings {
			found.Object = id.Object()
			all.Findings = append(all.Findings, found)
		}
		all.Gaps = append(all.Gaps, said.Gaps...)
	}
	view := profile.NewView(c, nil)
	view.Grows = func() bool { return nodepool.Of(c, options.Surroundings.Settings.NodeTemplates) != nil }
	judge := options.Profiles.Judge(view)
	for _, ruling := range judge.Installed(objects) {
		ruling.Value = ""
		all.Findings = append(all.Findings, ruling.Finding)
	}
	all.Gaps = append(all.Gaps, judge.Gaps...)
	options.Profiles.Sites(view).Advise(all.Findings)
	return all, ctx.Err()
}
