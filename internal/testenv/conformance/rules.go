package conformance

import (
	"fmt"
	"slices"
	"strings"
)

const registration = "admissionregistration.k8s.io/v1/"

// addRules adds admission rules, which come into force after everything that is installed.
//
// Race: a rule in the input would take effect at some moment while the controllers are at work.
func (g *generator) addRules() {
	if g.has("Pod Security", 18) {
		namespace := g.namespace.clone()
		mode := "pod-security.kubernetes.io/" + g.pick("enforce", "enforce", "enforce", "warn")
		namespace.at("metadata.labels").set("%s: %s, %[1]s-version: %[3]s",
			mode, g.pick("baseline", "baseline", "restricted", "privileged"),
			g.pick("latest", "latest", "v1.18", "v1.24", "v1.27", "v1.29", "v1.31", "v1.34", "v1.99"))
		g.later = append(g.later, namespace)
	}
	for i := range 2 {
		if g.has("quota", 14) {
			g.addQuota(fmt.Sprintf("quota%d", i))
		}
	}
	// Race: these change the new pods' shape; see upgrade.sameShape. Of two LimitRanges, either may give the defaults.
	if !g.upgrade.sameShape && !g.roomy {
		if g.has("LimitRange", 14) {
			g.addLimitRange()
		}
		if g.minor >= 36 && g.has("MutatingAdmissionPolicy", 10) {
			g.addMutatingPolicy()
		}
	}
	if g.minor >= 30 && g.has("ValidatingAdmissionPolicy", 16) {
		g.addValidatingPolicy()
	}
	if g.has("webhook", 7) {
		g.addWebhook()
	}
}

func (g *generator) addQuota(name string) {
	g.limited = true
	amount := func(least, most int) int {
		// Race: which of a DaemonSet's nodes get the pods that a quota still has room for.
		if g.kind == "DaemonSet" {
			return 1000 * g.between(0, 1)
		}
		return g.between(least, most)
	}
	quota := newObject("v1/ResourceQuota", g.id, name, "")
	hard := quota.at("spec.hard")
	if g.has("quota scope", 35) {
		hard.set("pods: %d", amount(0, 4))
		if g.chance(50) {
			quota.at("spec").add("scopes", "%s", g.pick("BestEffort", "NotBestEffort", "Terminating", "NotTerminating"))
		} else {
			quota.at("spec.scopeSelector").add("matchExpressions", "%s",
				g.pick(slices.Concat(g.since(24, "{scopeName: CrossNamespacePodAffinity, operator: Exists}"), []string{
					"{scopeName: PriorityClass, operator: In, values: [usual, " + g.own("high") + "]}",
					"{scopeName: PriorityClass, operator: NotIn, values: [usual]}",
					"{scopeName: PriorityClass, operator: Exists}", "{scopeName: PriorityClass, operator: DoesNotExist}"})...))
		}
	} else if g.chance(70) {
		hard.set(g.pick("pods: %d", "pods: %d", "count/pods: %d", "requests.cpu: %d", "cpu: %d", "limits.cpu: %d",
			"requests.memory: %dGi", "limits.memory: %dGi",
			"requests.example.com/gpu: %d", "requests.ephemeral-storage: %d0Gi"), amount(1, 6))
	} else {
		hard.set("count/%s: %d", g.pick("replicasets.apps", "jobs.batch", g.resource()), amount(0, 2))
		hard.set("%s: %d", g.pick("services", "services.nodeports", "secrets"), g.between(0, 1))
	}
	if quota.at("spec")["scopes"] == nil && quota.at("spec")["scopeSelector"] == nil && g.container()["volumeMounts"] != nil &&
		g.has("storage quota", 70) {
		hard.set(g.pick("persistentvolumeclaims: %d", "requests.storage: %d0Gi",
			g.own("disks")+".storageclass.storage.k8s.io/persistentvolumeclaims: %d"), amount(0, 3))
	}
	g.later = append(g.later, quota)
}

