// Package cis brings the CIS benchmark to every node: it plans a kube-bench Job for each, and gathers the results.
// The benchmark itself is kube-bench's.
package cis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule/nodepool"
)

// kube-bench's targets that are about a node. Its others are about the cluster, and need rights in the API.
const (
	targetMaster       = "master"
	targetControlPlane = "controlplane"
	targetEtcd         = "etcd"
	targetNode         = "node"
)

// Scope says which nodes should have a result.
type Scope struct {
	// Selector is nil for all nodes.
	Selector labels.Selector
	// OnePerPool lets one node stand for those that share its pool, role and benchmark.
	OnePerPool bool
}

// host is a node, with what the benchmark needs to know of it.
type host struct {
	*corev1.Node
	platform           *platform
	benchmark, pool    string
	controlPlane, etcd bool
}

// hostsIn returns the nodes in scope, by name. An empty answer would pass for a clean one, so it is an error.
func hostsIn(c *cluster.Cluster, scope Scope) ([]*host, error) {
	nodes := cluster.List[corev1.Node](c, "")
	if len(nodes) == 0 {
		if why := c.Unlisted(cluster.KindFor[corev1.Node](), ""); why != "" && c.Fetches() {
			return nil, errors.New("the nodes are not known: " + why)
		}
		return nil, fmt.Errorf("%s has no Node", c.Name)
	}
	apiServers, etcds := nodesRunning(c, "kube-apiserver"), nodesRunning(c, "etcd")
	var hosts []*host
	for _, node := range nodes {
		if scope.Selector != nil && !scope.Selector.Matches(labels.Set(node.Labels)) {
			continue
		}
		h := &host{Node: node, pool: nodepool.NameOf(node)}
		h.controlPlane = apiServers[node.Name] || kube.IsControlPlane(node) ||
			metav1.HasLabel(node.ObjectMeta, "node.kubernetes.io/microk8s-controlplane")
		written := cmp.Or(node.Status.NodeInfo.KubeletVersion, c.GitVersion)
		release, err := version.ParseGeneric(written)
		if err != nil {
			release = c.Version
		}
		h.platform = platformOf(node, written, h.controlPlane)
		h.benchmark = h.platform.benchmarkFor(release.Minor())
		// Where the API server's static pod is seen and etcd's is not, etcd is elsewhere.
		stacked := h.controlPlane && !h.platform.labelsEtcd && (h.platform.hidesEtcd || !apiServers[node.Name])
		h.etcd = kube.HasRole(node, "etcd") || etcds[node.Name] || stacked
		hosts = append(hosts, h)
	}
	if len(hosts) == 0 {
		return nil, fmt.Errorf("the selector %s matches none of the %d nodes", scope.Selector, len(nodes))
	}
	return hosts, nil
}

// nodesRunning finds a component's static pods by the label that kubeadm gives them.
func nodesRunning(c *cluster.Cluster, component string) map[string]bool {
	nodes := map[string]bool{}
	// The labels of the nodes are enough to go on, so a copy is asked, and what it cannot read is no gap.
	for _, object := range c.Clone().Select(cluster.KindFor[corev1.Pod](), metav1.NamespaceSystem, labels.Set{"component": component}) {
		if pod, isPod := object.(*corev1.Pod); isPod && pod.Spec.HostNetwork {
			nodes[pod.Spec.NodeName] = true
		}
	}
	return nodes
}

func (h *host) targets() (targets []string) {
	if h.controlPlane {
		targets = append(targets, targetMaster, targetControlPlane)
	}
	if h.etcd {
		targets = append(targets, targetEtcd)
	}
	return slices.DeleteFunc(append(targets, targetNode), func(target string) bool { return lacks(h.benchmark, target) })
}

// paths are HOST or HOST:CONTAINER.
func (h *host) paths() []string {
	paths := slices.Clone(h.platform.paths)
	if h.controlPlane {
		paths = append(paths, h.platform.controlPaths...)
	}
	if h.etcd {
		paths = append(paths, h.platform.etcdPaths...)
	}
	slices.Sort(paths)
	return paths
}

// sampleGroup is what the nodes share that one of them may stand for.
func (h *host) sampleGroup() string {
	return strings.Join(append(h.targets(), h.pool, h.benchmark, kube.SystemOf(h.Node), h.Labels["eks.amazonaws.com/compute-type"]), " ")
}

// taints are those that keep a pod off the node. A cordon counts before its controller has made it one.
func (h *host) taints() []corev1.Taint {
	isPreference := func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectPreferNoSchedule }
	taints := slices.DeleteFunc(slices.Clone(h.Spec.Taints), isPreference)
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if h.Spec.Unschedulable && !slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&cordon) }) {
		taints = append(taints, cordon)
	}
	slices.SortFunc(taints, func(a, b corev1.Taint) int { return strings.Compare(a.ToString(), b.ToString()) })
	return taints
}

func (h *host) taintNames() (names []string) {
	for _, taint := range h.taints() {
		names = append(names, taint.ToString())
	}
	return names
}

// Cause is why a node has no result, or will get none.
type Cause struct {
	// Code is that of the finding behind it, if there is one.
	Code    finding.Code
	Message string
	Advice  string
}

// obstacle says why no Job can scan the node, or is nil.
func (h *host) obstacle() *Cause {
	const leaveOut = "Leave such nodes out with --selector "
	switch {
	case kube.SystemOf(h.Node) != string(corev1.Linux):
		return &Cause{
			Message: "kube-bench examines only Linux, and the node runs " + kube.SystemOf(h.Node),
			Advice:  leaveOut + "kubernetes.io/os=linux.",
		}
	case h.Labels["eks.amazonaws.com/compute-type"] == "fargate":
		return &Cause{
			Message: "a Fargate node takes no other pod, and shows none its host",
			Advice:  leaveOut + "eks.amazonaws.com/compute-type!=fargate.",
		}
	case h.Labels["type"] == "virtual-kubelet":
		return &Cause{Message: "a virtual node has no host to examine", Advice: leaveOut + "type!=virtual-kubelet."}
	case h.benchmark == "":
		return &Cause{Message: h.platform.obstacle, Advice: "Use the platform's own scanner, or plan a general benchmark with --benchmark."}
	}
	if why := h.unhealthy(); why != "" {
		return &Cause{Code: finding.NodeUnavailable, Message: why, Advice: "Plan again once the node is healthy, or gone."}
	}
	return nil
}

func (h *host) unhealthy() string {
	if h.DeletionTimestamp != nil {
		return "the node is being removed"
	}
	for _, taint := range h.taints() {
		if why := kube.WhyNoPodRuns(taint); why != "" {
			return why
		}
	}
	for _, condition := range h.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			return kube.WhyNoPodRuns(corev1.Taint{Key: corev1.TaintNodeNotReady})
		}
	}
	return ""
}
