package conformance

import "strings"

// addOtherObjects adds objects that make no pods, and that the API server may refuse.
func (g *generator) addOtherObjects() {
	if g.has("Service", 15) {
		g.addService()
	}
	if g.has("custom resource", 6) {
		g.addCustomResource()
	}
	if g.has("update of another kind", 10) {
		g.addUpdate()
	}
	if g.has("other kind", 10) {
		kind, fields, _ := strings.Cut(g.pick(
			"policy/v1/PodDisruptionBudget spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}",
			"policy/v1/PodDisruptionBudget spec: {minAvailable: 1, maxUnavailable: 1}",
			"policy/v1beta1/PodDisruptionBudget spec: {minAvailable: 1}",
			"autoscaling/v2beta2/HorizontalPodAutoscaler spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: "+
				"Deployment, name: absent}}",
			"networking.k8s.io/v1/Ingress spec: {rules: [{http: {paths: [{path: /, backend: {service: {name: web, port: {number: "+
				"80}}}}]}}]}",
			"networking.k8s.io/v1/Ingress spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}",
			"networking.k8s.io/v1/NetworkPolicy spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/33}}]}]}",
			"rbac.authorization.k8s.io/v1/Role rules: [{apiGroups: [''], resources: [pods]}]",
			"v1/ConfigMap data: {'a key': text}", "v1/ConfigMap data: {port: 80}",
			"v1/Secret type: kubernetes.io/tls, stringData: {tls.crt: text}", "v1/Secret stringData: {key: text}",
			"v1/Secret data: {key: '!'}"), " ")
		g.input = append(g.input, newObject(kind, g.id, "extra", "%s", fields))
	}
}

// addService names its node ports, from a range of the scenario's own.
//
// Race: a port that the API server draws could be one that another Service names.
func (g *generator) addService() {
	first := 30000 + g.seed%BatchSize*4
	service := func(namespace, name string, port int) tree {
		return newObject("v1/Service", namespace, name,
			"spec: {type: NodePort, ports: [{name: http, port: 80, protocol: %s, nodePort: %d}]}", g.pick("TCP", "TCP", "UDP"), port)
	}
	g.cluster = append(g.cluster, service(g.own("other"), "theirs", first))
	if g.chance(35) {
		g.installed = append(g.installed, service(g.id, "web", first+1))
	}
	wanted := service(g.id, "web", first+g.between(0, 2))
	switch g.between(0, 6) {
	case 0:
		wanted.at("spec").set("clusterIP: None, type: ClusterIP, ports: [{name: http, port: 80}]")
	case 1:
		wanted.at("spec").add("ports", "{name: dns, port: 53, protocol: %s, nodePort: %d}", g.pick("TCP", "UDP"), first+g.between(1, 3))
	case 2:
		wanted.at("spec").set("type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: %d", first+g.between(0, 3))
	case 3:
		g.input = append(g.input, service(g.id, "admin", first+g.between(2, 3)))
	}
	g.input = append(g.input, wanted)
}

func (g *generator) addCustomResource() {
	group := g.own("api") + ".conformance.test"
	definition := newObject("apiextensions.k8s.io/v1/CustomResourceDefinition", "", "widgets."+group, `spec: {group: %s, scope: Namespaced,
		names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, properties: {
		spec: {type: object, required: [size, mode], properties: {size: {type: integer, minimum: 1}, most: {type: integer, default: 5},
			mode: {type: string, enum: [fast, safe], default: safe}, owner: {type: string, pattern: '^[a-z]+$', maxLength: 20},
			extra: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}}]}`, group)
	if g.minor >= 25 {
		definition.at("spec.versions.0.schema.openAPIV3Schema.properties.spec").set(
			"x-kubernetes-validations: [{rule: self.size <= self.most}, {rule: self.mode == oldSelf.mode}]")
	}
	switch {
	case g.chance(45):
		g.cluster = append(g.cluster, definition)
		if g.chance(50) {
			g.installed = append(g.installed, newObject(group+"/v1/Widget", g.id, "widget", "spec: {size: 1}"))
		}
	case g.chance(85):
		g.input = append(g.input, definition)
	}
	g.input = append(g.input, newObject(group+g.pick("/v1", "/v1", "/v1", "/v1", "/v2")+"/Widget", g.id, "widget", "spec: {%s}", g.pick(
		"size: 2", "size: 2, extra: {any: thing}", "size: 2, mode: fast", "size: 9, most: 10", "size: 9", "size: 0",
		"size: two", "size: 2, mode: slow", "size: 2, owner: Me", "size: 2, colour: red")))
}

// updates are a kind, an object's fields, and the fields of its update.
var updates = [][3]string{
	{"v1/ConfigMap", "immutable: true, data: {a: b}", "immutable: true, data: {a: c}"},
	{"v1/ConfigMap", "immutable: true, data: {a: b}", "immutable: true, data: {a: b}"},
	{"v1/ConfigMap", "immutable: true, data: {a: b}", "immutable: true"},
	{"v1/ConfigMap", "data: {a: b}", "immutable: true, data: {a: c}"},
	{"v1/Secret", "stringData: {username: a}", "type: kubernetes.io/basic-auth, stringData: {username: a}"},
	{"v1/Secret", "immutable: true, stringData: {a: b}", "immutable: true, stringData: {a: b}"},
	{"v1/Secret", "immutable: true, data: {a: Yg==, b: Yg==}", "immutable: true, data: {a: Yg==}"},
	{"v1/Service", "spec: {ports: [{port: 80}]}", "spec: {ports: [{port: 81}]}"},
	{"v1/Service", "spec: {clusterIP: None, ports: [{port: 80}]}", "spec: {type: ExternalName, externalName: web.invalid}"},
	{"v1/PersistentVolumeClaim", "spec: {storageClassName: '', accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
		"spec: {storageClassName: '', accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}"},
	{"rbac.authorization.k8s.io/v1/RoleBinding", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: b}"},
	{"scheduling.k8s.io/v1/PriorityClass", "value: 1", "value: 2"},
	{"scheduling.k8s.io/v1/PriorityClass", "value: 1", "value: 1, description: low"},
	{"storage.k8s.io/v1/StorageClass", "provisioner: a/b, parameters: {a: b}", "provisioner: a/b, parameters: {a: c}"},
	{"storage.k8s.io/v1/StorageClass", "provisioner: a/b", "provisioner: a/b, allowVolumeExpansion: true"},
}

func (g *generator) addUpdate() {
	update, namespace := updates[g.random.IntN(len(updates))], g.id
	if strings.HasSuffix(update[0], "Class") {
		namespace = ""
	}
	g.installed = append(g.installed, newObject(update[0], namespace, g.own("kept"), "%s", update[1]))
	g.input = append(g.input, newObject(update[0], namespace, g.own("kept"), "%s", update[2]))
}
