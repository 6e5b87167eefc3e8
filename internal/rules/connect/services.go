package connect

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

var (
	serviceRead   = rules.Read{Kind: cluster.KindFor[corev1.Service](), IfUnread: rules.NoGap}
	namespaceRead = rules.Read{Kind: cluster.KindFor[corev1.Namespace](), IfUnread: rules.NoGap}
)

// controllerLabels are put on pods by their controllers, so no template has them.
var controllerLabels = []string{
	appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel,
	batchv1.JobNameLabel, batchv1.JobCompletionIndexAnnotation, "job-name", "pod-template-generation", "rollouts-pod-template-hash",
	corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
}

// byLabel has a namespace's workloads by each of their pods' labels.
type byLabel map[[2]string][]*Workload

func indexByLabel(workloads []*Workload) byLabel {
	index := byLabel{}
	for _, w := range workloads {
		for key, value := range w.Pod.Labels {
			index[[2]string{key, value}] = append(index[[2]string{key, value}], w)
		}
	}
	return index
}

// matching starts from the rarest label of a selector that is not empty.
func (x byLabel) matching(selector map[string]string) (matched []*Workload) {
	var fewest []*Workload
	for key, value := range selector {
		own := x[[2]string{key, value}]
		if len(own) == 0 {
			return nil
		} else if fewest == nil || len(own) < len(fewest) {
			fewest = own
		}
	}
	selects := labels.SelectorFromValidatedSet(selector)
	for _, w := range fewest {
		if selects.Matches(labels.Set(w.Pod.Labels)) {
			matched = append(matched, w)
		}
	}
	return matched
}

// labelled returns the workloads whose pods have some labels. The rule declares workloadReads.
func (in *Install) labelled(v *rules.View, namespace string, selector map[string]string) []*Workload {
	return rules.Memo(v, [2]string{"templates", namespace}, func() byLabel {
		all, _ := in.Workloads(v, namespace)
		return indexByLabel(all)
	}).matching(selector)
}

// backends returns the workloads whose pods a Service selects. The rule declares workloadReads.
func (in *Install) backends(v *rules.View, service *corev1.Service) []*Workload {
	if len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		return nil
	}
	found, _ := in.Workloads(v, service.Namespace)
	if selector := templateSelector(service); len(selector) > 0 {
		found = in.labelled(v, service.Namespace, selector)
	}
	found = slices.DeleteFunc(slices.Clone(found), func(w *Workload) bool { return !mayHaveOrdinal(v, w, service.Spec.Selector) })
	if len(found) == 0 {
		// A pod may have been given labels that its template lacks, such as that of a leader.
		found = rules.Memo(v, [2]string{"pods", service.Namespace}, func() byLabel {
			pods, _ := rules.List[corev1.Pod](v, service.Namespace)
			return indexByLabel(asWorkloads(pods))
		}).matching(service.Spec.Selector)
	}
	// A hook often has the labels of the workload that it serves.
	if lasting := slices.DeleteFunc(slices.Clone(found), func(w *Workload) bool { return rules.Finishes(w.ID) }); len(lasting) > 0 {
		return lasting
	}
	return found
}

// mayHaveOrdinal is false if a selector asks for one pod of a StatefulSet, and the workload does not make it.
func mayHaveOrdinal(v *rules.View, w *Workload, selector map[string]string) bool {
	name, index := selector[appsv1.StatefulSetPodNameLabel], selector[appsv1.PodIndexLabel]
	if name == "" && index == "" {
		return true
	} else if w.ID.Kind != "StatefulSet" {
		return false
	}
	ordinal, err := strconv.ParseInt(cmp.Or(index, strings.TrimPrefix(name, w.ID.Name+"-")), 10, 32)
	set := cluster.Get[appsv1.StatefulSet](v, w.ID.Namespace, w.ID.Name)
	if err != nil || set == nil || ptr.Deref(set.Spec.Replicas, 1) == 0 {
		return err == nil
	}
	ordinal -= int64(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	return 0 <= ordinal && ordinal < int64(ptr.Deref(set.Spec.Replicas, 1))
}

func asWorkloads(pods []*corev1.Pod) (workloads []*Workload) {
	for _, pod := range pods {
		if !podutil.IsPodTerminal(pod) {
			workloads = append(workloads, &Workload{ID: cluster.IDOf(pod), Pod: pod})
		}
	}
	return workloads
}

func templateSelector(service *corev1.Service) map[string]string {
	selector := maps.Clone(service.Spec.Selector)
	maps.DeleteFunc(selector, func(key, _ string) bool { return slices.Contains(controllerLabels, key) })
	return selector
}

// portsOf returns those that the endpoint controllers look at: the containers' and the sidecars'.
func portsOf(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	for i, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		if i < len(pod.Spec.Containers) || podutil.IsRestartableInitContainer(&container) {
			for _, port := range container.Ports {
				port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
				ports = append(ports, port)
			}
		}
	}
	return ports
}

