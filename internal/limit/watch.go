package limit

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// runaway is the error of work that was left behind.
type runaway struct{ error }

func (r runaway) Unwrap() error { return r.error }

// Runaway returns the error of Run that is wrapped in err, or nil. Go cannot end a goroutine, so that work still runs
// and may still take memory. Only the end of the process stops it.
func Runaway(err error) error {
	if cause, found := errors.AsType[runaway](err); found {
		return cause
	}
	return nil
}

const (
	tick = 20 * time.Millisecond
	// mostStack is reached only by recursion that does not end.
	mostStack = 128 << 20
)

// Watch holds work that cannot be cancelled, such as a template's, to RenderTime and Memory.
type Watch struct {
	// What names the work in a message, such as "the render of chart web".
	What    string
	waiting atomic.Int32
}

// Pause stops the clock while the work waits for something with a limit of its own, such as a server.
func (w *Watch) Pause() (resume func()) {
	w.waiting.Add(1)
	return func() { w.waiting.Add(-1) }
}

// Run returns the work's result, or leaves the work behind and returns the limit that it has passed, as a Runaway.
func Run[T any](watch *Watch, work func() (T, error)) (T, error) {
	type returned struct {
		result T
		err    error
		crash  any
	}
	running.Add(1)
	defer running.Add(-1)
	start := memoryInUse()
	done := make(chan returned, 1)
	go func() {
		var ended returned
		defer func() {
			ended.crash = recover()
			done <- ended
		}()
		ended.result, ended.err = work()
	}()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	// Ticks are counted, so a process that is suspended or starved loses no time.
	for left := RenderTime.Duration(); ; {
		select {
		case ended := <-done:
			if ended.crash != nil {
				panic(ended.crash)
			}
			return ended.result, ended.err
		case <-ticker.C:
		}
		if watch.waiting.Load() == 0 {
			left -= tick
		}
		if err := watch.overrun(start, left); err != nil {
			var none T
			return none, runaway{err}
		}
	}
}

func (w *Watch) overrun(start memory, left time.Duration) error {
	if left < 0 {
		return fmt.Errorf("%w. Look for a loop", RenderTime.Exceeded(w.What))
	}
	if memoryInUse().stacks-start.stacks > mostStack {
		return Exceeded("%s was stopped at the limit of recursion: something calls or contains itself", w.What)
	}
	if start.outgrown() {
		return Exceeded("%s was stopped at the memory limit of %s. Look for a loop, or for aliases of aliases", w.What, Size(Memory))
	}
	return nil
}

// UnlessDone stops waiting for a call that takes no context, such as one of Helm's.
func UnlessDone[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
