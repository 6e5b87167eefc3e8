package conformance

import (
	"slices"
	"strings"
)

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
	"Job": "batch/v1", "CronJob": "batch/v1", "ReplicationController": "v1", "Pod": "v1",
}

// IsWorkload reports whether objects of a kind make pods, or are pods.
func IsWorkload(kind string) bool { return apiVersions[kind] != "" }

func (g *generator) chooseWorkload() {
	g.kind = g.pick("Deployment", "Deployment", "Deployment", "Deployment", "Deployment", "StatefulSet", "StatefulSet",
		"StatefulSet", "StatefulSet",
		"DaemonSet", "DaemonSet", "DaemonSet", "DaemonSet", "Job", "Job", "CronJob", "Pod", "Pod", "ReplicaSet", "ReplicationController")
	g.traits = append(g.traits, g.kind)
	g.replicas = g.between(1, 5)
	if g.kind == "Pod" {
		g.replicas = 1
	}
	g.parallel = g.kind == "StatefulSet" && g.chance(35)
	g.outranks = g.has("priority", 18)
	g.chooseUpgrade()
	g.template = newTree(`{metadata: {labels: {app: web}, annotations: {%s: first}},
		spec: {nodeSelector: {scenario: %s}, containers: [{name: main, image: "web:%s"}]}}`, RevisionKey, g.id, g.pick("1", "latest"))
}

func (g *generator) addWorkload() {
	workload := g.newWorkload()
	if g.upgrade.exists {
		g.addUpgrade(workload)
		return
	}
	if g.has("invalid workload", 7) {
		g.spoil(workload)
	}
	g.input = append(g.input, workload)
	g.moveNamespace()
}

// newWorkload wraps the template, which stays a part of the result.
func (g *generator) newWorkload() tree {
	workload := newObject(apiVersions[g.kind]+"/"+g.kind, g.id, "web", "")
	spec := workload.at("spec")
	switch g.kind {
	case "Pod":
		g.template.at("metadata").set("name: web, namespace: %s", g.id)
		workload["metadata"], workload["spec"] = g.template["metadata"], g.template["spec"]
		return workload
	case "CronJob":
		// The test makes the last run overdue.
		spec = spec.set("schedule: '0 0 1 1 *', concurrencyPolicy: Forbid, suspend: %t", g.chance(10)).at("jobTemplate.spec")
		g.fillJob(spec)
	case "Job":
		g.fillJob(spec)
	case "ReplicationController":
		spec.set("replicas: %d, selector: {app: web}", g.replicas)
	case "DaemonSet":
		spec.set("selector: {matchLabels: {app: web}}")
	case "StatefulSet":
		g.fillStatefulSet(spec)
		fallthrough
	default:
		spec.set("replicas: %d, selector: {matchLabels: {app: web}}", g.replicas)
	}
	spec["template"] = map[string]any(g.template)
	return workload
}

func (g *generator) fillJob(spec tree) {
	g.spec().set("restartPolicy: %s", g.pick("Never", "OnFailure"))
	spec.set("parallelism: %d, suspend: %t", g.replicas, g.has("suspended Job", 6))
	if g.chance(50) {
		spec.set("completions: %d, completionMode: %s", g.between(1, 5), g.pick("NonIndexed", "Indexed"))
	}
	if g.chance(25) {
		g.spec().set("activeDeadlineSeconds: 86400")
	}
}

func (g *generator) fillStatefulSet(spec tree) {
	spec.set("serviceName: web")
	if g.parallel {
		spec.set("podManagementPolicy: Parallel")
	}
	if g.claimTemplate != nil {
		spec["volumeClaimTemplates"] = []any{map[string]any(g.claimTemplate)}
	}
	if g.minor >= 27 && !g.upgrade.exists && g.chance(15) {
		spec.set("ordinals: {start: 1}")
	}
}

// spoil makes the workload invalid, or only its pods, or only nearly so.
func (g *generator) spoil(workload tree) {
	switch g.between(0, 9) {
	case 0:
		g.container().set("resources: {requests: {cpu: 2}, limits: {cpu: 1}}")
	case 1:
		g.container().add("volumeMounts", "{name: absent, mountPath: /absent}")
	case 2:
		g.container().set("%s", g.pick("imagePullPolicy: always", "name: Main", "env: [{name: PORT, value: 80}]", "command: run"))
	case 3:
		g.spec().set("%s",
			g.pick("nodeselector: {disk: ssd}", "restartPolicy: Always", "restartPolicy: Never", "priority: 7", "overhead: {cpu: 1}"))
	case 4:
		g.container().set("image: %s", g.pick("'web:1 '", "''"))
	case 5:
		g.template.at("metadata.labels").set("version: %s", g.pick("1.0+build", strings.Repeat("v", 64)))
	case 6:
		g.spec().add("tolerations", "%s",
			g.pick("{key: a, operator: Exists, value: b}", "{key: a, effect: NoSchedule, tolerationSeconds: 5}"))
	default:
		name := "web" + strings.Repeat("x", g.between(48, 62))
		workload.at("metadata")["name"] = g.pick(name, name, "web.v2", "Web")
	}
}

// moveNamespace takes a namespace that nothing else needs out of the cluster: into the input, or away.
func (g *generator) moveNamespace() {
	for _, object := range slices.Concat(g.cluster[1:], g.installed, g.later) {
		if object.object().GetNamespace() == g.id || object["kind"] == "Namespace" && object.object().GetName() == g.id {
			return
		}
	}
	if g.has("new namespace", 20) {
		g.cluster = g.cluster[1:]
		if !g.has("missing namespace", 20) {
			g.namespace.at("metadata.labels").set("pod-security.kubernetes.io/enforce: %s", g.pick("privileged", "baseline"))
			g.input = append([]tree{g.namespace}, g.input...)
		}
	}
}
