package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/spf13/cobra"
)

// A garbageRule says how many bytes of garbage may gather beside the heap that is in use. Go's default, as much again
// as is in use, has a small run collect every few milliseconds, and doubles the memory of a large cluster.
type garbageRule func(inUse int64) int64

// saveTime lets a large heap triple, since each of its bytes misses the processor's caches and costs more to mark.
// The bound leaves the largest cluster under 1.5 GiB.
func saveTime(inUse int64) int64 {
	const least, largeHeap, bound = 64 << 20, 192 << 20, 1200 << 20
	garbage := int64(least)
	if inUse >= largeHeap {
		garbage = min(2*inUse, bound-inUse)
	}
	return max(garbage, inUse*2/5)
}

// saveMemory is for audit, which runs in a pod with a small limit.
func saveMemory(inUse int64) int64 { return max(14<<20, inUse/3) }

// paceCollector leaves a user's GOGC alone.
func paceCollector(cmd *cobra.Command, _ []string) {
	switch {
	case os.Getenv("GOGC") != "":
	case cmd.Name() == "audit":
		adjustPace(saveMemory)
	default:
		adjustPace(saveTime)
	}
}

// adjustPace runs again after each collection.
func adjustPace(garbage garbageRule) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	const smallestHeap = 4 << 20 // The runtime's own.
	inUse := max(int64(live[0].Value.Uint64()), smallestHeap)
	debug.SetGCPercent(int(100 * garbage(inUse) / inUse))
	runtime.AddCleanup(new(*byte), adjustPace, garbage)
}
