//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"os"
)

func measureAudit(w *workspace) (figures []figure, err error) {
	for _, replicas := range []int{usualReplicas, 1} {
		s := shape{nodes: smallNodes, pods: *auditPods, replicas: replicas}
		cluster, own, err := runAudit(w, s)
		if err != nil {
			return nil, err
		}
		found, err := readViolations(w.output, willrunViolations)
		if err != nil {
			return nil, err
		}
		peer, err := w.measure(*gator, "test", "--filename", cluster, "--filename", *policies, "--output", "json")
		if err != nil {
			return nil, err
		}
		if wanted, err := readViolations(w.output, gatorViolations); err != nil {
			return nil, err
		} else if found != wanted {
			return nil, fmt.Errorf("the violations differ: willrun has %d and gator %d", found.count, wanted.count)
		}
		work := fmt.Sprintf("%d pods, %d a workload, %d violations", s.pods, replicas, found.count)
		figures = append(figures, cpuRatio(work, own, "gator", peer, 0))
	}
	return figures, nil
}

func measureAuditMemory(w *workspace) ([]figure, error) {
	_, own, err := runAudit(w, shape{nodes: smallNodes, pods: *largePods, replicas: usualReplicas, secrets: *secrets})
	if err != nil {
		return nil, err
	}
	return []figure{peakMemory(fmt.Sprintf("%d pods, %d Secrets", *largePods, *secrets), own, 150)}, nil
}

func runAudit(w *workspace, s shape) (cluster string, own measurement, err error) {
	if cluster, err = w.cluster(s, asStream); err == nil {
		own, err = w.measure(*willrun, "audit", "--snapshot", cluster, "--assume", *policies, "-o", "json")
	}
	return cluster, own, err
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
	d.sum += maphash.Comparable(seed, [...]string{
		constraint.Kind, constraint.Name, violator.Kind, violator.Namespace, violator.Name, message,
	})
}

type identity struct{ Kind, Namespace, Name string }

func readViolations(path string, read func(*json.Decoder, *digest) error) (all digest, err error) {
	report, err := os.Open(path)
	if err != nil {
		return all, err
	}
	err = read(json.NewDecoder(bufio.NewReader(report)), &all)
	return all, errors.Join(err, report.Close())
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
