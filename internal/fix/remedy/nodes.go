package remedy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule"
	"github.com/willrun/willrun/internal/schedule/nodepool"
)

func servesControlPlane(node *corev1.Node) bool {
	return kube.IsControlPlane(node) || kube.HasRole(node, "etcd")
}

// os is the system that the pod is taken to be for.
func (w *workload) os() string {
	if w.pod.Spec.OS != nil {
		return string(w.pod.Spec.OS.Name)
	}
	return cmp.Or(w.pod.Spec.NodeSelector[corev1.LabelOSStable], string(corev1.Linux))
}

// selectedNodes returns the nodes as they are once started, and a stand-in for the next node of each pool.
func (w *workload) selectedNodes() (nodes []*corev1.Node) {
	pools, selects := nodepool.Of(w.Cluster), schedule.Selects(&corev1.Pod{Spec: w.pod.Spec})
	for _, node := range append(cluster.List[corev1.Node](w.Cluster, ""), pools.StandIns(&w.pod.Spec)...) {
		if selects(node) && (w.pod.Spec.NodeName == "" || w.pod.Spec.NodeName == node.Name) {
			nodes = append(nodes, pools.Started(node))
		}
	}
	return nodes
}

// pool is the nodes that the same taints keep the pod from.
type pool struct {
	taints []corev1.Taint
	nodes  []*corev1.Node
}

// pools groups the nodes that tolerations would open, those that are least to ask for first.
func (w *workload) pools(nodes []*corev1.Node) (pools []pool) {
	for _, node := range nodes {
		taints := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool {
			return taint.Effect == corev1.TaintEffectPreferNoSchedule || corev1helpers.TolerationsTolerateTaint(klog.Background(), w.pod.Spec.Tolerations, &taint, false)
		})
		if len(taints) == 0 || kube.SystemOf(node) != w.os() || slices.ContainsFunc(taints, isNoCure) {
			continue
		}
		index := slices.IndexFunc(pools, func(p pool) bool { return p.names().String() == pool{taints: taints}.names().String() })
		if index < 0 {
			index, pools = len(pools), append(pools, pool{taints: taints})
		}
		pools[index].nodes = append(pools[index].nodes, node)
	}
	slices.SortStableFunc(pools, func(a, b pool) int {
		return cmp.Or(a.reserve()-b.reserve(), len(a.taints)-len(b.taints), len(b.nodes)-len(a.nodes))
	})
	return pools
}

// isNoCure reports whether a taint says what state its node is in, or that it is no ordinary machine.
func isNoCure(taint corev1.Taint) bool { return kube.KindOfTaint(taint) != kube.Dedicated }

func (p pool) names() (names words) {
	for _, taint := range p.taints {
		names.add(taint.ToString())
	}
	slices.Sort(names)
	return names
}

// The degrees to which nodes are kept for something else.
const (
	forAddons = iota
	forOthers
	forDevices
	forControl
)

func (p pool) reserve() int {
	switch names := strings.ToLower(p.names().String()); {
	case slices.ContainsFunc(p.nodes, servesControlPlane):
		return forControl
	case strings.Contains(names, "gpu") || strings.Contains(names, "spot") || strings.Contains(names, "preemptible"):
		return forDevices
	case strings.Contains(names, "criticaladdonsonly"):
		return forAddons
	}
	return forOthers
}

func (w *workload) toleration(pools ...pool) []Remedy {
	var names words
	var cost string
	goals := w.changed(func(pod *corev1.PodTemplateSpec) {
		for _, p := range pools {
			for _, taint := range p.taints {
				toleration := corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpEqual, Value: taint.Value, Effect: taint.Effect}
				if taint.Value == "" {
					toleration.Operator = corev1.TolerationOpExists
				}
				if !slices.Contains(names, taint.ToString()) {
					names, pod.Spec.Tolerations = append(names, taint.ToString()), append(pod.Spec.Tolerations, toleration)
				}
			}
			if p.reserve() == forControl {
				cost = "Its pods will run on control-plane nodes."
			}
		}
	})
	return w.remedy("tolerate "+names.String(), cost, goals)
}

