// Package audit judges every stored object of a cluster by its policies, holding few objects at a time.
package audit

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	psa "k8s.io/pod-security-admission/api"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure"
	"github.com/willrun/willrun/internal/policy/kyverno"
	"github.com/willrun/willrun/internal/scrub"
)

// Source is where a cluster's objects come from. An audit goes through it up to three times: for the policies,
// for what they read besides the object, and for the objects.
type Source interface {
	// Each calls visit for every object of the wanted kinds, one at a time. The objects are the visitor's to keep.
	Each(ctx context.Context, wanted func(schema.GroupKind) bool, visit func(*manifest.Object) error) error
	// Describe is called only after an Each.
	Describe() Description
}

// eachIn is Each, but lets a source that can do so leave out the objects of other namespaces.
func eachIn(
	ctx context.Context, source Source, namespace string, wanted func(schema.GroupKind) bool, visit func(*manifest.Object) error,
) error {
	if narrowing, can := source.(interface {
		EachIn(context.Context, string, func(schema.GroupKind) bool, func(*manifest.Object) error) error
	}); can {
		return narrowing.EachIn(ctx, namespace, wanted, visit)
	}
	return source.Each(ctx, wanted, visit)
}

// Description is what a source knows of itself.
type Description struct {
	Name string
	// Version is nil if the nodes have to tell.
	Version *version.Version
	// Counts gives the number of objects of each kind, as far as it is known. It serves only to show progress.
	Counts map[schema.GroupKind]int
	// Unlisted says why objects of a kind may exist that Each does not visit, or "".
	Unlisted func(schema.GroupKind) string
	// Dump marks a source that cannot tell a kind with no objects from one that was left out.
	Dump bool
	// Redacted marks objects that `willrun snapshot` wrote, which lack some fields.
	Redacted bool
	Notes    []string
	// Gaps name the kinds that were wanted and could not be read.
	Gaps []finding.Gap
}

// Options change what is audited.
type Options struct {
	// Assumed objects are laid over the cluster, and Assignments over both.
	Assumed     []*manifest.Object
	Assignments []manifest.Document
	Azure       azure.Options
	// PodSecurity is a level to hold every pod to, or "".
	PodSecurity psa.Level
	// Namespace limits the audit to the objects of one namespace.
	Namespace string
	// Version replaces the cluster's.
	Version *version.Version
	// Scrubber takes the secrets out of each violation. It may be nil.
	Scrubber *scrub.Scrubber
	// Kyverno evaluates Kyverno's policies. Without it they are gaps.
	Kyverno *kyverno.Command
	// Progress is told how many objects have been read, and of how many, or 0 if that is not known. It may be nil.
	Progress func(done, total int)
}

// checker is one kind of policy. It is a reviewer or a batcher.
type checker interface {
	constraints() []*Constraint
	audits(schema.GroupKind) bool
}

// reviewer judges one object at a time, and is safe for concurrent use.
type reviewer interface {
	review(context.Context, *manifest.Object) ([]result, []finding.Gap, error)
}

// batcher judges many objects at a time. Its hold is safe for concurrent use, and finish comes after the last.
type batcher interface {
	hold(context.Context, job, *collector) error
	finish(context.Context, *collector) error
}

// result is one violation, before it is stored.
type result struct {
	constraint *Constraint
	text
}

// Run audits a cluster.
func Run(ctx context.Context, source Source, options Options) (*Report, error) {
	source = newOverlay(source, options.Assumed)
	known, err := gather(ctx, source, options)
	if err != nil {
		return nil, err
	}
	wanted := cached(func(kind schema.GroupKind) bool {
		return slices.ContainsFunc(known.checkers, func(c checker) bool { return c.audits(kind) })
	})
	collected := newCollector(options.Scrubber)
	if len(known.checkers) > 0 {
		if err := reviewAll(ctx, source, known.checkers, wanted, options, collected); err != nil {
			return nil, err
		}
	}
	for _, c := range known.checkers {
		if b, batches := c.(batcher); batches {
			if err := b.finish(ctx, collected); err != nil {
				return nil, err
			}
		}
	}
	report := known.report(source.Describe(), wanted)
	collected.finish(report)
	if name := options.Namespace; name != "" && report.Objects == 0 && known.cluster.Get(namespaceKind, "", name) == nil {
		report.Gaps = slices.Insert(report.Gaps, 0, finding.Gap{
			Code: finding.NotRead, Subject: finding.Object{Kind: namespaceKind.Kind, Name: name},
			What: "Namespace " + name, Why: "neither it nor any object in it was found", Blocking: true,
		})
	}
	return report, nil
}

// job is an object with its place in the source.
type job struct {
	object   *manifest.Object
	sequence int
	checkers []checker
}

func reviewAll(
	ctx context.Context, source Source, checkers []checker, wanted func(schema.GroupKind) bool, options Options, collected *collector,
) error {
	workers := runtime.GOMAXPROCS(0)
	jobs := make(chan job, 8*workers)
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			for next := range jobs {
				if err := next.run(ctx, collected); err != nil {
					return err
				}
			}
			return nil
		})
	}
	total := 0
	for kind, count := range source.Describe().Counts {
		if wanted(kind) {
			total += count
		}
	}
	checkersOf := cached(func(kind schema.GroupKind) []checker {
		return slices.DeleteFunc(slices.Clone(checkers), func(c checker) bool { return !c.audits(kind) })
	})
	group.Go(func() error {
		defer close(jobs)
		read := 0
		return eachIn(ctx, source, options.Namespace, wanted, func(object *manifest.Object) error {
			if read++; options.Progress != nil {
				options.Progress(read, total)
			}
			if options.Namespace != "" && namespaceName(object) != options.Namespace {
				return nil
			}
			select {
			case jobs <- job{object, collected.see(object), checkersOf(object.GVK.GroupKind())}:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	return group.Wait()
}

func (j job) run(ctx context.Context, collected *collector) (err error) {
	// The command's own recovery does not reach this goroutine.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: internal error in auditing %s: %v", j.object.Source, j.object, cause)
		}
	}()
	var results []result
	var gaps []finding.Gap
	for _, c := range j.checkers {
		if b, batches := c.(batcher); batches {
			if err := b.hold(ctx, j, collected); err != nil {
				return err
			}
			continue
		}
		moreResults, moreGaps, err := c.(reviewer).review(ctx, j.object)
		if err != nil {
			return err
		}
		results, gaps = append(results, moreResults...), append(gaps, moreGaps...)
	}
	collected.add(j, results, gaps)
	return nil
}

// cached remembers a function's answers. It is not safe for concurrent use.
func cached[V any](answer func(schema.GroupKind) V) func(schema.GroupKind) V {
	answers := map[schema.GroupKind]V{}
	return func(kind schema.GroupKind) V {
		if _, found := answers[kind]; !found {
			answers[kind] = answer(kind)
		}
		return answers[kind]
	}
}
