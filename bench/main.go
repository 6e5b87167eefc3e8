//go:build unix

// Command bench measures `willrun audit` beside gator, and fails if they disagree. docs/speed.md describes it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"
)

var (
	willrun   = flag.String("willrun", "bin/willrun", "the willrun program")
	gator     = flag.String("gator", ".tools/gator", "the gator program")
	policies  = flag.String("policies", "bench/policies.yaml", "a file of templates and constraints")
	generator = flag.String("generator", "", "a program that writes the cluster in place of the built-in one; it is given --pods, --replicas and --secrets")
	pods      = flag.Int("pods", 5000, "pods in the runs beside gator; 0 skips them")
	largePods = flag.Int("large-pods", 150000, "pods in the run for memory; 0 skips it")
	secrets   = flag.Int("secrets", 500, "Secrets of 250 KiB in the run for memory")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	folder, err := os.MkdirTemp("", "willrun-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	rows := []string{"cluster\tprogram\tviolations\tCPU s\tpeak RSS MiB\tCPU against gator"}
	for _, s := range []shape{{pods: *pods, replicas: 10}, {pods: *pods, replicas: 1}, {pods: *largePods, replicas: 10, secrets: *secrets}} {
		if s.pods == 0 {
			continue
		}
		more, err := measureShape(folder, s, s.pods == *pods && s.secrets == 0)
		if err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
		rows = append(rows, more...)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, strings.Join(rows, "\n")+"\n"); err != nil {
		return err
	}
	return table.Flush()
}

func (s shape) String() string {
	return fmt.Sprintf("%d pods, %d a workload, %d Secrets", s.pods, s.replicas, s.secrets)
}

func measureShape(folder string, s shape, besideGator bool) (rows []string, err error) {
	fmt.Fprintln(os.Stderr, "measuring", s)
	cluster, output := filepath.Join(folder, "cluster.yaml"), filepath.Join(folder, "report.json")
	if err := writeFile(cluster, s.generate); err != nil {
		return nil, err
	}
	own, err := measure(output, willrunViolations, *willrun, "audit", "--snapshot", cluster, "--assume", *policies, "-o", "json")
	if err != nil || !besideGator {
		return []string{own.row(s, "willrun", "")}, err
	}
	peer, err := measure(output, gatorViolations, *gator, "test", "--filename", cluster, "--filename", *policies, "--output", "json")
	if err != nil {
		return nil, err
	}
	if own.violations != peer.violations {
		return nil, fmt.Errorf("the violations differ: willrun has %d and gator %d", own.violations.count, peer.violations.count)
	}
	return []string{peer.row(s, "gator", ""), own.row(s, "willrun", fmt.Sprintf("1/%.1f", peer.cpu.Seconds()/own.cpu.Seconds()))}, nil
}

func (s shape) generate(to io.Writer) error {
	if *generator == "" {
		return s.write(to)
	}
	words := append(strings.Fields(*generator), fmt.Sprint("--pods=", s.pods), fmt.Sprint("--replicas=", s.replicas), fmt.Sprint("--secrets=", s.secrets))
	command := exec.Command(words[0], words[1:]...)
	command.Stdout, command.Stderr = to, os.Stderr
	return command.Run()
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
