package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/spf13/cobra"
)

// Garbage may gather up to leastGarbage or garbagePercent of what is in use, whichever is more. Go's default, as much
// again as is in use, has a small run collect every few milliseconds, and doubles the memory of a large cluster.
const (
	leastGarbage   = 64 << 20
	garbagePercent = 40
	// A large heap misses the processor's caches, so each byte costs more to mark. It is collected less often.
	largeHeap           = 192 << 20
	largeGarbagePercent = 60
)

// paceCollector leaves a user's GOGC alone, and audit, which has a tighter rule of its own.
func paceCollector(cmd *cobra.Command, _ []string) {
	if os.Getenv("GOGC") == "" && cmd.Name() != "audit" {
		adjustPace(struct{}{})
	}
}

// adjustPace runs again after each collection.
func adjustPace(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	const smallestHeap = 4 << 20 // The runtime's own.
	if inUse := max(live[0].Value.Uint64(), smallestHeap); inUse < largeHeap {
		debug.SetGCPercent(max(garbagePercent, int(100*leastGarbage/inUse)))
	} else {
		debug.SetGCPercent(largeGarbagePercent)
	}
	runtime.AddCleanup(new(*byte), adjustPace, struct{}{})
}
