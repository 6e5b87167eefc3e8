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
)

// A large heap misses the processor's caches, so each byte costs more to mark. It may triple between two collections
// as long as it stays within roomyHeap, which leaves the largest cluster under 1.5 GiB.
const (
	largeHeap = 192 << 20
	roomyHeap = 1200 << 20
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
	inUse, garbage := max(int64(live[0].Value.Uint64()), smallestHeap), int64(leastGarbage)
	if inUse >= largeHeap {
		garbage = min(2*inUse, roomyHeap-inUse)
	}
	debug.SetGCPercent(max(garbagePercent, int(100*garbage/inUse)))
	runtime.AddCleanup(new(*byte), adjustPace, struct{}{})
}
