package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/schedule"
)

func claimNames(pod *corev1.Pod) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		if name := schedule.ClaimName(pod, volume); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// explainClaims finds the claims that could bind by the simulator, and whose provisioner fails or is silent.
func (w *installedWorkload) explainClaims() {
	for _, pod := range w.pending() {
		for index, volume := range pod.Spec.Volumes {
			claim := cluster.Get[corev1.PersistentVolumeClaim](w.cluster, pod.Namespace, schedule.ClaimName(pod, volume))
			if claim == nil {
				continue
			}
			found, stuck := w.unbound(claim)
			if !stuck {
				continue
			}
			found.Field = w.field(fmt.Sprintf("spec.volumes[%d]", index))
			if same := w.first(func(f finding.Finding) bool { return f.Code == found.Code && f.Field == found.Field }); same == nil {
				w.add(found, pod)
			} else if len(same.Pods) == 0 && len(found.Evidence) > 0 && found.Severity == finding.Error {
				same.Severity, same.Evidence = finding.Error, found.Evidence
			}
		}
	}
}

// unbound says why a claim that should have its volume by now has none.
func (e *examination) unbound(claim *corev1.PersistentVolumeClaim) (finding.Finding, bool) {
	if claim.Status.Phase == corev1.ClaimBound || claim.Spec.VolumeName != "" && claim.Status.Phase != corev1.ClaimLost {
		return finding.Finding{}, false
	}
	found := finding.Finding{Code: finding.ClaimCannotBind, Severity: finding.Error, Stage: finding.Schedule}
	annotations := claim.Annotations
	provisioner := cmp.Or(annotations[storagehelpers.AnnStorageProvisioner], annotations[storagehelpers.AnnBetaStorageProvisioner])
	event := e.events.latest(claim, "ProvisioningFailed", "FailedBinding")
	switch {
	case claim.Status.Phase == corev1.ClaimLost:
		found.Message = fmt.Sprintf("claim %s has lost its volume %s", claim.Name, claim.Spec.VolumeName)
		return found, true
	case event != nil:
		found.Message = fmt.Sprintf("claim %s gets no volume", claim.Name)
		found.Evidence = []string{event.Reason + ": " + quote(event.Message)}
		found.MayClear = "the claim is tried again"
		if event.Reason == "ProvisioningFailed" {
			found.Advice = "Mend what the message says, in the claim, its StorageClass or the provisioner."
		}
	case provisioner != "":
		found.Message = fmt.Sprintf("claim %s waits for the provisioner %s, which has not answered", claim.Name, provisioner)
		found.MayClear, found.Advice = "the provisioner may be slow, or starting", "Make sure that the provisioner is installed and runs."
	default:
		return found, false
	}
	if e.knownWithin(mountTimeout, claim.CreationTimestamp.Time) {
		found.Severity = finding.Warning
	}
	return found, true
}

func (e *examination) isMounted(claim *corev1.PersistentVolumeClaim) bool {
	mounts := func(pod *corev1.Pod) bool { return slices.Contains(claimNames(pod), claim.Name) }
	return slices.ContainsFunc(cluster.List[corev1.Pod](e.cluster, claim.Namespace), mounts)
}

// explainIdleClaims reports the unbound claims that no pod mounts. One that waits for its first pod is as meant.
func (e *examination) explainIdleClaims(selection *Selection) []finding.Finding {
	claims := slices.Clone(selection.claims)
	for _, namespace := range selection.Namespaces {
		claims = append(claims, cluster.List[corev1.PersistentVolumeClaim](e.cluster, namespace)...)
	}
	var findings []finding.Finding
	for i, claim := range claims {
		if claim.Status.Phase == corev1.ClaimBound || claim.DeletionTimestamp != nil || e.isMounted(claim) {
			continue
		}
		found, stuck := e.unbound(claim)
		name := storagehelpers.GetPersistentVolumeClaimClass(claim)
		if kind := cluster.KindFor[storagev1.StorageClass](); !stuck && name != "" && claim.Spec.VolumeName == "" &&
			e.cluster.Get(kind, "", name) == nil && e.cluster.Unlisted(kind, "") == "" {
			found.Message, stuck = fmt.Sprintf("claim %s cannot bind: StorageClass %s does not exist", claim.Name, name), true
			found.Missing.Object = finding.Object{Kind: kind.Kind, Name: name}
		}
		if !stuck {
			continue
		}
		if found.Object = cluster.ObjectOf(claim); i >= len(selection.claims) {
			found.Severity, found.Message = finding.Warning, found.Message+"; no pod mounts it"
		}
		findings = append(findings, found)
	}
	return findings
}
