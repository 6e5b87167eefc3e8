package cis

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// PlanOptions are the user's choices for the Jobs.
type PlanOptions struct {
	Scope
	// Namespace is "" for the plan's own.
	Namespace, Image string
	// Benchmark replaces each node's own.
	Benchmark     string
	PriorityClass string
	PullSecrets   []string
	Deadline, TTL time.Duration
	// Engine checks the plan. Out and Context are those of the fix.Job that finds an exception.
	Engine       *engine.Engine
	Out, Context string
}

// Plan is a Job for each node that can have one, and what checking them has shown.
type Plan struct {
	heading   string
	namespace string
	// bringsNamespace puts the Namespace among the manifests.
	bringsNamespace bool
	scans           []*scan
	// skipped are the nodes that get no Job, and standIns counts those that another of their pool stands for.
	skipped  []nodeCause
	standIns int
	gaps     []finding.Gap
	notes    []string
	// Exception is the change to the cluster's rules that admits the pods, or nil.
	Exception *fix.Result
}

// scan is one node's Job.
type scan struct {
	// The Job is made of these two, and is printed whole.
	*host `scrub:"-"`
	job   *manifest.Object `scrub:"-"`
	// findings are the errors and warnings of its check.
	findings []finding.Finding
}

// nodeCause is a node with one cause.
type nodeCause struct {
	node string
	Cause
}

func (s *scan) runs() bool { return !finding.HasError(s.findings) }

// shape is what the Jobs share that differ only in their node.
func (s *scan) shape() string { return fmt.Sprint(s.benchmark, s.targets(), s.paths(), s.taintNames()) }

// NewPlan makes the Jobs and checks them against the cluster, which it leaves as it is.
func NewPlan(ctx context.Context, t *target.Target, options PlanOptions) (*Plan, error) {
	c := t.Cluster
	hosts, err := hostsIn(c, options.Scope)
	if err != nil {
		return nil, err
	}
	p := &Plan{heading: headingOf(c)}
	p.choose(hosts, options)
	if len(p.scans) == 0 {
		return p, nil
	}
	if err := p.tryIn(ctx, t, cmp.Or(options.Namespace, OwnNamespace), options); err != nil {
		return nil, err
	}
	// Lowering the level of a namespace that holds other workloads would lower it for them too.
	if !p.bringsNamespace && p.refusedByPodSecurity() {
		p.notes = append(p.notes, fmt.Sprintf("Pod Security refuses the pods in namespace %s, so the plan brings its own.", p.namespace))
		if err := p.tryIn(ctx, t, OwnNamespace, options); err != nil {
			return nil, err
		}
	}
	return p, p.findException(ctx, t, options)
}

func (p *Plan) choose(hosts []*host, options PlanOptions) {
	sampled := map[string]bool{}
	for _, h := range hosts {
		h.benchmark = cmp.Or(options.Benchmark, h.benchmark)
		if h.obstacle() != nil || options.OnePerPool && sampled[h.sampleGroup()] {
			continue
		}
		sampled[h.sampleGroup()] = true
		p.scans = append(p.scans, &scan{host: h})
		if caveat := h.platform.caveat; caveat != "" && options.Benchmark == "" && !slices.Contains(p.notes, caveat) {
			p.notes = append(p.notes, caveat)
		}
	}
	for _, h := range hosts {
		if cause := h.obstacle(); cause != nil && (!options.OnePerPool || !sampled[h.sampleGroup()]) {
			p.skipped = append(p.skipped, nodeCause{h.Name, *cause})
		}
	}
	p.standIns = len(hosts) - len(p.scans) - len(p.skipped)
}

func (p *Plan) tryIn(ctx context.Context, t *target.Target, namespace string, options PlanOptions) (err error) {
	c := t.Cluster
	c.FallBackTo(namespace)
	// A namespace that may exist unseen is someone else's, whose level is not ours to set.
	held := cluster.Get[corev1.Namespace](c, "", namespace)
	absent := held == nil && c.Unlisted(cluster.KindFor[corev1.Namespace](), "") == ""
	p.namespace, p.bringsNamespace = namespace, namespace == OwnNamespace || absent
	taken := map[string]bool{}
	for _, job := range c.Select(cluster.KindFor[batchv1.Job](), namespace, jobLabels) {
		taken[job.GetName()] = true
	}
	for _, s := range p.scans {
		if s.job, err = asManifest(options.jobFor(s.host, namespace, jobName(s.Name, taken))); err != nil {
			return err
		}
	}
	return p.check(ctx, options.Engine, t)
}

// asManifest leaves out the empty fields that Go's types always write.
func asManifest(object runtime.Object) (*manifest.Object, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	if spec, _ := content["spec"].(map[string]any); len(spec) == 0 {
		delete(content, "spec")
	}
	return manifest.FromContent(content, manifest.Source{File: "the plan"})
}

// install is what `kubectl apply` would send for some of the scans.
func (p *Plan) steps(scans []*scan) ([]install.Step, error) {
	var step install.Step
	if p.bringsNamespace {
		namespace, err := asManifest(namespaceFor(p.namespace))
		if err != nil {
			return nil, err
		}
		step.Objects = append(step.Objects, namespace)
	}
	for _, s := range scans {
		step.Objects = append(step.Objects, s.job)
	}
	return []install.Step{step}, nil
}

// WriteManifests writes the plan for `kubectl apply -f -`.
func (p *Plan) WriteManifests(w io.Writer) error {
	steps, err := p.steps(p.scans)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for _, object := range steps[0].Objects {
		text, err := yaml.JSONToYAML(object.JSON)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "---\n%s", text); err != nil {
			return err
		}
	}
	return out.Flush()
}

// Verdict is about the Jobs: a node that can have none does not count.
func (p *Plan) Verdict() finding.Verdict {
	switch reached := p.reached(); {
	case reached == 0:
		return finding.Blocked
	case reached < len(p.scans):
		return finding.Partial
	case finding.HasBlocking(p.gaps):
		return finding.Unknown
	default:
		return finding.Runs
	}
}

func isBlocking(gap finding.Gap) bool { return gap.Blocking }

func (p *Plan) reached() (count int) {
	for _, s := range p.scans {
		if s.runs() {
			count++
		}
	}
	return count
}

// causeOf words a finding about one node's Job so that it reads the same for every node that it holds for.
func causeOf(found finding.Finding, node string) Cause {
	cause := Cause{Code: found.Code, Message: found.Message, Advice: found.Advice}
	for _, group := range found.Reasons {
		if slices.Contains(group.Nodes, node) {
			cause.Message = strings.Join(group.Reasons, "; ")
		}
	}
	if cause.Advice == "" {
		entry, _ := finding.Lookup(found.Code)
		cause.Advice = entry.Advice
	}
	cause.Message = jobNames.ReplaceAllString(cause.Message, "kube-bench-*")
	cause.Advice = jobNames.ReplaceAllString(cause.Advice, "kube-bench-*")
	return cause
}
