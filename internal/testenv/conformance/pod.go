package conformance

import "slices"

const required = "requiredDuringSchedulingIgnoredDuringExecution"

func (g *generator) resources() string {
	cpu, memory := g.pick("100m", "250m", "500m", "500m", "1", "1500m"), g.pick("64Mi", "512Mi", "1Gi", "1500M")
	switch {
	case g.has("limits as requests", 20):
		return "{limits: {cpu: " + cpu + ", memory: " + memory + "}}"
	case g.chance(40):
		return "{requests: {cpu: " + cpu + ", memory: " + memory + "}, limits: {cpu: 2, memory: 2Gi}}"
	default:
		return "{requests: {cpu: " + cpu + g.pick("", ", memory: "+memory, ", ephemeral-storage: 4Gi") + "}}"
	}
}

// addNeeds gives the pods what they take from a node.
func (g *generator) addNeeds() {
	if g.roomy {
		return
	}
	if g.has("requests", 70) {
		g.container().set("resources: %s", g.resources())
	}
	if g.has("second container", 15) {
		g.spec().add("containers", "{name: helper, image: helper, resources: %s}", g.resources())
	}
	for _, name := range []string{"first", "second"} {
		if g.minor >= 29 && g.has("sidecar", 10) {
			g.spec().add("initContainers", "{name: %s, image: sidecar, restartPolicy: Always, resources: %s%s}",
				name, g.resources(), g.pick("", "", ", ports: [{containerPort: 9100, hostPort: 9100, protocol: SCTP}]"))
		} else if g.has("init container", 12) {
			g.spec().add("initContainers", "{name: %s, image: setup, resources: %s}", name, g.resources())
		}
	}
	if g.has("extended resource", 8) {
		g.container().at("resources.limits").set("example.com/gpu: %d", g.between(1, 2))
	}
	if g.minor >= 34 && g.has("pod-level resources", 4) {
		g.spec().set("resources: {%s: {cpu: %s, memory: 3Gi}}", g.pick("requests", "limits"), g.pick("2", "3"))
	}
	if g.has("host port", 12) {
		g.container().add("ports", "{containerPort: 8080, %s}", g.hostPort())
	} else if g.has("host network", 6) {
		g.spec().set("hostNetwork: true")
		g.container().add("ports", "{containerPort: %s}", g.pick("80", "9100"))
	}
	// What a second apply does to a pod's merged selector depends on the installer.
	if (g.kind != "Pod" || !g.upgrade.exists) && g.has("runtime class", 8) {
		g.spec().set("runtimeClassName: %s", g.own("sandbox"))
		g.provide(newObject("node.k8s.io/v1/RuntimeClass", "", g.own("sandbox"),
			"handler: sandbox, overhead: {podFixed: {cpu: %s, memory: 256Mi}}, scheduling: {%s}",
			g.pick("250m", "600m"), g.pick("", "nodeSelector: {disk: ssd}", "tolerations: [{key: dedicated, operator: Exists}]")))
	}
}

// addPlacement says where the pods may go.
func (g *generator) addPlacement() {
	if g.has("tolerations", 35) {
		for range g.between(1, 2) {
			g.spec().add("tolerations", "%s",
				g.pick("{operator: Exists}", "{key: dedicated, operator: Exists}", "{key: dedicated, value: infra}",
					"{key: dedicated, value: db, effect: NoSchedule}", "{operator: Exists, effect: NoSchedule}",
					"{operator: Exists, effect: NoExecute, tolerationSeconds: 3600}",
					"{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}",
					"{key: node.kubernetes.io/unschedulable, operator: Exists}"))
		}
	}
	if g.has("node selector", 12) {
		g.spec().at("nodeSelector").set("%s", g.pick("disk: ssd", "disk: hdd", g.zoneKey()+": a", "kubernetes.io/os: linux"))
	}
	if g.has("node affinity", 18) {
		for range g.between(1, 2) {
			g.spec().at("affinity.nodeAffinity."+required).add("nodeSelectorTerms", "%s", g.nodeTerm())
		}
	}
	if g.has("preferred affinity", 6) {
		g.spec().at("affinity.nodeAffinity").add("preferredDuringSchedulingIgnoredDuringExecution", "{weight: 50, preference: %s}",
			g.nodeTerm())
	}
	if g.outranks {
		g.spec().set("priorityClassName: %s", g.own("high"))
		g.provide(newObject("scheduling.k8s.io/v1/PriorityClass", "", g.own("high"), "value: %s, preemptionPolicy: %s",
			g.pick("50", "1000", "1000", "100000"), g.pick("PreemptLowerPriority", "PreemptLowerPriority", "PreemptLowerPriority",
				"Never")))
	}
	g.addAffinityToResidents()
	g.addAffinityToItself()
}

func (g *generator) nodeTerm() string {
	if g.chance(15) {
		return "{matchFields: [{key: metadata.name, operator: " + g.pick("In", "NotIn") + ", values: [" + g.anyNode() + "]}]}"
	}
	return "{matchExpressions: [" + g.pick(
		"{key: disk, operator: In, values: [ssd, nvme]}", "{key: disk, operator: NotIn, values: [ssd]}",
		"{key: cores, operator: Gt, values: ['4']}", "{key: cores, operator: Lt, values: ['16']}",
		"{key: "+g.zoneKey()+", operator: Exists}", "{key: "+g.zoneKey()+", operator: DoesNotExist}",
		"{key: "+g.zoneKey()+", operator: In, values: [a, b]}, {key: disk, operator: In, values: [ssd]}") + "]}"
}

