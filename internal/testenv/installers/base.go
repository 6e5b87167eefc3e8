package installers

// The storage classes that every batch has.
const (
	// ImmediateClass binds a claim at once, and lets it grow.
	ImmediateClass = "immediate"
	// WaitingClass binds a claim once a pod uses it.
	WaitingClass = "waiting"
)

const provisioner = "example.com/disks"

// shared is what all scenarios of a batch find in the cluster.
func shared() Objects {
	const class = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: %s, %s}`
	return Objects{
		Parse(class, ImmediateClass, provisioner, "allowVolumeExpansion: true"),
		Parse(class, WaitingClass, provisioner, "volumeBindingMode: WaitForFirstConsumer"),
		Parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
			spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets},
			versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object,
			properties: {size: {type: integer}, color: {type: string}, parts: {type: array, items: {type: string}},
			shape: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}}}}}}}]}}`),
	}
}

// base is the application that every scenario begins with.
func base() Objects {
	return Objects{
		Parse(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}`),
		Parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast, level: info}}`),
		Parse(`{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {user: bWFkZS11cA==}}`),
		Parse(`{apiVersion: v1, kind: Service, metadata: {name: web},
			spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: 8080}]}}`),
		Parse(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {example.com/team: shop, example.com/tier: front}},
			spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {
			serviceAccountName: web, volumes: [{name: work, emptyDir: {}}],
			containers: [{name: web, image: 'example.com/web:1', ports: [{name: http, containerPort: 8080}],
			env: [{name: REGION, value: north}, {name: COLOR, value: red}], envFrom: [{configMapRef: {name: settings}}],
			volumeMounts: [{name: work, mountPath: /work}], readinessProbe: {httpGet: {path: /, port: 8080}}}]}}}}`),
	}
}

// Job returns a Job that finishes as soon as its pod has a node.
func Job(name string) Object {
	return Parse(`{apiVersion: batch/v1, kind: Job, metadata: {name: %q},
		spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: 'example.com/job:1'}]}}}}`, name)
}

// ConfigMap returns one that nothing uses.
func ConfigMap(name string) Object {
	return Parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %q}, data: {a: one}}`, name)
}

// Claim returns one that nothing uses.
func Claim(name, class string) Object {
	return Parse(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
		spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}`, name, class)
}

func widget(name string) Object {
	return Parse(`{apiVersion: example.com/v1, kind: Widget, metadata: {name: %s},
		spec: {size: 1, color: red, shape: round, parts: [a, b]}}`, name)
}

func statefulSet() Object {
	return Parse(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
		template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: 'example.com/db:1'}]}}}}`)
}

func daemonSet() Object {
	return Parse(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
		template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: 'example.com/agent:1'}]}}}}`)
}

func role(kind, name, rules string) Object {
	return Parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s}, rules: [%s]}`, kind, name, rules)
}

func (s *Scenario) binding(kind, name, roleKind, roleName, account string) Object {
	return Parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: %s}, subjects: [{kind: ServiceAccount, name: %s, namespace: %s}]}`,
		kind, name, roleKind, roleName, account, s.Name)
}
