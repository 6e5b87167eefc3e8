package installers

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

const (
	podSpec   = "spec.template.spec."
	container = podSpec + "containers.0."
	readsMaps = `{apiGroups: [""], resources: [configmaps], verbs: [get]}`
)

// web is the Deployment of the second commit.
func (s *Scenario) web() Object { return s.Commits[1].Find("Deployment", "web") }

// changing adds an object to both commits, and returns that of the second.
func (s *Scenario) changing(object Object) Object {
	s.Add(object)
	return s.Commits[1][len(s.Commits[1])-1]
}

func (s *Scenario) onlyIn(commit int, objects ...Object) {
	s.Commits[commit] = append(s.Commits[commit], objects...)
}

// inBoth changes an object of the base in both commits.
func (s *Scenario) inBoth(kind, name, path, value string) {
	for _, commit := range s.Commits {
		commit.Find(kind, name).Set(path, "%s", value)
	}
}

func sets(name, kind, object, path, value string) trait {
	return trait{name, func(s *Scenario) { s.Commits[1].Find(kind, object).Set(path, "%s", value) }}
}

func setsOnWeb(name, path, value string) trait { return sets(name, "Deployment", "web", path, value) }

// harmless are the changes that every installer can make, if nobody else has touched the objects.
var harmless = []trait{
	setsOnWeb("new image", container+"image", "example.com/web:2"),
	setsOnWeb("variable dropped", container+"env", "[{name: REGION, value: north}]"),
	setsOnWeb("variable added", container+"env.+", "{name: SIZE, value: large}"),
	setsOnWeb("label dropped", "metadata.labels", "{example.com/team: shop}"),
	setsOnWeb("more replicas", "spec.replicas", "2"),
	setsOnWeb("replicas left out", "spec.replicas", "null"),
	setsOnWeb("probe of another type", container+"readinessProbe", "{tcpSocket: {port: 8080}}"),
	setsOnWeb("volume of another type", podSpec+"volumes", "[{name: work, configMap: {name: settings}}]"),
	sets("key dropped", "ConfigMap", "settings", "data.level", "null"),
	sets("value changed", "ConfigMap", "settings", "data.mode", "safe"),
	sets("port added", "Service", "web", "spec.ports.+", "{name: admin, port: 81, targetPort: 8080}"),
	sets("port renumbered", "Service", "web", "spec.ports.0.port", "8000"),
	{"NodePort to ClusterIP", func(s *Scenario) { s.Commits[0].Find("Service", "web").Set("spec.type", "NodePort") }},
	{"object added", func(s *Scenario) { s.onlyIn(1, Pick(s, ConfigMap("added"), widget("added"))) }},
	{"object dropped", func(s *Scenario) { s.onlyIn(0, s.droppable("dropped")) }},
	{"object dropped but marked to stay", func(s *Scenario) {
		object := s.droppable("kept")
		// Each installer must honour its own mark, and no other.
		for _, mark := range [][2]string{
			{"helm.sh/resource-policy", "keep"}, {"kustomize.toolkit.fluxcd.io/prune", "disabled"},
			{"argocd.argoproj.io/sync-options", "Prune=false"},
		} {
			if s.Chance(2) {
				object.Annotate(mark[0], mark[1])
			}
		}
		s.onlyIn(0, object)
	}},
	{"custom resource changed", func(s *Scenario) { s.changing(widget("changed")).Set("spec", "{size: 2, shape: round, parts: [b]}") }},
	{"DaemonSet", func(s *Scenario) { s.changing(daemonSet()).Set(container+"image", "example.com/agent:2") }},
	{"Job that stays", func(s *Scenario) { s.Add(Job("once")) }},
	{"claim that stays", func(s *Scenario) { s.Add(Claim("data", ImmediateClass)) }},
	{"Role", func(s *Scenario) {
		s.Add(role("Role", "reader", readsMaps))
		s.Add(s.binding("RoleBinding", "reader", "Role", "reader", "web"))
	}},
}

func (s *Scenario) droppable(name string) Object {
	return Pick(s, ConfigMap(name), widget(name), role("Role", name, readsMaps), role("ClusterRole", s.Name+"-"+name, readsMaps), Job(name))
}

