package heap

import (
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"unsafe"
)

// useHugePages has the kernel fill the next part of the heap 2 MiB at a time. A check otherwise spends a fifth of its time in
// page faults. Only the pages that are then used take memory. The caller sets the pace afterwards.
func useHugePages(size int) {
	debug.SetGCPercent(-1)
	// Unlike make, a Builder does not touch its memory to clear it.
	var block strings.Builder
	block.Grow(size)
	block.WriteByte(0)
	_ = syscall.Madvise(unsafe.Slice(unsafe.StringData(block.String()), size), syscall.MADV_HUGEPAGE) // A kernel without them refuses.
	runtime.GC()
}
