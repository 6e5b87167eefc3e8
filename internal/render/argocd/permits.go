package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/argocd/appset"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

// checkProject judges what the project says of the Application's own spec.
func (app *application) checkProject() {
	p := app.project
	if p == nil {
		return
	}
	isListed := func(pattern string) bool { return matchesName(pattern, app.Key.Namespace) }
	if app.isGuest() && !slices.ContainsFunc(p.SourceNamespaces, isListed) {
		app.refuse(app.Locate("metadata.namespace"), "it is in namespace %s, which is not among the sourceNamespaces of project %s",
			app.Key.Namespace, app.projectName())
	}
	for _, one := range app.sources {
		if one.RepoURL != "" && !permitsSource(p.SourceRepos, one.RepoURL) {
			app.checkOwnRepositories(one)
		}
	}
	if namespace := app.spec.Destination.Namespace; !app.permitsNamespace(namespace) {
		destination := source.Redact(cmp.Or(app.spec.Destination.Name, app.spec.Destination.Server))
		app.refuse(app.Locate("spec.destination"), "the destinations of project %s do not allow namespace %q on %s",
			app.projectName(), namespace, destination)
	}
	if len(p.SignatureKeys) > 0 || p.SourceIntegrity != nil {
		app.addUnmodelled("spec.project", "the signatures that project "+app.projectName()+" requires", "willrun verifies none")
	}
	app.checkWindows()
}

// checkOwnRepositories refuses a source, unless a repository Secret gives it to the project.
func (app *application) checkOwnRepositories(one *applicationSource) {
	patterns, hidden := slices.Clone(app.project.SourceRepos), false
	for _, secret := range app.secretsOfType("repository") {
		data := install.DataOf(secret)
		if hidden = hidden || data["project"].Hidden; data["project"].Text == app.projectName() {
			patterns = append(patterns, data["url"].Text)
		}
	}
	if permitsSource(patterns, one.RepoURL) {
		return
	}
	app.refuse(one.locate("repoURL"), "the sourceRepos of project %s do not allow %s", app.projectName(), source.Redact(one.RepoURL))
	if last := app.env.Out.LastFinding(); hidden {
		last.Severity = finding.Warning
		last.Message += ", unless a repository Secret, which cannot be read, gives it to the project"
	}
}

func (app *application) secretsOfType(kind string) []*manifest.Object {
	secrets := app.env.Cluster.All(install.CoreKey("Secret", "", "").GroupKind, app.home.namespace)
	return slices.DeleteFunc(secrets, func(secret *manifest.Object) bool {
		return gjson.GetBytes(secret.JSON, "metadata.labels."+gjson.Escape(secretTypeLabel)).Str != kind
	})
}

// permitsNamespace asks for the cluster Secrets only where the answer may depend on them. It is true where that is not known.
func (app *application) permitsNamespace(namespace string) bool {
	if permitted, asked := app.permitted[namespace]; asked {
		return permitted
	}
	p, target := app.project, app.target
	byName := slices.ContainsFunc(p.Destinations, func(rule destinationRule) bool { return rule.Name != "" && rule.Name != "*" })
	permitted := !byName && !p.OnlyOwnClusters && permitsDestination(p.Destinations, target.Name, target.Server, namespace)
	if !permitted {
		var known bool
		if permitted, known = app.permitsRegistered(namespace); !known {
			app.addProjectGap(finding.NotRead, "its destinations depend on the cluster's Secret in Argo CD, which is not known here")
		}
	}
	app.permitted[namespace] = permitted
	return permitted
}

func (app *application) permitsRegistered(namespace string) (permitted, known bool) {
	p, target, clusters := app.project, app.target, app.registered()
	if i := slices.IndexFunc(clusters, app.isDestination); i >= 0 && !clusters[i].Unread {
		target = clusters[i]
	}
	isOwn, rules := target.Project == app.projectName(), slices.Clone(p.Destinations)
	if isOwn && len(target.Namespaces) == 0 {
		rules = append(rules, destinationRule{Server: target.Server, Namespace: "*"})
	}
	for _, own := range target.Namespaces {
		if isOwn {
			rules = append(rules, destinationRule{Server: target.Server, Namespace: own})
		}
	}
	if permitsDestination(rules, target.Name, target.Server, namespace) && (isOwn || !p.OnlyOwnClusters) {
		return true, true
	}
	// Without its Secret, a cluster is known by its name or by its server, and the project may use the other.
	unread := slices.ContainsFunc(clusters, func(cluster appset.Cluster) bool { return cluster.Unread })
	lacksName := target.Name == "" || target.Name == appset.InClusterName && (unread || !app.seesSecrets())
	mayAllow := slices.ContainsFunc(rules, func(rule destinationRule) bool {
		return allows(rule.Namespace, namespace) && (lacksName && rule.Name != "" || target.Server == "" && rule.Server != "")
	})
	doubtful := mayAllow || p.OnlyOwnClusters && (unread || !app.seesSecrets())
	return doubtful, !doubtful
}

