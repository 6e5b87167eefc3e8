package schedule

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/willrun/willrun/internal/cluster"
)

// BindClaims binds the claims that waited for the pod's node, each to a volume there or to a new one.
func (s *Scheduler) BindClaims(pod *corev1.Pod, nodeName string) {
	node := cluster.Get[corev1.Node](s.cluster, "", nodeName)
	waiting := slices.DeleteFunc(s.claimsOf(pod), func(claim *corev1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName != "" })
	// The smallest first, as the scheduler's volume binder matched them.
	slices.SortStableFunc(waiting, func(a, b *corev1.PersistentVolumeClaim) int {
		return a.Spec.Resources.Requests.Storage().Cmp(*b.Spec.Resources.Requests.Storage())
	})
	for _, claim := range waiting {
		class := cluster.Get[storagev1.StorageClass](s.cluster, "", storagehelpers.GetPersistentVolumeClaimClass(claim))
		if volume := s.match(claim, s.volumes.candidates(claim, node, true), node, true); volume != nil {
			s.bind(claim, volume)
		} else if provisions(class) {
			s.bind(claim, newVolume(claim, class, s.topologyOf(class, node)))
		}
	}
}

func provisions(class *storagev1.StorageClass) bool {
	return class != nil && class.Provisioner != storagehelpers.NotSupportedProvisioner
}

// offerVolumes marks unclaimed volumes as available, as their controller would.
func (s *Scheduler) offerVolumes() {
	for _, volume := range slices.Clone(s.volumes.pending) {
		volume = volume.DeepCopy()
		volume.Status.Phase = corev1.VolumeAvailable
		s.cluster.Put(volume)
	}
}

func (s *Scheduler) match(
	claim *corev1.PersistentVolumeClaim, volumes []*corev1.PersistentVolume, node *corev1.Node, waitsForPod bool,
) *corev1.PersistentVolume {
	lacksMode := func(volume *corev1.PersistentVolume) bool { return !storagehelpers.CheckAccessModes(claim, volume) }
	volumes = slices.DeleteFunc(volumes, lacksMode)
	// It fails only on a selector that validation has refused.
	volume, _ := storagehelpers.FindMatchingVolume(claim, volumes, node, nil, waitsForPod, true)
	return volume
}

func (s *Scheduler) bind(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) {
	claim, volume = claim.DeepCopy(), volume.DeepCopy()
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
	volume.Status.Phase = corev1.VolumeBound
	claim.Spec.VolumeName, claim.Status.Phase = volume.Name, corev1.ClaimBound
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storagehelpers.AnnBindCompleted, "yes")
	s.cluster.Put(volume)
	s.cluster.Put(claim)
}

// IsForeseen reports whether a volume exists only in the simulation, so that its provisioner has yet to agree to it.
func IsForeseen(volume *corev1.PersistentVolume) bool {
	return metav1.HasLabel(volume.ObjectMeta, foreseenLabel)
}

const foreseenLabel = "simulation.willrun/foreseen"

// newVolume is what a provisioner would make.
func newVolume(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, at *corev1.VolumeNodeAffinity) *corev1.PersistentVolume {
	name := "pvc-" + string(claim.UID)
	source := &corev1.CSIPersistentVolumeSource{Driver: class.Provisioner, VolumeHandle: name}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{foreseenLabel: "true"}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
			StorageClassName: class.Name, NodeAffinity: at,
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: source},
		},
	}
}

// topologyOf ties a new volume to the node's topology, by the keys that its CSI driver reports there.
func (s *Scheduler) topologyOf(class *storagev1.StorageClass, node *corev1.Node) *corev1.VolumeNodeAffinity {
	csiNode := cluster.Get[storagev1.CSINode](s.cluster, "", node.Name)
	if csiNode == nil {
		return nil
	}
	var term corev1.NodeSelectorTerm
	for _, driver := range csiNode.Spec.Drivers {
		for _, key := range driver.TopologyKeys {
			if value, labelled := node.Labels[key]; labelled && driver.Name == class.Provisioner {
				in := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
				term.MatchExpressions = append(term.MatchExpressions, in)
			}
		}
	}
	if len(term.MatchExpressions) == 0 {
		return nil
	}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}
}
