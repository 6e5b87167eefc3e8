package simulate

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/rules"
)

// stall is the state in which an object stays, though the API server has accepted it.
type stall struct {
	// object has the status that an installer would see.
	object   kube.Object
	severity finding.Severity
	field    string
	// why is a clause about the object, and advice a sentence.
	why, advice string
}

// stallOf returns nil for an object that nothing is known to hold up.
func (s *Simulation) stallOf(object kube.Object) *stall {
	if object.GetDeletionTimestamp() != nil {
		return &stall{
			object: object, severity: finding.Warning,
			why: "it is being deleted, and is not healthy until it has gone and is made again", advice: "Look at its finalizers.",
		}
	}
	switch object := object.(type) {
	case *corev1.PersistentVolumeClaim:
		return s.stallOfClaim(object)
	case *appsv1.Deployment:
		return s.stallOfDeployment(object)
	case *batchv1.Job:
		if ptr.Deref(object.Spec.Suspend, false) && !jobutil.IsJobFinished(object) {
			suspended := object.DeepCopy()
			condition := batchv1.JobCondition{Type: batchv1.JobSuspended, Status: corev1.ConditionTrue}
			suspended.Status = batchv1.JobStatus{Conditions: []batchv1.JobCondition{condition}}
			found := &stall{suspended, finding.Error, "spec.suspend", "it is suspended, so it never completes", "Remove spec.suspend."}
			if object.Labels["kueue.x-k8s.io/queue-name"] != "" {
				found.severity, found.why = finding.Warning, "it is suspended until Kueue admits it"
			}
			return found
		}
	}
	return nil
}

// heldBefore returns an object as the cluster had it before the install, or nil.
func (s *Simulation) heldBefore(object kube.Object) kube.Object {
	if old, changed := s.before[cluster.IDOf(object)]; changed {
		return old
	}
	return object
}

func (s *Simulation) stallOfDeployment(deployment *appsv1.Deployment) *stall {
	old, _ := s.heldBefore(deployment).(*appsv1.Deployment)
	if !deployment.Spec.Paused || ptr.Deref(deployment.Spec.Replicas, 1) == 0 && old != nil {
		return nil
	}
	found := &stall{nil, finding.Error, "spec.paused", "it is paused, so it never rolls out", "Remove spec.paused."}
	if old != nil && equality.Semantic.DeepEqual(old.Spec.Template, deployment.Spec.Template) {
		return nil
	} else if old != nil && s.cluster.Redactor != nil && isRedacted(old) {
		found.severity, found.why = finding.Warning, "it is paused, so a change to its pods never rolls out"
	}
	paused := deployment.DeepCopy()
	paused.Status = appsv1.DeploymentStatus{ObservedGeneration: paused.Generation}
	found.object = paused
	return found
}

// stallOfClaim leaves a claim to the workload that uses it, whose own findings say why it does not bind.
func (s *Simulation) stallOfClaim(claim *corev1.PersistentVolumeClaim) *stall {
	if old, _ := s.heldBefore(claim).(*corev1.PersistentVolumeClaim); old != nil && old.Spec.VolumeName != "" {
		return nil
	}
	var idle, later []rules.Sent
	for _, user := range s.claimUsers(cluster.IDOf(claim)) {
		switch {
		case user.Step >= s.waits.sent:
			later = append(later, user)
		case user.ID.Kind == "CronJob" || bytes.Contains(user.Written.JSON, []byte(`"replicas":0`)):
			idle = append(idle, user)
		default:
			return nil
		}
	}
	pending := claim.DeepCopy()
	pending.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending}
	found := &stall{object: pending, severity: finding.Error, field: "spec.storageClassName"}
	if refusals := s.manager.SettleClaim(claim); len(refusals) > 0 {
		found.severity, found.why, found.advice = refusals[0].Severity, refusals[0].Message, refusals[0].Advice
		return found
	}
	claim = cluster.Get[corev1.PersistentVolumeClaim](s.cluster, claim.Namespace, claim.Name)
	class := cluster.Get[storagev1.StorageClass](s.cluster, "", storagehelpers.GetPersistentVolumeClaimClass(claim))
	waitsForPod := class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
	// The next Job of a CronJob has bound it here, and may not run for a long time.
	byCronJob := slices.IndexFunc(idle, func(user rules.Sent) bool { return user.ID.Kind == "CronJob" })
	if !waitsForPod || claim.Spec.VolumeName != "" && (byCronJob < 0 || !strings.HasPrefix(claim.Spec.VolumeName, "pvc-")) {
		return nil
	}
	found.why = fmt.Sprintf("claim %s stays Pending until a pod uses it, since class %s is WaitForFirstConsumer", claim.Name, class.Name)
	found.advice = "Install the claim together with a pod that uses it."
	switch {
	case byCronJob >= 0:
		found.severity, found.why = finding.Warning, fmt.Sprintf("%s, so until %s first runs", found.why, idle[byCronJob].Name())
	case s.isUsedOtherwise(claim):
		return nil
	case len(later) > 0:
		found.why += fmt.Sprintf(", and %s comes later", later[0].Name())
	case len(s.plan.Unseen) > 0 || s.cluster.Unlisted(podKind, claim.Namespace) != "":
		found.severity, found.why = finding.Warning, found.why+", and no pod is known to use it"
	default:
		found.why += ", and no pod does"
	}
	return found
}

func (s *Simulation) claimUsers(claim cluster.ID) []rules.Sent {
	if s.waits.claimUsers == nil {
		s.waits.claimUsers = map[cluster.ID][]rules.Sent{}
		for _, sent := range s.input() {
			for _, name := range sent.PodSpec().Get("volumes.#.persistentVolumeClaim.claimName").Array() {
				used := cluster.ID{GroupKind: claim.GroupKind, Namespace: sent.ID.Namespace, Name: name.Str}
				s.waits.claimUsers[used] = append(s.waits.claimUsers[used], sent)
			}
		}
	}
	return s.waits.claimUsers[claim]
}

// isUsedOtherwise reports whether a pod of the cluster names a claim, or a custom resource that an operator makes pods of.
func (s *Simulation) isUsedOtherwise(claim *corev1.PersistentVolumeClaim) bool {
	for _, pod := range cluster.List[corev1.Pod](s.cluster, claim.Namespace) {
		for _, volume := range pod.Spec.Volumes {
			if volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim.Name {
				return true
			}
		}
	}
	name := []byte(`"` + claim.Name + `"`)
	for _, step := range s.plan.Steps[:s.waits.sent] {
		for _, written := range step.Objects {
			if isForOperator(written) && bytes.Contains(written.JSON, name) {
				return true
			}
		}
	}
	return false
}

// isForOperator is true of a custom resource that is not an installer's own.
func isForOperator(written *manifest.Object) bool {
	group := written.GVK.Group
	return !kube.IsBuiltInGroup(group) && !strings.HasSuffix(group, ".fluxcd.io") && written.GVK.Kind != "Application"
}
