// Package compare holds what a profile predicts against what its operator has made.
package compare

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/kube"
)

// Shape is the part of a workload that admission and scheduling read. It has no command, argument or variable.
type Shape struct {
	Replicas *int32                 `json:"replicas,omitempty"`
	Template corev1.PodTemplateSpec `json:"template"`
	// Claims have the names of their volumes.
	Claims []Claim `json:"claims,omitempty"`
}

// Claim is a volume that is made for a pod.
type Claim struct {
	Name string                           `json:"name"`
	Spec corev1.PersistentVolumeClaimSpec `json:"spec"`
}

var (
	// addedLabel matches what controllers and the API server put on a pod, and hashes, which nobody can foresee.
	addedLabel = regexp.MustCompile(`hash|^(batch|topology)\.kubernetes\.io/|^(job-name|controller-uid)$`)
	// readAnnotation matches those that Pod Security and sidecar injectors read.
	readAnnotation = regexp.MustCompile(`apparmor|seccomp|[/-]inject(ion)?$`)
)

// ShapeOf trims a workload that has its defaults. claimNamed returns the claims that were made with it, and nil for any other.
func ShapeOf(workload kube.Object, claimNamed func(string) *corev1.PersistentVolumeClaim) Shape {
	whole := kube.TemplateOf(workload).DeepCopy()
	var shape Shape
	switch workload := workload.(type) {
	case *appsv1.Deployment:
		shape.Replicas = workload.Spec.Replicas
	case *appsv1.StatefulSet:
		shape.Replicas = workload.Spec.Replicas
		for i := range workload.Spec.VolumeClaimTemplates {
			template := &workload.Spec.VolumeClaimTemplates[i]
			shape.Claims = append(shape.Claims, claimFor(template.Name, template))
		}
	case *corev1.Pod:
		whole.Annotations = maps.Clone(workload.Annotations)
		undoAdmission(&whole.Spec)
	}
	for _, volume := range whole.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			if claim := claimNamed(source.ClaimName); claim != nil {
				shape.Claims = append(shape.Claims, claimFor(volume.Name, claim))
			}
		}
	}
	maps.DeleteFunc(whole.Labels, func(key, _ string) bool { return addedLabel.MatchString(key) })
	maps.DeleteFunc(whole.Annotations, func(key, _ string) bool { return !readAnnotation.MatchString(key) })
	shape.Template.ObjectMeta = metav1.ObjectMeta{Labels: whole.Labels, Annotations: whole.Annotations}
	shape.Template.Spec = trimPod(whole.Spec)
	return shape
}

func claimFor(volume string, claim *corev1.PersistentVolumeClaim) Claim {
	spec := *claim.Spec.DeepCopy()
	if spec.VolumeMode != nil && *spec.VolumeMode == corev1.PersistentVolumeFilesystem {
		spec.VolumeMode = nil
	}
	spec.VolumeName, spec.DataSourceRef = "", nil
	return Claim{Name: volume, Spec: spec}
}

// undoAdmission takes from a stored pod what every API server and scheduler add.
func undoAdmission(pod *corev1.PodSpec) {
	pod.NodeName = ""
	pod.Tolerations = slices.DeleteFunc(pod.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable) && t.TolerationSeconds != nil
	})
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, "kube-api-access-") })
}

func trimPod(pod corev1.PodSpec) corev1.PodSpec {
	trimmed := corev1.PodSpec{
		NodeName: pod.NodeName, NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, Tolerations: pod.Tolerations,
		TopologySpreadConstraints: pod.TopologySpreadConstraints, SchedulingGates: pod.SchedulingGates,
		PriorityClassName: pod.PriorityClassName, RuntimeClassName: pod.RuntimeClassName, OS: pod.OS,
		Resources: pod.Resources, ResourceClaims: pod.ResourceClaims, ActiveDeadlineSeconds: pod.ActiveDeadlineSeconds,
		HostNetwork: pod.HostNetwork, HostPID: pod.HostPID, HostIPC: pod.HostIPC, HostUsers: pod.HostUsers,
		SecurityContext: pod.SecurityContext, ImagePullSecrets: pod.ImagePullSecrets, Volumes: pod.Volumes,
		AutomountServiceAccountToken: pod.AutomountServiceAccountToken,
		SchedulerName:                unless(pod.SchedulerName, corev1.DefaultSchedulerName),
		ServiceAccountName:           unless(cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount), "default"),
		RestartPolicy:                unless(pod.RestartPolicy, corev1.RestartPolicyAlways),
	}
	for _, container := range pod.InitContainers {
		trimmed.InitContainers = append(trimmed.InitContainers, trimContainer(container, pod))
	}
	for _, container := range pod.Containers {
		trimmed.Containers = append(trimmed.Containers, trimContainer(container, pod))
	}
	return trimmed
}

func unless[T comparable](value, usual T) (unusual T) {
	if value != usual {
		return value
	}
	return unusual
}

func trimContainer(container corev1.Container, pod corev1.PodSpec) corev1.Container {
	trimmed := corev1.Container{
		Name: container.Name, Image: container.Image, ImagePullPolicy: unless(container.ImagePullPolicy, corev1.PullIfNotPresent),
		Resources: container.Resources, SecurityContext: container.SecurityContext, RestartPolicy: container.RestartPolicy,
		LivenessProbe: anyProbe(container.LivenessProbe), ReadinessProbe: anyProbe(container.ReadinessProbe),
	}
	for _, port := range container.Ports {
		if port.HostPort != 0 || pod.HostNetwork {
			trimmed.Ports = append(trimmed.Ports, corev1.ContainerPort{
				ContainerPort: port.ContainerPort, HostPort: cmp.Or(port.HostPort, port.ContainerPort), Protocol: port.Protocol,
			})
		}
	}
	for _, mount := range container.VolumeMounts {
		if slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.HostPath != nil }) {
			trimmed.VolumeMounts = append(trimmed.VolumeMounts, mount)
		}
	}
	return trimmed
}

// anyProbe keeps only that there is one, which is what policies ask. Its command or headers may hold a password.
func anyProbe(probe *corev1.Probe) *corev1.Probe {
	if probe == nil {
		return nil
	}
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}}
}

// HoldsFiles reports whether a volume is of a type that every policy allows and every node can give.
// A profile may leave those out.
func HoldsFiles(volume corev1.Volume) bool {
	return volume.Secret != nil || volume.ConfigMap != nil || volume.Projected != nil || volume.DownwardAPI != nil ||
		volume.EmptyDir != nil && volume.EmptyDir.SizeLimit == nil
}
