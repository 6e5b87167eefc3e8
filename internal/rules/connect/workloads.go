package connect

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

// Workload is something that makes pods, with a pod that stands for them all.
type Workload struct {
	ID cluster.ID
	// Pod is as admission has made it, if the workload is the input's. Otherwise it is the template, or a pod that nothing held owns.
	// It has a namespace, and may have no name. A snapshot keeps of an installed one only the free text that a rule declares.
	Pod *corev1.Pod
	// Sent is set if the input brings the workload, and Predicted if a profile says that an operator will make it.
	Sent      *rules.Sent
	Predicted bool
}

// NewWorkload returns nil for an object that makes no pods.
func NewWorkload(id cluster.ID, object kube.Object) *Workload {
	if pod, isPod := object.(*corev1.Pod); isPod && pod.Namespace == id.Namespace {
		return &Workload{ID: id, Pod: pod}
	}
	template := kube.TemplateOf(object)
	if template == nil {
		return nil
	}
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace = id.Namespace
	return &Workload{ID: id, Pod: pod}
}

// Account is the name of the pods' service account.
func (w *Workload) Account() string {
	return cmp.Or(w.Pod.Spec.ServiceAccountName, w.Pod.Spec.DeprecatedServiceAccount, "default")
}

// workloadKinds has each owner before what it owns.
var workloadKinds = []schema.GroupKind{
	cluster.KindFor[appsv1.Deployment](), cluster.KindFor[appsv1.StatefulSet](), cluster.KindFor[appsv1.DaemonSet](),
	cluster.KindFor[batchv1.CronJob](), cluster.KindFor[corev1.ReplicationController](), cluster.KindFor[batchv1.Job](),
	cluster.KindFor[corev1.Pod](),
}

// workloadReads are what Workloads reads. They give no gap, since the caller is told whether the list is complete.
func workloadReads() (reads []rules.Read) {
	for _, kind := range workloadKinds {
		reads = append(reads, rules.Read{Kind: kind, IfUnread: rules.NoGap})
	}
	return reads
}

type workloadList struct {
	all      []*Workload
	complete bool
}

// Workloads returns those of a namespace as the input leaves it, the input's first, and whether those are all. The namespace "" means
// every one. The list is shared, and must not be changed. The rule declares workloadReads.
func (in *Install) Workloads(v *rules.View, namespace string) (all []*Workload, complete bool) {
	list := rules.Memo(v, namespace, func() workloadList { return in.listWorkloads(v, namespace) })
	return list.all, list.complete
}

// Workload returns the subject as a workload, or nil if it makes no pods. It reads nothing.
func (s *Subject) Workload(v *rules.View) *Workload {
	for _, w := range s.madeIn(v)[s.ID.Namespace] {
		if w.ID == s.ID {
			return w
		}
	}
	return NewWorkload(s.ID, s.Object)
}

type workloadsByNamespace map[string][]*Workload

func (in *Install) madeIn(v *rules.View) workloadsByNamespace {
	return rules.Memo(v, "made", func() workloadsByNamespace {
		made := workloadsByNamespace{"": in.Made}
		for _, w := range in.Made {
			if w.ID.Namespace != "" {
				made[w.ID.Namespace] = append(made[w.ID.Namespace], w)
			}
		}
		return made
	})
}

func (in *Install) listWorkloads(v *rules.View, namespace string) workloadList {
	list := workloadList{all: slices.Clone(in.madeIn(v)[namespace]), complete: true}
	type name struct{ kind, namespace, name string }
	listed := map[name]bool{}
	for _, w := range list.all {
		listed[name{w.ID.Kind, w.ID.Namespace, w.ID.Name}] = true
	}
	for _, kind := range workloadKinds {
		objects, complete := v.List(kind, namespace)
		list.complete = list.complete && complete && !v.MayExist(cluster.ID{GroupKind: kind, Namespace: namespace})
		for _, object := range objects {
			own := name{kind.Kind, object.GetNamespace(), object.GetName()}
			if listed[own] {
				continue
			}
			listed[own] = true
			if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
				ownerKind, ownerName := topOwner(object, owner)
				if listed[name{ownerKind, own.namespace, ownerName}] {
					continue
				}
				// One pod stands for those of a ReplicaSet, while an operator's own may each have other labels.
				listed[name{ownerKind, own.namespace, ownerName}] = slices.Contains([]string{"ReplicaSet", "DaemonSet"}, owner.Kind)
			}
			if w := NewWorkload(cluster.IDOf(object), object); w != nil {
				list.all = append(list.all, w)
			}
		}
	}
	return list
}

// topOwner passes over a Deployment's ReplicaSet, whose name ends in the hash that its pods carry.
func topOwner(object kube.Object, owner *metav1.OwnerReference) (kind, name string) {
	hash := object.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]
	if end := len(owner.Name) - len(hash) - 1; owner.Kind == "ReplicaSet" && hash != "" && end > 0 {
		return "Deployment", owner.Name[:end]
	}
	return owner.Kind, owner.Name
}
