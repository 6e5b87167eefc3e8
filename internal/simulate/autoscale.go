package simulate

import (
	"fmt"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/rules/connect"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// scaleBounds are the numbers of pods between which an autoscaler holds a workload, even without metrics.
type scaleBounds struct {
	by          cluster.ID
	least, most int32
}

// autoscaling is what a simulation knows of autoscalers.
type autoscaling struct {
	// bounds are by the target. The input's are all there, and the cluster's for the namespaces that have been read.
	bounds  map[cluster.ID]scaleBounds
	brought map[cluster.ID]bool
	read    map[string]bool
	// reasons say why a workload wants more pods than its manifest shows.
	reasons map[finding.Object]string
}

// autoscale gives the controller of a workload the number of pods that its autoscaler will ask for at once.
func (s *Simulation) autoscale(a workload.Applied) workload.Applied {
	replicas := replicasOf(a.Object)
	// An autoscaler leaves alone what is scaled to zero.
	if replicas == nil || *replicas == 0 {
		return a
	}
	bounds, isScaled := s.boundsOf(a.ID)
	wanted := min(max(*replicas, bounds.least), bounds.most, limit.Replicas)
	if !isScaled || wanted == *replicas || wanted < 1 {
		return a
	}
	if wanted > *replicas {
		s.autoscaling.reasons[a.Name()] = fmt.Sprintf("%s wants %d pods, the minimum of %s.", a.ID, wanted, bounds.by)
	}
	a.Object = a.Object.DeepCopyObject().(kube.Object)
	*replicasOf(a.Object) = wanted
	return a
}

func replicasOf(object kube.Object) *int32 {
	switch object := object.(type) {
	case *appsv1.Deployment:
		return object.Spec.Replicas
	case *appsv1.StatefulSet:
		return object.Spec.Replicas
	case *appsv1.ReplicaSet:
		return object.Spec.Replicas
	}
	return nil
}

func (s *Simulation) boundsOf(target cluster.ID) (scaleBounds, bool) {
	known := &s.autoscaling
	if known.bounds == nil {
		*known = autoscaling{map[cluster.ID]scaleBounds{}, map[cluster.ID]bool{}, map[string]bool{}, map[finding.Object]string{}}
		for _, step := range s.plan.Steps {
			for _, written := range step.Objects {
				kind := written.GVK.GroupKind().String()
				if kind == "HorizontalPodAutoscaler.autoscaling" || kind == "ScaledObject.keda.sh" {
					known.add(s.originOf(written, step.Namespace))
				}
			}
		}
	}
	if !known.read[target.Namespace] {
		known.read[target.Namespace] = true
		for _, autoscaler := range cluster.List[autoscalingv2.HorizontalPodAutoscaler](s.cluster, target.Namespace) {
			id, scaled := cluster.IDOf(autoscaler), connect.ScaleTarget(autoscaler)
			if _, isKnown := known.bounds[scaled]; !isKnown && !known.brought[id] {
				known.bounds[scaled] = scaleBounds{id, ptr.Deref(autoscaler.Spec.MinReplicas, 1), autoscaler.Spec.MaxReplicas}
			}
		}
	}
	bounds, isScaled := known.bounds[target]
	return bounds, isScaled
}

func (known *autoscaling) add(autoscaler rules.Origin) {
	spec := gjson.GetBytes(autoscaler.Written.JSON, "spec")
	text := func(path, otherwise string) string {
		if value := spec.Get(path); value.Exists() || autoscaler.ID.Kind != "ScaledObject" {
			return value.String()
		}
		return otherwise
	}
	kind := schema.FromAPIVersionAndKind(text("scaleTargetRef.apiVersion", "apps/v1"), text("scaleTargetRef.kind", "Deployment"))
	target := cluster.ID{GroupKind: kind.GroupKind(), Namespace: autoscaler.ID.Namespace, Name: spec.Get("scaleTargetRef.name").Str}
	number := func(paths string, otherwise int64) int32 {
		if value := spec.Get("[" + paths + "].0"); value.Type == gjson.Number {
			otherwise = value.Int()
		}
		return int32(min(max(otherwise, 0), limit.Replicas))
	}
	known.brought[autoscaler.ID] = true
	known.bounds[target] = scaleBounds{autoscaler.ID, number("minReplicas,minReplicaCount", 1), number("maxReplicas,maxReplicaCount", 100)}
}

// notes explain the number of pods of each workload that does not get them all.
func (known *autoscaling) notes(workloads []finding.Workload) (notes []string) {
	for _, w := range workloads {
		if reason := known.reasons[w.Object]; reason != "" && w.Placed < w.Wanted {
			notes = append(notes, reason)
		}
	}
	return notes
}
