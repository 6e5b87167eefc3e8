package start

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var volumeTypeRemoved = finding.Define(finding.Entry{
	Code:    "volume-type-removed",
	Summary: "The cluster's release of Kubernetes no longer mounts this type of volume.",
	Explanation: `The API server still accepts gitRepo, glusterfs, cephfs, rbd and some older types, in a pod and in a ` +
		`PersistentVolume. The kubelet has no plugin for them, and the pod waits in ContainerCreating.`,
	Advice: "Use the storage system's CSI driver.",
})

func init() {
	Rules.Add(rule{Code: volumeTypeRemoved, Stage: finding.Start, Reads: driverReads(), Check: checkVolumeTypes})
	showsAs(volumeTypeRemoved, `no volume plugin matched|failed to get Plugin|git-repo volume plugin has been disabled|unmounted volumes`)
}

// removedType returns a volume's type and the first release without it, or "".
func removedType(own corev1.VolumeSource, bound corev1.PersistentVolumeSource) (string, uint) {
	switch {
	case own.PhotonPersistentDisk != nil || bound.PhotonPersistentDisk != nil:
		return "photonPersistentDisk", 16
	case own.ScaleIO != nil || bound.ScaleIO != nil:
		return "scaleIO", 22
	case own.Flocker != nil || bound.Flocker != nil:
		return "flocker", 25
	case own.Quobyte != nil || bound.Quobyte != nil:
		return "quobyte", 25
	case own.StorageOS != nil || bound.StorageOS != nil:
		return "storageos", 25
	case own.Glusterfs != nil || bound.Glusterfs != nil:
		return "glusterfs", 26
	case own.CephFS != nil || bound.CephFS != nil:
		return "cephfs", 31
	case own.RBD != nil || bound.RBD != nil:
		return "rbd", 31
	case own.GitRepo != nil:
		return "gitRepo", 33
	}
	return "", 0
}

func checkVolumeTypes(v *rules.View, pod *Pod) {
	for volume, field := range pod.mountedVolumes() {
		var source corev1.PersistentVolumeSource
		subject := "volume " + volume.Name
		if claim := pod.claimOf(v, volume); claim != nil && claim.Spec.VolumeName != "" {
			if bound := cluster.Get[corev1.PersistentVolume](v, "", claim.Spec.VolumeName); bound != nil {
				source, subject = bound.Spec.PersistentVolumeSource, fmt.Sprintf("PersistentVolume %s of %s", bound.Name, subject)
			}
		}
		kind, since := removedType(volume.VolumeSource, source)
		if kind == "" || v.Minor() < since {
			continue
		}
		found := finding.Finding{
			Severity: finding.Error, Field: field,
			Message: fmt.Sprintf("%s has the type %s, which kubelets do not mount from Kubernetes 1.%d on", subject, kind, since),
		}
		if volume.GitRepo != nil {
			found.Advice = "Clone the repository into an emptyDir with an init container."
		}
		v.Add(found)
	}
}
