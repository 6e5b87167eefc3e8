//go:build unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type measurement struct {
	cpu time.Duration
	// peakBytes is anonymous memory, which is what counts against a pod's limit.
	peakBytes int64
	exitCode  int
}

func (m measurement) String() string {
	return fmt.Sprintf("%.2f s, %d MiB", m.cpu.Seconds(), m.peakBytes>>20)
}

// repeatedBelow is the CPU time under which one run is too noisy.
const repeatedBelow = 3 * time.Second

// measure returns the median run of a program, whose standard output is then in w.output.
func (w *workspace) measure(program string, arguments ...string) (measurement, error) {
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

// pair is a measurement with the one that it is compared with.
type pair struct{ own, peer measurement }

func (p pair) ratio() float64 { return p.own.cpu.Seconds() / p.peer.cpu.Seconds() }

// inTurn measures two pieces of work by turns, so that a slow spell of the machine falls on both. It sorts the pairs by ratio.
func inTurn(count int, own, peer func() (measurement, error)) (pairs []pair, err error) {
	for range max(count, 1) {
		first, ownErr := own()
		second, peerErr := peer()
		if err := errors.Join(ownErr, peerErr); err != nil {
			return nil, err
		}
		pairs = append(pairs, pair{first, second})
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.ratio(), b.ratio()) })
	return pairs, nil
}

// medianRatio is the figure of the median pair, with the range of all.
func medianRatio(work string, pairs []pair, beside string, most float64) figure {
	work = fmt.Sprintf("%s (%.2fx to %.2fx in %d pairs)", work, pairs[0].ratio(), pairs[len(pairs)-1].ratio(), len(pairs))
	return cpuRatio(work, pairs[len(pairs)/2].own, beside, pairs[len(pairs)/2].peer, most)
}

// measureOnce accepts the exit codes by which willrun and gator say what they have found.
func (w *workspace) measureOnce(command *exec.Cmd) (m measurement, err error) {
	if command.Dir = w.folder; command.Dir != "" {
		// A relative path to the program is from here.
		if command.Path, err = filepath.Abs(command.Path); err != nil {
			return m, err
		}
	}
	command.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(w.scratch, "no-kubeconfig"))
	err = writeFile(w.output, func(file io.Writer) error {
		command.Stdout, command.Stderr = file, os.Stderr
		if err := command.Start(); err != nil {
			return err
		}
		peak := watchMemory(command.Process.Pid)
		defer func() { m.peakBytes = peak() }()
		return command.Wait()
	})
	state, judges := command.ProcessState, command.Args[0] == *willrun || command.Args[0] == *gator
	if err != nil && (!judges || state.ExitCode() != 1 && state.ExitCode() != 3) {
		return m, err
	}
	m.cpu, m.exitCode = state.UserTime()+state.SystemTime(), state.ExitCode()
	return m, nil
}

// watchMemory samples a process's anonymous memory until peak is called. The kernel keeps a peak only of all resident
// pages, which include those of the program's file. Outside Linux the result is 0.
func watchMemory(pid int) (peak func() int64) {
	stop, result := make(chan struct{}), make(chan int64)
	go func() {
		var highest int64
		for ticks := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-stop:
				result <- highest
				return
			case <-ticks:
				highest = max(highest, anonymousMemory(pid))
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-result
	}
}

// anonymousMemory is 0 for a process that has ended.
func anonymousMemory(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	var kibibytes int64
	_, _ = fmt.Sscan(rest, &kibibytes)
	return kibibytes << 10
}