// tolerate opens one pool, or all where the workload is owed a pod on each node.
func tolerate(w *workload, found finding.Finding) []Remedy {
	nodes := slices.DeleteFunc(w.selectedNodes(), func(node *corev1.Node) bool { return !slices.Contains(found.Nodes, node.Name) })
	pools := w.pools(nodes)
	if perNode := w.name.Kind != "DaemonSet" && len(w.summary().MissedNodes) > 0; perNode || w.AllNodes && w.name.Kind == "DaemonSet" {
		return w.toleration(pools...)
	}
	if required := w.pools(w.mustReach(nodes)); len(required) > 0 {
		return w.toleration(required...)
	}
	if len(pools) == 0 {
		return nil
	}
	// Workers that it selects would do, but for something that a toleration of the control plane's would only hide.
	if pools[0].reserve() == forControl && slices.ContainsFunc(w.selectedNodes(), func(node *corev1.Node) bool { return !servesControlPlane(node) && kube.SystemOf(node) == w.os() }) {
		return nil
	}
	return w.toleration(pools[0])
}

// mustReach returns those of the nodes that the configuration requires of a DaemonSet.
func (w *workload) mustReach(nodes []*corev1.Node) []*corev1.Node {
	selectors := w.Cluster.Settings.MustReach(w.name)
	return slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool {
		return w.name.Kind != "DaemonSet" || !slices.ContainsFunc(selectors, func(s labels.Selector) bool { return s.Matches(labels.Set(node.Labels)) })
	})
}

// tolerateMore opens a further pool to a workload that has no room on the tainted nodes that it may use already.
func tolerateMore(w *workload, _ finding.Finding) []Remedy {
	nodes := w.selectedNodes()
	isOpen := func(node *corev1.Node) bool { return len(node.Spec.Taints) == 0 }
	if w.name.Kind == "DaemonSet" || len(w.summary().MissedNodes) > 0 || slices.ContainsFunc(nodes, isOpen) {
		return nil
	}
	pools := w.pools(nodes)
	if len(pools) == 0 {
		return nil
	}
	// Nodes that are kept for devices or for the control plane are no overflow for other nodes.
	if next := pools[0].reserve(); next > forOthers && slices.ContainsFunc(nodes, func(node *corev1.Node) bool {
		return pool{node.Spec.Taints, []*corev1.Node{node}}.reserve() != next
	}) {
		return nil
	}
	return w.toleration(pools[0])
}

func (w *workload) summary() finding.Workload {
	if index := slices.IndexFunc(w.Workloads, func(other finding.Workload) bool { return other.Object == w.name }); index >= 0 {
		return w.Workloads[index]
	}
	return finding.Workload{}
}

// renameLabels selects by the label that took the place of one which no node has any more.
func renameLabels(w *workload, _ finding.Finding) []Remedy {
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
	goals := w.changed(func(pod *corev1.PodTemplateSpec) {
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
	return w.remedy("select "+renamed.String(), "", goals)
}

// selectOS keeps the pods off the nodes of another system.
func selectOS(w *workload, found finding.Finding) []Remedy {
	var foreign []string
	nodes := w.selectedNodes()
	for _, node := range nodes {
		if kube.SystemOf(node) != w.os() {
			foreign = append(foreign, node.Name)
		}
	}
	aboutSystem := strings.HasSuffix(found.Field, "spec.os") || found.Code == finding.PlatformRule && strings.HasSuffix(found.Field, "spec.nodeSelector")
	if len(foreign) == 0 || len(foreign) == len(nodes) || !aboutSystem {
		return nil
	}
	cost := ""
	if w.pod.Spec.OS == nil {
		cost = "Its images are taken to be for Linux alone."
	}
	remedies := w.remedy("select "+corev1.LabelOSStable+"="+w.os(), cost, w.changed(func(pod *corev1.PodTemplateSpec) {
		selectLabel(pod, corev1.LabelOSStable, w.os())
	}))
	for i := range remedies {
		remedies[i].Leaves = foreign
	}
	return remedies
}
