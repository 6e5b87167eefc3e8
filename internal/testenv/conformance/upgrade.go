package conformance

// upgrade is the plan for a workload that is installed already.
type upgrade struct {
	exists bool
	// rolls means that the template changes.
	rolls    bool
	strategy string
	oneNode  bool
	// sameShape means that a new pod fits exactly where an old one did, or nowhere.
	//
	// Race: a rollout takes old pods away in no fixed order. That cannot matter if all go at once, if there is one pod
	// or one node, or if each one that goes makes room for exactly one new pod. One of these must hold.
	sameShape bool
}

// rollsOut reports whether the workload replaces its pods when its template changes.
func (g *generator) rollsOut() bool {
	return g.kind == "Deployment" || g.kind == "StatefulSet" || g.kind == "DaemonSet"
}

func (g *generator) chooseUpgrade() {
	u := &g.upgrade
	rollsOut := g.rollsOut()
	if u.exists = rollsOut && g.has("upgrade", 50) || !rollsOut && g.has("upgrade", 20); !u.exists {
		return
	}
	if u.rolls = g.chance(75); !u.rolls || !rollsOut {
		return
	}
	atOnce := false
	switch g.kind {
	case "Deployment":
		if atOnce = g.has("Recreate", 20); atOnce {
			u.strategy = "strategy: {type: Recreate}"
		} else {
			g.traits = append(g.traits, "rolling Deployment")
			u.strategy = "strategy: {rollingUpdate: {" + g.pick("", "", "maxSurge: 0, maxUnavailable: 1", "maxSurge: 1, maxUnavailable: 0",
				"maxSurge: 50%, maxUnavailable: 50%", "maxSurge: 100%, maxUnavailable: 0", "maxSurge: 0, maxUnavailable: 10%") + "}}"
		}
	case "DaemonSet":
		atOnce = g.chooseDaemonSetStrategy()
	default:
		// Race: in a parallel set, an old pod that waits may take the room of one that was just deleted.
		g.roomy = g.parallel
		if g.has("OnDelete", 15) {
			u.strategy = "updateStrategy: {type: OnDelete}"
		} else if g.replicas > 1 && g.has("partition", 25) {
			u.strategy = "updateStrategy: {rollingUpdate: {partition: 1}}"
		}
	}
	u.oneNode = u.oneNode || !atOnce && g.chance(30)
	u.sameShape = !atOnce && !u.oneNode && (g.replicas > 1 || g.kind == "DaemonSet")
}

func (g *generator) chooseDaemonSetStrategy() (atOnce bool) {
	u := &g.upgrade
	switch {
	case g.has("OnDelete", 15):
		u.strategy = "updateStrategy: {type: OnDelete}"
	case g.has("DaemonSet surge", 30):
		// Race: a smaller surge stops at the first node that has no room for two pods.
		u.strategy = "updateStrategy: {rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}}"
	// Race: an older controller replaces some ready pods before it counts those that are not.
	case g.chance(35) || g.minor < 29:
		u.strategy = "updateStrategy: {rollingUpdate: {maxUnavailable: 100%}}"
	default:
		u.strategy = "updateStrategy: {rollingUpdate: {maxUnavailable: " + g.pick("1", "1", "2") + "}}"
		return false
	}
	return true
}

// addUpgrade installs the workload as it is, and changes it for the input.
func (g *generator) addUpgrade(workload tree) {
	u, spec := g.upgrade, workload.at("spec")
	spec.set("%s", u.strategy)
	if u.rolls && g.rollsOut() && g.has("unready old pods", 15) {
		g.template.at("metadata.annotations")[FateKey] = Unready
	}
	g.installed, g.input = append(g.installed, workload.clone()), append(g.input, workload)
	delete(g.template.at("metadata.annotations"), FateKey)
	if !u.sameShape && g.has("node changed since", 20) {
		g.changeNodeLater()
	}
	if u.rolls {
		g.changeTemplate()
	}
	switch {
	case g.has("immutable field", 8):
		g.changeImmutable(spec)
	case g.kind == "Job" && g.chance(40):
		spec.set("parallelism: %d", g.between(1, 6))
	case spec["replicas"] != nil && g.has("scaled", 35):
		most := 6
		// Race: a Deployment first scales its old ReplicaSet, whose added pods compete with the new one's.
		if u.rolls && g.kind == "Deployment" {
			most = g.replicas
		}
		spec.set("replicas: %d", g.between(0, most))
	case !u.rolls:
		g.traits = append(g.traits, "unchanged")
	}
}

func (g *generator) changeTemplate() {
	g.template.at("metadata.annotations")[RevisionKey] = "second"
	g.container().set("image: 'web:2'")
	switch {
	case g.chance(45):
	case g.chance(15):
		g.container().set("resources: {requests: {cpu: 64}}")
	case g.chance(15):
		g.spec().set("serviceAccountName: absent")
	case g.upgrade.sameShape || g.roomy:
	case g.chance(65):
		g.container().set("resources: %s", g.resources())
	case g.chance(50):
		g.spec().at("nodeSelector").set("disk: %s", g.pick("ssd", "hdd"))
	default:
		g.spec().set("tolerations: [%s]", g.pick("{operator: Exists}", "{key: other, operator: Exists}"))
	}
}

func (g *generator) changeImmutable(spec tree) {
	switch g.kind {
	case "Pod":
		spec.set("dnsPolicy: Default")
	case "Job":
		spec.set("completions: 9")
	case "StatefulSet":
		if g.claimTemplate != nil {
			g.claimTemplate.at("spec.resources.requests").set("storage: 20Gi")
		} else {
			spec.set("serviceName: renamed")
		}
	case "Deployment", "DaemonSet", "ReplicaSet":
		spec.at("selector.matchLabels").set("part: front")
		g.template.at("metadata.labels").set("part: front")
	}
}
