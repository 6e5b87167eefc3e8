// Package fleet runs a job on many clusters, and judges their results together: what is ignored, what is new,
// and which Applications went nowhere.
package fleet

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/willrun/willrun/internal/limit"
)

// Limits bound the clusters that are worked on at one time.
type Limits struct {
	Parallel int
	// Memory is in bytes. A cluster that needs more runs alone.
	Memory int64
}

// Task prepares the work on one cluster, such as by connecting to it, and estimates the memory that the work needs.
type Task func() (memory int64, work func() error, err error)

// collectAbove is the size from which a cluster's garbage is worth a collection before the next one is loaded.
const collectAbove = 256 << 20

// Run starts the tasks in their order, and returns the error of each. None stops another.
func Run(ctx context.Context, limits Limits, tasks []Task) []error {
	failures := make([]error, len(tasks))
	room, slots := semaphore.NewWeighted(limits.Memory), make(chan struct{}, limits.Parallel)
	var running sync.WaitGroup
	for i, task := range tasks {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			failures[i] = recovered(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				memory, work, err := task()
				if err != nil {
					return err
				}
				share := min(memory, limits.Memory)
				if err := room.Acquire(ctx, share); err != nil {
					return err
				}
				defer room.Release(share)
				if len(tasks) > 1 {
					// Or what this cluster loads would be blamed on another's render.
					defer limit.Expect(share)()
				}
				if memory >= collectAbove && len(tasks) > 1 {
					defer runtime.GC()
				}
				return work()
			})
		})
	}
	running.Wait()
	return failures
}

// recovered keeps a panic on one cluster from ending the process.
func recovered(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = InternalError(cause)
		}
	}()
	return work()
}

// InternalError describes a recovered panic, most likely an imported library's on input that it never expected.
func InternalError(cause any) error {
	if os.Getenv("WILLRUN_DEBUG") != "" {
		return fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
	}
	return fmt.Errorf("internal error: %v\nThis is a bug in willrun. Set WILLRUN_DEBUG=1 for a trace to report", cause)
}
