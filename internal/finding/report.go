package finding

import (
	"cmp"
	"maps"
	"slices"
)

// Verdict is the answer to "will it run?".
type Verdict string

const (
	// Blocked means that none of a workload's pods will run.
	Blocked Verdict = "blocked"
	// Partial means that only some will.
	Partial Verdict = "partial"
	// Unknown means that no error was found, but something unchecked could refuse the pods.
	Unknown Verdict = "unknown"
	// Runs means that all will run.
	Runs Verdict = "runs"
)

var (
	verdictsWorstFirst   = []Verdict{Blocked, Partial, Unknown, Runs}
	severitiesWorstFirst = []Severity{Error, Warning, Info}
)

// CompareVerdicts orders the worse verdict first.
func CompareVerdicts(a, b Verdict) int {
	return slices.Index(verdictsWorstFirst, a) - slices.Index(verdictsWorstFirst, b)
}

// CompareSeverities orders the worse severity first.
func CompareSeverities(a, b Severity) int {
	return slices.Index(severitiesWorstFirst, a) - slices.Index(severitiesWorstFirst, b)
}

// Report is the result for one or more clusters, in the order in which they were named.
type Report struct {
	Clusters []*Cluster
}

// Cluster is the result for one cluster.
type Cluster struct {
	Name              string
	Verdict           Verdict
	KubernetesVersion string
	NodeCount         int
	Workloads         []Workload
	Findings          []Finding
	Gaps              []Gap
	// Removals are what the install deletes, in its order.
	Removals []Removal
	// Changes is set where the check is compared with an earlier revision.
	Changes *Changes
	// Outcomes say how far installed add-ons are with their work.
	Outcomes []Outcome
	// Notes say what the result rests on.
	Notes []string
	// Observed marks a result about what is installed, where that of a check is about what will be.
	Observed bool
	// Applications are all that go to this cluster, by name.
	Applications []Application
	Pools        []Pool
	// Error says why the cluster could not be checked at all. A blocking gap says the same.
	Error string
}

// Pool is a group of nodes that are made alike.
type Pool struct {
	Name  string
	Nodes []string
}

// Application is what is installed as one: an Argo CD Application, a Flux resource, a Helm release, or an input's plain objects.
type Application struct {
	Name    string
	Verdict Verdict
}

// Outcome is what shows that an add-on does its work, such as a report for every node.
type Outcome struct {
	Object      Object
	Description string
	Total       int
	// Missing names those of the total that have no result.
	Missing []string
	// Unknown says why results may exist without being seen.
	Unknown string
}

// Workload is something that makes pods, or a bare Pod.
type Workload struct {
	Object
	Verdict Verdict
	Wanted  int
	Placed  int
	// Nodes are where its pods are placed.
	Nodes []string
	// MissedNodes are those that a DaemonSet selects but does not reach.
	MissedNodes []string
	// AwaitingNodes counts the pods that only a new node takes, which comes from one of NodePools.
	// For a DaemonSet those are the pools that it will reach once they have nodes, and MissedNodePools those that it will not.
	AwaitingNodes   int
	NodePools       []string
	MissedNodePools []string
	// Ready and State are set where the workload is observed.
	Ready *int
	State State
	// CreatedBy names the operator that will make a workload which is in no manifest.
	CreatedBy string
	// PodGroups are set for a custom resource whose pods were read from its own fields.
	PodGroups []PodGroup
	// Application names one of the cluster's Applications.
	Application string
}

// State is how far an installed workload has come.
type State string

// The states of a workload.
const (
	// Ready means that every pod that it wants is ready.
	Ready State = "ready"
	// NotReady means that some are not, whether or not they will be.
	NotReady State = "not-ready"
	// Idle means that it wants no pod: it is scaled to zero, suspended, or between two runs.
	Idle State = "idle"
	// Complete and Failed are the ends of a Job or a bare Pod.
	Complete State = "complete"
	Failed   State = "failed"
)

// Finish puts the result in its final form: advice filled in, repeats dropped, the worst first, and a verdict.
func (c *Cluster) Finish() {
	c.finishFindings()
	c.finishGaps()
	slices.SortStableFunc(c.Workloads, func(a, b Workload) int {
		return cmp.Or(CompareVerdicts(a.Verdict, b.Verdict), compareObjects(a.Object, b.Object))
	})
	c.Verdict = c.verdict()
	c.finishApplications()
}

