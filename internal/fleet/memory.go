package fleet

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
)

// The estimates of what a check needs allow for the garbage collector, and for dumps that share little between pods.
const (
	memoryPerCluster = 32 << 20
	memoryPerByte    = 4
	memoryPerPod     = 32 << 10
)

// LiveMemory estimates what the work on a live cluster needs.
func LiveMemory(pods int64) int64 { return memoryPerCluster + pods*memoryPerPod }

// SnapshotMemory estimates what the work on a snapshot's file or folder needs.
func SnapshotMemory(path string) int64 { return memoryPerCluster + SnapshotSize(path)*memoryPerByte }

// SnapshotSize is the length of a snapshot's text. Whoever loads it reports any fault.
func SnapshotSize(path string) (text int64) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	_ = filepath.WalkDir(path, func(file string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			text += textSize(file, info.Size())
		}
		return nil
	})
	return text
}

// textSize reads the unpacked size of a gzip file from its trailer, which holds it modulo 4 GiB.
func textSize(path string, size int64) int64 {
	file, err := os.Open(path)
	if err != nil {
		return size
	}
	defer func() { _ = file.Close() }()
	var magic [2]byte
	var trailer [4]byte
	_, _ = file.ReadAt(magic[:], 0)
	if _, err := file.ReadAt(trailer[:], size-4); err != nil || magic != [2]byte{0x1f, 0x8b} {
		return size
	}
	const leastRatio = 5
	return max(int64(binary.LittleEndian.Uint32(trailer[:])), size*leastRatio)
}