func (g *generator) addLimitRange() {
	g.limited = true
	g.later = append(g.later, newObject("v1/LimitRange", g.id, "limits", "spec: {limits: [%s]}", g.pick(
		"{type: Container, default: {cpu: 500m, memory: 512Mi}}", "{type: Container, defaultRequest: {cpu: 900m}}",
		"{type: Container, default: {cpu: 2, memory: 2Gi}, defaultRequest: {cpu: 200m, memory: 64Mi}}", "{type: Container, max: {cpu: 1}}",
		"{type: Container, min: {cpu: 250m}}", "{type: Container, maxLimitRequestRatio: {cpu: 4}, default: {cpu: 2}}",
		"{type: Pod, max: {cpu: 2}}", "{type: Pod, min: {memory: 100Mi}}",
		"{type: PersistentVolumeClaim, min: {storage: 2Gi}, max: {storage: 10Gi}}")))
}

// resource is the workload's, with its group.
func (g *generator) resource() string {
	group, _, grouped := strings.Cut(apiVersions[g.kind], "/")
	if !grouped {
		return strings.ToLower(g.kind) + "s"
	}
	return strings.ToLower(g.kind) + "s." + group
}

func (g *generator) selectsNamespace() string {
	return "namespaceSelector: {matchLabels: {scenario: " + g.id + "}}"
}

// rule matches only creation, so that the controllers can still scale what they have made.
func rule(resources string) string {
	return "{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE], resources: [" + resources + "]}"
}

// podChecks look at what the user wrote, and at what controllers and admission plugins add to it.
var podChecks = []string{
	"has(object.metadata.labels) && 'team' in object.metadata.labels",
	"object.metadata.labels.team == 'blue'",
	"object.spec.containers.all(c, has(c.resources.limits))",
	"object.spec.containers.all(c, c.imagePullPolicy == 'Always')",
	"!has(object.spec.volumes) || object.spec.volumes.all(v, !has(v.projected))",
	"!has(object.spec.volumes) || object.spec.volumes.all(v, !has(v.hostPath) && !has(v.persistentVolumeClaim))",
	"object.spec.tolerations.all(t, has(t.tolerationSeconds))",
	"object.spec.priority < 100",
	"object.spec.serviceAccountName != 'default'",
	"!has(object.spec.affinity) || !has(object.spec.affinity.nodeAffinity)",
	"!has(object.spec.hostname)",
	"!has(object.metadata.finalizers)",
	"has(object.metadata.generateName) && object.metadata.name.startsWith(object.metadata.generateName)",
	"object.metadata.?ownerReferences.orValue([]).exists(o, o.kind in ['ReplicaSet', 'Job'])",
	"object.metadata.labels.exists(k, k.endsWith('-hash'))",
	"object.status.qosClass != 'BestEffort'",
	"object.spec.containers.all(c, !has(c.env))",
	"request.userInfo.username.matches(':(replicaset|daemon-set|statefulset)-controller$')",
	"'system:serviceaccounts:kube-system' in request.userInfo.groups",
	"namespaceObject.metadata.labels.tier == 'dev'",
}

func (g *generator) addValidatingPolicy() {
	name := g.own("checks")
	resources, check := "pods", g.pick(podChecks...)
	policy := newObject(registration+"ValidatingAdmissionPolicy", "", name, "spec: {failurePolicy: %s}", g.pick("Fail", "Fail", "Ignore"))
	binding := newObject(registration+"ValidatingAdmissionPolicyBinding", "", name, "spec: {policyName: %s, validationActions: [%s]}",
		name, g.pick("Deny", "Deny", "Deny", "Warn", "Audit"))
	switch {
	case g.chance(20):
		resources = g.pick("replicasets, jobs", "deployments, statefulsets, daemonsets, cronjobs", "persistentvolumeclaims")
		check = g.pick("!has(object.metadata.ownerReferences)", "object.spec.?replicas.orValue(1) < 3", "has(object.metadata.labels)",
			"request.userInfo.username.contains('controller')")
	// Race: a controller that creates pods in batches stops at a refusal, with any of the batch's others made.
	case g.kind == "StatefulSet" && !g.parallel && g.chance(40):
		check = "!object.metadata.name.endsWith('-" + g.pick("0", "1", "2") + "')"
	case g.has("policy parameters", 20):
		check = "size(object.spec.containers) <= int(params.data.containers)"
		policy.at("spec").set("paramKind: {apiVersion: v1, kind: ConfigMap}")
		binding.at("spec").set("paramRef: {name: %s, namespace: %s, parameterNotFoundAction: %s}",
			g.pick("bounds", "bounds", "absent"), g.own("other"), g.pick("Allow", "Deny"))
		g.cluster = append(g.cluster, newObject("v1/ConfigMap", g.own("other"), "bounds", "data: {containers: '%d'}", g.between(0, 2)))
	}
	policy.at("spec").set(
		"matchConstraints: {%s, resourceRules: [%s]}, variables: [{name: fine, expression: %q}], validations: [{expression: "+
			"'variables.fine == true'}]",
		g.selectsNamespace(), rule(resources), check)
	if g.chance(15) {
		policy.at("spec").add("matchConditions", "{name: controllers, expression: %q}", "request.userInfo.username.startsWith('system:')")
	}
	if g.chance(15) {
		binding.at("spec").set("matchResources: {objectSelector: {matchLabels: {team: red}}}")
	}
	g.later = append(g.later, policy, binding)
}