// seesSecrets reports whether all of Argo CD's Secrets are known to be there.
func (app *application) seesSecrets() bool {
	return app.home.isHere && app.env.Cluster.Lists("v1", "Secret", app.home.namespace)
}

// checkObject judges one of the sync's objects. One that is refused stops them all.
func (app *application) checkObject(object *manifest.Object, all []*manifest.Object) {
	if app.project == nil {
		return
	}
	kind, namespace := object.GVK.GroupKind(), cmp.Or(object.Namespace, app.spec.Destination.Namespace)
	asNamespaced, asClusterWide := app.project.permitsKind(kind, "", true), app.project.permitsKind(kind, object.Name, false)
	if asNamespaced && asClusterWide && namespace == app.spec.Destination.Namespace {
		return
	}
	namespaced, known := app.isNamespaced(object, all)
	var message string
	switch {
	case !known:
	case namespaced && !asNamespaced:
		message = "does not allow the kind " + kind.String() + "; see its namespaceResourceWhitelist and namespaceResourceBlacklist"
	case !namespaced && !asClusterWide:
		message = "does not allow this " + kind.String() + "; see its clusterResourceWhitelist and clusterResourceBlacklist"
	case namespaced && namespace != app.spec.Destination.Namespace && !app.permitsNamespace(namespace):
		message = "does not have namespace " + namespace + " among its destinations"
	}
	if message == "" {
		return
	}
	key := app.keyOf(object)
	if !namespaced {
		key.Namespace = ""
	}
	message = fmt.Sprintf("%s syncs nothing, since project %s %s", app.Key, app.projectName(), message)
	app.env.Out.AddError(finding.ArgoCDNotPermitted, key.Object(), object.Source, message)
}

// isNamespaced does not know a kind that nothing serves, which is an error of its own.
func (app *application) isNamespaced(object *manifest.Object, all []*manifest.Object) (namespaced, known bool) {
	kind, cluster := object.GVK.GroupKind(), app.env.Cluster
	if builtIn, found := kube.LookupBuiltIn(object.GVK); found {
		return builtIn.Namespaced, true
	} else if app.env.Installers.Own(kind) || kind.Group == "constraints.gatekeeper.sh" {
		return app.env.Installers.Own(kind), true
	} else if namespaced, known = app.memory.scopes[kind]; known {
		return namespaced, true
	}
	note := func(other *manifest.Object) {
		if install.IsCRD(other) {
			app.memory.scopes[install.DefinedKind(other)] = gjson.GetBytes(other.JSON, "spec.scope").Str != "Cluster"
		}
	}
	if scope := cluster.Target.Scope; scope != nil {
		if served := scope(object.GVK.GroupVersion().String(), kind.Kind); served != "" {
			app.memory.scopes[kind] = served == apiextensionsv1.NamespaceScoped
			return app.memory.scopes[kind], true
		}
	}
	for _, other := range cluster.Planned {
		note(other)
	}
	for _, other := range all {
		note(other)
	}
	namespaced, known = app.memory.scopes[kind]
	return namespaced, known
}

// identity is the account that Argo CD syncs as.
func (app *application) identity() install.Identity {
	var accounts []destinationRule
	if app.project != nil {
		accounts = app.project.Accounts
	} else if app.projectName() != defaultProject || !app.home.isHere {
		return install.Identity{}
	}
	if !app.settings.known && len(accounts) > 0 && !app.seesSettings() {
		app.addUnmodelled("spec.project", "the rights of the accounts of project "+app.projectName(),
			"argocd-cm says whether Argo CD impersonates them, and is not known here; give it as an input too")
	}
	if !app.settings.impersonates {
		return install.Identity{}
	}
	server, namespace := app.target.Server, app.spec.Destination.Namespace
	if server == "" {
		if i := slices.IndexFunc(app.registered(), app.isDestination); i >= 0 && !app.registered()[i].Unread {
			server = app.registered()[i].Server
		}
	}
	i := slices.IndexFunc(accounts, func(rule destinationRule) bool {
		return (server == "" || matches(rule.Server, server)) && matches(rule.Namespace, namespace)
	})
	switch {
	case i < 0 && app.settings.enforcesImpersonation:
		const format = "Argo CD syncs as a service account, and the destinationServiceAccounts of project %s name none for namespace %q"
		app.refuse(app.Locate("spec.destination"), format, app.projectName(), namespace)
	case i < 0:
	case strings.TrimSpace(accounts[i].Account) == "" || strings.ContainsAny(accounts[i].Account, `!*[]{}\/`):
		app.refuse(app.Locate("spec.project"), "project %s has the invalid defaultServiceAccount %q", app.projectName(),
			accounts[i].Account)
	case strings.Contains(accounts[i].Account, ":"):
		namespace, name, _ := strings.Cut(accounts[i].Account, ":")
		return install.ServiceAccount(namespace, name)
	default:
		return install.ServiceAccount(cmp.Or(namespace, app.Key.Namespace), accounts[i].Account)
	}
	return install.Identity{}
}

func (app *application) seesSettings() bool {
	return app.home.isHere && app.env.Cluster.Lists("v1", "ConfigMap", app.home.namespace)
}
