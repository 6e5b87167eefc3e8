package propose

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/remedy"
)

// taintGroup is the nodes that the same taints keep the pod from.
type taintGroup struct {
	taints []corev1.Taint
	nodes  []*corev1.Node
}

// selected returns the nodes that the pod selects, in the finding's groups.
func (w *workload) selected(found finding.Finding) (groups []taintGroup) {
	byName := map[string]*corev1.Node{}
	for _, node := range w.nodes() {
		byName[node.Name] = node
	}
	for _, selected := range found.Selected {
		group := taintGroup{taints: selected.Untolerated}
		for _, name := range selected.Nodes {
			if node := byName[name]; node != nil {
				group.nodes = append(group.nodes, node)
			}
		}
		groups = append(groups, group)
	}
	return groups
}

func anyNode(groups []taintGroup, holds func(*corev1.Node) bool) bool {
	return slices.ContainsFunc(groups, func(group taintGroup) bool { return slices.ContainsFunc(group.nodes, holds) })
}

// tolerable returns the groups in which tolerations would open wanted nodes, those that are least to ask for first.
func (w *workload) tolerable(groups []taintGroup, wanted func(*corev1.Node) bool) (open []taintGroup) {
	// Any other taint says what state its node is in, or that it is no ordinary machine.
	isNoCure := func(taint corev1.Taint) bool { return kube.KindOfTaint(taint) != kube.Dedicated }
	isUnwanted := func(node *corev1.Node) bool { return !wanted(node) || kube.SystemOf(node) != w.os() }
	for _, group := range groups {
		group.nodes = slices.DeleteFunc(slices.Clone(group.nodes), isUnwanted)
		if len(group.nodes) > 0 && len(group.taints) > 0 && !slices.ContainsFunc(group.taints, isNoCure) {
			open = append(open, group)
		}
	}
	slices.SortStableFunc(open, func(a, b taintGroup) int {
		return cmp.Or(cmp.Compare(a.reservedFor(), b.reservedFor()), len(a.taints)-len(b.taints), len(b.nodes)-len(a.nodes))
	})
	return open
}

// reservation is what nodes are kept for. The later, the more it is to ask to run there.
type reservation int

const (
	forAddons reservation = iota
	forOthers
	forDevices
	forControlPlane
)

func (g taintGroup) reservedFor() reservation {
	mentions := func(parts ...string) bool {
		return slices.ContainsFunc(g.taints, func(taint corev1.Taint) bool {
			text := strings.ToLower(taint.ToString())
			return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
		})
	}
	switch {
	case slices.ContainsFunc(g.nodes, servesControlPlane):
		return forControlPlane
	case mentions("gpu", "spot", "preemptible"):
		return forDevices
	case mentions("criticaladdonsonly"):
		return forAddons
	}
	return forOthers
}

func servesControlPlane(node *corev1.Node) bool {
	return kube.IsControlPlane(node) || kube.HasRole(node, "etcd")
}

func (w *workload) toleration(groups ...taintGroup) []remedy.Remedy {
	var names words
	var added []corev1.Toleration
	var cost string
	for _, group := range groups {
		for _, taint := range group.taints {
			if !slices.Contains(names, taint.ToString()) {
				names, added = append(names, taint.ToString()), append(added, tolerationOf(taint))
			}
		}
		if group.reservedFor() == forControlPlane {
			cost = "Its pods will run on control-plane nodes."
		}
	}
	goals := w.Changed(func(pod *corev1.PodTemplateSpec) { pod.Spec.Tolerations = append(pod.Spec.Tolerations, added...) })
	return w.Propose("tolerate "+names.String(), cost, goals)
}

func tolerationOf(taint corev1.Taint) corev1.Toleration {
	if taint.Value == "" {
		return corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect}
	}
	return corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpEqual, Value: taint.Value, Effect: taint.Effect}
}

// tolerate opens one group of nodes, or all where the workload is owed a pod on each node.
func (w *workload) tolerate(found finding.Finding) []remedy.Remedy {
	atFault := sets.New(found.Nodes...)
	isAtFault := func(node *corev1.Node) bool { return atFault.Has(node.Name) }
	selected := w.selected(found)
	groups := w.tolerable(selected, isAtFault)
	switch {
	case len(groups) == 0:
		return nil
	case w.isDaemonSet() && w.AllNodes, !w.isDaemonSet() && w.missesNodes():
		return w.toleration(groups...)
	}
	if required := w.tolerable(groups, w.mustReach); len(required) > 0 {
		return w.toleration(required...)
	}
	// Workers that it selects would do, but for something that a toleration of the control plane's would only hide.
	isWorker := func(node *corev1.Node) bool { return !servesControlPlane(node) && kube.SystemOf(node) == w.os() }
	if groups[0].reservedFor() == forControlPlane && anyNode(selected, isWorker) {
		return nil
	}
	return w.toleration(groups[0])
}

// mustReach reports whether the configuration requires a node of a DaemonSet.
func (w *workload) mustReach(node *corev1.Node) bool {
	matches := func(selector labels.Selector) bool { return selector.Matches(labels.Set(node.Labels)) }
	return w.isDaemonSet() && slices.ContainsFunc(w.Surroundings.Settings.MustReach(w.Name), matches)
}

// tolerateMore opens a further group to a workload that has no room on the tainted nodes that it may use already.
func (w *workload) tolerateMore(found finding.Finding) []remedy.Remedy {
	selected := w.selected(found)
	isUntainted := func(node *corev1.Node) bool { return len(node.Spec.Taints) == 0 }
	if w.isDaemonSet() || w.missesNodes() || anyNode(selected, isUntainted) {
		return nil
	}
	groups := w.tolerable(selected, func(*corev1.Node) bool { return true })
	if len(groups) == 0 {
		return nil
	}
	// Nodes that are kept for devices or for the control plane are no overflow for other nodes.
	next := groups[0].reservedFor()
	differs := func(node *corev1.Node) bool {
		return taintGroup{node.Spec.Taints, []*corev1.Node{node}}.reservedFor() != next
	}
	if next > forOthers && anyNode(selected, differs) {
		return nil
	}
	return w.toleration(groups[0])
}

func (w *workload) isDaemonSet() bool { return w.Name.Kind == "DaemonSet" }

// missesNodes is also true of a Job that an operator makes for each node.
func (w *workload) missesNodes() bool {
	return slices.ContainsFunc(w.Workloads, func(other finding.Workload) bool {
		return other.Object == w.Name && len(other.MissedNodes) > 0
	})
}
