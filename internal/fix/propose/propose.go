// Package propose finds the remedies for a check's findings.
package propose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/rules"
)

// Input is what remedies are worked out from.
type Input struct {
	// Cluster is as the install leaves it, and Installed, unless it is nil, as it is today.
	Cluster, Installed *cluster.Cluster
	Surroundings       surroundings.Surroundings
	// Profiles are needed with Installed.
	Profiles *profile.Set
	// Findings are those to remove, and Workloads how each workload fares.
	Findings  []finding.Finding
	Workloads []finding.Workload
	// Object returns an object as it is sent, or nil.
	Object func(finding.Object) *manifest.Object
	// IsManaged reports whether a vendor sets a workload's pods, so that only an exception can help it.
	IsManaged func(finding.Object) bool
	// Unconfigurable holds the other workloads that have no setting for their security context.
	Unconfigurable map[finding.Object]bool
	// AllNodes makes a DaemonSet reach every node that it selects.
	AllNodes bool
}

func (in Input) canHarden(name finding.Object) bool {
	return !in.Unconfigurable[name] && !in.IsManaged(name)
}

// Remedies returns those that are known for the input's findings.
func Remedies(in Input) []remedy.Remedy {
	in, standIns := in.withStandIns()
	remedies := slices.Concat(in.podSecurity(), in.constraints(), in.securityConstraints(), in.kyvernoPolicies(), in.profileRemedies())
	for _, found := range in.Findings {
		if in.IsManaged(found.Object) {
			continue
		}
		remedies = append(remedies, answering(found, in.quote(found))...)
		if found.Edit != nil {
			remedies = append(remedies, answering(found, in.edit(found))...)
		} else if w := in.workload(found.Object); w != nil {
			remedies = append(remedies, answering(found, w.remediesFor(found))...)
		}
	}
	return standIns.restate(remedies)
}

func (w *workload) remediesFor(found finding.Finding) []remedy.Remedy {
	for _, propose := range rules.RemediesFor(found.Code) {
		if remedies := propose(w.Workload, found); len(remedies) > 0 {
			return remedies
		}
	}
	switch found.Code {
	case finding.TaintNotTolerated, finding.NodesMissed:
		return w.tolerate(found)
	case finding.PodAntiAffinity, finding.TopologySpreadUnmet, finding.HostPortTaken, finding.InsufficientResources:
		return w.tolerateMore(found)
	case finding.NodeNotSelected, finding.NoNodeSelected:
		return w.renameLabels()
	case finding.PlatformRule, finding.NodeRejectsPod:
		return w.selectOS(found)
	case finding.QuotaNeedsResources, finding.LimitRangeViolated, finding.InvalidField:
		return w.fitResources(found)
	case finding.RolloutStuck, finding.QuotaExceeded:
		return w.freeRollout(found)
	case finding.ClaimCannotBind:
		return w.chooseClass()
	case finding.SidecarOutlivesJob:
		return setPodMetadata(w.Workload, found)
	}
	return nil
}

func answering(found finding.Finding, remedies []remedy.Remedy) []remedy.Remedy {
	for i := range remedies {
		remedies[i].Answers = []finding.Finding{found}
	}
	return remedies
}

// workload is for the remedies that also need to know what the cluster allows.
type workload struct {
	*remedy.Workload
	Input
}

// workload returns nil for an object that has no readable pod template.
func (in Input) workload(name finding.Object) *workload {
	object := in.Object(name)
	if object == nil || !kube.IsBuiltInGroup(object.GVK.Group) {
		return nil
	}
	if w := remedy.NewWorkload(name, contentOf(object)); w != nil {
		return &workload{w, in}
	}
	return nil
}

// containers returns the containers, and then the init containers.
func containers(spec *corev1.PodSpec) (all []*corev1.Container) {
	for _, list := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// words is a list of phrases without repeats.
type words []string

func (w *words) add(phrases ...string) {
	for _, phrase := range phrases {
		if phrase != "" && !slices.Contains(*w, phrase) {
			*w = append(*w, phrase)
		}
	}
}

func (w words) String() string { return prose.And(w) }
