package compare

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

var workloadKinds = []schema.GroupKind{
	{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
	{Group: "batch", Kind: "CronJob"}, {Group: "batch", Kind: "Job"}, {Kind: "Pod"},
}

// Workloads returns those of a namespace, or of all for "", that no controller of Kubernetes has made.
func Workloads(c *cluster.Cluster, namespace string) (workloads []kube.Object) {
	for _, kind := range workloadKinds {
		for _, workload := range c.List(kind, namespace) {
			if owner := metav1.GetControllerOf(workload); owner == nil || !kube.IsBuiltInGroup(kindOf(*owner).Group) {
				workloads = append(workloads, workload)
			}
		}
	}
	return workloads
}

func kindOf(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

// Owners returns the custom resources that own an object, directly or through others.
func Owners(c *cluster.Cluster, object kube.Object) (owners []finding.Object) {
	for queue := []kube.Object{object}; len(queue) > 0; queue = queue[1:] {
		for _, reference := range queue[0].GetOwnerReferences() {
			kind := kindOf(reference)
			if kube.IsBuiltInGroup(kind.Group) {
				continue
			}
			name := finding.Object{Kind: kind.Kind, Namespace: queue[0].GetNamespace(), Name: reference.Name}
			if served, namespaced := c.Scope(kind); served && !namespaced {
				name.Namespace = ""
			}
			if slices.Contains(owners, name) {
				continue
			}
			owners = append(owners, name)
			if owner := c.Get(kind, name.Namespace, name.Name); owner != nil {
				queue = append(queue, owner)
			}
		}
	}
	return owners
}

// ShapeIn is ShapeOf for a workload of a cluster. Its claims are those that a custom resource owns.
func ShapeIn(c *cluster.Cluster, workload kube.Object) Shape {
	return ShapeOf(workload, func(name string) *corev1.PersistentVolumeClaim {
		claim := cluster.Get[corev1.PersistentVolumeClaim](c, workload.GetNamespace(), name)
		if claim == nil || len(Owners(c, claim)) == 0 {
			return nil
		}
		return claim
	})
}
