package simulate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster/applied"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// guess returns what an apply most likely makes of an object whose owners are not known: one that is written by hand,
// or is from a dump or an older snapshot. The input replaces it, but for what others are known to set.
func (d *sending) guess(how install.Apply) kube.Object {
	old := d.request.Old
	if _, isPod := old.(*corev1.Pod); isPod {
		// Admission has added too much to a pod to list. What cannot be merged is left for validation to explain.
		if patched, err := d.server.Patch(d.request.API, old, d.written.JSON, applied.PatchMeta(d.written.GVK)); err == nil {
			patched.SetNamespace(old.GetNamespace())
			patched.SetManagedFields(nil)
			return patched
		}
	}
	wanted := d.request.Object.DeepCopyObject().(kube.Object)
	wanted.SetLabels(kube.Merged(old.GetLabels(), wanted.GetLabels()))
	wanted.SetAnnotations(kube.Merged(old.GetAnnotations(), wanted.GetAnnotations()))
	if len(wanted.GetFinalizers()) == 0 {
		wanted.SetFinalizers(old.GetFinalizers())
	}
	carryOver(wanted, old, func(path string) bool { return gjson.GetBytes(d.written.JSON, path).Type == gjson.Null })
	if how.Method == install.ServerSide {
		carryDefaultRollout(wanted, old)
	}
	admission.KeepAllocations(wanted, old)
	return wanted
}

func carryOver(wanted, held kube.Object, omits func(path string) bool) {
	switch wanted := wanted.(type) {
	case *appsv1.Deployment:
		old := held.(*appsv1.Deployment)
		carryRestart(&wanted.Spec.Template, old.Spec.Template)
		if omits("spec.replicas") { // An autoscaler's count stays.
			wanted.Spec.Replicas = old.Spec.Replicas
		}
	case *appsv1.StatefulSet:
		old := held.(*appsv1.StatefulSet)
		carryRestart(&wanted.Spec.Template, old.Spec.Template)
		if omits("spec.replicas") {
			wanted.Spec.Replicas = old.Spec.Replicas
		}
	case *appsv1.DaemonSet:
		carryRestart(&wanted.Spec.Template, held.(*appsv1.DaemonSet).Spec.Template)
	case *batchv1.Job:
		old := held.(*batchv1.Job)
		if old.Spec.Selector == nil { // It was written by hand.
			old.Spec.Template.Labels = kube.Merged(workload.GeneratedJobLabels(old), old.Spec.Template.Labels)
			old.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{batchv1.ControllerUidLabel: string(old.UID)}}
		}
		wanted.Spec.Selector = cmp.Or(wanted.Spec.Selector, old.Spec.Selector)
		wanted.Spec.Template.Labels = kube.Merged(old.Spec.Template.Labels, wanted.Spec.Template.Labels)
	case *corev1.Service:
		if old := held.(*corev1.Service); wanted.Spec.Type == old.Spec.Type {
			wanted.Spec.LoadBalancerClass = cmp.Or(wanted.Spec.LoadBalancerClass, old.Spec.LoadBalancerClass)
		}
	case *corev1.PersistentVolumeClaim:
		old := held.(*corev1.PersistentVolumeClaim)
		wanted.Spec.VolumeName = cmp.Or(wanted.Spec.VolumeName, old.Spec.VolumeName)
		wanted.Spec.StorageClassName = cmp.Or(wanted.Spec.StorageClassName, old.Spec.StorageClassName)
	case *corev1.PersistentVolume:
		wanted.Spec.ClaimRef = cmp.Or(held.(*corev1.PersistentVolume).Spec.ClaimRef, wanted.Spec.ClaimRef)
	case *corev1.Secret: // A chart often ships it empty, for its operator to fill.
		if old := held.(*corev1.Secret); len(wanted.Data)+len(wanted.StringData) == 0 && !ptr.Deref(old.Immutable, false) {
			wanted.Data = old.Data
		}
	case *corev1.ConfigMap:
		if old := held.(*corev1.ConfigMap); len(wanted.Data) == 0 && !ptr.Deref(old.Immutable, false) {
			wanted.Data = old.Data
		}
	}
}

// carryRestart keeps the mark of `kubectl rollout restart`, whose loss would look like a new template.
func carryRestart(wanted *corev1.PodTemplateSpec, old corev1.PodTemplateSpec) {
	const restartedAt = "kubectl.kubernetes.io/restartedAt"
	if at, restarted := old.Annotations[restartedAt]; restarted {
		wanted.Annotations = kube.Merged(map[string]string{restartedAt: at}, wanted.Annotations)
	}
}

