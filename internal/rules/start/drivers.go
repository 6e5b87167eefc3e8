package start

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	csitranslation "k8s.io/csi-translation-lib"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

// driverReads are what DriverOf reads. Binding the claims has given their gaps.
func driverReads() []rules.Read {
	return []rules.Read{
		{Kind: cluster.KindFor[corev1.PersistentVolumeClaim](), IfUnread: rules.NoGap},
		{Kind: cluster.KindFor[corev1.PersistentVolume](), IfUnread: rules.NoGap},
		{Kind: cluster.KindFor[storagev1.StorageClass](), IfUnread: rules.NoGap},
	}
}

// migratedIn is the release from which an in-tree provisioner hands its work to a CSI driver by default.
var migratedIn = map[string]uint{
	"kubernetes.io/cinder": 21, "kubernetes.io/aws-ebs": 23, "kubernetes.io/gce-pd": 23, "kubernetes.io/azure-disk": 23,
	"kubernetes.io/azure-file": 24, "kubernetes.io/vsphere-volume": 25, "kubernetes.io/portworx-volume": 31,
}

// DriverOf returns the CSI driver that a volume needs in a minor release, and what asks for it. It is "" for a volume that needs none.
func DriverOf(objects cluster.Getter, minor uint, pod *corev1.Pod, volume corev1.Volume) (driver, user string) {
	if volume.CSI != nil {
		return volume.CSI.Driver, "volume " + volume.Name
	}
	claim := cluster.Get[corev1.PersistentVolumeClaim](objects, pod.Namespace, schedule.ClaimName(pod, volume))
	if claim == nil {
		return "", ""
	}
	class := cluster.Get[storagev1.StorageClass](objects, "", storagehelpers.GetPersistentVolumeClaimClass(claim))
	bound := cluster.Get[corev1.PersistentVolume](objects, "", claim.Spec.VolumeName)
	switch {
	case bound != nil && bound.Spec.CSI == nil || bound == nil && class == nil:
		return "", ""
	case bound != nil && (class == nil || class.Provisioner != bound.Spec.CSI.Driver):
		return bound.Spec.CSI.Driver, "volume " + bound.Name
	}
	driver, user = class.Provisioner, "StorageClass "+class.Name
	if since, inTree := migratedIn[driver]; inTree && minor >= since {
		driver, _ = csitranslation.New().GetCSINameFromInTreeName(driver)
	}
	// A CSI driver's name is a domain name. Other provisioners, such as rancher.io/local-path, need nothing on the node.
	if strings.Contains(driver, "/") || !strings.Contains(driver, ".") {
		return "", ""
	}
	return driver, user
}
