package cis

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	psa "k8s.io/pod-security-admission/api"
)

// OwnNamespace is the namespace that a plan brings.
const OwnNamespace = "willrun-cis"

const (
	containerName  = "kube-bench"
	managedByLabel = "app.kubernetes.io/managed-by"
)

// jobLabels are how a report finds the Jobs of any earlier plan, and their pods.
var jobLabels = labels.Set{"app.kubernetes.io/name": "kube-bench", managedByLabel: "willrun"}

// namespaceFor is at the only level of Pod Security that allows hostPID and host paths.
func namespaceFor(name string) *corev1.Namespace {
	level := string(psa.LevelPrivileged)
	return &corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			managedByLabel: jobLabels[managedByLabel], psa.EnforceLevelLabel: level, psa.WarnLevelLabel: level,
		}},
	}
}

// jobName fits in the label that the Job's pods get. It avoids the names that are taken, since applying a Job
// that has finished would not run it again.
func jobName(node string, taken map[string]bool) string {
	const prefix, suffix = "kube-bench-", len("-abcdef")
	stem := strings.ReplaceAll(node, ".", "-")
	stem = strings.TrimRight(stem[:min(len(stem), validation.DNS1123LabelMaxLength-len(prefix)-suffix)], "-")
	for attempt := 0; ; attempt++ {
		if name := fmt.Sprintf("%s%s-%.3x", prefix, stem, sha256.Sum256(fmt.Append(nil, node, "/", attempt))); !taken[name] {
			taken[name] = true
			return name
		}
	}
}

func (o PlanOptions) jobFor(h *host, namespace, name string) *batchv1.Job {
	container := corev1.Container{
		Name: containerName, Image: o.Image,
		Command: []string{"kube-bench", "run", "--benchmark", h.benchmark, "--targets", strings.Join(h.targets(), ","), "--json"},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
			Limits: corev1.ResourceList{
				corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("256Mi"),
			},
		},
		// It stays root with the runtime's capabilities, as in kube-bench's own Jobs: an audit that cannot read a file fails.
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	pod := corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, HostPID: true, AutomountServiceAccountToken: new(false),
		Affinity: pinTo(h.Name), PriorityClassName: o.PriorityClass,
	}
	for _, path := range h.paths() {
		from, at, moved := strings.Cut(path, ":")
		if !moved {
			at = from
		}
		source := &corev1.HostPathVolumeSource{Path: from}
		if slices.Contains(accountFiles, from) {
			source.Type = new(corev1.HostPathFile)
		}
		volume := strings.NewReplacer("/", "-", ".", "-").Replace(at[1:])
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{HostPath: source}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: volume, MountPath: at, ReadOnly: true})
	}
	for _, taint := range h.taints() {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{
			Key: taint.Key, Operator: corev1.TolerationOpEqual, Value: taint.Value, Effect: taint.Effect,
		})
	}
	for _, secret := range o.PullSecrets {
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: secret})
	}
	pod.Containers = []corev1.Container{container}
	podLabels := maps.Clone(jobLabels)
	// A sidecar would keep the Job from ever finishing.
	podLabels["sidecar.istio.io/inject"] = "false"
	return &batchv1.Job{
		TypeMeta:   metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: jobLabels},
		Spec: batchv1.JobSpec{
			BackoffLimit: new(int32(1)), ActiveDeadlineSeconds: new(int64(o.Deadline / time.Second)),
			TTLSecondsAfterFinished: new(int32(o.TTL / time.Second)),
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{
					Labels: podLabels, Annotations: map[string]string{"linkerd.io/inject": "disabled"},
				}, Spec: pod,
			},
		},
	}
}

// pinTo goes through the scheduler, as a DaemonSet's pod does. With spec.nodeName a full node would fail the pod at once.
func pinTo(node string) *corev1.Affinity {
	byName := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{byName}}},
	}}}
}
