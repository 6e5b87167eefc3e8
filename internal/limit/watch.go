package limit

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// Go cannot end a goroutine, so work that runs away goes on until the process ends, whoever started it.
var onRunaway atomic.Pointer[context.CancelCauseFunc]

// Supervise returns the context of the whole process, which ends with the error of the first work that runs away.
func Supervise(ctx context.Context) context.Context {
	ctx, stop := context.WithCancelCause(ctx)
	onRunaway.Store(&stop)
	// Past this Go crashes, and endless recursion must not get there before the message is out.
	debug.SetMaxStack(2_000_000_000)
	return ctx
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

// Run returns the work's result, or leaves the work behind and returns the limit that it has passed.
func Run[T any](watch *Watch, work func() (T, error)) (T, error) {
	type outcome struct {
		result T
		err    error
		crash  any
	}
	start, done := memoryInUse(), make(chan outcome, 1)
	go func() {
		var ended outcome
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
			if stop := onRunaway.Load(); stop != nil {
				(*stop)(err)
			}
			var none T
			return none, err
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
