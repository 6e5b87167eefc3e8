package conformance_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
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
	plane.RunProvisioner(t, conformance.Provisioner)
}

func awaitsProvisioner(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.VolumeName == "" && claim.Annotations[storagehelpers.AnnBetaStorageProvisioner] == conformance.Provisioner
}
