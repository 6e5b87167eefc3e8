package schedule

import (
	"reflect"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// peers follows the pods that one pod's spread constraints may count, for as long as no node changes.
//
// Their nodes give the counts. The minima also depend on which other domains there are, so nodes with no pods stand
// in for those: in a domain with peers, one node of each class; and of the domains without, one for each class.
type peers struct {
	example   *corev1.Pod
	selectors []labels.Selector
	// keys are the topology keys of the constraints that filter.
	keys     []string
	all      map[string]fwk.NodeInfo
	required nodeaffinity.RequiredNodeAffinity
	// hosts holds the peers of all nodes that look alike on one of them. They are in shown, with their domains' stand-ins.
	hosts map[look]*thinNode
	shown []fwk.NodeInfo
	// vacant holds the stand-ins of each domain that has had no peer.
	vacant map[domain][]fwk.NodeInfo
	// queues hold the stand-ins of one key and class. Those whose domain is not vacant are dropped from the front.
	queues []*standIns
}

type domain struct{ key, value string }

// nodeClass is what a constraint's nodeAffinityPolicy and nodeTaintsPolicy look at.
type nodeClass struct {
	selected bool
	taints   string
}

// look is all that the plugin sees of a node when it counts.
type look struct {
	nodeClass
	domains string
}

type standIns struct {
	key   string
	nodes []fwk.NodeInfo
}

// thinNode is a node with other pods than its own.
type thinNode struct {
	fwk.NodeInfo
	pods []fwk.PodInfo
}

func (n *thinNode) GetPods() []fwk.PodInfo { return n.pods }

func newPeers(pod *corev1.Pod, selectors []labels.Selector, nodes []fwk.NodeInfo) *peers {
	p := &peers{
		example: pod, selectors: selectors,
		all: make(map[string]fwk.NodeInfo, len(nodes)), hosts: map[look]*thinNode{}, vacant: map[domain][]fwk.NodeInfo{},
	}
	p.required = nodeaffinity.GetRequiredNodeAffinity(pod)
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if isHard(constraint) {
			p.keys = append(p.keys, constraint.TopologyKey)
		}
	}
	for _, key := range p.keys {
		p.chooseStandIns(key, nodes)
	}
	for _, node := range nodes {
		p.all[node.Node().Name] = node
		for _, other := range node.GetPods() {
			p.add(other.GetPod())
		}
	}
	return p
}

func (p *peers) chooseStandIns(key string, nodes []fwk.NodeInfo) {
	type classInDomain struct {
		nodeClass
		value string
	}
	queues, chosen := map[nodeClass]*standIns{}, map[classInDomain]bool{}
	for _, info := range nodes {
		node := info.Node()
		if slices.ContainsFunc(p.keys, func(key string) bool { return !labels.Set(node.Labels).Has(key) }) {
			continue // The plugin leaves it out.
		}
		class, in := p.classOf(node), domain{key, node.Labels[key]}
		if chosen[classInDomain{class, in.value}] {
			continue
		}
		chosen[classInDomain{class, in.value}] = true
		if queues[class] == nil {
			queues[class] = &standIns{key: key}
			p.queues = append(p.queues, queues[class])
		}
		standIn := &thinNode{NodeInfo: info}
		queues[class].nodes, p.vacant[in] = append(queues[class].nodes, standIn), append(p.vacant[in], standIn)
	}
}

func (p *peers) classOf(node *corev1.Node) (class nodeClass) {
	class.selected, _ = p.required.Match(node) // As the plugin does.
	for _, taint := range node.Spec.Taints {
		class.taints += taint.ToString() + " "
	}
	return class
}

// lookOf leaves out the host name that a constraint only scores by: there the plugin counts on the real node.
func (p *peers) lookOf(node *corev1.Node) look {
	// A pod with no constraint of its own is scored by zone and host name.
	seen := look{p.classOf(node), node.Labels[corev1.LabelTopologyZone]}
	for _, constraint := range p.example.Spec.TopologySpreadConstraints {
		value, labelled := node.Labels[constraint.TopologyKey]
		if constraint.TopologyKey == corev1.LabelHostname && !isHard(constraint) {
			value = ""
		}
		seen.domains += "\n" + strconv.FormatBool(labelled) + value
	}
	return seen
}

// serves reports whether another pod has the same peers, and sorts nodes into the same classes.
func (p *peers) serves(pod *corev1.Pod, selectors []labels.Selector) bool {
	like := p.example
	return like.Namespace == pod.Namespace && reflect.DeepEqual(p.selectors, selectors) &&
		reflect.DeepEqual(like.Spec.TopologySpreadConstraints, pod.Spec.TopologySpreadConstraints) &&
		reflect.DeepEqual(like.Spec.NodeSelector, pod.Spec.NodeSelector) && reflect.DeepEqual(like.Spec.Affinity, pod.Spec.Affinity)
}

func (p *peers) includes(pod *corev1.Pod) bool {
	matches := func(selector labels.Selector) bool { return selector.Matches(labels.Set(pod.Labels)) }
	return pod.Namespace == p.example.Namespace && slices.ContainsFunc(p.selectors, matches) && p.all[pod.Spec.NodeName] != nil
}

func (p *peers) add(pod *corev1.Pod) {
	if p.includes(pod) {
		host := p.hostFor(p.all[pod.Spec.NodeName])
		host.pods = append(host.pods, &framework.PodInfo{Pod: pod})
	}
}

func (p *peers) remove(pod *corev1.Pod) {
	if p.includes(pod) {
		host := p.hostFor(p.all[pod.Spec.NodeName])
		host.pods = slices.DeleteFunc(host.pods, func(other fwk.PodInfo) bool { return other.GetPod().UID == pod.UID })
	}
}

func (p *peers) hostFor(node fwk.NodeInfo) *thinNode {
	seen := p.lookOf(node.Node())
	if host := p.hosts[seen]; host != nil {
		return host
	}
	host := &thinNode{NodeInfo: node}
	p.hosts[seen], p.shown = host, append(p.shown, host)
	for _, key := range p.keys {
		in := domain{key, node.Node().Labels[key]}
		for _, standIn := range p.vacant[in] {
			if standIn.Node() != node.Node() {
				p.shown = append(p.shown, standIn)
			}
		}
		delete(p.vacant, in)
	}
	return host
}

func (p *peers) nodes() []fwk.NodeInfo {
	nodes := slices.Clip(p.shown)
	for _, queue := range p.queues {
		for len(queue.nodes) > 0 && p.vacant[domain{queue.key, queue.nodes[0].Node().Labels[queue.key]}] == nil {
			queue.nodes = queue.nodes[1:]
		}
		if len(queue.nodes) > 0 {
			nodes = append(nodes, queue.nodes[0])
		}
	}
	return nodes
}
