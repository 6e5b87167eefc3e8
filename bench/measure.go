//go:build unix

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

type measurement struct {
	cpu       time.Duration
	peakBytes int64
	exitCode  int
}

func (m measurement) String() string {
	return fmt.Sprintf("%.2f s, %d MiB", m.cpu.Seconds(), m.peakBytes>>20)
}

// repeatedBelow is the CPU time under which one run is too noisy.
const repeatedBelow = 3 * time.Second

// measure returns the median run of a program, whose standard output is then in w.output.
func (w *workshop) measure(program string, arguments ...string) (measurement, error) {
	var all []measurement
	for len(all) == 0 || len(all) < *runs && all[0].cpu < repeatedBelow {
		m, err := w.measureOnce(exec.Command(program, arguments...))
		if err != nil {
			return m, fmt.Errorf("%s: %w", program, err)
		}
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b measurement) int { return cmp.Compare(a.cpu, b.cpu) })
	return all[len(all)/2], nil
}

// measureOnce accepts the exit codes by which willrun and gator say what they have found.
func (w *workshop) measureOnce(command *exec.Cmd) (m measurement, err error) {
	command.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(w.scratch, "no-kubeconfig"))
	err = writeFile(w.output, func(file io.Writer) error {
		command.Stdout, command.Stderr = file, os.Stderr
		return command.Run()
	})
	state, judges := command.ProcessState, command.Args[0] == *willrun || command.Args[0] == *gator
	if err != nil && (!judges || state.ExitCode() != 1 && state.ExitCode() != 3) {
		return m, err
	}
	m.cpu, m.peakBytes = state.UserTime()+state.SystemTime(), int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It is narrower on some systems.
	m.exitCode = state.ExitCode()
	if runtime.GOOS != "darwin" {
		m.peakBytes <<= 10
	}
	return m, nil
}
