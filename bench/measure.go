//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

type measurement struct {
	cpu        time.Duration
	peakBytes  int64
	violations digest
}

func (m measurement) row(s shape, program, ratio string) string {
	return fmt.Sprintf("%s\t%s\t%d\t%.1f\t%d\t%s", s, program, m.violations.count, m.cpu.Seconds(), m.peakBytes>>20, ratio)
}

// digest stands for a list of violations in any order. A child's peak memory counts its parent's on Linux,
// so the benchmark itself must stay small.
type digest struct {
	count int
	sum   uint64
}

var seed = maphash.MakeSeed()

func (d *digest) add(constraint, violator identity, message string) {
	d.count++
	d.sum += maphash.Comparable(seed, [...]string{constraint.Kind, constraint.Name, violator.Kind, violator.Namespace, violator.Name, message})
}

type identity struct{ Kind, Namespace, Name string }

// measure runs a program that writes a report, and exits with 1 if it has found violations.
func measure(output string, read func(*json.Decoder, *digest) error, program string, arguments ...string) (m measurement, err error) {
	command := exec.Command(program, arguments...)
	err = writeFile(output, func(file io.Writer) error {
		command.Stdout, command.Stderr = file, os.Stderr
		return command.Run()
	})
	if err != nil && command.ProcessState.ExitCode() != 1 {
		return m, fmt.Errorf("%s: %w", program, err)
	}
	m.cpu, m.peakBytes = command.ProcessState.UserTime()+command.ProcessState.SystemTime(), int64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It is narrower on some systems.
	if runtime.GOOS != "darwin" {
		m.peakBytes <<= 10
	}
	report, err := os.Open(output)
	if err != nil {
		return m, err
	}
	err = read(json.NewDecoder(bufio.NewReader(report)), &m.violations)
	return m, errors.Join(err, report.Close())
}

func willrunViolations(in *json.Decoder, all *digest) error {
	var report struct {
		Constraints []struct {
			identity
			Violations []struct {
				identity
				Message string
			}
		}
	}
	err := in.Decode(&report)
	for _, constraint := range report.Constraints {
		for _, violation := range constraint.Violations {
			all.add(constraint.identity, violation.identity, violation.Message)
		}
	}
	return err
}

type reference struct {
	Kind     string
	Metadata struct{ Namespace, Name string }
}

func (r reference) identity() identity {
	return identity{r.Kind, r.Metadata.Namespace, r.Metadata.Name}
}

// gatorViolations reads one result at a time, since each holds a copy of its object.
func gatorViolations(in *json.Decoder, all *digest) error {
	if _, err := in.Token(); err != nil {
		return err
	}
	for in.More() {
		var result struct {
			Msg                         string
			Constraint, ViolatingObject reference
		}
		if err := in.Decode(&result); err != nil {
			return err
		}
		all.add(result.Constraint.identity(), result.ViolatingObject.identity(), result.Msg)
	}
	return nil
}
