package atomicfile

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"testing"
)

func statOf(t *testing.T, path string) *syscall.Stat_t {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	return info.Sys().(*syscall.Stat_t)
}

func TestAFileKeepsItsOwnerGroupAndMode(t *testing.T) {
	t.Chdir(t.TempDir())
	for mode, want := range map[fs.FileMode]uint32{Shared: 0o764, Private: 0o600} {
		must(t, os.WriteFile("file", nil, 0o600), os.Chmod("file", 0o764))
		_ = os.Chown("file", 1234, 5678) // Only root can.
		before := statOf(t, "file")
		must(t, Write("file", []byte("new"), mode))
		if after := statOf(t, "file"); after.Uid != before.Uid || after.Gid != before.Gid || after.Mode&0o777 != want {
			t.Errorf("%d:%d became %d:%d, with mode %o", before.Uid, before.Gid, after.Uid, after.Gid, after.Mode)
		}
	}
}

func TestAFileKeepsItsAttributes(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("file", nil, 0o600))
	if err := syscall.Setxattr("file", "user.origin", []byte("mine"), 0); err != nil {
		t.Skip("the file system has no extended attributes")
	}
	must(t, Write("file", []byte("new"), Shared))
	if assertHolds(t, "file", "new"); attributes("file")["user.origin"] != "mine" {
		t.Error("the attribute is gone")
	}
}

// To a program, a limit on the size of files is a disk that is full.
func TestAFullDiskLeavesAFileThatIsWrittenInPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("file", []byte("the old text"), 0o600), os.Link("file", "twin"))
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	for room, text := range map[uint64]string{14: "A TEXT THAT IS LONGER", 4: "SHORTER"} {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: usual.Max}))
		err := Write("file", []byte(text), Shared)
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
		if assertHolds(t, "twin", "the old text"); err == nil {
			t.Errorf("%q fits into %d bytes", text, room)
		}
	}
}

func TestADescriptorIsAddedTo(t *testing.T) {
	t.Chdir(t.TempDir())
	log, err := os.Create("log")
	must(t, err, os.WriteFile("log", []byte("first "), 0o600))
	must(t, Write(fmt.Sprint("/dev/fd/", log.Fd()), []byte("second"), Shared), log.Close())
	assertHolds(t, "log", "first second")
}
