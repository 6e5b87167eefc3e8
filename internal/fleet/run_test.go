package fleet

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestRunKeepsWithinItsLimits(t *testing.T) {
	limits := Limits{Parallel: 3, Memory: 100}
	var held, working atomic.Int64
	var tasks []Task
	for _, memory := range []int64{10, 60, 60, 500, 10, 10, 10, 10, 10, 90} {
		tasks = append(tasks, func() (int64, func() error, error) {
			return memory, func() error {
				total, count := held.Add(memory), working.Add(1)
				defer held.Add(-memory)
				defer working.Add(-1)
				for range 100 {
					runtime.Gosched()
				}
				if total > max(limits.Memory, memory) || count > int64(limits.Parallel) {
					return errors.New("too much at once")
				}
				return nil
			}, nil
		})
	}
	if err := errors.Join(Run(t.Context(), limits, tasks)...); err != nil {
		t.Error(err)
	}
}

func TestRunWorksConcurrentlyAndKeepsFailuresApart(t *testing.T) {
	var meeting sync.WaitGroup
	meeting.Add(2)
	meet := func() (int64, func() error, error) {
		return 1, func() error { meeting.Done(); meeting.Wait(); return nil }, nil
	}
	failures := Run(t.Context(), Limits{Parallel: 2, Memory: 2}, []Task{
		func() (int64, func() error, error) { return 0, nil, errors.New("unreachable") },
		func() (int64, func() error, error) { return 2, func() error { panic("boom") }, nil },
		meet, meet,
	})
	if failures[0].Error() != "unreachable" || !strings.HasPrefix(failures[1].Error(), "internal error: boom") ||
		errors.Join(failures[2:]...) != nil {
		t.Errorf("got %v", failures)
	}
}

func TestCompressedSnapshotCountsAsItsText(t *testing.T) {
	text, folder := bytes.Repeat([]byte("kind: Pod\n"), 10_000), t.TempDir()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(text)
	err = errors.Join(err, writer.Close(), os.WriteFile(filepath.Join(folder, "a.gz"), packed.Bytes(), 0o600),
		os.WriteFile(filepath.Join(folder, "b"), text, 0o600))
	if want := int64(memoryPerCluster + 2*len(text)*memoryPerByte); err != nil || SnapshotMemory(folder) != want {
		t.Errorf("got %d (%v), want %d", SnapshotMemory(folder), err, want)
	}
}
