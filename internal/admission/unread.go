package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// doubt turns the errors from an index on into warnings, since they rest on objects that were not read.
func (r *Response) doubt(from int, subject finding.Object, what, why string) {
	r.doubtWith(from, finding.Gap{Code: finding.NotRead, Subject: subject, What: what, Why: why, Blocking: true})
}

// doubtWith turns the errors from an index on into warnings that depend on a gap.
func (r *Response) doubtWith(from int, gap finding.Gap) {
	for i := from; i < len(r.Findings); i++ {
		if found := &r.Findings[i]; found.IsError() {
			found.Severity, found.Message = finding.Warning, found.Message+"; but this depends on "+gap.What
			r.Gaps = append(r.Gaps, gap)
		}
	}
}

// doubtByLabels is for refusals that depend on the labels of the request's namespace.
func (r *review) doubtByLabels(from int) {
	name := r.object.GetNamespace()
	if name == "" || !finding.HasError(r.Findings[from:]) || r.Installing(namespaceKind, "", name) {
		return
	}
	// A namespace that was filled in has only the label of its name.
	if namespace := cluster.Get[corev1.Namespace](r.cluster, "", name); len(namespace.Labels) > 1 {
		return
	}
	if r.cluster.Fetches() && r.cluster.Stored(namespaceKind, "", name) != nil {
		return
	}
	if why := r.cluster.Unlisted(namespaceKind, ""); why != "" {
		r.doubt(from, finding.Object{Kind: namespaceKind.Kind, Name: name}, "the labels of Namespace "+name, why)
	}
}

// ignoreMutations keeps mutations that were not evaluated from blocking an object in which they could stop no pod.
func (r *review) ignoreMutations(from int) {
	if bearsOnPods(r.api) {
		return
	}
	for i := from; i < len(r.Gaps); i++ {
		gap := r.Gaps[i]
		r.Gaps[i].Blocking = false
		for j := range r.serverChecks {
			if r.serverChecks[j].gap == gap {
				r.serverChecks[j].gap.Blocking = false
			}
		}
	}
}

func bearsOnPods(api kube.API) bool {
	kinds := []string{
		"Pod", "Deployment", "ReplicaSet", "ReplicationController", "DaemonSet", "StatefulSet", "Job", "CronJob",
		"PersistentVolumeClaim", "Namespace", "ResourceQuota", "LimitRange",
	}
	return kube.IsBuiltInGroup(api.Group) && slices.Contains(kinds, api.Kind)
}