// risky are the changes that some installers, or all, cannot make.
var risky = []trait{
	{"new selector", func(s *Scenario) {
		s.web().Set("spec.selector.matchLabels.part", "a").Set("spec.template.metadata.labels.part", "a")
	}},
	setsOnWeb("switch to Recreate", "spec.strategy", "{type: Recreate}"),
	{"switch from a written strategy to Recreate", func(s *Scenario) {
		s.Commits[0].Find("Deployment", "web").Set("spec.strategy", "{type: RollingUpdate, rollingUpdate: {maxSurge: 1}}")
		s.web().Set("spec.strategy", "{type: Recreate}")
	}},
	setsOnWeb("variable twice", container+"env.+", "{name: REGION, value: south}"),
	setsOnWeb("port twice", container+"ports.+", "{name: again, containerPort: 8080}"),
	{"variable twice from the start", func(s *Scenario) {
		s.inBoth("Deployment", "web", container+"env.+", "{name: REGION, value: south}")
	}},
	setsOnWeb("variable from a field", container+"env.0", "{name: REGION, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}"),
	setsOnWeb("unknown field", container+"imagePolicy", "Always"),
	{"unknown field from the start", func(s *Scenario) { s.inBoth("Service", "web", "spec.affinity", "None") }},
	{"unknown field in a custom resource", func(s *Scenario) { s.changing(widget("odd")).Set("spec.weight", "3") }},
	setsOnWeb("invalid value", container+"imagePullPolicy", "Sometimes"),
	sets("number for a string", "ConfigMap", "settings", "data.count", "3"),
	sets("new type of Secret", "Secret", "login", "type", "example.com/login"),
	sets("Service made headless", "Service", "web", "spec.clusterIP", "None"),
	{"immutable ConfigMap changed", func(s *Scenario) { s.changing(ConfigMap("fixed").Set("immutable", "true")).Set("data.a", "two") }},
	{"immutable field of a custom resource", func(s *Scenario) { s.changing(widget("fixed")).Set("spec.shape", "square") }},
	{"Job changed", func(s *Scenario) { s.changing(Job("migrate")).Set(container+"image", "example.com/job:2") }},
	{"StatefulSet's policy changed", func(s *Scenario) { s.changing(statefulSet()).Set("spec.podManagementPolicy", "Parallel") }},
	{"claim resized", func(s *Scenario) {
		s.changing(Claim("resized", ImmediateClass)).Set("spec.resources.requests.storage", "%s", Pick(s, "1Gi", "3Gi"))
	}},
	{"new roleRef", func(s *Scenario) {
		s.changing(s.binding("RoleBinding", "viewer", "ClusterRole", "view", "web")).Set("roleRef.name", "edit")
	}},
	{"node port moves to a new Service", func(s *Scenario) {
		for commit, name := range []string{"outside", "public"} {
			s.onlyIn(commit, Parse(`{apiVersion: v1, kind: Service, metadata: {name: %s},
				spec: {type: NodePort, selector: {app: web}, ports: [{port: 80, targetPort: 8080, nodePort: %d}]}}`,
				name, 30000+s.Seed%batchSize))
		}
	}},
	{"generated name", func(s *Scenario) { s.onlyIn(1, Job("").Set("metadata", "{generateName: run-}")) }},
	{"ClusterRole", func(s *Scenario) { s.onlyIn(1, role("ClusterRole", s.Name+"-reader", readsMaps)) }},
}

// removals come last, since other traits expect the base's objects.
var removals = []trait{
	{"used account dropped", func(s *Scenario) { s.Commits[1] = s.Commits[1].Without("ServiceAccount", "web") }},
	{"used ConfigMap dropped", func(s *Scenario) { s.Commits[1] = s.Commits[1].Without("ConfigMap", "settings") }},
}

func edits(name string, edit Edit) trait {
	if edit.Type == "" {
		edit.Type = types.StrategicMergePatchType
	}
	return trait{name, func(s *Scenario) { s.Edits = append(s.Edits, edit) }}
}

func editsWeb(name, manager, patch string) trait {
	return edits(name, Edit{Manager: manager, Kind: "Deployment", Name: "web", Patch: patch})
}

