package render

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// Render works out what the inputs install on the target. What would stop the installer is a finding of the plan;
// an error means that an input or an option could not be used at all.
func Render(ctx context.Context, inputs []string, options Options, target install.Target) (*Plan, error) {
	silenceLibraries()
	if options.Place != nil {
		target.Place = options.Place
	}
	render := func(target install.Target) (*Plan, error) {
		return limit.Within(ctx, func(ctx context.Context) (*Plan, error) { return renderAlone(ctx, inputs, options, target, false) })
	}
	if options.Shared == nil || options.ReadFile != nil {
		return render(target)
	}
	return options.Shared.plan(inputs, options, target, render)
}

// renderAlone is Render for one cluster. Routed is set if Applications are known to go by the fleet's names.
func renderAlone(ctx context.Context, inputs []string, options Options, target install.Target, routed bool) (*Plan, error) {
	fetcher := source.NewFetcher(options.Offline)
	defer fetcher.Close()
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
	r := newRenderer(ctx, options, target, fetcher)
	r.destinations.routed = routed
	defer r.learnSteps()
	items, err := r.readInputs(inputs)
	if err != nil {
		return nil, err
	}
	if err := r.install(r.withoutClaimed(items)); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if r.destinations.routed && r.destinations.guessed {
		// A chart has delivered the first Application that names a cluster, after others were placed without that.
		return renderAlone(ctx, inputs, options, target, true)
	}
	r.plan.softenDoubted()
	r.plan.Notes = append(r.plan.Notes, fetcher.Notes()...)
	for i, note := range r.plan.Notes {
		r.plan.Notes[i] = strings.TrimSuffix(note, ".") + "."
	}
	return r.plan, r.checkDestination()
}

// silenceLibraries drops what Helm and Kustomize write through slog and log.
var silenceLibraries = sync.OnceFunc(func() { slog.SetDefault(slog.New(slog.DiscardHandler)) })

// renderer is the state of one call of Render.
type renderer struct {
	ctx     context.Context
	options Options
	// target's API versions grow with the CRDs of each step.
	target    install.Target
	fetcher   *source.Fetcher
	plan      *Plan
	readStdin bool

	// known holds the objects of the steps so far, for installers that read them.
	known map[objectKey]*manifest.Object
	// dataFiles gives, for a ConfigMap or Secret that a generator made, the file that each key came from.
	dataFiles    map[manifest.Source]map[string]string
	queue        installQueue
	destinations destinations
	// ignoreFiles holds the patterns of each tree's .sourceignore files.
	ignoreFiles map[string][]gitignore.Pattern
	// bootstrapDir is the folder that is taken for Flux's own GitRepository, once one is.
	bootstrapDir string
	// part is what is known so far of the input or the installer that is being rendered.
	part Unseen
	// survey is set in the pass that only finds out what the installers read.
	survey *survey
}

func newRenderer(ctx context.Context, options Options, target install.Target, fetcher *source.Fetcher) *renderer {
	target.APIVersions = slices.Clone(target.APIVersions)
	return &renderer{
		ctx: ctx, options: options, target: target, fetcher: fetcher, plan: &Plan{order: installOrder{}},
		known:       map[objectKey]*manifest.Object{},
		dataFiles:   map[manifest.Source]map[string]string{},
		ignoreFiles: map[string][]gitignore.Pattern{},
		queue:       installQueue{byKey: map[objectKey]*installer{}},
	}
}

// install adds the steps of the inputs in their order, with all plain objects where the first of them stands,
// and then those of the Applications and Flux resources among them.
func (r *renderer) install(items []inputItem) error {
	r.reportToolFiles(items)
	items = slices.DeleteFunc(slices.Clone(items), func(item inputItem) bool { return item.tool != nil })
	plain, common := plainByNamespace(items), r.options
	for _, item := range items {
		before, application := *r.plan, item.input.Name
		r.options.Namespace, r.options.Helm = item.input.Namespace, item.input.Helm
		r.part = r.partOfInput(item)
		for _, object := range item.objects {
			r.plan.noteRoute(object, func(route *Route) { route.input = item.input.Name })
		}
		switch {
		case item.refused != nil:
			r.report(item.refused, noOwner)
		case item.chart != nil:
			if err := r.installInput(item.chart); err != nil {
				return err
			}
			for i := len(before.Steps); i < len(r.plan.Steps); i++ {
				r.plan.Steps[i].NamespaceAdvice = helmNamespaceAdvice
			}
			release := r.inputRelease(item.chart)
			application = "release " + release.Namespace + "/" + release.Name
		default:
			r.addStep(install.Step{Objects: plain[item.namespace()], Namespace: item.namespace()})
			delete(plain, item.namespace())
			application = ""
		}
		r.settle(before, item.path, application, nil)
	}
	r.options = common
	r.followInstallers()
	if r.bootstrapDir != "" {
		r.addNote("GitRepository %s is not defined here, so the folder %s is taken for it", fluxHome, r.bootstrapDir)
	}
	return r.presumeInstallerNamespaces()
}

// plainByNamespace gathers the inputs' plain objects by the namespace of those that name none.
func plainByNamespace(items []inputItem) map[string][]*manifest.Object {
	plain := map[string][]*manifest.Object{}
	for _, item := range items {
		plain[item.namespace()] = append(plain[item.namespace()], item.objects...)
	}
	return plain
}

func (r *renderer) namespace() string { return cmp.Or(r.options.Namespace, "default") }

func (r *renderer) addStep(step install.Step) {
	if len(step.Objects) > 0 {
		r.plan.Steps = append(r.plan.Steps, step)
	}
}

func (r *renderer) addError(code finding.Code, about finding.Object, at manifest.Source, message string) {
	r.plan.Findings = append(r.plan.Findings, finding.Finding{
		Code: code, Severity: finding.Error, Stage: finding.Render, Object: about, Message: message, Location: finding.Location(at),
	})
}

func (r *renderer) addWarning(code finding.Code, about finding.Object, at manifest.Source, message string) {
	r.addError(code, about, at, message)
	r.plan.Findings[len(r.plan.Findings)-1].Severity = finding.Warning
}

// addGap records something that installs objects which nobody has seen, so it is blocking.
func (r *renderer) addGap(what, why string) {
	r.plan.Gaps = append(r.plan.Gaps, finding.Gap{What: what, Why: why, Blocking: true})
	r.addUnseen(what)
}

func (r *renderer) addNote(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.plan.Notes, note) {
		r.plan.Notes = append(r.plan.Notes, note)
	}
}