func (g *generator) addAffinityToResidents() {
	term := func() string {
		return "{labelSelector: {matchExpressions: [{key: role, operator: In, values: [" + g.pick("db", "cache",
			"db, cache") + "]}]}, topologyKey: " +
			g.pick("kubernetes.io/hostname", g.zoneKey()) +
			g.pick("", ", namespaces: ["+g.id+", "+g.own("other")+"]", ", namespaceSelector: {matchLabels: {neighbour: "+g.id+"}}") + "}"
	}
	if g.has("pod anti-affinity", 10) {
		g.spec().at("affinity.podAntiAffinity").add(required, "%s", term())
	}
	// Race: a pod that may preempt could evict the one that its siblings need.
	if !g.outranks && g.has("pod affinity", 7) {
		g.spec().at("affinity.podAffinity").add(required, "%s", term())
	}
}

// addAffinityToItself adds at most one rule among the workload's own pods.
//
// Race: under two such rules, and in a DaemonSet under one that spans nodes, the first pod's node decides how many fit.
func (g *generator) addAffinityToItself() {
	const itself = "labelSelector: {matchLabels: {app: web}}"
	spans := g.kind != "DaemonSet"
	switch {
	case g.roomy:
	case g.has("one pod a node", 12):
		g.spec().at("affinity.podAntiAffinity").add(required, "{%s, topologyKey: kubernetes.io/hostname}", itself)
	case spans && g.has("one pod a zone", 7):
		g.spec().at("affinity.podAntiAffinity").add(required, "{%s, topologyKey: %s}", itself, g.zoneKey())
	// Race: the first of several pods that attract each other picks the zone for all.
	case spans && g.replicas == 1 && !g.upgrade.exists && g.has("affinity to itself", 8):
		g.spec().at("affinity.podAffinity").add(required, "{%s, topologyKey: %s}", itself, g.zoneKey())
	// Race: in a rollout, the skew depends on which old pod goes first.
	case spans && !g.upgrade.sameShape && g.has("topology spread", 25):
		options := slices.Concat([]string{"", ""}, g.since(26, ", nodeTaintsPolicy: Honor", ", nodeAffinityPolicy: Ignore"),
			g.since(27, ", minDomains: 3", ", matchLabelKeys: [pod-template-hash]"))
		rule := "DoNotSchedule" + g.pick(options...)
		g.spec().add("topologySpreadConstraints", "{%s, topologyKey: %s, maxSkew: %s, whenUnsatisfiable: %s}",
			itself, g.pick(g.zoneKey(), g.hostKey()), g.pick("1", "1", "2"), g.pick(rule, rule, rule, "ScheduleAnyway"))
	}
}

// addCompanion adds a second workload, which the first must run beside.
//
// Race: workloads that compete for anything. So this one takes nothing, and has one node to go to.
func (g *generator) addCompanion() {
	if g.limited || g.upgrade.exists || slices.Contains(g.traits, "few pod slots") || !g.has("companion", 10) {
		return
	}
	g.input = append(g.input,
		newObject("apps/v1/Deployment", g.id, "zookeeper", `spec: {selector: {matchLabels: {app: zookeeper}}, template: {
		metadata: {labels: {app: zookeeper}}, spec: {nodeSelector: {%s: %s}, containers: [{name: main, image: zookeeper}]}}}`,
			g.hostKey(), g.anyNode()))
	if !g.outranks && g.spec().at("affinity.podAffinity")[required] == nil {
		g.spec().at("affinity.podAffinity").add(required, "{labelSelector: {matchLabels: {app: zookeeper}}, topologyKey: %s}",
			g.pick(g.hostKey(), g.zoneKey()))
	}
}

// addSecurity gives the pods what admission looks at.
func (g *generator) addSecurity() {
	if g.has("service account", 12) {
		g.spec().set("%s: runner", g.pick("serviceAccountName", "serviceAccountName", "serviceAccount"))
		g.provide(newObject("v1/ServiceAccount", g.id, "runner", "automountServiceAccountToken: %t", g.chance(50)))
	}
	if g.chance(50) {
		g.template.at("metadata.labels").set("team: %s", g.pick("blue", "red"))
	}
	if g.chance(40) {
		g.spec().at("securityContext").set("runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}")
		for _, list := range []string{"containers", "initContainers"} {
			containers, _ := g.spec()[list].([]any)
			for _, container := range containers {
				tree(container.(map[string]any)).set("securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}")
			}
		}
	}
	if !g.chance(35) {
		return
	}
	switch g.between(0, 6) {
	case 0:
		g.container().set("securityContext: {privileged: true}")
	case 1:
		g.spec().add("volumes", "{name: host, hostPath: {path: /var/log}}")
	case 2:
		g.spec().set("%s: true", g.pick("hostPID", "hostIPC"))
	case 3:
		g.container().at("securityContext.capabilities").add("add", "%s", g.pick("NET_ADMIN", "NET_BIND_SERVICE", "CHOWN"))
	case 4:
		g.spec().at("securityContext").add("sysctls", "{name: %s, value: '1'}",
			g.pick("kernel.shm_rmid_forced", "net.ipv4.ip_local_reserved_ports", "net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_rmem",
				"kernel.msgmax"))
	case 5:
		g.container().at("securityContext").set("%s",
			g.pick("seccompProfile: {type: Unconfined}", "seLinuxOptions: {type: container_engine_t}"))
	default:
		g.container().set("livenessProbe: {tcpSocket: {host: 127.0.0.1, port: 80}}")
	}
}