func (g *generator) addMutatingPolicy() {
	g.limited = true
	name := g.own("defaults")
	apply := func(spec string) string {
		return fmt.Sprintf("{patchType: ApplyConfiguration, applyConfiguration: {expression: %q}}", "Object{spec: Object.spec{"+spec+"}}")
	}
	patch := func(operation, path, value string) string {
		return fmt.Sprintf("{patchType: JSONPatch, jsonPatch: {expression: %q}}",
			"[JSONPatch{op: '"+operation+"', path: '"+path+"', value: "+value+"}]")
	}
	mutation := g.pick(
		apply("containers: [Object.spec.containers{name: 'proxy', image: 'proxy', resources: "+
			"Object.spec.containers.resources{requests: {'cpu': '700m'}}}]"),
		apply("initContainers: [Object.spec.initContainers{name: 'mesh', image: 'mesh', securityContext: "+
			"Object.spec.initContainers.securityContext{privileged: true}}]"),
		apply("nodeSelector: {'disk': 'ssd'}"), apply("serviceAccountName: 'absent'"),
		patch("add", "/spec/nodeSelector/disk", "'ssd'"), patch("add", "/spec/tolerations/-",
			"Object.spec.tolerations{operator: 'Exists'}"),
		patch("add", "/metadata/labels/team", "'blue'"), patch("replace", "/spec/securityContext/runAsNonRoot", "false"))
	g.later = append(g.later,
		newObject(registration+"MutatingAdmissionPolicy", "", name,
			"spec: {failurePolicy: %s, reinvocationPolicy: %s, matchConstraints: {%s, resourceRules: [%s]}, mutations: [%s]}",
			g.pick("Fail", "Ignore"), g.pick("Never", "IfNeeded"), g.selectsNamespace(), rule("pods"), mutation),
		newObject(registration+"MutatingAdmissionPolicyBinding", "", name, "spec: {policyName: %s}", name))
}

// addWebhook adds one whose Service is missing or has no endpoint, so that the API server dials nothing.
func (g *generator) addWebhook() {
	if g.chance(50) {
		g.cluster = append(g.cluster,
			newObject("v1/Service", g.own("other"), "hook", "spec: {selector: {app: hook}, ports: [{port: 443}]}"))
	}
	g.later = append(g.later, newObject(registration+g.pick("Validating", "Mutating")+"WebhookConfiguration", "", g.own("hook"),
		`webhooks: [{name: %s.conformance.test, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: %s,
			clientConfig: {service: {namespace: %s, name: hook}}, %s, rules: [%s]%s}]`,
		g.id, g.pick("Fail", "Fail", "Ignore"), g.own("other"), g.selectsNamespace(),
		rule(g.pick("pods", "pods", "replicasets, jobs", "deployments, daemonsets, statefulsets, services", "persistentvolumeclaims")),
		g.pick(append(g.since(28, `, matchConditions: [{name: owned, expression: "has(object.metadata.ownerReferences)"}]`),
			"", "", ", objectSelector: {matchLabels: {team: blue}}")...)))
}
