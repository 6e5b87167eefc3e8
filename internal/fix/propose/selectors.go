package propose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/remedy"
	"github.com/willrun/willrun/internal/schedule"
	"github.com/willrun/willrun/internal/schedule/nodepool"
)

// os is the system that the pod is taken to be for.
func (w *workload) os() string {
	if w.Pod.Spec.OS != nil {
		return string(w.Pod.Spec.OS.Name)
	}
	return cmp.Or(w.Pod.Spec.NodeSelector[corev1.LabelOSStable], string(corev1.Linux))
}

// nodes returns the nodes as they are once started, and a stand-in for the next node of each pool.
func (w *workload) nodes() (nodes []*corev1.Node) {
	pools := nodepool.Of(w.Cluster, w.Surroundings.Settings.NodeTemplates)
	for _, node := range append(cluster.List[corev1.Node](w.Cluster, ""), pools.StandIns(&w.Pod.Spec)...) {
		nodes = append(nodes, pools.Started(node))
	}
	return nodes
}

// renameLabels selects by the label that took the place of one which no node has any more.
func (w *workload) renameLabels() []remedy.Remedy {
	values := map[string]*words{}
	for _, node := range cluster.List[corev1.Node](w.Cluster, "") {
		for key, value := range node.Labels {
			if values[key] == nil {
				values[key] = &words{}
			}
			if !slices.Contains(*values[key], value) {
				*values[key] = append(*values[key], value)
			}
		}
	}
	var renamed words
	successor := func(key string, old []string) (string, []string) {
		next := schedule.Successor(key)
		if values[key] != nil || values[next] == nil {
			return key, old
		}
		renamed.add(next + " in place of " + key)
		// A role is in the key. Its value is "" on some clusters and "true" on others.
		if strings.HasPrefix(key, "node-role.") && len(old) > 0 {
			return next, *values[next]
		}
		return next, old
	}
	goals := w.Changed(func(pod *corev1.PodTemplateSpec) {
		for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
			next, value := successor(key, []string{pod.Spec.NodeSelector[key]})
			delete(pod.Spec.NodeSelector, key)
			pod.Spec.NodeSelector[next] = value[0]
		}
		for _, term := range kube.RequiredNodeTerms(&pod.Spec) {
			for i := range term.MatchExpressions {
				if r := &term.MatchExpressions[i]; r.Operator == corev1.NodeSelectorOpExists || r.Operator == corev1.NodeSelectorOpIn {
					r.Key, r.Values = successor(r.Key, r.Values)
				}
			}
		}
	})
	return w.Propose("select "+renamed.String(), "", goals)
}

// selectOS keeps the pods off the nodes of another system.
func (w *workload) selectOS(found finding.Finding) []remedy.Remedy {
	bySelector := found.Code == finding.PlatformRule && strings.HasSuffix(found.Field, "spec.nodeSelector")
	if !bySelector && !strings.HasSuffix(found.Field, "spec.os") {
		return nil
	}
	var own, foreign []string
	selects := schedule.Selects(&corev1.Pod{Spec: w.Pod.Spec})
	for _, node := range w.nodes() {
		switch {
		case !selects(node) || w.Pod.Spec.NodeName != "" && w.Pod.Spec.NodeName != node.Name:
		case kube.SystemOf(node) == w.os():
			own = append(own, node.Name)
		default:
			foreign = append(foreign, node.Name)
		}
	}
	if len(foreign) == 0 || len(own) == 0 {
		return nil
	}
	cost := ""
	if w.Pod.Spec.OS == nil {
		cost = "Its images are taken to be for Linux alone."
	}
	selector := labels.Set{corev1.LabelOSStable: w.os()}
	goals := w.Changed(func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, selector)
	})
	return remedy.Leaving(foreign, w.Propose("select "+selector.String(), cost, goals))
}
