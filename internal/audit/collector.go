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
)

// A large cluster has hundreds of thousands of violations. Each is two pointers, to parts that many share.
type stored struct {
	object *offender
	text   *text
}

type text struct{ action, message, explanation string }

type offender struct {
	*family
	name     string
	sequence int
}

// family is what the replicas of a workload have in common.
type family struct {
	kind, namespace string
	// owner is empty for an object that has no controller.
	ownerKind, ownerName string
}

// collector takes results in any order.
type collector struct {
	// latest and replaced are used by the one goroutine that calls see.
	latest   map[uint64]int32
	replaced map[int]bool
	seed     maphash.Seed

	mutex    sync.Mutex
	texts    pool[text]
	families pool[family]
	gaps     map[finding.Gap]bool
}

func newCollector() *collector {
	return &collector{latest: map[uint64]int32{}, replaced: map[int]bool{}, seed: maphash.MakeSeed(), gaps: map[finding.Gap]bool{}}
}

// see counts an object. Where dumps overlap, it replaces an earlier one of the same identity.
func (c *collector) see(object *manifest.Object, sequence int) {
	key := maphash.Comparable(c.seed, identify(object))
	if object.Name == "" {
		key = maphash.Comparable(c.seed, sequence)
	}
	if earlier, found := c.latest[key]; found {
		c.replaced[int(earlier)] = true
	}
	c.latest[key] = int32(sequence)
}

func (c *collector) add(j job, results []result, gaps []finding.Gap) {
	if len(results) == 0 && len(gaps) == 0 {
		return
	}
	shared := familyOf(j.object)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, gap := range gaps {
		c.gaps[gap] = true
	}
	object := &offender{family: c.families.share(shared), name: j.object.Name, sequence: j.sequence}
	for _, r := range results {
		r.constraint.violations = append(r.constraint.violations, stored{object, c.texts.share(r.text)})
	}
}

func familyOf(object *manifest.Object) family {
	f := family{kind: object.GVK.Kind, namespace: object.Namespace}
	owner := gjson.GetBytes(object.JSON, "metadata.ownerReferences.#(controller==true)")
	// A node is named as the owner of its static pods, which are workloads of their own.
	if kind := owner.Get("kind").Str; kind != "Node" {
		f.ownerKind, f.ownerName = strings.Clone(kind), strings.Clone(owner.Get("name").Str)
	}
	// A Deployment names each ReplicaSet after itself and the hash that it labels the pods with.
	if f.ownerKind == "ReplicaSet" {
		hash := gjson.GetBytes(object.JSON, "metadata.labels.pod-template-hash").Str
		if name, found := strings.CutSuffix(f.ownerName, "-"+hash); found && hash != "" {
			f.ownerKind, f.ownerName = "Deployment", name
		}
	}
	return f
}

// pool lets equal values that arrive close together share their memory.
type pool[T comparable] struct{ recent map[T]*T }

const poolSize = 2048

func (p *pool[T]) share(value T) *T {
	if known := p.recent[value]; known != nil {
		return known
	}
	if p.recent == nil {
		p.recent = map[T]*T{}
	} else if len(p.recent) >= poolSize {
		clear(p.recent)
	}
	p.recent[value] = new(value)
	return p.recent[value]
}

// finish puts the report in an order that does not depend on which worker was faster.
func (c *collector) finish(report *Report) {
	report.Objects = len(c.latest)
	for _, constraint := range report.Constraints {
		constraint.violations = slices.DeleteFunc(constraint.violations, func(v stored) bool { return c.replaced[v.object.sequence] })
		slices.SortFunc(constraint.violations, func(a, b stored) int {
			if a.object != b.object {
				return cmp.Or(cmp.Compare(a.object.namespace, b.object.namespace), cmp.Compare(a.object.kind, b.object.kind),
					cmp.Compare(a.object.name, b.object.name), a.object.sequence-b.object.sequence)
			}
			return cmp.Or(cmp.Compare(a.text.message, b.text.message), cmp.Compare(a.text.explanation, b.text.explanation), cmp.Compare(a.text.action, b.text.action))
		})
	}
	others := finding.Cluster{Findings: report.Findings, Gaps: report.Gaps}
	for gap := range c.gaps {
		others.Gaps = append(others.Gaps, gap)
	}
	others.Finish()
	report.Findings, report.Gaps = others.Findings, others.Gaps
}
