package workload

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// Now gives the causes for the pods that are missing, wait for a node, or have not started.
func (m *Manager) Now(object kube.Object) (Result, error) {
	return m.recompute(object, func(*Workload, Status) {})
}

// AtRestart gives the causes for the pods that would replace those that it has.
func (m *Manager) AtRestart(object kube.Object) (Result, error) {
	defer func() { m.scheduler.Vacated = nil }()
	return m.recompute(object, func(w *Workload, status Status) {
		for _, pod := range slices.Concat(status.Current, status.Outdated, status.Lingering) {
			w.deletePod(pod)
			m.scheduler.Vacated = append(m.scheduler.Vacated, pod.Spec.NodeName)
		}
		w.replicas, w.outdated = nil, nil
		if daemons, isDaemon := w.controller.(*daemonSet); isDaemon {
			// Only the nodes that it loses by the restart are news.
			daemons.ignoredNodes, daemons.restarting = map[string]bool{}, true
			for _, node := range status.MissedNodes {
				daemons.ignoredNodes[node] = true
			}
		}
	})
}

// Eventually is Now once what passes by itself has passed: other pods that end or are being replaced are
// gone, and the nodes that are starting, unhealthy or cordoned are back.
func (m *Manager) Eventually(object kube.Object) (Result, error) {
	ending := slices.Concat(m.endingPods("", endsByItself), m.endingPods(object.GetNamespace(), m.isBeingReplaced))
	return m.recompute(object, func(w *Workload, status Status) {
		own := slices.Concat(status.Current, status.Outdated)
		for _, pod := range ending {
			if !slices.Contains(own, pod) {
				w.deletePod(pod)
			}
		}
		for _, node := range cluster.List[corev1.Node](m.cluster, "") {
			if node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, kube.IsPassingTaint) {
				healed := *node
				healed.Spec.Unschedulable = false
				healed.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), kube.IsPassingTaint)
				m.cluster.Put(&healed)
			}
		}
	})
}

// endingPods searches a namespace once, since every experiment leaves the cluster as it was.
func (m *Manager) endingPods(namespace string, ends func(*corev1.Pod) bool) []*corev1.Pod {
	if _, searched := m.ending[namespace]; !searched {
		m.ending[namespace] = slices.DeleteFunc(cluster.List[corev1.Pod](m.cluster, namespace), func(pod *corev1.Pod) bool {
			return podutil.IsPodTerminal(pod) || !ends(pod)
		})
	}
	return m.ending[namespace]
}

func endsByItself(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
}

// isBeingReplaced is asked only in the workload's namespace, whose Deployments have been read anyway.
func (m *Manager) isBeingReplaced(pod *corev1.Pod) bool {
	owner, namespace := metav1.GetControllerOf(pod), pod.Namespace
	if owner == nil || owner.Kind != "ReplicaSet" {
		return false
	}
	set := cluster.Get[appsv1.ReplicaSet](m.cluster, namespace, owner.Name)
	if set == nil || metav1.GetControllerOf(set) == nil {
		return false
	}
	parent := cluster.Get[appsv1.Deployment](m.cluster, namespace, metav1.GetControllerOf(set).Name)
	return parent != nil && parent.Annotations[deploymentutil.RevisionAnnotation] != set.Annotations[deploymentutil.RevisionAnnotation]
}

func (m *Manager) recompute(object kube.Object, change func(*Workload, Status)) (result Result, err error) {
	w, status := m.installed(object)
	if w == nil {
		return Result{}, fmt.Errorf("a %s makes no pods", kube.KindOf(object).Kind)
	}
	err = m.Try(func() error {
		for _, pod := range status.Leaving {
			w.deletePod(pod)
		}
		change(w, status)
		if err := m.Settle(w); err != nil {
			return err
		}
		c := m.newChecker(w, w.controller.wanted())
		c.countPlaced()
		err := c.examine()
		c.explainSidecars()
		result = Result{c.summary, c.findings, c.gaps}
		return err
	})
	return result, err
}

// Admit has admission judge the next pods of a workload that is installed, and leaves no trace.
func (m *Manager) Admit(object kube.Object) error {
	if _, podsDiffer := object.(*appsv1.StatefulSet); podsDiffer {
		_, err := m.AtRestart(object)
		return err
	}
	if w, _ := m.installed(object); w != nil {
		return m.Try(w.prepare)
	}
	return nil
}
