package helm

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/willrun/willrun/internal/finding"
)

// Ahead renders on other cores the charts whose turn is about to come. An application may depend on all that came before it, so
// such a render is a guess, and is used only if the job turns out to be the same. Its methods are for one goroutine.
type Ahead struct {
	ctx     context.Context
	cores   *semaphore.Weighted
	guesses map[finding.Object]guess
	// Renders counts the charts whose turn has come.
	Renders int
}

type guess struct {
	digest jobDigest
	render func() (*Rendered, error)
}

// NewAhead returns one that starts nothing once ctx has ended.
func NewAhead(ctx context.Context, cores *semaphore.Weighted) *Ahead {
	return &Ahead{ctx: ctx, cores: cores, guesses: map[finding.Object]guess{}}
}

var errLookedUp = errors.New("only a render in its turn may look at the cluster")

func (a *Ahead) start(job Job) {
	job = job.withAppliedCRDs()
	digest, err := digestOf(job)
	if err != nil {
		return
	}
	values, _ := MergeLayers(job.Layers) // The digest has merged them.
	var lookedUp atomic.Bool
	if job.Target.Lookup != nil {
		job.Target.Lookup = func(_, _, _, _ string) (map[string]any, error) {
			lookedUp.Store(true)
			return nil, errLookedUp
		}
	}
	render := sync.OnceValues(func() (*Rendered, error) {
		if rendered, err := job.run(values); !lookedUp.Load() || job.exceeded() != nil {
			return rendered, err
		}
		return nil, errLookedUp
	})
	a.guesses[job.Owner] = guess{digest, render}
	go func() {
		defer func() { _ = recover() }() // Whoever takes the render panics in the same way.
		if a.cores.Acquire(a.ctx, 1) == nil {
			defer a.cores.Release(1)
			_, _ = render()
		}
	}()
}

// run is Job.run. Ahead may be nil.
func (a *Ahead) run(job Job, values map[string]any) (*Rendered, error) {
	if a == nil {
		return job.run(values)
	}
	a.Renders++
	guessed, isGuessed := a.guesses[job.Owner]
	if !isGuessed {
		return job.run(values)
	}
	delete(a.guesses, job.Owner)
	if digest, err := digestOf(job); err == nil && digest == guessed.digest {
		if rendered, err := guessed.render(); !errors.Is(err, errLookedUp) {
			return rendered, err
		}
	}
	return job.run(values)
}