func editsContainer(name, manager, fields string) trait {
	return editsWeb(name, manager, "{spec: {template: {spec: {containers: [{name: web, "+fields+"}]}}}}")
}

// byOthers are what people and controllers do between the commits.
var byOthers = []trait{
	edits("scaled by hand", Edit{
		Manager: "kubectl", Kind: "Deployment", Name: "web", Subresource: "scale",
		Type: types.MergePatchType, Patch: "{spec: {replicas: 3}}",
	}),
	editsContainer("image set by hand", "kubectl-set", "image: 'example.com/web:hotfix'"),
	editsContainer("variable added by hand", "kubectl-edit", "env: [{name: DEBUG, value: all}]"),
	editsContainer("variable changed by a controller", "tuner", "env: [{name: COLOR, value: blue}]"),
	editsContainer("probe replaced by hand", "kubectl-edit", "readinessProbe: {httpGet: null, exec: {command: [ready]}}"),
	editsWeb("restarted by hand", "kubectl-rollout",
		"{spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: '2030-01-01T00:00:00Z'}}}}}"),
	editsWeb("labelled by hand", "kubectl-label", "{metadata: {labels: {example.com/owner: ops}}}"),
	edits("fields shared with another applier", Edit{
		Manager: "other", Kind: "ConfigMap", Name: "settings", Type: types.ApplyPatchType,
		Patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast, level: info}}",
	}),
	edits("value changed by hand", Edit{Manager: "kubectl-edit", Kind: "ConfigMap", Name: "settings", Patch: "{data: {mode: slow}}"}),
	edits("key added by a controller", Edit{Manager: "issuer", Kind: "Secret", Name: "login", Patch: "{data: {token: bWFkZS11cA==}}"}),
	edits("deleted by hand", Edit{Kind: "Service", Name: "web"}),
	{"new object exists already", func(s *Scenario) {
		s.onlyIn(1, ConfigMap("taken"))
		s.Setup = append(s.Setup, ConfigMap("taken").Set("data", "{a: %s, b: other}", Pick(s, "one", "two")))
	}},
}

const account = "deployer"

func (s *Scenario) actAs(roleKind, roleName string) {
	s.Account = account
	s.Setup = append(s.Setup, Parse(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}}`, account),
		s.binding("RoleBinding", account, roleKind, roleName, account))
}

// actWith gives the account some verbs on every kind in its namespace.
func (s *Scenario) actWith(verbs ...string) {
	rule := fmt.Sprintf(`{apiGroups: ['*'], resources: ['*'], verbs: [%s]}`, strings.Join(verbs, ","))
	s.Setup = append(s.Setup, role("Role", account, rule))
	s.actAs("Role", account)
}

var usualVerbs = []string{"get", "list", "watch", "create", "update", "patch", "delete"}

// rights are those of an installer that is no administrator.
var rights = []trait{
	{"as the namespace's admin", func(s *Scenario) { s.actAs("ClusterRole", "admin") }},
	{"as an editor", func(s *Scenario) { s.actAs("ClusterRole", "edit") }},
	{"with the usual verbs", func(s *Scenario) { s.actWith(usualVerbs...) }},
	{"without one verb", func(s *Scenario) {
		lacking := Pick(s, "get", "create", "update", "patch", "delete")
		s.Traits = append(s.Traits, "without "+lacking)
		s.actWith(slices.DeleteFunc(slices.Clone(usualVerbs), func(verb string) bool { return verb == lacking })...)
	}},
	{"grants more than it has", func(s *Scenario) {
		s.actWith(slices.Concat(usualVerbs, Pick(s, nil, []string{"escalate"}, []string{"bind"}, []string{"escalate", "bind"}))...)
		s.onlyIn(1, role("Role", "cleaner", `{apiGroups: [""], resources: [pods], verbs: [deletecollection]}`))
		if s.Chance(2) {
			s.onlyIn(1, s.binding("RoleBinding", "cleaner", "Role", "cleaner", "web"))
		}
	}},
	{"binds a ClusterRole", func(s *Scenario) {
		s.actAs("ClusterRole", "admin")
		s.onlyIn(1, s.binding("RoleBinding", "power", "ClusterRole", Pick(s, "edit", "cluster-admin", "absent"), "web"))
	}},
}
