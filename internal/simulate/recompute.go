package simulate

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
)

// Recomputer answers for workloads that are installed what Check answers for an input. Each answer is an
// experiment on one workload, which leaves the cluster as it was.
type Recomputer struct{ *simulation }

// Causes are what stands in the way of a workload's pods.
type Causes struct {
	Findings []finding.Finding
	Gaps     []finding.Gap
}

// NewRecomputer returns a recomputer whose goroutines end with ctx.
func NewRecomputer(ctx context.Context, c *cluster.Cluster) (*Recomputer, error) {
	s, err := newSimulation(ctx, c, &render.Plan{})
	return &Recomputer{s}, err
}

// Autoscaler names what adds nodes to the cluster, or is "".
func (r *Recomputer) Autoscaler() string { return r.scheduler.Autoscaler() }

// Now gives the causes for the pods that are missing, wait for a node, or have not started.
func (r *Recomputer) Now(object kube.Object) (Causes, error) {
	return r.recompute(object, func(*workload, Standing) {})
}

// AtRestart gives the causes for the pods that would replace those that it has.
func (r *Recomputer) AtRestart(object kube.Object) (Causes, error) {
	defer func() { r.scheduler.Vacated = nil }()
	return r.recompute(object, func(w *workload, standing Standing) {
		for _, pod := range slices.Concat(standing.Current, standing.Outdated, standing.Lingering) {
			w.deletePod(pod)
			r.scheduler.Vacated = append(r.scheduler.Vacated, pod.Spec.NodeName)
		}
		w.replicas, w.outdated = nil, nil
		if daemons, isDaemon := w.controller.(*daemonSet); isDaemon {
			// Only the nodes that it loses by the restart are news.
			daemons.overlooked, daemons.restarting = map[string]bool{}, true
			for _, node := range standing.MissedNodes {
				daemons.overlooked[node] = true
			}
		}
	})
}

// Eventually is Now once what passes by itself has passed: other pods that end or are being replaced are
// gone, and the nodes that are starting, unhealthy or cordoned are back.
func (r *Recomputer) Eventually(object kube.Object) (Causes, error) {
	return r.recompute(object, func(w *workload, standing Standing) {
		own := slices.Concat(standing.Current, standing.Outdated)
		for _, pod := range cluster.List[corev1.Pod](r.cluster, "") {
			if r.isPassing(pod, w.id.namespace) && !slices.Contains(own, pod) {
				w.deletePod(pod)
			}
		}
		for _, node := range cluster.List[corev1.Node](r.cluster, "") {
			if node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, kube.IsPassingTaint) {
				healed := *node
				healed.Spec.Unschedulable, healed.Spec.Taints = false, slices.DeleteFunc(slices.Clone(node.Spec.Taints), kube.IsPassingTaint)
				r.cluster.Put(&healed)
			}
		}
	})
}

// isPassing looks for rollouts only in one namespace, whose Deployments have been read anyway.
func (r *Recomputer) isPassing(pod *corev1.Pod, namespace string) bool {
	owner := metav1.GetControllerOf(pod)
	if pod.DeletionTimestamp != nil || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		return true
	} else if owner == nil || owner.Kind != "ReplicaSet" || pod.Namespace != namespace {
		return false
	}
	set := cluster.Get[appsv1.ReplicaSet](r.cluster, namespace, owner.Name)
	if set == nil || metav1.GetControllerOf(set) == nil {
		return false
	}
	parent := cluster.Get[appsv1.Deployment](r.cluster, namespace, metav1.GetControllerOf(set).Name)
	return parent != nil && parent.Annotations[deploymentutil.RevisionAnnotation] != set.Annotations[deploymentutil.RevisionAnnotation]
}

func (r *Recomputer) recompute(object kube.Object, suppose func(*workload, Standing)) (causes Causes, err error) {
	w, standing := r.installed(object)
	if w == nil {
		return Causes{}, fmt.Errorf("a %s makes no pods", kube.KindOf(object).Kind)
	}
	err = r.journal.try(func() error {
		for _, pod := range standing.Leaving {
			w.deletePod(pod)
		}
		suppose(w, standing)
		if err := r.settle([]*workload{w}); err != nil {
			return err
		}
		c := &conclusion{workload: w, summary: finding.Workload{Object: w.object(), Wanted: max(w.controller.wanted(), 0)}}
		c.countPlaced()
		err := c.examine()
		c.explainSidecars()
		causes = Causes{c.findings, c.gaps}
		return err
	})
	return causes, err
}

// Follow has the recomputer apply the rules of the cluster's platforms.
func (r *Recomputer) Follow(profiles *profile.Set) { r.follow(profiles) }

// Foresee judges workloads that an installed operator would make now.
func (r *Recomputer) Foresee(predictions []*profile.Prediction) (predicted []Predicted, gaps []finding.Gap, err error) {
	before := *r.result
	defer func() { *r.result = before }()
	err = r.journal.try(func() error {
		predicted, err = r.concludeWith(predictions)
		return err
	})
	return predicted, slices.Clone(r.result.Gaps[len(before.Gaps):]), err
}
