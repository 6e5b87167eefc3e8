package workload

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/schedule"
)

// byOperator stands for the operator of a predicted workload where a controller's name is expected.
const byOperator = "operator"

// createPodClaims creates those of a pod's ephemeral volumes, and those that its operator makes beside it.
func (w *Workload) createPodClaims(pod *corev1.Pod) error {
	if w.Prediction != nil {
		for _, claim := range w.Prediction.Claims {
			if _, err := w.createClaim(claim.DeepCopy(), byOperator); err != nil {
				return err
			}
		}
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral == nil || volume.Ephemeral.VolumeClaimTemplate == nil {
			continue
		}
		template := volume.Ephemeral.VolumeClaimTemplate.DeepCopy()
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		claim.Name = schedule.ClaimName(pod, volume)
		claim.OwnerReferences = []metav1.OwnerReference{controlledBy(pod)}
		if _, err := w.createClaim(claim, "ephemeral-volume-controller"); err != nil {
			return err
		}
	}
	return nil
}

// retryClaims sends refused claims again, since old pods that have gone may have left room in a quota.
func (w *Workload) retryClaims() error {
	if !w.claims.Refused() {
		return nil
	}
	w.claims = admission.Response{}
	for _, r := range w.replicas {
		if r.placed() {
			continue
		}
		if err := w.createPodClaims(r.pod); err != nil || w.claims.Refused() {
			return err
		}
	}
	return nil
}

// createClaim reports whether the claim exists afterwards.
func (w *Workload) createClaim(claim *corev1.PersistentVolumeClaim, creator string) (bool, error) {
	if cluster.Get[corev1.PersistentVolumeClaim](w.cluster, w.ID.Namespace, claim.Name) != nil {
		return true, nil
	}
	response, err := w.admit(claim, creator)
	if err != nil {
		return false, err
	}
	response.Merge(w.server.CheckQuota(response.Object, nil))
	for i := range response.Findings {
		found := &response.Findings[i]
		found.Field, found.Message = "", "claim "+claim.Name+": "+found.Message
	}
	if !w.claims.Refused() && len(response.Findings)+len(response.Gaps) > 0 {
		w.claims = response
	}
	if response.Refused() && !w.ignoresRefusals {
		return false, nil
	}
	w.cluster.Put(response.Object)
	return true, nil
}
