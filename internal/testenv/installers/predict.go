package installers

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/spf13/pflag"

	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/rules"
)

// prediction is what one check has said.
type prediction struct {
	// from is "live" or "snapshot".
	from    string
	err     error
	result  *finding.Cluster
	objects state
}

var builtIn = &engine.Engine{Profiles: profile.BuiltIn()}

// predict takes one snapshot for the whole batch.
func (b *batch) predict(t *testing.T, commit int) error {
	ctx := t.Context()
	checks := make([]Check, len(b.runs))
	for i, r := range b.runs {
		checks[i] = r.application.Write(t, commit)
	}
	client, err := live.Connect(ctx, "conformance", b.plane.Config)
	if err != nil {
		return err
	}
	saved, err := takeSnapshot(ctx, client, filepath.Join(t.TempDir(), "snapshot.yaml"))
	if err != nil {
		return err
	}
	current, err := builtIn.Open(ctx, target.Options{Client: client, DryRun: true})
	if err != nil {
		return err
	}
	for i, r := range b.runs {
		r.predictions = []prediction{r.check(ctx, "live", current.Clone(), checks[i]), r.check(ctx, "snapshot", saved.Clone(), checks[i])}
	}
	return nil
}

// takeSnapshot is `willrun snapshot --include widgets`.
func takeSnapshot(ctx context.Context, client *live.Client, path string) (*target.Target, error) {
	options := snapshot.Options{Include: []string{"widgets"}}
	needs := &options.Needs
	needs.Kinds, needs.Reads, needs.Excerpts = builtIn.Profiles.Kept()
	needs.Reads = append(needs.Reads, rules.Text()...)
	for _, kind := range rules.Kinds() {
		needs.Kinds = append(needs.Kinds, kind.String())
	}
	taken, err := snapshot.Capture(ctx, client, options)
	if err != nil {
		return nil, err
	}
	if err := taken.WriteFile(ctx, path); err != nil {
		return nil, err
	}
	return builtIn.Open(ctx, target.Options{Snapshot: path})
}

func (r *run) check(ctx context.Context, from string, on *target.Target, how Check) (p prediction) {
	p.from = from
	var request engine.Request
	flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
	flags.StringVarP(&request.Options.Namespace, "namespace", "n", "", "")
	flags.StringVar(&request.Options.As.User, "as", "", "")
	request.Options.AddFlags(flags)
	if p.err = flags.Parse(how.Arguments); p.err != nil {
		return p
	}
	request.Inputs = flags.Args()
	if how.Amend != nil {
		how.Amend(on, &request)
	}
	checked, err := builtIn.Check(ctx, on, request)
	if err != nil {
		p.err = err
		return p
	}
	p.result = checked.Result
	p.objects, p.err = r.predictedState(on.Cluster)
	return p
}

// fails leaves out what happens once pods run, which a cluster with no kubelet cannot show.
func (p prediction) fails() bool {
	return slices.ContainsFunc(p.result.Findings, func(f finding.Finding) bool {
		// An installer that deletes data reports success.
		isFailure := f.IsError() && f.Code != finding.DataDeleted
		return isFailure && slices.Index(finding.Stages, f.Stage) <= slices.Index(finding.Stages, finding.Start)
	})
}

// reasons lists the findings, and the gaps that block.
func (p prediction) reasons() (text string) {
	for _, f := range p.result.Findings {
		text += fmt.Sprintf("\n    %s %s %s: %s", f.Severity, f.Code, f.Object, f.Message)
	}
	for _, gap := range p.result.Gaps {
		if gap.Blocking {
			text += fmt.Sprintf("\n    gap %s %s: %s", gap.Code, gap.What, gap.Why)
		}
	}
	return text
}
