package argocd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

// project allows everything, but for the fields that are given.
func project(name, fields string) string {
	spec := fields
	for key, open := range map[string]string{
		"sourceRepos": "['*']", "destinations": "[{server: '*', namespace: '*'}]", "clusterResourceWhitelist": "[{group: '*', kind: '*'}]",
	} {
		if !strings.Contains(fields, key+":") {
			spec = key + ": " + open + ", " + spec
		}
	}
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: %s, namespace: argocd}, spec: {%s}}\n",
		name, spec)
}

func settings(data string) string {
	return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, data: {" + data + "}}\n"
}

func secret(kind, data string) string {
	return "---\n{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: argocd, labels: {argocd.argoproj.io/secret-type: " +
		kind + "}}, stringData: {" + data + "}}\n"
}

// withArgoCD renders app.yaml for a cluster in which Argo CD runs.
func withArgoCD(t *testing.T, objects string) *render.Plan {
	t.Helper()
	target := Holding(t, Target(), objects)
	for _, kind := range []string{"Application", "ApplicationSet", "AppProject"} {
		target.APIVersions = append(target.APIVersions, "argoproj.io/v1alpha1/"+kind)
	}
	return MustRenderOn(t, target, LocalSources("app.yaml")...)
}

func messages(plan *render.Plan, severity finding.Severity) (text string) {
	for _, found := range plan.Findings {
		if found.Severity == severity {
			text += found.Message + "\n"
		}
	}
	return text
}

func TestProjectRules(t *testing.T) {
	const window = "syncWindows: [{applications: [demo], "
	Tree(t, ApplicationFile(FromConfig+"dir\nsyncPolicy: {syncOptions: [CreateNamespace=true]}"), "-- dir/all.yaml --\n"+WidgetCRD+
		"---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: other}}\n")
	for _, test := range []struct{ fields, cluster, want string }{
		{"", "", ""},
		{"sourceRepos: ['https://git.example.com/*']", "", "sourceRepos"},
		{"sourceRepos: ['https://GIT.example.com/team/*']", "", ""},
		{"sourceRepos: ['*', '!https://git.example.com/**']", "", "sourceRepos"},
		{"sourceRepos: []", secret("repository", "project: default, url: '"+ConfigURL+"'"), ""},
		{"destinations: [{name: in-cluster, namespace: shop}]", "", "namespace other"},
		{"destinations: [{server: '*', namespace: '!shop'}]", "", `namespace "shop"`},
		{"destinations: [{name: hub, namespace: '*'}]", "", `namespace "shop"`},
		{"destinations: [{name: hub, namespace: '*'}]", secret("cluster", "name: hub, server: 'https://kubernetes.default.svc'"), ""},
		{"permitOnlyProjectScopedClusters: true", "", `namespace "shop"`},
		{"clusterResourceWhitelist: [{group: '', kind: Namespace}]", "", "CustomResourceDefinition"},
		{"clusterResourceBlacklist: [{group: '', kind: Namespace, name: 'sh*'}]", "", "CreateNamespace=true"},
		{"clusterResourceBlacklist: [{group: example.com, kind: '*'}]", "", ""},
		{"namespaceResourceBlacklist: [{group: example.com, kind: '*'}]", "", "Widget.example.com"},
		{window + "kind: deny, schedule: '0 0 * * *', duration: 24h}]", "", "never allow"},
		{window + "kind: deny, schedule: '0 0 * * *', duration: 24h, manualSync: true}]", "", ""},
		{window + "kind: deny, schedule: '0 0 * * 1-6', duration: 24h}]", "", ""},
		{window + "kind: allow, schedule: '0 0 29 2 *', duration: 1h}]", "", ""},
		{window + "kind: allow, schedule: '0 0 30 2 *', duration: 1h}]", "", "never allow"},
		{window + "kind: allow, schedule: '0 0 * * *', duration: 1d}]", "", "does not parse"},
		{"", settings("application.sync.impersonation.enabled: 'true'"), "name none"},
		{"", settings("globalProjects: '[{projectName: all, labelSelector: {}}]'") +
			project("all", "namespaceResourceBlacklist: [{group: '*', kind: Widget}]"), "Widget.example.com"},
	} {
		plan := withArgoCD(t, project("default", test.fields)+test.cluster)
		if got := messages(plan, finding.Error); (got == "") != (test.want == "") || !strings.Contains(got, test.want) ||
			len(plan.Gaps) > 0 {
			t.Errorf("%s %s: got %q, want %q; gaps %+v", test.fields, test.cluster, got, test.want, plan.Gaps)
		}
	}
}

func TestImpersonation(t *testing.T) {
	Tree(t, EchoChart, ApplicationFile(FromConfig+"echo"))
	accounts := project("default", "destinationServiceAccounts: [{server: '*', namespace: other, defaultServiceAccount: a}, "+
		"{server: '*', namespace: 's*', defaultServiceAccount: b}]")
	for enabled, want := range map[string]string{"true": "system:serviceaccount:shop:b", "false": ""} {
		plan := withArgoCD(t, accounts+settings("application.sync.impersonation.enabled: '"+enabled+"'"))
		if _, step := Planned(t, plan, "ConfigMap/demo"); step.As.User != want {
			t.Errorf("%s: sent as %q, want %q", enabled, step.As.User, want)
		}
	}
}