// targetPort returns the number that a Service's port leads to in a pod, or 0 if the pod lacks a port of that name and protocol.
func targetPort(port corev1.ServicePort, pod *corev1.Pod) int32 {
	if port.TargetPort.Type == intstr.Int {
		return cmp.Or(port.TargetPort.IntVal, port.Port)
	}
	for _, own := range portsOf(pod) {
		if own.Name == port.TargetPort.StrVal && own.Protocol == port.Protocol {
			return own.ContainerPort
		}
	}
	return 0
}

// servicePort returns the port with a number or a name, or nil.
func servicePort(service *corev1.Service, wanted intstr.IntOrString) *corev1.ServicePort {
	for i, port := range service.Spec.Ports {
		if wanted.Type == intstr.Int && port.Port == wanted.IntVal || wanted.Type == intstr.String && port.Name == wanted.StrVal {
			return &service.Spec.Ports[i]
		}
	}
	return nil
}

// readyBefore reports whether a pod with some labels was ready before the install, or may have been.
func (in *Install) readyBefore(v *rules.View, namespace string, selector map[string]string) bool {
	pods, complete := in.podsBefore(v, namespace)
	selected := pods.matching(selector)
	return !complete || slices.ContainsFunc(selected, func(w *Workload) bool {
		_, ready := podutil.GetPodCondition(&w.Pod.Status, corev1.PodReady)
		return w.Pod.Status.Phase != corev1.PodPending && (ready == nil || ready.Status == corev1.ConditionTrue)
	})
}

type earlierPods struct {
	byLabel
	complete bool
}

type replacedByNamespace map[string][]kube.Object

func (in *Install) podsBefore(v *rules.View, namespace string) (byLabel, bool) {
	replaced := rules.Memo(v, "replaced", func() replacedByNamespace {
		all := replacedByNamespace{}
		for id, old := range in.Before {
			if old != nil && rules.MakesPods(id) {
				all[id.Namespace] = append(all[id.Namespace], old)
			}
		}
		return all
	})
	earlier := rules.Memo(v, namespace, func() earlierPods {
		pods, complete := rules.List[corev1.Pod](v, namespace)
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
			_, changed := in.Before[cluster.IDOf(pod)]
			return changed
		})
		var written []*Workload
		for _, old := range replaced[namespace] {
			if pod, isPod := old.(*corev1.Pod); isPod {
				pods = append(pods, pod)
			} else if w := NewWorkload(cluster.IDOf(old), old); w != nil && v.HandWritten() {
				written = append(written, w) // Its author means that it runs.
			}
		}
		return earlierPods{indexByLabel(append(asWorkloads(pods), written...)), complete}
	})
	return earlier.byLabel, earlier.complete
}

// passiveGroups have custom kinds that charts often ship, and from which no operator makes pods or Services.
var passiveGroups = regexp.MustCompile(`(^|\.)(cert-manager\.io|external-secrets\.io|bitnami\.com|cilium\.io|projectcalico\.org|` +
	`istio\.io|traefik\.io|containo\.us|gatekeeper\.sh|kyverno\.io|fluxcd\.io|openshift\.io|x-k8s\.io|autoscaling\.k8s\.io|` +
	`networking\.k8s\.io|googleapis\.com|gke\.io|cloud\.google\.com|linkerd\.io|metallb\.io)$`)
