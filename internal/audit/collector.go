package audit

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/scrub"
)

// collector takes results in any order.
type collector struct {
	// identities holds a hash of each object's, by sequence. Only one goroutine calls see.
	identities []uint64
	seed       maphash.Seed
	scrubbing  *scrubbing

	mutex sync.Mutex
	gaps  map[finding.Gap]bool
}

func newCollector(scrubber *scrub.Scrubber) *collector {
	return &collector{seed: maphash.MakeSeed(), scrubbing: &scrubbing{scrubber: scrubber}, gaps: map[finding.Gap]bool{}}
}

// see returns an object's sequence.
func (c *collector) see(object *manifest.Object) int {
	sequence, hash := len(c.identities), maphash.Comparable(c.seed, identify(object))
	if object.Name == "" {
		hash = maphash.Comparable(c.seed, sequence)
	}
	c.identities = append(c.identities, hash)
	return sequence
}

func (c *collector) add(j job, results []result, gaps []finding.Gap) {
	if len(results) == 0 && len(gaps) == 0 {
		return
	}
	next := entry{sequence: j.sequence, kind: j.object.GVK.Kind, name: j.object.Name}
	next.ownerKind, next.ownerName = ownerOf(j.object)
	owner := finding.Object{Kind: next.ownerKind, Namespace: j.object.Namespace, Name: next.ownerName}
	gaps = c.scrubbing.scrub(j.object, owner, results, gaps)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, gap := range gaps {
		c.gaps[gap] = true
	}
	for _, r := range results {
		next.text = r.text
		r.constraint.add(j.object.Namespace, next)
	}
}

func ownerOf(object *manifest.Object) (kind, name string) {
	owner := gjson.GetBytes(object.JSON, "metadata.ownerReferences.#(controller==true)")
	kind, name = owner.Get("kind").Str, owner.Get("name").Str
	switch kind {
	case "Node":
		// A node is named as the owner of its static pods, which are workloads of their own.
		return "", ""
	case "ReplicaSet":
		// A Deployment names each ReplicaSet after itself and the hash that it labels the pods with.
		hash := gjson.GetBytes(object.JSON, "metadata.labels.pod-template-hash").Str
		if deployment, found := strings.CutSuffix(name, "-"+hash); found && hash != "" {
			return "Deployment", deployment
		}
	}
	return kind, name
}

// replaced returns the sequences of the objects that came again later, as they do where dumps overlap.
func (c *collector) replaced() map[int]bool {
	order := make([]int32, len(c.identities))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(c.identities[a], c.identities[b]), cmp.Compare(a, b)) })
	replaced := map[int]bool{}
	for i := 1; i < len(order); i++ {
		if c.identities[order[i-1]] == c.identities[order[i]] {
			replaced[int(order[i-1])] = true
		}
	}
	return replaced
}

func (c *collector) finish(report *Report) {
	replaced := c.replaced()
	report.Objects = len(c.identities) - len(replaced)
	if len(replaced) > 0 {
		for _, constraint := range report.Constraints {
			constraint.drop(replaced)
		}
	}
	others := finding.Cluster{Findings: report.Findings, Gaps: report.Gaps}
	for gap := range c.gaps {
		others.Gaps = append(others.Gaps, gap)
	}
	others.Finish()
	report.Findings, report.Gaps = others.Findings, others.Gaps
}
