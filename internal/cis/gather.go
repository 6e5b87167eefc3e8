package cis

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
)

// ReportOptions say where results are looked for.
type ReportOptions struct {
	Scope
	// Namespace is looked in where Jobs and pods may not be listed in all. "" is the plan's own.
	Namespace string
	// Saved are kube-bench's own files, each as FILE, NODE=FILE or FOLDER. NODE=- is Stdin.
	Saved []string
	Stdin io.Reader
	// Logs is nil for a snapshot.
	Logs LogReader
	// SaveTo is a folder to keep the logs in, or "".
	SaveTo string
	// MaxAge, unless it is 0, is the age from which a result counts as none.
	MaxAge   time.Duration
	Now      time.Time
	Diagnose diagnose.Options
}

const (
	scanAgain = "Scan it: willrun cis plan | kubectl apply -f -"
	bindRole  = "Bind the role willrun-cis-results in the Jobs' namespace."
)

// evidence is everything that was found of one node.
type evidence struct {
	*host
	// sections holds kube-bench's newest result for each target.
	sections map[string]section
	trivy    *section
	// pod is the latest of a plan's that has succeeded.
	pod *corev1.Pod
	// faults are the results that cannot be used, and unread one that exists but cannot be had.
	faults []Cause
	unread *Cause
}

func (e *evidence) add(log []byte, source string, at time.Time) error {
	sections, err := readKubeBench(log)
	for _, s := range sections {
		if s.source, s.time = source, at; !at.Before(e.sections[s.target].time) {
			e.sections[s.target] = s
		}
	}
	return err
}

type gatherer struct {
	ReportOptions
	ctx    context.Context
	target *target.Target
	// cluster is the target's.
	cluster *cluster.Cluster
	// names are those of all nodes, and evidence has the ones in scope.
	names    map[string]bool
	evidence map[string]*evidence
	gaps     []finding.Gap
}

// Gather finds each node's result, or why it has none.
func Gather(ctx context.Context, t *target.Target, options ReportOptions) (*Report, error) {
	c := t.Cluster
	hosts, err := hostsIn(c, options.Scope)
	if err != nil {
		return nil, err
	}
	c.FallBackTo(options.Namespace, OwnNamespace)
	g := &gatherer{ReportOptions: options, ctx: ctx, target: t, cluster: c, names: map[string]bool{}, evidence: map[string]*evidence{}}
	for _, node := range cluster.List[corev1.Node](c, "") {
		g.names[node.Name] = true
	}
	for _, h := range hosts {
		g.evidence[h.Name] = &evidence{host: h, sections: map[string]section{}}
	}
	for _, argument := range options.Saved {
		if err := g.readSaved(argument); err != nil {
			return nil, err
		}
	}
	if err := g.readLogs(); err != nil {
		return nil, err
	}
	g.readTrivyReports()
	r := &Report{Cluster: c.Name, heading: headingOf(c)}
	for _, h := range hosts {
		r.Nodes = append(r.Nodes, g.resultOf(g.evidence[h.Name]))
	}
	if options.OnePerPool {
		g.markSampled(r.Nodes)
	}
	if err := g.explain(r.Nodes, latestJobs(c, hosts)); err != nil {
		return nil, err
	}
	// Once every node has a result, a place where more might be is of no concern.
	if slices.ContainsFunc(r.Nodes, (*NodeResult).lacksResult) {
		g.gaps = append(g.gaps, c.UnreadGaps()...)
	}
	r.finish(g.gaps)
	return r, c.Err()
}

