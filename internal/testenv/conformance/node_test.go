package conformance_test

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/willrun/willrun/internal/testenv/conformance"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// playNodes stands in for the kubelets and for a volume provisioner until the test ends.
func playNodes(t *testing.T, plane *controlplane.ControlPlane) {
	plane.RunKubelet(t, func(pod *corev1.Pod) {
		switch pod.Annotations[conformance.FateKey] {
		case conformance.Finished:
			controlplane.Succeed(pod)
		case conformance.Unready:
			controlplane.NotReady(pod)
		}
	})
	factory := informers.NewSharedInformerFactory(plane.Client, 5*time.Second)
	changed := func(claim any) { provision(t.Context(), plane, claim.(*corev1.PersistentVolumeClaim)) }
	_, err := factory.Core().V1().PersistentVolumeClaims().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed, UpdateFunc: func(_, claim any) { changed(claim) },
	})
	if err != nil {
		t.Fatal(err)
	}
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)
}

func awaitsProvisioner(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.VolumeName == "" && claim.Annotations[storagehelpers.AnnBetaStorageProvisioner] == conformance.Provisioner
}

// provision makes a volume that every node can use. The informer's next resync repeats a failed attempt.
func provision(ctx context.Context, plane *controlplane.ControlPlane, claim *corev1.PersistentVolumeClaim) {
	if !awaitsProvisioner(claim) {
		return
	}
	_, _ = plane.Client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: claim.Namespace + "-" + string(claim.UID)},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: *claim.Spec.StorageClassName,
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/mnt/disk"}},
		},
	}, metav1.CreateOptions{})
}
