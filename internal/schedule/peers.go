package schedule

import (
	"reflect"
	"slices"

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
	keys []string
	all  map[string]fwk.NodeInfo
	// hosts are the nodes that have had a peer, by name. They are in shown, with the stand-ins of their domains.
	hosts map[string]*thinNode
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

type standIns struct {
	key   string
	nodes []fwk.NodeInfo
}

// thinNode is a node with only some of its pods.
type thinNode struct {
	fwk.NodeInfo
	pods []fwk.PodInfo
}

func (n *thinNode) GetPods() []fwk.PodInfo { return n.pods }

func newPeers(pod *corev1.Pod, selectors []labels.Selector, nodes []fwk.NodeInfo) *peers {
	p := &peers{example: pod, selectors: selectors, all: make(map[string]fwk.NodeInfo, len(nodes)), hosts: map[string]*thinNode{}, vacant: map[domain][]fwk.NodeInfo{}}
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
	required := nodeaffinity.GetRequiredNodeAffinity(p.example)
	queues, chosen := map[nodeClass]*standIns{}, map[classInDomain]bool{}
	for _, info := range nodes {
		node := info.Node()
		if slices.ContainsFunc(p.keys, func(key string) bool { return !labels.Set(node.Labels).Has(key) }) {
			continue // The plugin leaves it out.
		}
		var class nodeClass
		class.selected, _ = required.Match(node) // As the plugin does.
		for _, taint := range node.Spec.Taints {
			class.taints += taint.ToString() + " "
		}
		in := domain{key, node.Labels[key]}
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

// serves reports whether another pod has the same peers, and sorts nodes into the same classes.
func (p *peers) serves(pod *corev1.Pod, selectors []labels.Selector) bool {
	like := p.example
	return like.Namespace == pod.Namespace && reflect.DeepEqual(p.selectors, selectors) &&
		reflect.DeepEqual(like.Spec.TopologySpreadConstraints, pod.Spec.TopologySpreadConstraints) &&
		reflect.DeepEqual(like.Spec.NodeSelector, pod.Spec.NodeSelector) && reflect.DeepEqual(like.Spec.Affinity, pod.Spec.Affinity)
}

func (p *peers) add(pod *corev1.Pod) {
	matches := func(selector labels.Selector) bool { return selector.Matches(labels.Set(pod.Labels)) }
	if pod.Namespace != p.example.Namespace || !slices.ContainsFunc(p.selectors, matches) || p.all[pod.Spec.NodeName] == nil {
		return
	}
	host := p.hosts[pod.Spec.NodeName]
	if host == nil {
		host = &thinNode{NodeInfo: p.all[pod.Spec.NodeName]}
		p.hosts[pod.Spec.NodeName], p.shown = host, append(p.shown, host)
		for _, key := range p.keys {
			in := domain{key, host.Node().Labels[key]}
			for _, standIn := range p.vacant[in] {
				if standIn.Node() != host.Node() {
					p.shown = append(p.shown, standIn)
				}
			}
			delete(p.vacant, in)
		}
	}
	host.pods = append(host.pods, &framework.PodInfo{Pod: pod})
}

func (p *peers) remove(pod *corev1.Pod) {
	if host := p.hosts[pod.Spec.NodeName]; host != nil {
		host.pods = slices.DeleteFunc(host.pods, func(other fwk.PodInfo) bool { return other.GetPod().UID == pod.UID })
	}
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
