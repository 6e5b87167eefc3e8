package change

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// ampleShare is how full a node may be. The rest is for an uneven spread, and for what no manifest shows: injected containers,
// and the pods that an operator sizes itself.
const ampleShare = 0.5

// hasAmpleRoom reports whether every node would stay far from full with all of today's pods and those of the absent releases.
// More or larger pods then displace nobody, and nobody displaces them, so the releases need not be installed to find that out.
func (c *Change) hasAmpleRoom(on *cluster.Cluster, absent []helm.Left) bool {
	free := newHeadroom(on)
	if len(free.nodes) == 0 || len(cluster.List[corev1.LimitRange](on, "")) > 0 {
		return false
	}
	for _, one := range c.today.objects {
		// The values in a HelmRelease count through what it renders.
		if c.today.Resources[one.key.String()] == nil && !free.add(one.Object, c.differing[one.key]) {
			return false
		}
	}
	for _, release := range absent {
		objects, err := release.Objects()
		doesNotFit := func(object *manifest.Object) bool { return !free.add(object, false) }
		if err != nil || release.IsPatched || slices.ContainsFunc(objects, doesNotFit) {
			return false
		}
	}
	return true
}

type amounts map[corev1.ResourceName]float64

// nodeRoom has what pods are expected to take of a node, and the most that any one of them takes.
type nodeRoom struct {
	*corev1.Node
	taken, largest amounts
}

type headroom struct{ nodes []*nodeRoom }

func newHeadroom(on *cluster.Cluster) *headroom {
	r, byName := &headroom{}, map[string]*nodeRoom{}
	for _, node := range cluster.List[corev1.Node](on, "") {
		byName[node.Name] = &nodeRoom{node, amounts{}, amounts{}}
		r.nodes = append(r.nodes, byName[node.Name])
	}
	for _, pod := range cluster.List[corev1.Pod](on, "") {
		if node := byName[pod.Spec.NodeName]; node != nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			for name, amount := range requestsOf(pod) {
				node.taken[name] += amount
			}
		}
	}
	return r
}

func requestsOf(pod *corev1.Pod) amounts {
	requests := amounts{corev1.ResourcePods: 1}
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		requests[name] = quantity.AsApproximateFloat64()
	}
	return requests
}

// take reports whether the node is still far from full with a number of pods.
func (n *nodeRoom) take(requests amounts, pods float64) bool {
	for name, amount := range requests {
		n.taken[name], n.largest[name] = n.taken[name]+pods*amount, max(n.largest[name], amount)
		allocatable := n.Status.Allocatable[name]
		if amount > 0 && n.taken[name]+n.largest[name] > ampleShare*allocatable.AsApproximateFloat64() {
			return false
		}
	}
	return true
}

// add counts an object's pods, and reports whether room is still ample. It is not if their place depends on more than amounts.
func (r *headroom) add(object *manifest.Object, isChanged bool) bool {
	switch {
	case object.GVK.Kind == "LimitRange", object.GVK.Kind == "HorizontalPodAutoscaler" && isChanged:
		return false
	case install.IsCRD(object):
		return true
	case !kube.IsBuiltInGroup(object.GVK.Group):
		return r.addStated(gjson.GetBytes(object.JSON, "spec"), 1)
	case !slices.Contains(podMakers, object.GVK.Kind):
		return true
	}
	decoded, _, err := kube.Decode(object.GVK, object.JSON)
	if err != nil || kube.TemplateOf(decoded) == nil {
		return false
	}
	pod := &corev1.Pod{Spec: kube.TemplateOf(decoded).Spec}
	kube.Scheme.Default(pod) // A limit is the request, where there is none.
	hasClaims := gjson.GetBytes(object.JSON, "spec.volumeClaimTemplates.0").Exists() || slices.ContainsFunc(pod.Spec.Volumes, isClaim)
	if mindsOtherNamespaces(pod) || isChanged && (hasClaims || holdsMoreThanAmounts(pod)) {
		return false
	}
	nodes := slices.DeleteFunc(slices.Clone(r.nodes), func(node *nodeRoom) bool { return !admits(node.Node, pod) })
	if object.GVK.Kind == "DaemonSet" {
		return takeOnEach(nodes, requestsOf(pod), 1)
	}
	count := 1.0
	for _, field := range gjson.GetManyBytes(object.JSON, "spec.replicas", "spec.parallelism", "spec.jobTemplate.spec.parallelism") {
		count = max(count, field.Float())
	}
	// The scheduler evens pods out, unless their volumes or other pods may draw all to one node.
	if !hasClaims && (pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAffinity == nil) {
		count /= float64(max(len(nodes), 1))
	}
	return len(nodes) > 0 && takeOnEach(nodes, requestsOf(pod), count)
}

var podMakers = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob", "Pod"}

func takeOnEach(nodes []*nodeRoom, requests amounts, pods float64) bool {
	return !slices.ContainsFunc(nodes, func(node *nodeRoom) bool { return !node.take(requests, pods) })
}

// addStated counts the resources that a custom resource states anywhere, as if all of its pods went to each node.
func (r *headroom) addStated(value gjson.Result, count float64) bool {
	if value.Type != gjson.JSON || !strings.Contains(value.Raw, `"resources"`) {
		return true
	}
	for _, field := range []string{"replicas", "instances", "count", "size", "shards"} {
		count *= max(value.Get(field).Num, 1)
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: make([]corev1.Container, 1)}}
	if json.Unmarshal([]byte(value.Get("resources").Raw), &pod.Spec.Containers[0].Resources) == nil {
		kube.Scheme.Default(pod)
		// A claim's template has the same field.
		if delete(pod.Spec.Containers[0].Resources.Requests, corev1.ResourceStorage); !takeOnEach(r.nodes, requestsOf(pod), count) {
			return false
		}
	}
	for _, child := range value.ForEach {
		if !r.addStated(child, count) {
			return false
		}
	}
	return true
}

func admits(node *corev1.Node, pod *corev1.Pod) bool {
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // An invalid selector matches nothing.
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, isRepelled := corehelpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations, repels, false)
	return matches && !isRepelled && !node.Spec.Unschedulable && cmp.Or(pod.Spec.NodeName, node.Name) == node.Name
}

func isClaim(volume corev1.Volume) bool {
	return volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil
}

// holdsMoreThanAmounts reports whether a pod takes a port or a device of its node, which another pod may want.
func holdsMoreThanAmounts(pod *corev1.Pod) bool {
	hasHostPort := func(container corev1.Container) bool {
		return slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
	}
	return pod.Spec.HostNetwork || len(pod.Spec.ResourceClaims) > 0 ||
		slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), hasHostPort)
}

// mindsOtherNamespaces reports whether a pod must be near to, or away from, pods outside its namespace.
func mindsOtherNamespaces(pod *corev1.Pod) bool {
	var terms []corev1.PodAffinityTerm
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		terms = affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		terms = slices.Concat(terms, affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
	})
}
