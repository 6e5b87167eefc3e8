package schedule

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	volumeutil "k8s.io/kubernetes/pkg/volume/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
)

// Claims is the state of a pod's claims before a node is chosen.
type Claims struct {
	// Pod lacks the volumes whose claims the plugins could not follow, so that its other needs are still checked.
	Pod      *corev1.Pod
	Findings []finding.Finding
	Gaps     []finding.Gap
}

// Stuck reports whether a claim keeps the pod from every node.
func (c Claims) Stuck() bool {
	return finding.HasError(c.Findings)
}

// ClaimName returns the claim behind one of a pod's volumes, or "".
func ClaimName(pod *corev1.Pod, volume corev1.Volume) string {
	if volume.Ephemeral != nil {
		return ephemeral.VolumeClaimName(pod, &volume)
	} else if volume.PersistentVolumeClaim != nil {
		return volume.PersistentVolumeClaim.ClaimName
	}
	return ""
}

func (s *Scheduler) claimsOf(pod *corev1.Pod) []*corev1.PersistentVolumeClaim {
	var claims []*corev1.PersistentVolumeClaim
	for _, volume := range pod.Spec.Volumes {
		if name := ClaimName(pod, volume); name != "" {
			if claim := cluster.Get[corev1.PersistentVolumeClaim](s.cluster, pod.Namespace, name); claim != nil {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

// SettleClaims does the volume controller's work for a pod's claims: those that need no node are bound now.
func (s *Scheduler) SettleClaims(pod *corev1.Pod) Claims {
	trimmed := *pod
	trimmed.Spec.Volumes = nil
	claims := Claims{Pod: &trimmed}
	for index, volume := range pod.Spec.Volumes {
		reported := len(claims.Findings)
		if name := ClaimName(pod, volume); name == "" || s.settleClaim(pod.Namespace, name, &claims) {
			trimmed.Spec.Volumes = append(trimmed.Spec.Volumes, volume)
		}
		for i := reported; i < len(claims.Findings); i++ {
			claims.Findings[i].Field = fmt.Sprintf("spec.volumes[%d]", index)
		}
	}
	return claims
}

// settleClaim follows the controller's syncUnboundClaim, and reports whether the plugins can take the claim from here.
func (s *Scheduler) settleClaim(namespace, name string, into *Claims) bool {
	claim := cluster.Get[corev1.PersistentVolumeClaim](s.cluster, namespace, name)
	if claim == nil {
		kind := cluster.KindFor[corev1.PersistentVolumeClaim]()
		object := finding.Object{Kind: kind.Kind, Namespace: namespace, Name: name}
		found, gaps := finding.Missing(finding.ClaimMissing, object, s.cluster.MayAppear(kind, namespace, name))
		into.Findings, into.Gaps = append(into.Findings, found), append(into.Gaps, gaps...)
		return false
	}
	s.offerVolumes()
	volume := cluster.Get[corev1.PersistentVolume](s.cluster, "", claim.Spec.VolumeName)
	isBound := claim.Status.Phase == corev1.ClaimBound
	switch {
	case claim.DeletionTimestamp != nil || claim.Status.Phase == corev1.ClaimLost:
		s.cannotBind(claim, into, "it is being deleted, or has lost its volume", "Wait until the claim is gone, then create it again.")
	case volume != nil && metav1.HasAnnotation(claim.ObjectMeta, storagehelpers.AnnBindCompleted):
		return true
	case volume != nil && (isBound || s.match(claim, []*corev1.PersistentVolume{volume}, nil, false) != nil):
		s.bind(claim, volume)
		return true
	case isBound:
		into.Gaps = append(into.Gaps, finding.Gap{
			Code: finding.NotRead, Subject: cluster.IDOf(claim).Object(),
			What: "the volume of claim " + namespace + "/" + name, Why: "it is not in the snapshot, and may tie the pod to some nodes",
			Blocking: s.cluster.Unlisted(cluster.KindFor[corev1.PersistentVolume](), "") != "",
		})
	case claim.Spec.VolumeName != "":
		s.cannotBind(claim, into, "it asks for volume "+claim.Spec.VolumeName+", which is missing, taken or does not fit", "")
	default:
		return s.settleUnbound(claim, into)
	}
	return false
}

func (s *Scheduler) settleUnbound(claim *corev1.PersistentVolumeClaim, into *Claims) bool {
	classes := s.cluster.Informers().Storage().V1().StorageClasses().Lister()
	if !storagehelpers.PersistentVolumeClaimHasClass(claim) {
		if class, _ := volumeutil.GetDefaultClass(classes); class != nil {
			claim = claim.DeepCopy()
			claim.Spec.StorageClassName = &class.Name
			s.cluster.Put(claim)
		}
	}
	className := storagehelpers.GetPersistentVolumeClaimClass(claim)
	class := cluster.Get[storagev1.StorageClass](s.cluster, "", className)
	waitsForPod, _ := storagehelpers.IsDelayBindingMode(claim, classes)
	volumesUnlisted := s.cluster.Unlisted(cluster.KindFor[corev1.PersistentVolume](), "")
	switch volume := s.match(claim, s.volumes.candidates(claim, nil, waitsForPod), nil, waitsForPod); {
	case volume != nil:
		s.bind(claim, volume)
		return true
	case waitsForPod && (provisions(class) || volumesUnlisted == ""):
		return true
	case provisions(class) && claim.Spec.Selector == nil:
		s.bind(claim, newVolume(claim, class, nil))
		return true
	case class != nil:
		s.cannotBind(claim, into, fmt.Sprintf("no free volume of class %s fits it, and none will be made", className), "")
	case className != "":
		s.cannotBind(claim, into, fmt.Sprintf("StorageClass %s does not exist", className), s.classAdvice())
	case claim.Spec.StorageClassName != nil:
		s.cannotBind(claim, into, `it asks for no storage class (""), and no free volume without one fits it`, s.classAdvice())
	case len(s.volumes.candidates(claim, nil, false)) > 0:
		why := fmt.Sprintf("it names no storage class, and the cluster has no default; no free volume without a class fits its %s %v",
			claim.Spec.Resources.Requests.Storage(), claim.Spec.AccessModes)
		s.cannotBind(claim, into, why, "Make the claim fit a free volume, create a volume that fits it, or name a storage class.")
	default:
		s.cannotBind(claim, into, "it names no storage class, and the cluster has no default", s.classAdvice())
	}
	return false
}

// cannotBind gives an error, or a warning if what the claim needs may just be missing from the snapshot.
func (s *Scheduler) cannotBind(claim *corev1.PersistentVolumeClaim, into *Claims, why, advice string) {
	found := finding.Finding{Code: finding.ClaimCannotBind, Severity: finding.Error, Advice: advice}
	found.Message = fmt.Sprintf("claim %s cannot bind: %s", claim.Name, why)
	needs := cluster.KindFor[storagev1.StorageClass]()
	className := storagehelpers.GetPersistentVolumeClaimClass(claim)
	if claim.Spec.VolumeName != "" || s.cluster.Get(needs, "", className) != nil || className == "" && claim.Spec.StorageClassName != nil {
		needs = cluster.KindFor[corev1.PersistentVolume]()
	}
	if needs == cluster.KindFor[storagev1.StorageClass]() && className != "" && claim.DeletionTimestamp == nil {
		found.Missing.Object = finding.Object{Kind: needs.Kind, Name: className}
	}
	if unlisted := s.cluster.MayAppear(needs, "", className); unlisted != "" && claim.DeletionTimestamp == nil {
		found.Severity = finding.Warning
		found.Message = fmt.Sprintf("claim %s may not bind: as far as the snapshot shows, %s", claim.Name, why)
		into.Gaps = append(into.Gaps, finding.Gap{
			Code: finding.NotRead, Subject: cluster.IDOf(claim).Object(),
			What: "claim " + claim.Namespace + "/" + claim.Name, Why: unlisted, Blocking: true,
		})
	}
	into.Findings = append(into.Findings, found)
}

func (s *Scheduler) classAdvice() string {
	var names []string
	for _, class := range cluster.List[storagev1.StorageClass](s.cluster, "") {
		names = append(names, class.Name)
	}
	if len(names) == 0 {
		return "The cluster has no StorageClass: install a provisioner, create a volume by hand, or switch persistence off."
	}
	return "Set the claim's storageClassName to one that the cluster has: " + strings.Join(names, ", ") + "."
}
