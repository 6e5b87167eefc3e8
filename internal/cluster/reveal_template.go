package cluster

import (
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubecontroller "k8s.io/kubernetes/pkg/controller"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"
	"k8s.io/kubernetes/pkg/controller/history"

	"github.com/willrun/willrun/internal/kube"
)

func inTemplate(path []string) bool {
	return len(path) > 2 && path[0] == "spec" && path[1] == "template"
}

// rollsOut reports whether a new template replaces an object's pods.
func rollsOut(object kube.Object) bool {
	switch object.(type) {
	case *appsv1.Deployment, *appsv1.DaemonSet, *appsv1.StatefulSet:
		return true
	}
	return false
}

// replicaSetsOf returns the copies that a Deployment's controller keeps of its template.
func (c *Cluster) replicaSetsOf(owner kube.Object) []kube.Object {
	if _, isDeployment := owner.(*appsv1.Deployment); !isDeployment {
		return nil
	}
	// Fetching ahead is enough: a copy that cannot be read needs no revealing, and is no gap.
	kind := KindFor[appsv1.ReplicaSet]()
	c.Prefetch(Query{Kind: kind, Namespace: owner.GetNamespace()})
	return slices.DeleteFunc(c.held(kind, owner.GetNamespace()), func(set kube.Object) bool { return !metav1.IsControlledBy(set, owner) })
}

// hasPodsOf reports whether the hash by which a controller names its present pods is that of a workload's template.
// Another release of Kubernetes may hash the same template otherwise, so false proves nothing.
func (c *Cluster) hasPodsOf(workload kube.Object) bool {
	switch workload := workload.(type) {
	case *appsv1.Deployment:
		hash := kubecontroller.ComputeHash(&workload.Spec.Template, workload.Status.CollisionCount)
		return slices.ContainsFunc(c.replicaSetsOf(workload), func(set kube.Object) bool {
			isPresent := set.GetAnnotations()[deploymentutil.RevisionAnnotation] == workload.Annotations[deploymentutil.RevisionAnnotation]
			return isPresent && set.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey] == hash
		})
	case *appsv1.DaemonSet:
		hash := kubecontroller.ComputeHash(&workload.Spec.Template, workload.Status.CollisionCount)
		pods := ControlledBy[corev1.Pod](c, "DaemonSet", workload.Namespace, workload.Name)
		return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
			isPresent := pod.Labels["pod-template-generation"] == workload.Annotations[appsv1.DeprecatedTemplateGeneration]
			return isPresent && pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] == hash
		})
	case *appsv1.StatefulSet:
		return workload.Status.UpdateRevision == revisionName(workload)
	}
	return false
}

// revisionName follows getPatch and newRevision of the StatefulSet controller, which are not exported.
func revisionName(set *appsv1.StatefulSet) string {
	template, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&set.Spec.Template)
	if err != nil {
		return "?"
	}
	template["$patch"] = "replace"
	patch, _ := json.Marshal(map[string]any{"spec": map[string]any{"template": template}}) // It holds only JSON's own types.
	revision := &appsv1.ControllerRevision{Data: runtime.RawExtension{Raw: patch}}
	return history.ControllerRevisionName(set.Name, history.HashControllerRevision(revision, set.Status.CollisionCount))
}
