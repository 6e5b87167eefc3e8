package audit

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/kyverno"
)

var (
	configMapKind  = schema.GroupKind{Kind: "ConfigMap"}
	deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
)

// One call of the kyverno command gets this many objects, or fewer that are this large together.
const (
	batchObjects = 1000
	batchBytes   = 8 << 20
)

// kyvernoPolicies audits by Kyverno's policies. Its command is slow to start, so objects wait until there are many.
type kyvernoPolicies struct {
	auditor  *kyverno.Auditor
	listed   []*Constraint
	reported map[finding.Object]*Constraint

	mutex   sync.Mutex
	waiting []job
	bytes   int
}

// loadKyverno reads what the policies need besides themselves, and returns nil if none validates.
func (k *clusterState) loadKyverno(ctx context.Context, source Source, command *kyverno.Command) (*kyvernoPolicies, error) {
	if !kyverno.HasPolicies(k.cluster) {
		return nil, nil
	}
	// Another checker changes the cluster while the objects pass.
	c, background := k.cluster.Clone(), kyverno.BackgroundOf(k.cluster)
	namespace := background.Namespace
	if slices.ContainsFunc(background.ConfigMaps, func(name types.NamespacedName) bool { return name.Namespace != namespace }) {
		namespace = ""
	}
	wanted := func(kind schema.GroupKind) bool { return kind == configMapKind || kind == deploymentKind }
	err := eachIn(ctx, source, namespace, wanted, func(object *manifest.Object) error {
		read := slices.Contains(background.ConfigMaps, types.NamespacedName{Namespace: object.Namespace, Name: object.Name})
		if object.Namespace == background.Namespace || read && object.GVK.GroupKind() == configMapKind {
			return c.Add(object)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	resources := func(kind schema.GroupKind) string { return resourceOf(c, kind) }
	p := &kyvernoPolicies{auditor: kyverno.NewAuditor(c, command, resources), reported: map[finding.Object]*Constraint{}}
	for _, policy := range p.auditor.Policies() {
		constraint := &Constraint{Kind: policy.Kind, Name: policy.Name, Action: string(policy.Action)}
		if policy.Namespace != "" {
			constraint.Name = policy.Namespace + "/" + policy.Name
		}
		p.listed, p.reported[policy.Object] = append(p.listed, constraint), constraint
	}
	if len(p.listed) == 0 {
		return nil, nil
	}
	return p, nil
}

func (p *kyvernoPolicies) constraints() []*Constraint { return p.listed }

func (p *kyvernoPolicies) audits(kind schema.GroupKind) bool { return p.auditor.Audits(kind) }

func (p *kyvernoPolicies) hold(ctx context.Context, j job, collected *collector) error {
	var full []job
	p.mutex.Lock()
	if p.waiting, p.bytes = append(p.waiting, j), p.bytes+len(j.object.JSON); len(p.waiting) >= batchObjects || p.bytes >= batchBytes {
		full, p.waiting, p.bytes = p.waiting, nil, 0
	}
	p.mutex.Unlock()
	return p.reviewAll(ctx, full, collected)
}

func (p *kyvernoPolicies) finish(ctx context.Context, collected *collector) error {
	return p.reviewAll(ctx, p.waiting, collected)
}

func (p *kyvernoPolicies) reviewAll(ctx context.Context, jobs []job, collected *collector) error {
	var objects []*manifest.Object
	for _, j := range jobs {
		objects = append(objects, j.object)
	}
	reviews, err := p.auditor.Review(ctx, objects)
	for i, review := range reviews {
		var results []result
		for _, v := range review.Violations {
			results = append(results, result{p.reported[v.Policy], text{action: string(v.Action), message: v.Message}})
		}
		collected.add(jobs[i], results, review.Gaps)
	}
	return err
}
