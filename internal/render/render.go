package render

import (
	"context"
	"errors"
	"runtime"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
	"github.com/willrun/willrun/internal/scrub"
)

// Render works out what the inputs install on the target. What would stop the installer is a finding of the plan;
// an error means that an input or an option could not be used at all, or that a limit was passed.
func Render(ctx context.Context, inputs []string, options Options, target install.Target) (*Plan, error) {
	if options.Place != nil {
		target.Place = options.Place
	}
	if options.Kept == nil {
		options.Kept = NewKept()
	}
	render := func(target install.Target) (*Plan, error) {
		all := newInstallers(&helm.Installer{}, options.Destination)
		plan, err := renderOnce(ctx, inputs, options, target, all)
		for errors.Is(err, install.ErrRenderAgain) {
			plan, err = renderOnce(ctx, inputs, options, target, all)
		}
		return plan, err
	}
	if options.Shared == nil || options.ReadFile != nil {
		return render(target)
	}
	return options.Shared.plan(inputs, options, target, render)
}

func renderOnce(ctx context.Context, inputs []string, options Options, target install.Target, all install.Installers) (*Plan, error) {
	tasks, stopTasks := context.WithCancel(ctx)
	defer stopTasks()
	fetcher := source.NewFetcher(options.Offline)
	defer fetcher.Close()
	fetcher.Kept = options.Kept.sources
	for _, offered := range options.OfferedSources {
		if err := fetcher.Offer(offered); err != nil {
			return nil, err
		}
	}
	for _, flag := range options.Sources {
		if err := fetcher.Override(flag); err != nil {
			return nil, err
		}
	}
	fetcher.AddCheckoutOf(".")
	files := &install.Files{
		Ctx: ctx, Fetcher: fetcher, Offline: options.Offline, Stdin: options.Stdin, ReadFile: options.ReadFile, Pipes: options.pipes,
		GeneratedFrom: map[manifest.Source]map[string]string{}, Revision: options.Revision, Builds: options.Kept.builds,
	}
	out := install.NewOutput()
	q := newQueue(install.Env{Files: files, Cluster: install.NewCluster(target), Out: out, Scrubber: options.Scrubber, Installers: all})
	cores := semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))
	files.Ahead = helm.NewAhead(tasks, cores)
	q.startTasks = func() { out.StartTasks(tasks, cores) }
	if q.comparesRevisions = options.Revision != nil; options.OnProgress != nil {
		q.onProgress = options.OnProgress
	}
	defer learnSteps(options.Scrubber, out)
	items, err := readInputs(q.env, inputs, options)
	if err != nil {
		return nil, err
	}
	if items, err = q.withParents(items, inputs, options); err != nil {
		return nil, err
	}
	if items, err = q.withoutClaimed(items); err != nil {
		return nil, err
	}
	if err := q.installInputs(items); err != nil {
		return nil, err
	}
	for i := range out.Steps {
		out.Steps[i].As = options.As
	}
	if err := q.installResources(); err != nil {
		return nil, err
	}
	if err := q.presumeInstallerNamespaces(); err != nil {
		return nil, err
	}
	out.SoftenDoubted()
	out.Resources = q.resources()
	if err := out.FinishTasks(tasks, cores); err != nil {
		return nil, err
	}
	out.Notes = append(out.Notes, fetcher.Notes()...)
	for i, note := range out.Notes {
		out.Notes[i] = strings.TrimSuffix(note, ".") + "."
	}
	return &Plan{out.Plan, helm.RendersIn(out)}, nil
}

// learnSteps shows the scrubber the objects as they are sent, after all patches and substitutions.
func learnSteps(scrubber *scrub.Scrubber, out *install.Output) {
	for _, step := range out.Steps {
		for _, object := range step.Objects {
			scrubber.Learn(object.JSON)
		}
	}
}
