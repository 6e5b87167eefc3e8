package controlplane

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"
)

// RunProvisioner plays the provisioner of that name until the test ends. Every node can use its volumes.
func (c *ControlPlane) RunProvisioner(t testing.TB, name string) {
	// Each resync repeats a failed attempt.
	factory := informers.NewSharedInformerFactory(c.Client, 5*time.Second)
	changed := func(object any) {
		claim := object.(*corev1.PersistentVolumeClaim)
		if claim.Spec.VolumeName == "" && claim.Annotations[storagehelpers.AnnBetaStorageProvisioner] == name {
			c.provision(t.Context(), claim)
		}
	}
	_, err := factory.Core().V1().PersistentVolumeClaims().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed, UpdateFunc: func(_, claim any) { changed(claim) },
	})
	must(t, err)
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)
}

func (c *ControlPlane) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) {
	_, _ = c.Client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: claim.Namespace + "-" + string(claim.UID)},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: *claim.Spec.StorageClassName,
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/mnt/disk"}},
		},
	}, metav1.CreateOptions{})
}
