package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	kubecontroller "k8s.io/kubernetes/pkg/controller"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"
	labelsutil "k8s.io/kubernetes/pkg/util/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

type deployment struct {
	*Workload
	deployment *appsv1.Deployment
}

func (d *deployment) wanted() int {
	if d.deployment.Spec.Paused {
		return len(d.replicas)
	}
	return int(*d.deployment.Spec.Replicas)
}

// children follows the deployment controller's getNewReplicaSet.
func (d *deployment) children() children {
	template := *d.deployment.Spec.Template.DeepCopy()
	hash := kubecontroller.ComputeHash(&template, d.deployment.Status.CollisionCount)
	template.Labels = labelsutil.CloneAndAddLabel(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey, hash)
	prefix := d.deployment.Name[:min(len(d.deployment.Name), validation.DNS1123SubdomainMaxLength-len(hash)-1)]
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: prefix + "-" + hash, Namespace: d.ID.Namespace, Labels: template.Labels, Annotations: d.deployment.Annotations,
			OwnerReferences: []metav1.OwnerReference{controlledBy(d.deployment)},
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: d.deployment.Spec.Replicas, MinReadySeconds: d.deployment.Spec.MinReadySeconds, Template: template,
		},
	}
	if selector := d.deployment.Spec.Selector; selector != nil {
		set.Spec.Selector = labelsutil.CloneSelectorAndAddLabel(selector, appsv1.DefaultDeploymentUniqueLabelKey, hash)
	}
	return children{pod: podFor(template, set), podCreator: "replicaset-controller", owner: set, ownerCreator: "deployment-controller"}
}

func (d *deployment) isCurrent(pod *corev1.Pod) bool {
	template := d.Old.(*appsv1.Deployment).Spec.Template
	if owner := metav1.GetControllerOf(pod); owner != nil {
		if set := cluster.Get[appsv1.ReplicaSet](d.cluster, pod.Namespace, owner.Name); set != nil {
			template = set.Spec.Template
		}
	}
	return sameTemplate(template, d.deployment.Spec.Template)
}

// sync follows the deployment controller's rolloutRolling and rolloutRecreate.
func (d *deployment) sync() error {
	if d.deployment.Spec.Paused {
		return nil
	}
	if d.awaitedNode != "" && !d.ignoresRefusals {
		d.stopRollout("spec.strategy",
			"the strategy Recreate waits for the old pod on "+d.awaitedNode+" to end, which a lost node never confirms",
			lostNodeAdvice)
		return nil
	}
	wanted := d.wanted()
	surge, unavailable := 0, wanted
	if rolling := d.deployment.Spec.Strategy.RollingUpdate; rolling != nil && deploymentutil.IsRollingUpdate(d.deployment) {
		if up, down, err := deploymentutil.ResolveFenceposts(rolling.MaxSurge, rolling.MaxUnavailable, int32(wanted)); err == nil {
			surge, unavailable = int(up), min(int(down), wanted)
		}
	}
	// As in the controller's ActivePods, the old pods without a node go first, and then those that are not ready.
	rank := func(pod *corev1.Pod) int { return 2*boolRank(pod.Spec.NodeName != "") + boolRank(kube.IsReady(pod)) }
	slices.SortStableFunc(d.outdated, func(a, b *corev1.Pod) int { return rank(a) - rank(b) })
	for len(d.outdated) > 0 && len(d.outdated)+d.count((*replica).available) > wanted-unavailable {
		d.deleteOutdated(d.outdated[0])
	}
	return d.scaleTo(min(wanted, max(wanted+surge-len(d.outdated), len(d.replicas))))
}

func boolRank(value bool) int {
	if value {
		return 1
	}
	return 0
}
