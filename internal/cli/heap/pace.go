// Package heap sets when the process collects its garbage. It imports next to nothing, so that Go
// initialises it before the libraries, which allocate 20 MB as they start.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

func init() {
	if os.Getenv("GOGC") == "" {
		useHugePages(leastGarbage)
		setPace(SaveTime)
	}
}

const (
	leastGarbage = 160 << 20
	// mostHeap leaves the largest cluster under 1.5 GiB.
	mostHeap = 1200 << 20
)

// expected is a size that the heap will reach, so that a collection before then would find little.
var expected atomic.Int64

// Prepare gets ready, under SaveTime, for work that will take at least so many bytes. Nothing else may be at work.
func Prepare(bytes int64) {
	if bytes > leastGarbage && os.Getenv("GOGC") == "" {
		expected.Store(min(bytes, mostHeap))
		useHugePages(int(min(bytes+bytes/4, mostHeap)))
		setPace(SaveTime)
	}
}

// A Rule says how many bytes of garbage may gather beside the heap that is in use. Go's default, as much again
// as is in use, has a small run collect every few milliseconds, and doubles the memory of a large cluster.
type Rule func(inUse int64) int64

// SaveTime lets a large heap triple, since each of its bytes misses the processor's caches and costs more to mark.
func SaveTime(inUse int64) int64 {
	const largeHeap = 192 << 20
	garbage := int64(leastGarbage)
	if inUse >= largeHeap {
		garbage = min(2*inUse, mostHeap-inUse)
	}
	return max(garbage, inUse*2/5, expected.Load()-inUse)
}

// SaveMemory is for audit, which runs in a pod with a small limit.
func SaveMemory(inUse int64) int64 { return max(14<<20, inUse/3) }

// Pace applies a rule now and after each collection. It leaves a user's GOGC alone.
func Pace(garbage Rule) {
	if os.Getenv("GOGC") == "" {
		setPace(garbage)
		runtime.AddCleanup(new(*byte), Pace, garbage)
	}
}

func setPace(garbage Rule) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	const smallestHeap = 4 << 20 // The runtime's own.
	inUse := int64(samples[0].Value.Uint64())
	// Go takes its percentage of the global variables too.
	debug.SetGCPercent(int(100 * garbage(inUse) / max(inUse+int64(samples[1].Value.Uint64()), smallestHeap)))
}