func (c *Cluster) finishFindings() {
	for i := range c.Findings {
		if found := &c.Findings[i]; found.Advice == "" {
			found.Advice = found.generalAdvice()
		}
		c.Findings[i].Fingerprint = c.Findings[i].fingerprint()
	}
	type identity struct {
		code        Code
		severity    Severity
		object      Object
		message     string
		application string
	}
	identify := func(f Finding) identity { return identity{f.Code, f.Severity, f.Object, f.Message, f.Application} }
	c.Findings = distinct(c.Findings, identify)
	slices.SortStableFunc(c.Findings, func(a, b Finding) int {
		return cmp.Or(
			CompareSeverities(a.Severity, b.Severity),
			compareObjects(a.Object, b.Object),
			slices.Index(Stages, a.Stage)-slices.Index(Stages, b.Stage),
		)
	})
}

func (c *Cluster) finishGaps() {
	slices.SortStableFunc(c.Gaps, func(a, b Gap) int {
		if a.Blocking != b.Blocking {
			if a.Blocking {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Why, b.Why))
	})
	c.Gaps = distinct(c.Gaps, func(g Gap) Gap {
		return Gap{What: g.What, Why: g.Why, Location: g.Location, Application: g.Application}
	})
}

func (c *Cluster) verdict() Verdict {
	verdicts := []Verdict{Runs}
	partial := map[Object]bool{}
	for _, workload := range c.Workloads {
		verdicts = append(verdicts, workload.Verdict)
		partial[workload.Object] = workload.Verdict == Partial
	}
	if slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Severity == Error && !partial[f.Object] }) {
		return Blocked
	}
	if HasBlocking(c.Gaps) {
		verdicts = append(verdicts, Unknown)
	}
	return slices.MinFunc(verdicts, CompareVerdicts)
}

// finishApplications judges each application as a cluster that had nothing else.
func (c *Cluster) finishApplications() {
	parts := map[string]*Cluster{}
	of := func(name string) *Cluster {
		if parts[name] == nil {
			parts[name] = &Cluster{}
		}
		return parts[name]
	}
	for _, application := range c.Applications {
		of(application.Name)
	}
	for _, workload := range c.Workloads {
		part := of(workload.Application)
		part.Workloads = append(part.Workloads, workload)
	}
	for _, found := range c.Findings {
		part := of(found.Application)
		part.Findings = append(part.Findings, found)
	}
	for _, gap := range c.Gaps {
		part := of(gap.Application)
		part.Gaps = append(part.Gaps, gap)
	}
	delete(parts, "")
	c.Applications = nil
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		c.Applications = append(c.Applications, Application{Name: name, Verdict: parts[name].verdict()})
	}
}

// Unchecked is the result for a cluster that could not be checked at all.
func Unchecked(name, why string) *Cluster {
	subject := Object{Kind: ClusterKind, Name: name}
	gap := Gap{Code: ClusterUnavailable, Subject: subject, What: "cluster " + name, Why: why, Blocking: true}
	c := &Cluster{Name: name, Error: why, Gaps: []Gap{gap}}
	c.Finish()
	return c
}

// Workload returns the workload of a name.
func (c *Cluster) Workload(name Object) (Workload, bool) {
	index := slices.IndexFunc(c.Workloads, func(w Workload) bool { return w.Object == name })
	if index < 0 {
		return Workload{}, false
	}
	return c.Workloads[index], true
}

// Count returns how many findings have the severity and are not suppressed.
func (c *Cluster) Count(severity Severity) int {
	count := 0
	for _, found := range c.Findings {
		if found.Severity == severity && found.Stands() {
			count++
		}
	}
	return count
}

func compareObjects(a, b Object) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

// distinct keeps the first item of each key.
func distinct[T any, K comparable](items []T, key func(T) K) []T {
	var kept []T
	seen := map[K]bool{}
	for _, item := range items {
		if k := key(item); !seen[k] {
			seen[k] = true
			kept = append(kept, item)
		}
	}
	return kept
}
