package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

const defaultProject = "default"

// project is an AppProject's spec.
type project struct {
	SourceRepos      []string          `json:"sourceRepos"`
	SourceNamespaces []string          `json:"sourceNamespaces"`
	Destinations     []destinationRule `json:"destinations"`
	Accounts         []destinationRule `json:"destinationServiceAccounts"`
	OnlyOwnClusters  bool              `json:"permitOnlyProjectScopedClusters"`
	Windows          []syncWindow      `json:"syncWindows"`

	ClusterAllowed   kindRules `json:"clusterResourceWhitelist"`
	ClusterDenied    kindRules `json:"clusterResourceBlacklist"`
	NamespaceAllowed kindRules `json:"namespaceResourceWhitelist"`
	NamespaceDenied  kindRules `json:"namespaceResourceBlacklist"`

	SignatureKeys   []any `json:"signatureKeys"`
	SourceIntegrity any   `json:"sourceIntegrity"`
}

type destinationRule struct {
	Server    string `json:"server"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Account   string `json:"defaultServiceAccount"`
}

type kindRule struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

type kindRules []kindRule

func (app *application) projectName() string { return cmp.Or(app.spec.Project, defaultProject) }

// readProject leaves the project nil where it is not known, or does not exist.
func (app *application) readProject() {
	key := install.NewKey(appProjectKind, app.home.namespace, app.projectName())
	object := app.configuration(key)
	if object == nil {
		app.explainAbsentProject(key)
		return
	}
	if app.project = app.memory.projects[object]; app.project == nil {
		app.project = app.withGlobalProjects(object)
		app.memory.projects[object] = app.project
	}
	if app.project == nil {
		app.addProjectGap(finding.Redacted, "its rules cannot be read; take a new snapshot, or give the AppProject as an input")
	}
}

// explainAbsentProject says nothing of the default project, which Argo CD makes itself and which then allows everything.
func (app *application) explainAbsentProject(key install.Key) {
	cluster := app.env.Cluster
	switch {
	case key.Name == defaultProject:
	case !app.home.isHere:
		app.addProjectGap(finding.NotRead, "it is neither among the inputs nor in the checked cluster; give its file as an input too")
	case !cluster.Lists(cmp.Or(cluster.ServedVersion(appProjectKind), "argoproj.io/v1alpha1"), key.Kind, key.Namespace):
		// The cluster gives the gap for what it has not read.
	case slices.ContainsFunc(app.env.Out.Unseen, func(part install.Unseen) bool { return part.Namespace == "" && !part.Elsewhere }):
		app.addProjectGap(finding.NotRendered, "it does not exist, but may come from a part of the input that was not rendered")
	default:
		app.refuse(app.Locate("spec.project"), "its project %s does not exist in namespace %s", key.Name, key.Namespace)
		app.env.Out.LastFinding().Missing = finding.Reference{Object: key.Object()}
		app.env.Out.LastFinding().Advice = "Correct spec.project, or give the AppProject as an input too."
	}
}

func (app *application) addProjectGap(code finding.Code, why string) {
	key := install.NewKey(appProjectKind, app.home.namespace, app.projectName())
	app.addSharedGap(finding.Gap{Code: code, Subject: key.Object(), What: "what " + key.String() + " allows", Why: why})
}

// addSharedGap gives a gap once, for all the Applications that it is about.
func (app *application) addSharedGap(gap finding.Gap) {
	if !slices.ContainsFunc(app.env.Out.Gaps, func(other finding.Gap) bool { return other.Identity() == gap.Identity() }) {
		app.env.Out.AddGap(gap)
	}
}

func (app *application) refuse(at manifest.Source, format string, args ...any) {
	app.env.Out.AddError(finding.ArgoCDNotPermitted, app.Identity(), at, fmt.Sprintf(format, args...))
}

func decodeProject(object *manifest.Object) *project {
	var decoded project
	if json.Unmarshal([]byte(cmp.Or(gjson.GetBytes(object.JSON, "spec").Raw, "{}")), &decoded) != nil {
		return nil
	}
	rules := decoded
	rules.SignatureKeys, rules.SourceIntegrity, rules.SourceRepos = nil, nil, nil
	// A URL that has lost only its credentials can still be compared.
	if redact.Is(install.JSONOf(rules)) || slices.ContainsFunc(decoded.SourceRepos, isWhollyRedacted) {
		return nil
	}
	return &decoded
}

func isWhollyRedacted(text string) bool { return strings.HasPrefix(text, redact.Marker) }

// withGlobalProjects adds the lists of each global project that selects this one.
func (app *application) withGlobalProjects(object *manifest.Object) *project {
	p := decodeProject(object)
	var own struct{ Metadata install.Metadata }
	_ = json.Unmarshal(object.JSON, &own) // A label of the wrong type is the API server's to refuse.
	for _, global := range app.settings.globalProjects {
		selector, err := metav1.LabelSelectorAsSelector(&global.LabelSelector)
		if p == nil || err != nil || global.ProjectName == object.Name || !selector.Matches(labels.Set(own.Metadata.Labels)) {
			continue
		}
		found := app.configuration(install.NewKey(appProjectKind, app.home.namespace, global.ProjectName))
		if found == nil {
			continue
		}
		more := decodeProject(found)
		if more == nil {
			return nil
		}
		p.SourceRepos, p.Windows = append(p.SourceRepos, more.SourceRepos...), append(p.Windows, more.Windows...)
		p.Destinations, p.Accounts = append(p.Destinations, more.Destinations...), append(p.Accounts, more.Accounts...)
		p.ClusterAllowed = append(p.ClusterAllowed, more.ClusterAllowed...)
		p.ClusterDenied = append(p.ClusterDenied, more.ClusterDenied...)
		p.NamespaceAllowed = append(p.NamespaceAllowed, more.NamespaceAllowed...)
		p.NamespaceDenied = append(p.NamespaceDenied, more.NamespaceDenied...)
	}
	return p
}

// permitsSource wants one pattern that allows the repository, and none that denies it.
func permitsSource(patterns []string, repository string) (permitted bool) {
	repository = normalURL(repository)
	for _, pattern := range patterns {
		normal := normalURL(strings.TrimPrefix(pattern, "!"))
		if denies(pattern) {
			normal = "!" + normal
		}
		if allows(normal, repository, '/') {
			permitted = true
		} else if denies(pattern) {
			return false
		}
	}
	return permitted
}

// permitsDestination is Argo CD's isDestinationMatched, whose denials are not symmetric in name and server.
func permitsDestination(rules []destinationRule, name, server, namespace string) (permitted bool) {
	for _, rule := range rules {
		byName, byServer := name != "" && allows(rule.Name, name), server != "" && allows(rule.Server, server)
		inNamespace := allows(rule.Namespace, namespace)
		switch {
		case (byName || byServer) && inNamespace:
			permitted = true
		case name != "" && !byName && denies(rule.Name), server != "" && !byServer && denies(rule.Server) && inNamespace,
			!inNamespace && denies(rule.Namespace) && byServer:
			return false
		}
	}
	return permitted
}

// permitsKind reports whether the project lets an object be synced, as far as its kind decides.
func (p *project) permitsKind(kind schema.GroupKind, name string, namespaced bool) bool {
	if namespaced {
		return (p.NamespaceAllowed == nil || p.NamespaceAllowed.cover(kind, "")) && !p.NamespaceDenied.cover(kind, "")
	}
	return p.ClusterAllowed.cover(kind, name) && !p.ClusterDenied.cover(kind, name)
}

func (rules kindRules) cover(kind schema.GroupKind, name string) bool {
	match := func(pattern, text string) bool {
		matched, _ := path.Match(pattern, text)
		return matched
	}
	return slices.ContainsFunc(rules, func(rule kindRule) bool {
		return match(rule.Kind, kind.Kind) && match(rule.Group, kind.Group) && (rule.Name == "" || match(rule.Name, name))
	})
}
