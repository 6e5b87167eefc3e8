//go:build unix

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const (
	ingress      = "ingress-nginx"
	nodeExporter = "prometheus-node-exporter"
	flux         = "flux2"
	release      = "demo"
	largeMiB     = 1536
)

func chart(name string) string {
	if *charts == "" {
		return "bench/chart"
	}
	return filepath.Join(*charts, name)
}

func describe(chartName string, s shape) string {
	return fmt.Sprintf("%s on %s", filepath.Base(chart(chartName)), s)
}

// commandResult is one command of willrun's, with its report.
type commandResult struct {
	measurement
	report []byte
}

func (w *workspace) willrun(command, input string, flags ...string) (r commandResult, err error) {
	arguments := []string{command, input, "-n", addonNamespace, "-o", "json"}
	if filepath.Ext(input) != ".json" {
		arguments = append(arguments, "--release", release)
	}
	if r.measurement, err = w.measure(*willrun, append(arguments, flags...)...); err == nil {
		r.report, err = os.ReadFile(w.output)
	}
	return r, err
}

func (w *workspace) check(input string, s shape, f form, flags ...string) (commandResult, error) {
	cluster, err := w.cluster(s, f)
	if err != nil {
		return commandResult{}, err
	}
	return w.willrun("check", input, append([]string{"--snapshot", cluster}, flags...)...)
}

// placed counts the pods that a check has placed in each cluster.
func (r commandResult) placed() (counts []int, err error) {
	var report struct {
		Clusters []struct{ Workloads []struct{ Placed int } }
	}
	err = json.Unmarshal(r.report, &report)
	for _, cluster := range report.Clusters {
		count := 0
		for _, workload := range cluster.Workloads {
			count += workload.Placed
		}
		counts = append(counts, count)
	}
	return counts, err
}

// checkEveryNode fails unless the chart's pods reach most nodes, so that no early refusal passes for speed.
func (w *workspace) checkEveryNode(s shape, f form) (commandResult, error) {
	r, err := w.check(chart(nodeExporter), s, f)
	if err != nil {
		return r, err
	}
	counts, err := r.placed()
	if err == nil && (len(counts) != 1 || counts[0] < s.nodes*9/10) {
		err = fmt.Errorf("%v pods were placed on %s", counts, s)
	}
	return r, err
}

func measureSmall(w *workspace) ([]figure, error) {
	s := usualShape(smallNodes)
	pairs, err := inTurn(*runs, func() (measurement, error) {
		own, err := w.check(chart(ingress), s, asStream, "--assume", *policies)
		return own.measurement, err
	}, w.templateAndTest)
	if err != nil {
		return nil, err
	}
	return []figure{medianRatio(describe(ingress, s), pairs, "helm and gator", 1.5)}, nil
}

func (w *workspace) templateAndTest() (measurement, error) {
	rendering, err := w.measure(*helm, "template", release, chart(ingress), "-n", addonNamespace)
	if err != nil {
		return rendering, err
	}
	rendered := filepath.Join(w.scratch, "rendered.yaml")
	if err := os.Rename(w.output, rendered); err != nil {
		return rendering, err
	}
	testing, err := w.measure(*gator, "test", "--filename", rendered, "--filename", *policies)
	return measurement{cpu: rendering.cpu + testing.cpu, peakBytes: max(rendering.peakBytes, testing.peakBytes)}, err
}

func measureMedium(w *workspace) ([]figure, error) {
	s := usualShape(*mediumNodes)
	own, err := w.checkEveryNode(s, asStream)
	if err != nil {
		return nil, err
	}
	lines, err := w.cluster(s, asLines)
	if err != nil {
		return nil, err
	}
	peer, err := w.measure(*jq, "empty", lines)
	if err != nil {
		return nil, err
	}
	return []figure{cpuRatio(describe(nodeExporter, s), own.measurement, "jq", peer, 1), peakMemory("the same", own.measurement, 400)}, nil
}

func measureLarge(w *workspace) ([]figure, error) {
	s := usualShape(*largeNodes)
	on := func(s shape) func() (measurement, error) {
		return func() (measurement, error) {
			r, err := w.checkEveryNode(s, asStream)
			return r.measurement, err
		}
	}
	pairs, err := inTurn(*runs, on(s), on(usualShape(max(s.nodes/10, 1))))
	if err != nil {
		return nil, err
	}
	highest := slices.MaxFunc(pairs, func(a, b pair) int { return cmp.Compare(a.own.peakBytes, b.own.peakBytes) }).own
	return []figure{
		medianRatio(describe(nodeExporter, s), pairs, "a tenth", 12), peakMemory("the same, at its highest", highest, largeMiB),
	}, nil
}

func measureLists(w *workspace) (figures []figure, err error) {
	s := usualShape(*largeNodes)
	stream, err := w.checkEveryNode(s, asStream)
	if err != nil {
		return nil, err
	}
	for _, f := range []form{asYAMLList, asJSONList} {
		list, err := w.checkEveryNode(s, f)
		if err != nil {
			return figures, err
		}
		if !bytes.Equal(list.report, stream.report) {
			return figures, fmt.Errorf("the report on the %s differs from that on the stream", f.name)
		}
		figures = append(figures, peakMemory(describe(nodeExporter, s)+", "+f.name, list.measurement, largeMiB))
	}
	return figures, nil
}

// measureFleet gives each cluster a file of its own, with nodes and policies.
func measureFleet(w *workspace) ([]figure, error) {
	nodes, err := w.cluster(shape{nodes: smallNodes, replicas: usualReplicas}, asStream)
	if err != nil {
		return nil, err
	}
	objects, nodesErr := os.ReadFile(nodes)
	rules, rulesErr := os.ReadFile(*policies)
	if err := errors.Join(nodesErr, rulesErr); err != nil {
		return nil, err
	}
	var flags []string
	for i := range max(*fleetSize, 1) {
		path := filepath.Join(w.scratch, fmt.Sprintf("cluster-%d.yaml", i))
		if err := os.WriteFile(path, slices.Concat(objects, []byte("---\n"), rules), 0o600); err != nil {
			return nil, err
		}
		flags = append(flags, "--snapshot="+path)
	}
	one, oneErr := w.willrun("check", chart(ingress), flags[0])
	all, allErr := w.willrun("check", chart(ingress), flags...)
	if err := errors.Join(oneErr, allErr); err != nil {
		return nil, err
	}
	if counts, err := all.placed(); err != nil {
		return nil, err
	} else if len(counts) != len(flags) {
		return nil, fmt.Errorf("the report has %d of %d clusters", len(counts), len(flags))
	}
	work := fmt.Sprintf("%s on %d clusters of %d nodes", filepath.Base(chart(ingress)), len(flags), smallNodes)
	return []figure{cpuRatio(work, all.measurement, "one cluster", one.measurement, 10)}, nil
}

func measureFix(w *workspace) ([]figure, error) {
	check, checkErr := w.willrun("check", chart(flux), "--snapshot", *tainted)
	fix, fixErr := w.willrun("fix", chart(flux), "--snapshot", *tainted, "--out", filepath.Join(w.scratch, "fixed"))
	if err := errors.Join(checkErr, fixErr); err != nil {
		return nil, err
	}
	if check.exitCode != 1 || fix.exitCode != 0 {
		return nil, fmt.Errorf("check should find an error and fix should cure it, but they exit with %d and %d",
			check.exitCode, fix.exitCode)
	}
	work := "fix of " + filepath.Base(chart(flux)) + " on tainted nodes"
	return []figure{cpuRatio(work, fix.measurement, "its check", check.measurement, 10)}, nil
}