// carryDefaultRollout keeps a default, which nobody owns and so no server-side apply removes.
func carryDefaultRollout(wanted, held kube.Object) {
	deployment, isDeployment := wanted.(*appsv1.Deployment)
	if !isDeployment || deployment.Spec.Strategy.RollingUpdate != nil {
		return
	}
	if old := held.(*appsv1.Deployment).Spec.Strategy.RollingUpdate; old != nil &&
		(old.MaxSurge.String() == "25%" || old.MaxUnavailable.String() == "25%") {
		deployment.Spec.Strategy.RollingUpdate = old
	}
}

// doubtGuess gives a gap where the outcome of a guess could depend on who owns a field.
func (d *sending) doubtGuess(o *outcome, response *admission.Response) error {
	// A cluster that is written by hand means what it says, and so does an assumption.
	stored := d.cluster.Stored(d.id.GroupKind, d.id.Namespace, d.id.Name)
	if d.cluster.HandWritten || stored == nil || stored.GetUID() != d.held.GetUID() || d.sentBefore[d.id] != nil {
		return nil
	}
	what := "who owns the fields of " + d.id.String()
	isSnapshot := d.cluster.Redactor != nil
	if isSnapshot {
		d.doubtKeys(o.sent, d.ownersGap(what, true))
	}
	// At the other end, the installer owns all that the guess has left to others and that it could have set.
	least := d.guess(install.Apply{})
	least.SetLabels(d.request.Object.GetLabels())
	least.SetAnnotations(d.request.Object.GetAnnotations())
	if !equality.Semantic.DeepEqual(least, o.sent) {
		other, err := d.admitLocally(least)
		if err != nil {
			return err
		}
		unsure := onlyIn(response.Findings, other.Findings)
		if !response.Refused() && other.Refused() || isSnapshot && response.Refused() && !other.Refused() {
			for _, i := range unsure {
				response.Findings[i].Severity = finding.Warning
			}
			response.Gaps = append(response.Gaps, d.ownersGap(what, true))
			return nil
		}
	}
	gaps, err := d.doubtConflicts(o)
	response.Gaps = append(response.Gaps, gaps...)
	return err
}

func (d *sending) ownersGap(what string, blocking bool) finding.Gap {
	why := "the snapshot does not say how its objects were applied; take a new one"
	switch {
	case !applied.Matters(d.held):
		why = "willrun does not keep who owns the fields of a pod, a node or what a controller makes"
	case len(d.held.GetManagedFields()) > 0:
		why = "what the installer applied last could not be read, or is of another version of the kind"
	case d.cluster.Redactor == nil:
		why = "the object has no managedFields; use `willrun snapshot`, or `kubectl get --show-managed-fields`"
	}
	return finding.Gap{Code: finding.OwnersUnknown, Subject: d.id.Object(), What: what, Why: why, Blocking: blocking}
}

// doubtKeys notes the keys that a guess takes from a ConfigMap or Secret. They stay if another has added them.
func (d *sending) doubtKeys(wanted kube.Object, gap finding.Gap) {
	kept := keysOf(wanted)
	for _, key := range keysOf(d.held) {
		if !slices.Contains(kept, key) {
			d.doubtedKeys[finding.Reference{Object: d.id.Object(), Key: key}] = gap
		}
	}
}

func keysOf(object kube.Object) []string {
	switch object := object.(type) {
	case *corev1.ConfigMap:
		return slices.AppendSeq(slices.Collect(maps.Keys(object.Data)), maps.Keys(object.BinaryData))
	case *corev1.Secret:
		return slices.AppendSeq(slices.Collect(maps.Keys(object.Data)), maps.Keys(object.StringData))
	}
	return nil
}

// softenDoubtedKeys makes a warning and a gap of a workload's need for such a key.
func (s *Simulation) softenDoubtedKeys(result *workload.Result) {
	softened := false
	for i, found := range result.Findings {
		if gap, isDoubted := s.doubtedKeys[found.Missing]; isDoubted && found.IsError() {
			result.Findings[i] = finding.AsWarnings([]finding.Finding{found}, "unless another than the installer has added the key, ")[0]
			result.Gaps, softened = append(result.Gaps, gap), true
		}
	}
	if softened && !finding.HasError(result.Findings) {
		result.Summary.Verdict = finding.Unknown
	}
}
