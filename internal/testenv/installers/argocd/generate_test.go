package argocd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/testenv/controlplane"
	. "github.com/willrun/willrun/internal/testenv/installers"
)

const (
	optionsAnnotation = "argocd.argoproj.io/sync-options"
	hookAnnotation    = "argocd.argoproj.io/hook"
)

// generate picks Argo CD's own settings for a scenario.
func generate(a *argoCD, s *Scenario) *application {
	app := &application{argoCD: a, Scenario: s}
	app.project = Parse(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s, namespace: %s},
		spec: {sourceRepos: ['*'],
		destinations: [{server: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]}}`, s.Name,
		controlplane.ArgoCDNamespace)
	for commit := range app.specs {
		app.specs[commit] = app.newApplication(s.Name, commit, "app")
		// An automated sync starts only if something differs.
		app.in(commit, ConfigMap("commit").Set("data.a", "c%d", commit))
	}
	if s.Account != "" {
		app.project.Set("spec.destinationServiceAccounts", "[{server: '*', namespace: '%s', defaultServiceAccount: '%s'}]",
			Pick(s, s.Name, "s*"), Pick(s, "", s.Name+":")+s.Account)
	}
	app.pickPolicy()
	app.pickTool()
	for _, group := range []struct {
		oneIn  int
		traits []trait
	}{{3, objectOptions}, {5, differences}, {2, waves}, {4, projects}, {6, surroundings}} {
		if s.Chance(group.oneIn) {
			one := Pick(s, group.traits...)
			s.Traits = append(s.Traits, one.name)
			one.give(app)
		}
	}
	return app
}

type trait struct {
	name string
	give func(*application)
}

// pick is Pick for a choice that a disagreement should name.
func pick[T any](app *application, choices ...T) T {
	choice := Pick(app.Scenario, choices...)
	app.Traits = append(app.Traits, fmt.Sprint(choice))
	return choice
}

func (app *application) in(commit int, objects ...Object) {
	app.Commits[commit] = append(app.Commits[commit], objects...)
}

// set changes the Application of both commits.
func (app *application) set(path, format string, args ...any) {
	for _, spec := range app.specs {
		spec.Set(path, format, args...)
	}
}

// each changes an object in the commits that have it.
func (app *application) each(kind, name string, change func(Object)) {
	for _, commit := range app.Commits {
		if object := commit.Find(kind, name); object.Unstructured != nil {
			change(object)
		}
	}
}

func (app *application) addOption(option string) {
	app.set("spec.syncPolicy.syncOptions.+", "%s", option)
}

func (app *application) pickPolicy() {
	if app.Has("automated", 2) || app.Has("automated", 3) {
		app.set("spec.syncPolicy.automated", "{prune: %t}", !app.Has("no prune", 4))
		if app.Has("from a set", 5) {
			app.generator = Pick(app.Scenario, generators...)
		}
	}
	switch option := Pick(app.Scenario, "", "", "", "", "ServerSideApply=true", "ServerSideApply=true", "Replace=true"); {
	case option == "":
	case app.Has(option+" in one commit", 3):
		app.specs[pick(app, 0, 1, 1)].Set("spec.syncPolicy.syncOptions.+", "%s", option)
	default:
		app.addOption(pick(app, option))
	}
	if app.Chance(3) {
		app.addOption(pick(app, "ApplyOutOfSyncOnly=true", "ApplyOutOfSyncOnly=true", "PruneLast=true", "Prune=false", "Validate=false",
			"Force=true", "FailOnSharedResource=true", "ClientSideApplyMigration=false", "PrunePropagationPolicy=background"))
	}
}

var generators = []string{
	`{generators: [{list: {elements: [{name: NAME}]}}], template: {metadata: {name: '{{name}}'}}}`,
	`{generators: [{git: {repoURL: 'REPO', revision: REVISION, files: [{path: NAME/*.json}]}}], template: {metadata: {name: '{{name}}'}}}`,
	`{goTemplate: true, generators: [{matrix: {generators: [{clusters: {}},
		{git: {repoURL: 'REPO', revision: REVISION, directories: [{path: NAME/app}]}}]}}],
		template: {metadata: {name: '{{ index .path.segments 0 }}'}}}`,
}

func (app *application) pickTool() {
	switch app.tool = pick(app, "directory", "directory", "kustomize", "helm", "sources"); app.tool {
	case "helm":
		app.set("spec.source.helm", "%s", Pick(app.Scenario, "{valuesObject: {registry: example.com}}",
			"{values: 'registry: other', parameters: [{name: registry, value: example.com}]}"))
	case "sources":
		for commit, spec := range app.specs {
			spec.Set("spec.source", "null").Set("spec.sources", "[%s, %s]", app.source(commit, "app"), app.source(commit, "more"))
		}
	case "kustomize":
		app.kustomization = "images: [{name: example.com/web, newName: example.com/mirror}]\ncommonAnnotations: {owner: a}\n"
		app.specs[1].Set("spec.source.kustomize", "%s", pick(app, "{}", "{images: ['example.com/web:3']}",
			"{images: ['example.com/web=*:3']}",
			"{replicas: [{name: web, count: 2}]}", "{commonLabels: {part: a}}", "{commonLabels: {part: a}, labelWithoutSelector: true}",
			"{commonAnnotations: {owner: b}}", "{commonAnnotations: {owner: b}, forceCommonAnnotations: true}"))
	}
}

// objectOptions go on the objects that the shared traits change most.
var objectOptions = []trait{
	{"option on all objects", func(app *application) {
		options := pick(app, "Force=true", "Force=true", "Replace=true", "Force=true,Replace=true", "ServerSideApply=true",
			"ServerSideApply=false")
		for _, commit := range pick(app, []int{0, 1}, []int{0, 1}, []int{0}, []int{1}) {
			for _, object := range app.Commits[commit] {
				// Race: a claim or a Service that is deleted holds on to its name or its port for a time.
				if object.GetAnnotations()[optionsAnnotation] == "" && object.GetKind() != "PersistentVolumeClaim" {
					object.Annotate(optionsAnnotation, options)
				}
			}
		}
	}},
	{"new selector with an option", func(app *application) {
		app.Commits[1].Find("Deployment", "web").Set("spec.selector.matchLabels.part", "a").Set("spec.template.metadata.labels.part", "a").
			Annotate(optionsAnnotation, pick(app, "Force=true", "Replace=true", "Force=true, Replace=true", "Force=true Replace=true"))
	}},
}

func ignoring(rule string) trait {
	return trait{"ignores " + rule, func(app *application) {
		app.set("spec.ignoreDifferences", "[{%s}]", rule)
		if !app.Has("not respected", 4) {
			app.addOption("RespectIgnoreDifferences=true")
		}
	}}
}

var differences = []trait{
	ignoring("group: apps, kind: Deployment, jsonPointers: [/spec/replicas]"),
	ignoring("group: apps, kind: '*', jsonPointers: [/spec/selector, /spec/template/metadata/labels, /spec/podManagementPolicy]"),
	ignoring(`group: apps, kind: Deployment, jqPathExpressions: ['.spec.template.spec.containers[] | select(.name == "web") | .image']`),
	ignoring("kind: ConfigMap, name: settings, jsonPointers: [/data]"),
	ignoring("group: example.com, kind: Widget, jqPathExpressions: [.spec.shape, '.spec.parts[0]']"),
	ignoring("group: '*', kind: '*', managedFieldsManagers: [kubectl, kubectl-set, kubectl-edit, tuner]"),
	ignoring("kind: Deployment, jsonPointers: [/spec/replicas]"),
	ignoring("kind: Secret, jqPathExpressions: ['.data[']"),
}

func (app *application) putInWave(kind, name string, waves ...int) {
	wave := pick(app, waves...)
	app.each(kind, name, func(object Object) { inWave(object, wave) })
}

func (app *application) customKind() (crd, object Object) {
	kind := "Thing" + strings.ToUpper(app.Name)
	return Parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s-things.example.org},
		spec: {group: example.org, scope: Namespaced, names: {kind: %s, plural: %[1]s-things}, versions: [{name: v1, served: true,
		storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, app.Name, kind),
		Parse(`{apiVersion: example.org/v1, kind: %s, metadata: {name: thing}, spec: {size: 1}}`, kind)
}

// delegate has a child Application deliver some objects. It gets a marker of its own, so that it syncs each commit.
func (app *application) delegate(wave int, names ...string) {
	for commit := range app.Commits {
		app.in(commit, ConfigMap("child").Set("data.a", "c%d", commit))
	}
	app.childWave, app.child = wave, func(object Object) bool { return slices.Contains(append(names, "child"), object.GetName()) }
	if app.Account != "" {
		app.Setup = append(app.Setup, Parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %s,
			namespace: %s},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
			subjects: [{kind: ServiceAccount, name: %s, namespace: %[1]s}]}`, app.Name, controlplane.ArgoCDNamespace, app.Account))
	}
}

func mounting(workload Object, claim string) Object {
	return workload.Set("spec.template.spec.volumes.+", "{name: disk, persistentVolumeClaim: {claimName: %s}}", claim)
}

var waves = []trait{
	{"account in a wave", func(app *application) { app.putInWave("ServiceAccount", "web", -1, 1) }},
	{"Service in a wave", func(app *application) { app.putInWave("Service", "web", -1, 1) }},
	{"waiting claim and its user", func(app *application) {
		user := mounting(Job("user"), "late")
		if app.Has("as a hook", 2) {
			user.Annotate(hookAnnotation, pick(app, "PreSync", "Sync", "PostSync"))
		}
		app.in(1, inWave(Claim("late", pick(app, WaitingClass, WaitingClass, ImmediateClass)), pick(app, -1, 0, 0, 1)), user,
			inWave(ConfigMap("last"), pick(app, 0, 2)))
	}},
	{"unused waiting claim", func(app *application) { app.in(1, inWave(Claim("unused", WaitingClass), pick(app, -1, 0, 1))) }},
	{"suspended Job", func(app *application) { app.in(1, inWave(Job("held").Set("spec.suspend", "true"), pick(app, -1, 1))) }},
	{"autoscaler", func(app *application) {
		// Race: with no metrics here, one whose target exists is healthy only for a moment.
		app.in(1, inWave(Parse(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: scaled},
			spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled}}}`), pick(app, 0, 1)),
			inWave(Parse(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: scaled}, spec: {selector: {matchLabels: {app: scaled}},
			template: {metadata: {labels: {app: scaled}}, spec: {containers: [{name: a, image: 'example.com/a:1'}]}}}}`), 1))
	}},
	{"hook", func(app *application) {
		for commit := range app.Commits {
			hook := Job("hook").Set("spec.template.spec.containers.0.image", "example.com/job:%d", commit)
			app.in(commit, hook)
		}
		annotation := pick(app, [2]string{hookAnnotation, "PreSync"}, [2]string{hookAnnotation, "PostSync"},
			[2]string{hookAnnotation, "Skip"},
			[2]string{"helm.sh/hook", "pre-upgrade"}, [2]string{"helm.sh/hook", "test"}, [2]string{hookAnnotation, "Presync"})
		policy, account := pick(app, "", "BeforeHookCreation", "HookSucceeded", "HookFailed"), pick(app, "default", "default", "web")
		app.each("Job", "hook", func(hook Object) {
			hook.Annotate(annotation[0], annotation[1]).Annotate("argocd.argoproj.io/hook-delete-policy", policy).
				Set("spec.template.spec.serviceAccountName", "%s", account)
		})
	}},
	{"hook with a generated name", func(app *application) {
		prefix := strings.Repeat("a", pick(app, 10, 35, 36, 37, 44)) + "-"
		app.in(1, Job("").Set("metadata", "{generateName: %s}", prefix).Annotate(hookAnnotation, pick(app, "PreSync", "PostSync")))
	}},
	{"custom resource and its CRD", func(app *application) {
		crd, object := app.customKind()
		app.in(1, inWave(crd, pick(app, -1, 0, 1)), object)
	}},
	{"CRD from a child", func(app *application) {
		crd, object := app.customKind()
		if app.Has("with SkipDryRunOnMissingResource", 2) {
			object.Annotate(optionsAnnotation, "SkipDryRunOnMissingResource=true")
		}
		app.in(1, crd, inWave(object, 1))
		app.delegate(pick(app, -1, -1, 2), crd.GetName())
		// Race: the parent must not run out of tries before its child has synced.
		app.set("spec.syncPolicy.retry.limit", "6")
	}},
	{"ConfigMap from a child", func(app *application) {
		app.in(1, ConfigMap("handed"), Job("reader").Set("spec.template.spec.serviceAccountName", "reader"),
			Parse(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}`), inWave(ConfigMap("last"), 2))
		app.delegate(pick(app, -1, 0, 1), "reader", "handed")
		child := app.child
		app.child = func(object Object) bool { return object.GetKind() != "Job" && child(object) }
	}},
	{"child that needs a later wave", func(app *application) {
		for commit := range app.Commits {
			app.in(commit, Job("early").Set("spec.template.spec.serviceAccountName", "late"),
				inWave(Parse(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: late}}`), 1))
		}
		app.delegate(-1, "early")
	}},
}

func restricting(path string, choices ...string) trait {
	return trait{path, func(app *application) {
		value := strings.NewReplacer("NAME", app.Name, "HOST", app.git.URL).Replace(pick(app, choices...))
		app.project.Set("spec."+path, "%s", value)
	}}
}

var projects = []trait{
	restricting("sourceRepos", "['HOST/team/*']", "['HOST/*']", "['HOST/**']", "['HOST/TEAM/config']", "['*', '!HOST/team/*']",
		"['!HOST/other/*']", "[]"),
	restricting("destinations", "[{name: in-cluster, namespace: 's*'}, {server: '*', namespace: argocd}]",
		"[{server: '*', namespace: other}]",
		"[{server: '*', namespace: '!kube-*'}]", "[{server: '*', namespace: '*'}, {server: '*', namespace: '!NAME'}]",
		"[{server: 'https://other', namespace: '*'}]", "[{server: '*', namespace: NAME}]"),
	restricting("clusterResourceWhitelist", "null", "[{group: '*', kind: '*', name: 'NAME-*'}]", "[{group: '', kind: Namespace}]"),
	restricting("namespaceResourceBlacklist", "[{group: '', kind: Secret}]", "[{group: apps, kind: Service}]", "[{group: '*', kind: Job}]",
		"[{group: example.com, kind: '*'}]"),
	restricting("namespaceResourceWhitelist", "[{group: '*', kind: '*'}]", "[{group: '', kind: '*'}, {group: apps, kind: '*'}]"),
	restricting("syncWindows", "[{kind: deny, schedule: '* * * * *', duration: 1h, applications: ['*']}]",
		"[{kind: deny, schedule: '* * * * *', duration: 1h, namespaces: [other]}]",
		"[{kind: allow, schedule: '0 * * * *', duration: 2h, clusters: ['*']}]",
		"[{kind: allow, schedule: '0 0 * * *', duration: 1d, namespaces: [NAME]}]",
		"[{kind: deny, schedule: '* * * * *', duration: 1h, applications: [NAME], namespaces: [other], andOperator: true}]"),
	{"project that does not exist", func(app *application) { app.specs[1].Set("spec.project", "absent") }},
}

var surroundings = []trait{
	{"destination", func(app *application) {
		app.specs[1].Set("spec.destination", "{namespace: %s, %s}", app.Name,
			pick(app, "name: in-cluster", "name: staging", "server: '"+inCluster+"/'", "server: '"+inCluster+":443'"))
	}},
	{"new namespace", func(app *application) {
		if len(app.Setup) > 1 {
			return
		}
		if app.Setup = nil; !app.Has("not created", 4) {
			app.addOption("CreateNamespace=true")
		}
	}},
	{"excluded kind", func(app *application) {
		app.Add(Parse("%s", pick(app, `{apiVersion: v1, kind: PodTemplate, metadata: {name: unused}}`,
			`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: lock}}`)))
	}},
	{"stray file", func(app *application) {
		app.extra = fmt.Sprintf("-- app/%s\n", pick(app, "notes.yaml --\nreplicas: 3", "notes.yaml --\nkind: DaemonSet",
			"notes.json --\n{\"a\": 1}"))
	}},
}
