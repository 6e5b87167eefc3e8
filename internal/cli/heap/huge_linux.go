package heap

import (
	"runtime"
	"runtime/debug"
	"syscall"
)

// useHugePages has the kernel fill the start of the heap 2 MiB at a time. A short check otherwise spends a fifth of its time in
// page faults. Only the pages that are then used take memory.
func useHugePages() {
	debug.SetGCPercent(-1)                                                 // The caller sets the pace afterwards.
	_ = syscall.Madvise(make([]byte, leastGarbage), syscall.MADV_HUGEPAGE) // A kernel without them just refuses.
	runtime.GC()
}
