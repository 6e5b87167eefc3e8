package connect

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

// AutoscalerTargetMissing is the code of this file's rule.
var AutoscalerTargetMissing = finding.Define(finding.Entry{
	Code:    "autoscaler-target-missing",
	Summary: "A HorizontalPodAutoscaler names nothing that it can scale.",
	Explanation: `The API server accepts any scaleTargetRef. If the name, the kind or the API group is wrong, the autoscaler reports
FailedGetScale and never changes the number of pods. A DaemonSet or a Job cannot be scaled at all.`,
	Advice: "Give scaleTargetRef the apiVersion, kind and name of a Deployment or StatefulSet in the same namespace.",
})

func init() {
	Rules.Add(rule{
		Code: AutoscalerTargetMissing, Stage: finding.Connect, For: kinds(autoscalerKind), Check: autoscalerTargetMissing,
		Reads: append(workloadReads(), rules.Read{Kind: schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}, IfUnread: rules.NoGap}),
	})
}

func autoscalerTargetMissing(v *rules.View, s *Subject) {
	autoscaler := autoscalerOf(s.Object)
	if autoscaler == nil {
		return
	}
	target := ScaleTarget(autoscaler)
	isScalable := slices.Contains(scalableKinds, target.GroupKind)
	if !kube.IsBuiltInGroup(target.Group) ||
		isScalable && (s.Brought[target] != nil || v.Get(target.GroupKind, target.Namespace, target.Name) != nil) {
		return
	}
	all, _ := s.Workloads(v, target.Namespace)
	found := finding.Finding{Severity: finding.Error, Field: "spec.scaleTargetRef"}
	switch {
	case !isScalable:
		found.Message = fmt.Sprintf("it cannot scale %s: kind %s of apiVersion %q has no scale subresource",
			target.Name, target.Kind, autoscaler.Spec.ScaleTargetRef.APIVersion)
	case slices.ContainsFunc(all, func(w *Workload) bool { return w.ID == target }):
		return
	case v.MayExist(target):
		v.AddGap(finding.Gap{
			Code: finding.NotRead, Subject: target.Object(), What: target.String(), Why: s.ID.String() + " scales it, and it was not seen",
		})
		return
	default:
		found.Message, found.Missing = fmt.Sprintf("it scales %s, which does not exist", target), finding.Reference{Object: target.Object()}
	}
	if meant := meantTarget(target, all); meant != nil {
		found.Message += fmt.Sprintf("; %s does", meant)
		if !isScalable {
			found.Message = strings.TrimSuffix(found.Message, " does") + " of apps/v1 has one"
		}
		found.Edit = &finding.Edit{Summary: "scale " + meant.String(), Fields: []finding.FieldValue{{
			Path:  []any{"spec", "scaleTargetRef"},
			Value: map[string]any{"apiVersion": "apps/v1", "kind": meant.Kind, "name": meant.Name},
		}}}
	} else if maker := s.likelyMaker(target); isScalable && maker != nil {
		found.Severity, found.Message = finding.Warning, found.Message+fmt.Sprintf(", unless the operator of %s makes it", maker)
	}
	v.Add(found)
}

// meantTarget returns the workload with the same name, or with one that is nearly the same.
func meantTarget(target cluster.ID, all []*Workload) *cluster.ID {
	byName := map[string]*cluster.ID{}
	var names []string
	for _, w := range all {
		if w.ID.Group == "apps" && slices.Contains(scalableKinds, w.ID.GroupKind) {
			byName[w.ID.Name], names = &w.ID, append(names, w.ID.Name)
		}
	}
	return byName[prose.Nearest(target.Name, names)]
}

// likelyMaker returns a custom resource of the input after which an object is named, as operators name what they make.
func (in *Install) likelyMaker(made cluster.ID) (maker *cluster.ID) {
	for id := range in.Brought {
		isCandidate := !kube.IsBuiltInGroup(id.Group) && id.Name != "" && strings.Contains(made.Name, id.Name) &&
			(id.Namespace == "" || id.Namespace == made.Namespace) && !strings.HasSuffix(id.Kind, "Monitor")
		if isCandidate && (maker == nil || id.String() < maker.String()) {
			maker = &id
		}
	}
	return maker
}
