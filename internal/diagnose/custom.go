package diagnose

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/podgroup"
)

// addOwned takes the workloads that the named custom resources own through others, as a Kafka owns its pods through a pod set.
func (s *Selection) addOwned(resources []kube.Object) {
	for _, resource := range resources {
		namespace := resource.GetNamespace()
		if namespace == "" || !podgroup.MayMakePods(kube.KindOf(resource)) {
			continue
		}
		owned := podgroup.NewOwners(s.cluster, namespace).Workloads(resource)
		for _, workload := range s.workloadsIn(namespace) {
			if slices.Contains(owned, workload.Object) && !isRetired(workload) {
				s.add(workload, true)
				if s.owners == nil {
					s.owners = map[finding.Object]finding.Object{}
				}
				s.owners[workload.Name()] = cluster.ObjectOf(resource)
			}
		}
	}
}

// explainPodless says of each named resource that should have pods, and has none, what would stand in their way.
func (e *examination) explainPodless(selection *Selection) (findings []finding.Finding, err error) {
	for _, object := range selection.Objects {
		name, document := cluster.ObjectOf(object), gjson.ParseBytes(documentOf(object))
		isReady := document.Get(`status.conditions.#(type=="Ready").status`).Str == "True"
		if isReady || name.Namespace == "" || len(selection.Owned(name)) > 0 || !podgroup.MayMakePods(kube.KindOf(object)) {
			continue
		}
		recomputer, err := e.Engine.Recomputer(e.ctx, e.target)
		if err != nil {
			return nil, err
		}
		causes, lacksPods, err := recomputer.ForeseeCustom(object)
		if err != nil {
			return nil, err
		} else if !lacksPods {
			continue
		}
		const none = "its operator has made no pod for it"
		for _, found := range causes.Findings {
			found.Evidence = append(found.Evidence, none)
			findings = append(findings, found)
		}
		if !finding.HasError(causes.Findings) {
			found := finding.Finding{
				Code: ObjectNotReady, Severity: finding.Warning, Stage: finding.Connect, Object: name, Message: none,
				Advice: "Read the log of its operator.",
			}
			found.MayClear = "the operator may still be at work"
			if e.knownWithin(defaultProgressDeadline, object.GetCreationTimestamp().Time) {
				found.Severity = finding.Info
			}
			findings = append(findings, found)
		}
	}
	return findings, nil
}
