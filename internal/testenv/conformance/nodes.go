package conformance

import "fmt"

// Race: a pod tolerates the NoExecute taint of an unhealthy node for five minutes, so none is here.
var taints = []string{
	"{key: dedicated, value: infra, effect: NoSchedule}",
	"{key: dedicated, value: db, effect: NoExecute}",
	"{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}",
	"{key: spot, value: 'true', effect: PreferNoSchedule}",
	"{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}",
	"{key: node.kubernetes.io/network-unavailable, effect: NoSchedule}",
	"{key: node.kubernetes.io/not-ready, effect: NoSchedule}",
	"{key: node.kubernetes.io/unreachable, effect: NoSchedule}",
}

// zoneKey and hostKey are topology keys that no other scenario's nodes have.
func (g *generator) zoneKey() string { return g.id + ".test/zone" }

func (g *generator) hostKey() string { return g.id + ".test/host" }

func (g *generator) anyNode() string { return g.nodes[g.random.IntN(len(g.nodes))].object().GetName() }

func (g *generator) addNodes() {
	count := g.between(1, 5)
	if g.upgrade.oneNode {
		count = 1
	}
	tainted := g.has("taints", 40)
	for i := range count {
		name := g.own(fmt.Sprintf("node%d", i))
		node := newObject("v1/Node", "", name, `status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.%d.0}}`,
			g.minor)
		labels := node.at("metadata.labels").set("scenario: %s, kubernetes.io/hostname: %s, %s: %[2]s, kubernetes.io/os: linux",
			g.id, name, g.hostKey())
		labels.set("disk: %s, cores: '%s'", g.pick("ssd", "ssd", "hdd"), g.pick("4", "8", "16"))
		if g.chance(90) {
			labels.set("%s: %s", g.zoneKey(), g.pick("a", "b", "c"))
		}
		room := node.at("status.allocatable").set("cpu: %s, memory: %s, ephemeral-storage: 10Gi, pods: 110",
			g.pick("1", "1900m", "2", "4", "4"), g.pick("2Gi", "4Gi", "8G"))
		if g.chance(50) {
			room.set("example.com/gpu: %d", g.between(1, 3))
		}
		if !g.roomy && g.has("few pod slots", 8) {
			room.set("pods: %d", g.between(1, 3))
		}
		node.at("status")["capacity"] = map[string]any(room.clone())
		if tainted && g.chance(50) {
			node.at("spec").add("taints", "%s", g.pick(taints...))
		}
		if g.has("cordon", 5) {
			cordon(node)
		}
		g.nodes, g.cluster = append(g.nodes, node), append(g.cluster, node)
	}
}

func cordon(node tree) {
	node.at("spec").set("unschedulable: true").add("taints", "{key: node.kubernetes.io/unschedulable, effect: NoSchedule}")
}

// addResidents puts other people's pods on the nodes.
//
// Race: they are bare pods, since one that a controller replaced after preemption would compete for room.
func (g *generator) addResidents() {
	g.cluster = append(g.cluster, newObject("scheduling.k8s.io/v1/PriorityClass", "", g.own("top"), "value: 100000"))
	for i := range g.between(0, len(g.nodes)+1) {
		namespace := g.own("other")
		// Race: a victim in the workload's namespace would give quota back.
		if !g.outranks && g.chance(50) {
			namespace = g.id
		}
		pod := newObject("v1/Pod", namespace, fmt.Sprintf("resident%d", i), `metadata: {labels: {role: %s}},
			spec: {nodeName: %s, tolerations: [{operator: Exists}], containers: [{name: main, image: resident}]}`,
			g.pick("db", "cache"), g.anyNode())
		container := pod.at("spec.containers.0")
		if g.chance(80) {
			container.at("resources.requests").set("cpu: %s, memory: %s", g.pick("100m", "500m", "1", "1500m"), g.pick("128Mi", "1Gi"))
		}
		if g.chance(15) {
			container.at("resources.limits").set("example.com/gpu: 1")
		}
		if g.chance(40) {
			container.add("ports", "{containerPort: 80, %s}", g.hostPort())
		}
		if g.chance(25) {
			pod.at("spec").set("priorityClassName: %s", g.own("top"))
		}
		if g.has("finished resident", 8) {
			pod.at("metadata.annotations").set("%s: %s", FateKey, Finished)
		}
		if g.has("resident's anti-affinity", 8) {
			pod.at("spec.affinity.podAntiAffinity").add(required, "{labelSelector: {matchLabels: {app: web}}, topologyKey: %s%s}",
				g.pick(g.hostKey(), g.zoneKey()), g.pick("", ", namespaces: ["+g.id+"]"))
		}
		g.cluster = append(g.cluster, pod)
	}
}

func (g *generator) hostPort() string {
	return "hostPort: " + g.pick("80", "80", "9100") + g.pick("", "", ", protocol: UDP", ", hostIP: 127.0.0.1", ", hostIP: 127.0.0.2")
}

// changeNodeLater taints or cordons a node under the pods that are installed.
func (g *generator) changeNodeLater() {
	node := g.nodes[g.random.IntN(len(g.nodes))].clone()
	delete(node, "status")
	if node.at("spec")["unschedulable"] == nil && g.chance(40) {
		cordon(node)
	} else {
		node.at("spec").add("taints", "{key: retiring, effect: NoSchedule}")
	}
	g.later = append(g.later, node)
}
