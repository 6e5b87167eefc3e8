package scc

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"
)

// assign follows CreatePodSecurityContext: it fills in what the pod leaves open.
func (p *provider) assign(pod *corev1.Pod) {
	context := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	pod.Spec.SecurityContext = context
	if group := p.SupplementalGroups.first(); group != nil && len(context.SupplementalGroups) == 0 {
		context.SupplementalGroups = []int64{*group}
	}
	context.FSGroup = cmp.Or(context.FSGroup, p.FSGroup.first())
	context.SELinuxOptions = cmp.Or(context.SELinuxOptions, p.SELinuxContext.SELinuxOptions.DeepCopy())

	annotated := pod.Annotations[corev1.SeccompPodAnnotationKey] //nolint:staticcheck // OpenShift still reads and writes it.
	profile := cmp.Or(annotated, seccompName(context.SeccompProfile))
	if i := slices.IndexFunc(p.SeccompProfiles, func(name string) bool { return name != "*" }); profile == "" && i >= 0 {
		profile = p.SeccompProfiles[i]
	}
	if profile != "" {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.SeccompPodAnnotationKey, profile) //nolint:staticcheck // As above.
		context.SeccompProfile = seccompField(profile)
	}
	for container := range podutil.ContainerIter(&pod.Spec, podutil.InitContainers|podutil.Containers) {
		p.assignContainer(pod, container)
	}
}

// assignContainer follows CreateContainerSecurityContext.
func (p *provider) assignContainer(pod *corev1.Pod, container *corev1.Container) {
	shared, context := pod.Spec.SecurityContext, cmp.Or(container.SecurityContext, &corev1.SecurityContext{})
	if context.RunAsUser == nil && shared.RunAsUser == nil {
		context.RunAsUser = p.users.first()
	}
	user := cmp.Or(context.RunAsUser, shared.RunAsUser)
	nonRoot := user != nil && *user > 0 || user == nil && p.RunAsUser.Type == mustRunAsNonRoot
	if nonRoot && context.RunAsNonRoot == nil && shared.RunAsNonRoot == nil {
		context.RunAsNonRoot = new(true)
	}

	asked := cmp.Or(context.Capabilities, &corev1.Capabilities{})
	add, drop := sets.New(asked.Add...), sets.New(asked.Drop...)
	allAdded := sets.New(p.DefaultAddCapabilities...).Difference(drop).Union(add)
	allDropped := sets.New(p.RequiredDropCapabilities...).Union(drop)
	if len(allAdded) > len(add) || len(allDropped) > len(drop) {
		context.Capabilities = &corev1.Capabilities{Add: sets.List(allAdded), Drop: sets.List(allDropped)}
	}

	if p.ReadOnlyRootFilesystem && context.ReadOnlyRootFilesystem == nil {
		context.ReadOnlyRootFilesystem = new(true)
	}
	annotation := corev1.SeccompContainerAnnotationKeyPrefix + container.Name //nolint:staticcheck // As above.
	if profile, annotated := pod.Annotations[annotation]; annotated {
		context.SeccompProfile = seccompField(profile)
	}
	privileged := ptr.Deref(context.Privileged, false) || allAdded.Has("CAP_SYS_ADMIN")
	if fallback := p.DefaultAllowPrivilegeEscalation; context.AllowPrivilegeEscalation == nil && fallback != nil && !privileged {
		context.AllowPrivilegeEscalation = new(*fallback)
	}
	if context.AllowPrivilegeEscalation == nil && p.forbidsEscalation() {
		context.AllowPrivilegeEscalation = new(false)
	}
	if *context != (corev1.SecurityContext{}) {
		container.SecurityContext = context
	}
}

func (c *constraint) forbidsEscalation() bool {
	return c.AllowPrivilegeEscalation != nil && !*c.AllowPrivilegeEscalation
}

// The names by which a constraint lists seccomp profiles.
const (
	unconfined     = "unconfined"
	runtimeDefault = "runtime/default"
	dockerDefault  = "docker/default"
	localhost      = "localhost/"
)

func seccompName(profile *corev1.SeccompProfile) string {
	switch {
	case profile == nil:
		return ""
	case profile.Type == corev1.SeccompProfileTypeLocalhost && profile.LocalhostProfile != nil:
		return localhost + *profile.LocalhostProfile
	}
	return map[corev1.SeccompProfileType]string{
		corev1.SeccompProfileTypeUnconfined: unconfined, corev1.SeccompProfileTypeRuntimeDefault: runtimeDefault,
	}[profile.Type]
}

func seccompField(name string) *corev1.SeccompProfile {
	switch file, isLocal := strings.CutPrefix(name, localhost); {
	case name == unconfined:
		return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeUnconfined}
	case name == runtimeDefault || name == dockerDefault:
		return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	case isLocal && file != "":
		return &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeLocalhost, LocalhostProfile: &file}
	}
	return nil
}
