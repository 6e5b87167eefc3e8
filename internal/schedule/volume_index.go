package schedule

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/willrun/willrun/internal/kube"
)

// volumeList is sorted by name.
type volumeList []*corev1.PersistentVolume

func byVolumeName(a, b *corev1.PersistentVolume) int { return strings.Compare(a.Name, b.Name) }

func (l volumeList) with(volume *corev1.PersistentVolume) volumeList {
	at, _ := slices.BinarySearchFunc(l, volume, byVolumeName)
	return slices.Insert(l, at, volume)
}

func (l volumeList) without(volume *corev1.PersistentVolume) volumeList {
	if at, found := slices.BinarySearchFunc(l, volume, byVolumeName); found {
		return slices.Delete(l, at, at+1)
	}
	return l
}

// shelf holds the free volumes of a class that are tied to one host name, or with "" those that are not.
type shelf struct{ class, host string }

// volumeIndex finds the few volumes that a claim could get. Kubernetes' own matcher, which goes through all that it is given, decides.
type volumeIndex struct {
	// pending are the free volumes that are not yet marked as available.
	pending volumeList
	// reserved are the volumes that name a claim.
	reserved map[types.NamespacedName]volumeList
	// onShelf and ofClass have the others, in groups of the same likeness.
	onShelf map[shelf]map[string]volumeList
	ofClass map[string]map[string]volumeList
}

func newVolumeIndex() *volumeIndex {
	return &volumeIndex{
		reserved: map[types.NamespacedName]volumeList{},
		onShelf:  map[shelf]map[string]volumeList{}, ofClass: map[string]map[string]volumeList{},
	}
}

func (x *volumeIndex) follow(old, current kube.Object) {
	if volume, ok := old.(*corev1.PersistentVolume); ok {
		x.change(volume, volumeList.without)
	}
	if volume, ok := current.(*corev1.PersistentVolume); ok {
		x.change(volume, volumeList.with)
	}
}

func (x *volumeIndex) change(volume *corev1.PersistentVolume, edit func(volumeList, *corev1.PersistentVolume) volumeList) {
	if claim := volume.Spec.ClaimRef; claim != nil {
		name := types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}
		x.reserved[name] = edit(x.reserved[name], volume)
		return
	}
	if volume.Status.Phase == corev1.VolumePending {
		x.pending = edit(x.pending, volume)
	}
	editAlike := func(groups map[string]volumeList, likeness string) map[string]volumeList {
		if groups == nil {
			groups = map[string]volumeList{}
		}
		if groups[likeness] = edit(groups[likeness], volume); len(groups[likeness]) == 0 {
			delete(groups, likeness)
		}
		return groups
	}
	at := shelf{storagehelpers.GetPersistentVolumeClass(volume), hostOf(volume)}
	x.onShelf[at] = editAlike(x.onShelf[at], likeness(volume, volume.Spec.NodeAffinity))
	x.ofClass[at.class] = editAlike(x.ofClass[at.class], likeness(volume, nil))
}

// hostOf returns the one host name that a volume's node affinity allows, or "".
func hostOf(volume *corev1.PersistentVolume) string {
	affinity := volume.Spec.NodeAffinity
	if affinity == nil || affinity.Required == nil || len(affinity.Required.NodeSelectorTerms) != 1 {
		return ""
	}
	for _, needs := range affinity.Required.NodeSelectorTerms[0].MatchExpressions {
		if needs.Key == corev1.LabelHostname && needs.Operator == corev1.NodeSelectorOpIn && len(needs.Values) == 1 {
			return needs.Values[0]
		}
	}
	return ""
}

// likeness is the same for volumes that FindMatchingVolume cannot tell apart, unless the claim has a selector.
func likeness(volume *corev1.PersistentVolume, affinity *corev1.VolumeNodeAffinity) string {
	spec := volume.Spec
	key, _ := json.Marshal([]any{ // These types always encode.
		spec.Capacity, spec.AccessModes, spec.VolumeMode, spec.VolumeAttributesClassName, affinity,
		volume.Status.Phase, volume.DeletionTimestamp != nil,
	})
	return string(key)
}

// candidates returns, by name, the volumes among which a claim's match is. Without a node, one that waits for its pod
// gets only a volume that is reserved for it.
func (x *volumeIndex) candidates(claim *corev1.PersistentVolumeClaim, node *corev1.Node, waitsForPod bool) volumeList {
	if node == nil && waitsForPod {
		return slices.Clone(x.reserved[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}])
	}
	return x.candidatesOfAll([]*corev1.PersistentVolumeClaim{claim}, node)
}

// candidatesOfAll takes of like volumes only as many as there are claims.
func (x *volumeIndex) candidatesOfAll(claims []*corev1.PersistentVolumeClaim, node *corev1.Node) (volumes volumeList) {
	for _, claim := range claims {
		volumes = append(volumes, x.reserved[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}]...)
		class := storagehelpers.GetPersistentVolumeClaimClass(claim)
		groups := []map[string]volumeList{x.ofClass[class]}
		if node != nil {
			groups = []map[string]volumeList{x.onShelf[shelf{class, ""}], x.onShelf[shelf{class, node.Labels[corev1.LabelHostname]}]}
		}
		for _, group := range groups {
			for _, alike := range group {
				if claim.Spec.Selector == nil {
					alike = alike[:min(len(alike), len(claims))]
				}
				volumes = append(volumes, alike...)
			}
		}
	}
	slices.SortFunc(volumes, byVolumeName)
	return slices.Compact(volumes)
}