// resultOf prefers kube-bench's result, since trivy-operator's leaves out what has passed.
func (g *gatherer) resultOf(e *evidence) *NodeResult {
	result := &NodeResult{Name: e.Name, Pool: e.pool, Status: Unscanned}
	unusable := func(s section) bool {
		cause := g.staleness(e, s)
		if cause != nil {
			e.faults = append(e.faults, *cause)
		}
		return cause != nil
	}
	byTarget := func(a, b section) int { return cmp.Compare(a.target, b.target) }
	sections := slices.DeleteFunc(slices.SortedFunc(maps.Values(e.sections), byTarget), unusable)
	if len(sections) == 0 && e.trivy != nil && !unusable(*e.trivy) {
		sections = []section{*e.trivy}
	}
	if len(sections) == 0 {
		return result
	}
	result.take(sections, g.Now)
	var missing []string
	// Whether etcd runs on a node cannot always be seen, and the target controlplane is mostly manual.
	for _, target := range []string{targetMaster, targetNode} {
		expected := result.Benchmark != trivyOperator && slices.Contains(e.targets(), target) && !lacks(result.Benchmark, target)
		if expected && !slices.Contains(result.Targets, target) {
			missing = append(missing, target)
		}
	}
	if len(missing) > 0 {
		result.Status = Incomplete
		result.Cause = &Cause{Message: fmt.Sprintf("its result lacks the %s checks", strings.Join(missing, " and ")), Advice: scanAgain}
	}
	return result
}

func (g *gatherer) staleness(e *evidence, s section) *Cause {
	switch {
	case s.time.IsZero() && g.MaxAge > 0:
		return &Cause{Message: "its result has no time to hold against --max-age", Advice: scanAgain}
	case s.time.IsZero():
		return nil
	case s.time.Before(e.CreationTimestamp.Add(-clockSkew)):
		return &Cause{Message: "its result is older than the node, and so is of another of that name", Advice: scanAgain}
	case g.MaxAge > 0 && g.Now.Sub(s.time) > g.MaxAge:
		return &Cause{Message: "its result is older than " + duration.HumanDuration(g.MaxAge), Advice: scanAgain}
	}
	return nil
}

// clockSkew allows for a node whose clock is behind the API server's.
const clockSkew = time.Minute

func (g *gatherer) markSampled(results []*NodeResult) {
	samples := map[string]string{}
	for _, result := range slices.Backward(results) {
		if result.Status == Scanned {
			samples[g.evidence[result.Name].sampleGroup()] = result.Name
		}
	}
	for _, result := range results {
		if sample := samples[g.evidence[result.Name].sampleGroup()]; result.Status == Unscanned && sample != "" {
			result.Status, result.StandIn = Sampled, sample
		}
	}
}

// explain gives each node without a result its cause, and warns where a newer attempt than the result has gone wrong.
func (g *gatherer) explain(results []*NodeResult, jobs map[string]*batchv1.Job) error {
	causes, err := examineJobs(g.ctx, g.target, jobs, g.Diagnose)
	if err != nil {
		return err
	}
	var unplanned []*NodeResult
	for _, result := range results {
		e := g.evidence[result.Name]
		jobCause, isOpen := causes[result.Name]
		// An older result says nothing of what the log that cannot be read would.
		unread := e.unread != nil && (result.Status != Scanned || result.Time.Before(finishedAt(e.pod)))
		var cause *Cause
		switch {
		case isOpen:
			cause = &jobCause.Cause
		case unread:
			cause = e.unread
		case len(e.faults) > 0:
			cause = &e.faults[0]
		}
		switch {
		case result.Status == Sampled:
		case result.Status != Unscanned:
			result.Warning = cause
		case unread && !isOpen:
			result.Status, result.Cause = Unread, cause
		case cause != nil:
			result.Cause = cause
		case jobs[result.Name] != nil:
			result.Cause = &Cause{Message: "its Job has succeeded, and the pod with the log is gone or cannot be seen", Advice: scanAgain}
		default:
			if result.Cause = e.obstacle(); result.Cause == nil {
				unplanned = append(unplanned, result)
			}
		}
	}
	return g.explainUnplanned(unplanned)
}

func (g *gatherer) explainUnplanned(results []*NodeResult) error {
	if len(results) == 0 {
		return nil
	}
	causes, err := g.trivyCauses()
	hidden := ""
	if g.cluster.Fetches() {
		hidden = g.cluster.Unlisted(cluster.KindFor[corev1.Pod](), cmp.Or(g.Namespace, OwnNamespace))
	}
	for _, result := range results {
		cause, known := causes[result.Name]
		if !known {
			cause = Cause{Message: "there is no Job for it, or its time to live has passed", Advice: scanAgain}
		}
		if !known && hidden != "" {
			result.Status, cause = Unread, Cause{Message: hidden, Advice: bindRole}
		}
		result.Cause = &cause
	}
	return err
}
