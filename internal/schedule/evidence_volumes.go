package schedule

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
)

func (s *Scheduler) unusableVolumes(status *fwk.Status, pod *corev1.Pod, node *corev1.Node) []Reason {
	var reasons []Reason
	for _, said := range status.Reasons() {
		var texts, all []string
		for _, claim := range s.claimsOf(pod) {
			all = append(all, claim.Name)
			if text := s.volumeConflict(volumebinding.ConflictReason(said), claim, node); text != "" {
				texts = append(texts, text)
			}
		}
		if len(texts) == 0 {
			texts = []string{fmt.Sprintf("%s (claims: %s)", strings.TrimPrefix(said, "node(s) "), strings.Join(all, ", "))}
		}
		for _, text := range texts {
			reasons = append(reasons, Reason{Code: finding.VolumeUnavailable, Field: "spec.volumes", Text: text})
		}
	}
	return reasons
}

// volumeConflict words the plugin's reason if this claim is one that it is about.
func (s *Scheduler) volumeConflict(said volumebinding.ConflictReason, claim *corev1.PersistentVolumeClaim, node *corev1.Node) string {
	volume := cluster.Get[corev1.PersistentVolume](s.cluster, "", claim.Spec.VolumeName)
	if volume != nil && said == volumebinding.ErrReasonNodeConflict && storagehelpers.CheckNodeAffinity(volume, node.Labels) != nil {
		return fmt.Sprintf("claim %s is bound to volume %s, which this node cannot reach", claim.Name, volume.Name)
	}
	class := cluster.Get[storagev1.StorageClass](s.cluster, "", storagehelpers.GetPersistentVolumeClaimClass(claim))
	if volume != nil || class == nil || said != volumebinding.ErrReasonBindConflict {
		return ""
	}
	if provisions(class) && len(class.AllowedTopologies) > 0 {
		return fmt.Sprintf("StorageClass %s may not make a volume for claim %s here", class.Name, claim.Name)
	} else if provisions(class) {
		return ""
	}
	size := claim.Spec.Resources.Requests.Storage()
	return fmt.Sprintf("no free volume of class %s and %s is here for claim %s", class.Name, size, claim.Name)
}
