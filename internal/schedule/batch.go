package schedule

import (
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

const (
	// batchFrom is how many like pods in a row get a search each.
	batchFrom = 100
	// batchSize is the most pods that one search serves.
	batchSize = 10
	// batchNodes is how many nodes must fit, so that the runners-up are the nodes that the next pods would get anyway.
	batchNodes = 5 * batchSize
)

// batch is a run of pods that are alike. Where many nodes fit, the scheduler's choice among the good ones is a matter of
// chance. So the runners-up of one search go to the next pods, if all filters still pass them.
type batch struct {
	example *corev1.Pod
	length  int
	spare   []fwk.NodeInfo
}

// join adds a pod to the run, or starts another.
func (b *batch) join(pod *corev1.Pod) {
	like, pod := b.example, withoutOrdinal(pod)
	sameMetadata := like != nil && like.Namespace == pod.Namespace && maps.Equal(like.Labels, pod.Labels)
	if !sameMetadata || !reflect.DeepEqual(&like.Spec, &pod.Spec) {
		*b = batch{example: pod}
	}
	b.length++
}

// withoutOrdinal leaves out what differs between the pods of a StatefulSet. Their claims still pass the filters one by one.
func withoutOrdinal(pod *corev1.Pod) *corev1.Pod {
	if pod.Labels[appsv1.StatefulSetPodNameLabel] == "" {
		return pod
	}
	like := *pod
	like.Labels, like.Spec.Hostname, like.Spec.Volumes = maps.Clone(pod.Labels), "", nil
	delete(like.Labels, appsv1.StatefulSetPodNameLabel)
	delete(like.Labels, appsv1.PodIndexLabel)
	return &like
}

// take uses up the first spare node that fits.
func (b *batch) take(fits func(fwk.NodeInfo) bool) (name string, found bool) {
	index := slices.IndexFunc(b.spare, fits)
	if index < 0 {
		return "", false
	}
	name, b.spare = b.spare[index].Node().Name, slices.Delete(b.spare, index, index+1)
	return name, true
}

// offer keeps some earlier nodes too. They did not fit this pod, but a spread constraint may soon ask for their zone.
func (b *batch) offer(nodes []fwk.NodeInfo) {
	b.spare = append(b.spare, nodes...)
	b.spare = b.spare[max(len(b.spare)-3*batchSize, 0):]
}

// runnersUp takes scores in order, the best first. It names the next best nodes that the pod prefers just as much.
func (b *batch) runnersUp(scores []fwk.NodePluginScores) (nodes []string) {
	if b.length < batchFrom || len(scores) < batchNodes {
		return nil
	}
	for _, score := range scores[1:batchSize] {
		if slices.EqualFunc(score.Scores, scores[0].Scores, equallyPreferred) {
			nodes = append(nodes, score.Name)
		}
	}
	return nodes
}

// equallyPreferred overlooks the scores that only even out the load.
func equallyPreferred(a, b fwk.PluginScore) bool {
	return a == b || slices.Contains([]string{names.NodeResourcesFit, names.NodeResourcesBalancedAllocation, names.ImageLocality}, a.Name)
}
