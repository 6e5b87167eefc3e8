package audit

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// releaseProgram unmaps the unchanged pages of the program's own file. They are most of the resident memory,
// and each phase (starting, compiling, evaluating, writing) needs only part of them.
// The kernel maps back what is used.
func releaseProgram() {
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	unchanged := false
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			unchanged = err == nil && !strings.Contains(fields[1], "w") && strings.HasSuffix(line, " "+program+"\n")
		case fields[0] == "Anonymous:" || fields[0] == "Swap:":
			// The loader has written to such a mapping, and the file does not have those bytes.
			unchanged = unchanged && fields[1] == "0"
		case fields[0] == "VmFlags:" && unchanged: // A mapping's last line.
			splitMapping(start, end)
			for _, advice := range []uintptr{syscall.MADV_NOHUGEPAGE, syscall.MADV_DONTNEED} {
				_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, advice)
			}
		}
	}
}

// splitMapping cuts a mapping into pieces, by giving every other one a flag that changes nothing else. A kernel that has
// the file in pages of 2 MiB maps a whole one at the first touch, but never past the end of a mapping.
func splitMapping(start, end uintptr) {
	const (
		piece = 256 << 10
		// dontDump is MADV_DONTDUMP. A core dump leaves out a file's unchanged pages anyway.
		dontDump = 16
	)
	for at := (start + 2*piece - 1) &^ (2*piece - 1); at+piece <= end; at += 2 * piece {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, at, piece, dontDump)
	}
}
