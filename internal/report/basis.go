package report

import (
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

var bases = []struct {
	basis finding.Basis
	words string
}{
	{finding.OnTemplate, "its pod template"},
	{finding.OnInstalledPods, "its installed pods"},
	{finding.OnFields, "a stand-in pod made of its fields"},
}

// basisOf says what the verdict on a custom resource rests on. It is "" for any other workload.
func basisOf(w finding.Workload) string {
	var phrases []string
	for _, b := range bases {
		if slices.ContainsFunc(w.PodGroups, func(g finding.PodGroup) bool { return g.Basis == b.basis }) {
			phrases = append(phrases, b.words)
		}
	}
	if len(phrases) == 0 {
		return ""
	}
	return " (judged by " + strings.Join(phrases, " and ") + ")"
}

// standInCaveat qualifies a good result that rests on stand-in pods.
func standInCaveat(workloads []finding.Workload) string {
	count := 0
	for _, w := range workloads {
		if slices.ContainsFunc(w.PodGroups, func(g finding.PodGroup) bool { return g.Basis == finding.OnFields }) {
			count++
		}
	}
	if count == 0 {
		return ""
	}
	return "; what an operator adds to the pods of " + prose.Count(count, "custom resource") + " was not checked"
}
