package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/willrun/willrun/internal/finding"
)

// occurrence is a finding on one cluster.
type occurrence struct {
	*finding.Finding
	cluster *finding.Cluster
}

// cause is one thing to mend, with every object and cluster that it holds for. The first occurrence speaks for all.
type cause struct {
	occurrence
	all []occurrence
}

// subject is an object, as it is written in one place, with the clusters on which a cause holds for it.
type subject struct {
	occurrence
	clusters []*finding.Cluster
}

var figures = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[ (])\d[\d.]*[A-Za-z]{0,2}\b`) })

// withoutNodes is what a finding about some nodes says, whichever they are: their reasons, or else the message without their names.
// The reasons are on one of the object's findings.
func withoutNodes(found finding.Finding, reasons []finding.NodeReasons) string {
	isOwn := map[string]bool{}
	for _, node := range found.Nodes {
		isOwn[node] = true
	}
	var texts []string
	for _, group := range reasons {
		if slices.ContainsFunc(group.Nodes, func(node string) bool { return isOwn[node] }) {
			texts = append(texts, group.Reasons...)
		}
	}
	if texts != nil && found.Stage == finding.Schedule {
		slices.Sort(texts)
		return strings.Join(slices.Compact(texts), "\n")
	}
	words := strings.FieldsFunc(found.Message, func(r rune) bool { return strings.ContainsRune(" ,;()", r) })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return isOwn[word] }), " ")
}

// causesOf groups the findings of all clusters: what stands first, then the worst, then the most widespread.
func causesOf(clusters []*finding.Cluster) []*cause {
	// alike is the same fault of the same object, where each cluster has figures of its own.
	type alike struct {
		causeKey
		fingerprint string
	}
	var causes []*cause
	byKey, byLikeness := map[causeKey]*cause{}, map[alike]*cause{}
	for _, c := range clusters {
		roots := rootCauses(c.Findings)
		reasons := map[finding.Object][]finding.NodeReasons{}
		for _, found := range roots {
			reasons[found.Object] = append(reasons[found.Object], found.Reasons...)
		}
		for i := range roots {
			found := occurrence{&roots[i], c}
			key := keyOf(roots[i])
			if len(found.Nodes) > 0 {
				key.message = withoutNodes(roots[i], reasons[found.Object])
			}
			likeness := alike{key, found.Fingerprint}
			likeness.message = figures().ReplaceAllString(key.message, "$1")
			likeness.advice = figures().ReplaceAllString(key.advice, "$1")
			shared := byKey[key]
			if like := byLikeness[likeness]; shared == nil && like != nil && like.all[len(like.all)-1].cluster != c {
				shared = like
			}
			if shared == nil {
				shared = &cause{occurrence: found}
				causes = append(causes, shared)
			}
			shared.all = append(shared.all, found)
			byKey[key], byLikeness[likeness] = shared, cmp.Or(byLikeness[likeness], shared)
		}
	}
	slices.SortStableFunc(causes, func(a, b *cause) int {
		return cmp.Or(
			cmp.Compare(a.Suppressed.By, b.Suppressed.By),
			finding.CompareSeverities(a.Severity, b.Severity),
			len(b.clusters())-len(a.clusters()),
		)
	})
	return causes
}

// clusters are in the report's order, as the occurrences are.
func (c *cause) clusters() (clusters []*finding.Cluster) {
	for _, found := range c.all {
		if len(clusters) == 0 || clusters[len(clusters)-1] != found.cluster {
			clusters = append(clusters, found.cluster)
		}
	}
	return clusters
}

func (c *cause) subjects() (subjects []*subject) {
	type identity struct {
		finding.Object
		finding.Location
	}
	seen := map[identity]*subject{}
	for _, found := range c.all {
		key := identity{found.Object, found.Location}
		if seen[key] == nil {
			seen[key] = &subject{occurrence: found}
			subjects = append(subjects, seen[key])
		}
		if s := seen[key]; !slices.Contains(s.clusters, found.cluster) {
			s.clusters = append(s.clusters, found.cluster)
		}
	}
	return subjects
}

// varies reports whether some occurrence has other nodes or figures than the one that speaks.
func (c *cause) varies() bool {
	return slices.ContainsFunc(c.all, func(o occurrence) bool { return o.Message != c.Message })
}

// onItsCluster returns the occurrences on the cluster of the one that speaks.
func (c *cause) onItsCluster() (findings []finding.Finding) {
	for _, found := range c.all {
		if found.cluster == c.cluster {
			findings = append(findings, *found.Finding)
		}
	}
	return findings
}
