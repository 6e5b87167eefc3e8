package limit

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// memory is that of the whole process, since Go does not count it by goroutine.
type memory struct{ heap, stacks int64 }

func memoryInUse() memory {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return memory{int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())}
}

var expected atomic.Int64

// running counts the calls of Run. Each has its own allowance, up to a few, so that one that runs away cannot take all of them.
var running atomic.Int64

const mostAllowances = 4

// Expect tells of memory that other work may take meanwhile, such as loading the next cluster of a fleet.
func Expect(bytes int64) (done func()) {
	expected.Add(bytes)
	return func() { expected.Add(-bytes) }
}

// outgrown reports whether the process holds Memory more than twice what it did, beyond what is expected.
func (before memory) outgrown() bool {
	most := 2*before.heap + Memory*min(max(running.Load(), 1), mostAllowances) + expected.Load()
	if memoryInUse().heap <= most {
		return false
	}
	runtime.GC() // It may all be garbage.
	return memoryInUse().heap > most
}

// OnGrowth calls abort if the process outgrows Memory before the context ends. It is for work that can be cancelled,
// and costs next to nothing where that is over within a tick.
func OnGrowth(ctx context.Context, abort func()) (stop func() bool) {
	return time.AfterFunc(tick, func() {
		for start := memoryInUse(); ctx.Err() == nil; time.Sleep(tick) {
			if start.outgrown() {
				abort()
				return
			}
		}
	}).Stop
}