func TestAProjectCountsWhicheverApplicationDeliversIt(t *testing.T) {
	user := strings.Replace(ApplicationText("user", FromConfig+"echo"), "project: default", "project: team", 1)
	for fields, want := range map[string]bool{"": false, "sourceRepos: []": true} {
		Tree(t, EchoChart, "-- app.yaml --\n"+user+"---\n"+ApplicationText("projects", FromConfig+"projects"),
			"-- projects/team.yaml --\n"+project("team", fields))
		if plan := withArgoCD(t, Annotated("Namespace", "shop", "")); finding.HasError(plan.Findings) != want {
			t.Errorf("%q: findings %+v", fields, plan.Findings)
		}
	}
	Tree(t, "-- app.yaml --\n"+strings.Replace(user, "echo", "projects", 1), "-- projects/team.yaml --\n"+project("team", ""))
	WantFinding(t, withArgoCD(t, Annotated("Namespace", "shop", "")), finding.ArgoCDNotPermitted, "app.yaml:5", "does not exist")
}

func TestAnApplicationInAnotherNamespace(t *testing.T) {
	Tree(t, EchoChart, strings.Replace(ApplicationFile(FromConfig+"echo"), "namespace: argocd", "namespace: team", 1))
	WantFinding(t, withArgoCD(t, project("default", "")), finding.ArgoCDNotPermitted, "app.yaml:3", "sourceNamespaces")
	plan := withArgoCD(t, project("default", "sourceNamespaces: ['t*']"))
	WantClean(t, plan)
	WantField(t, plan, "ConfigMap/demo", `metadata.annotations.argocd\.argoproj\.io/tracking-id`, "team_demo:/ConfigMap:shop/demo")
}

func TestChildrenRunWithinTheirWave(t *testing.T) {
	const wave = "argocd.argoproj.io/sync-wave: "
	child := strings.Replace(ApplicationText("child", FromConfig+"child"), "argocd}", "argocd, annotations: {"+wave+"'-1'}}", 1)
	namespaces := Annotated("Namespace", "shop", "") + Annotated("Namespace", "argocd", "")
	pod := func(account string) string {
		return "-- child/pod.yaml --\n{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: '" + account + "'}}\n"
	}
	parent := "-- apps/all.yaml --\n" + child + Annotated("ServiceAccount", "late", wave+"'1'")
	Tree(t, ApplicationFile(FromConfig+"apps"), parent, pod(""))
	WantSteps(t, withArgoCD(t, namespaces), "Application/demo", "Application/child", "Pod/a", "ServiceAccount/late")

	// The child tries again, so it gets what a later wave brings, unless that wave waits for it.
	Tree(t, ApplicationFile(FromConfig+"apps"), parent, pod("late"))
	WantSteps(t, withArgoCD(t, namespaces), "Application/demo", "Application/child", "ServiceAccount/late", "Pod/a")
	plan := withArgoCD(t, namespaces+settings("resource.customizations.health.argoproj.io_Application: 'return {}'"))
	WantSteps(t, plan, "Application/demo", "Application/child", "Pod/a", "ServiceAccount/late")
	if _, step := Planned(t, plan, "Pod/a"); !step.Wait {
		t.Error("the child is not waited for")
	}

	// A wave that waits for its own pod gives the child time to bring what that pod needs.
	own := "---\n{apiVersion: v1, kind: Pod, metadata: {name: own, annotations: {" + wave + "'-1'}}, spec: {serviceAccountName: lent}}\n"
	Tree(t, ApplicationFile(FromConfig+"apps"), parent+own, "-- child/pod.yaml --\n"+Annotated("ServiceAccount", "lent", ""))
	WantSteps(t, withArgoCD(t, namespaces),
		"Application/demo", "Application/child", "ServiceAccount/lent", "Pod/own", "ServiceAccount/late")
}

func TestSettingsThatAreGaps(t *testing.T) {
	const files = "-- dir/kustomization.yaml --\nresources: [map.yaml]\n-- dir/map.yaml --\n"
	for want, text := range map[string]string{
		"Kustomize v4": ApplicationFile(FromConfig + "dir\n  kustomize: {version: v4}"),
		"operation":    ApplicationFile(FromConfig+"dir") + "operation: {sync: {prune: true}}\n",
		"signatures":   ApplicationFile(FromConfig+"dir") + project("default", "signatureKeys: [{keyID: A}]"),
		"RollingSync": strings.Replace(ApplicationSet("- list: {elements: []}", "a", "", "strategy: {type: RollingSync}"),
			"set.yaml", "app.yaml", 1),
	} {
		Tree(t, files+ConfigMap("map"), text)
		if gaps := RenderLocal(t, "app.yaml").Gaps; len(gaps) != 1 || gaps[0].Code != finding.SettingNotModelled ||
			!strings.Contains(gaps[0].What, want) {
			t.Errorf("%s: gaps %+v", want, gaps)
		}
	}
}

func TestHowAnObjectIsSent(t *testing.T) {
	for _, test := range []struct {
		application, object string
		method              install.Method
		force               bool
	}{
		{"Force=true", "", install.ClientSide, false},
		{"", "Force=true", install.ClientSide, true},
		{"", "Force=true Replace=true", install.ClientSide, false},
		{"ServerSideApply=true", "", install.ServerSide, false},
		{"ServerSideApply=true", "Prune=false, ServerSideApply=false", install.ClientSide, false},
		{"ServerSideApply=true", "Replace=true", install.Replace, false},
	} {
		Tree(t, ApplicationFile(FromConfig+"dir\nsyncPolicy: {syncOptions: ["+test.application+"]}"),
			"-- dir/map.yaml --\n"+Annotated("ConfigMap", "map", "argocd.argoproj.io/sync-options: '"+test.object+"'"))
		object, step := Planned(t, RenderLocal(t, "app.yaml"), "ConfigMap/map")
		if how := step.ApplyOf(object); how.Method != test.method || how.Force != test.force {
			t.Errorf("%+v: got %+v", test, how)
		}
	}
}
