package podgroup

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

const standInLabel = "willrun/stand-in"

func digest(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, parts...)))[:6]
}

// Workload returns the built-in workload that is judged in the group's place.
func (g *Group) Workload(namespace string) kube.Object {
	template, claims := convert[corev1.PodTemplateSpec](g.template), g.claimTemplates()
	g.complete(&template, claims)
	if g.Basis != finding.OnTemplate {
		harden(&template.Spec)
		g.assumeLabels(&template)
	}
	return newWorkload(g.Name(namespace), g.Count, template, claims)
}

func (g *Group) claimTemplates() (claims []corev1.PersistentVolumeClaim) {
	for i, c := range g.claims {
		claims = append(claims, convert[corev1.PersistentVolumeClaim](c.content(g.claimName(i))))
	}
	return claims
}

func newWorkload(name finding.Object, count int, template corev1.PodTemplateSpec, claims []corev1.PersistentVolumeClaim) kube.Object {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{standInLabel: name.Name}}
	template.Labels = kube.Merged(template.Labels, selector.MatchLabels)
	if name.Kind != "Job" {
		template.Spec.RestartPolicy = corev1.RestartPolicyAlways
	} else if template.Spec.RestartPolicy != corev1.RestartPolicyOnFailure {
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
	}
	var object kube.Object
	switch replicas := new(int32(count)); name.Kind {
	case "DaemonSet":
		object = &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	case "Job":
		object = &batchv1.Job{Spec: batchv1.JobSpec{Parallelism: replicas, Template: template}}
	case "StatefulSet":
		object = &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{
			Replicas: replicas, Selector: selector, Template: template, VolumeClaimTemplates: claims,
			PodManagementPolicy: appsv1.ParallelPodManagement,
		}}
	default:
		object = &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: template}}
	}
	object.SetNamespace(name.Namespace)
	object.SetName(name.Name)
	object.GetObjectKind().SetGroupVersionKind(kube.BuiltInVersions(kube.KindOf(object))[0].GroupVersionKind)
	kube.Scheme.Default(object)
	return object
}

// complete adds what an operator must: names, images, and the volumes that the user's containers mount.
func (g *Group) complete(template *corev1.PodTemplateSpec, claims []corev1.PersistentVolumeClaim) {
	spec, known := &template.Spec, map[string]bool{}
	for _, volume := range spec.Volumes {
		known[volume.Name] = true
	}
	for _, c := range claims {
		known[c.Name] = g.kind() == "StatefulSet"
	}
	index := 0
	for container := range podutil.ContainerIter(spec, podutil.InitContainers|podutil.Containers) {
		index++
		container.Name = cmp.Or(container.Name, fmt.Sprintf("container-%d", index))
		// A bare word is more often a name in the operator's own table of images.
		isBare := g.Basis == finding.OnFields && !strings.ContainsAny(container.Image, ":@")
		if hasVariable(container.Image) || container.Image == "" || isBare {
			container.Image = unknownImage
		}
		for _, mount := range container.VolumeMounts {
			if !known[mount.Name] && !g.isExact() {
				known[mount.Name] = true
				spec.Volumes = append(spec.Volumes, corev1.Volume{
					Name: mount.Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}},
				})
			}
		}
	}
	if g.Basis != finding.OnTemplate {
		for i := range spec.TopologySpreadConstraints {
			spread := &spec.TopologySpreadConstraints[i]
			spread.MaxSkew, spread.WhenUnsatisfiable = max(spread.MaxSkew, 1), cmp.Or(spread.WhenUnsatisfiable, corev1.ScheduleAnyway)
		}
	}
}

// isExact reports whether the operator takes the template as it is, as Kubernetes' own controllers do.
func (g *Group) isExact() bool { return g.Basis == finding.OnTemplate && g.part.hasSelector }

// harden sets what the resource leaves open as Pod Security restricted wants it, so that only the user's own settings are refused.
func harden(spec *corev1.PodSpec) {
	spec.SecurityContext = cmp.Or(spec.SecurityContext, &corev1.PodSecurityContext{})
	pod := spec.SecurityContext
	pod.SeccompProfile = cmp.Or(pod.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	for container := range podutil.ContainerIter(spec, podutil.InitContainers|podutil.Containers) {
		container.SecurityContext = cmp.Or(container.SecurityContext, &corev1.SecurityContext{})
		own := container.SecurityContext
		own.Capabilities = cmp.Or(own.Capabilities, &corev1.Capabilities{})
		if own.Capabilities.Drop == nil {
			own.Capabilities.Drop = []corev1.Capability{"ALL"}
		}
		if !ptr.Deref(own.Privileged, false) && !slices.Contains(own.Capabilities.Add, "CAP_SYS_ADMIN") {
			own.AllowPrivilegeEscalation = cmp.Or(own.AllowPrivilegeEscalation, new(false))
		}
		if pod.RunAsNonRoot == nil && ptr.Deref(cmp.Or(own.RunAsUser, pod.RunAsUser), 1) != 0 {
			own.RunAsNonRoot = cmp.Or(own.RunAsNonRoot, new(true))
		}
	}
}

// assumeLabels gives the pods the labels that their own rules select by the resource's name, which the operator will set.
func (g *Group) assumeLabels(template *corev1.PodTemplateSpec) {
	var selectors []*metav1.LabelSelector
	var terms []corev1.PodAffinityTerm
	if affinity := template.Spec.Affinity; affinity != nil {
		terms = slices.Concat(ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution,
			ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution)
	}
	for _, term := range terms {
		selectors = append(selectors, term.LabelSelector)
	}
	for _, spread := range template.Spec.TopologySpreadConstraints {
		selectors = append(selectors, spread.LabelSelector)
	}
	for _, selector := range slices.DeleteFunc(selectors, func(selector *metav1.LabelSelector) bool { return selector == nil }) {
		labels := kube.Merged(selector.MatchLabels, nil)
		for _, requirement := range selector.MatchExpressions {
			if requirement.Operator == metav1.LabelSelectorOpIn && len(requirement.Values) > 0 {
				labels = kube.Merged(labels, map[string]string{requirement.Key: requirement.Values[0]})
			}
		}
		for _, value := range labels {
			if g.isOwnName(value) || hasWord(g.resource.object.GetKind(), strings.ToLower(value)) {
				template.Labels = kube.Merged(labels, template.Labels)
			}
		}
	}
}

// isOwnName reports whether a name is made from the resource's, as those of the operator's own objects are.
func (g *Group) isOwnName(name string) bool {
	own := g.resource.object.GetName()
	return own != "" && strings.Contains("-"+strings.ReplaceAll(name, ".", "-")+"-", "-"+own+"-")
}

// Bare returns a pod with none of the user's settings. What refuses it too is for the operator to meet.
func Bare(pod *corev1.Pod) *corev1.Pod {
	bare := &corev1.Pod{TypeMeta: pod.TypeMeta, ObjectMeta: *pod.ObjectMeta.DeepCopy()}
	strip := func(containers []corev1.Container) (stripped []corev1.Container) {
		for _, container := range containers {
			stripped = append(stripped, corev1.Container{Name: container.Name, Image: unknownImage})
		}
		return stripped
	}
	bare.Spec = corev1.PodSpec{
		Containers: strip(pod.Spec.Containers), InitContainers: strip(pod.Spec.InitContainers), RestartPolicy: pod.Spec.RestartPolicy,
	}
	harden(&bare.Spec)
	kube.Scheme.Default(bare)
	return bare
}
