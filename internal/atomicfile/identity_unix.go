//go:build linux || darwin

package atomicfile

import (
	"io/fs"
	"maps"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func hasHardLinks(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// takeOwner gives a file the owner and group of another, and reports whether it could.
func takeOwner(file *os.File, of fs.FileInfo) bool {
	stat := of.Sys().(*syscall.Stat_t)
	return file.Chown(int(stat.Uid), int(stat.Gid)) == nil
}

// haveSameAttributes compares extended attributes, which hold Linux's access lists and SELinux's labels.
func haveSameAttributes(a, b string) bool { return maps.Equal(attributes(a), attributes(b)) }

func attributes(path string) map[string]string {
	buffer := make([]byte, 64<<10) // Linux has no longer list or value.
	length, _ := unix.Listxattr(path, buffer)
	found := map[string]string{}
	for name := range strings.SplitSeq(string(buffer[:max(length, 0)]), "\x00") {
		if length, err := unix.Getxattr(path, name, buffer); err == nil {
			found[name] = string(buffer[:length])
		}
	}
	return found
}
