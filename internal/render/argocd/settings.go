package argocd

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/render/install"
)

const (
	healthPrefix = "resource.customizations.health."
	ignorePrefix = "resource.customizations.ignoreDifferences."
)

func settingsKey(namespace string) install.Key {
	return install.CoreKey("ConfigMap", namespace, "argocd-cm")
}

// settings is argocd-cm. Without one, it has Argo CD's defaults.
type settings struct {
	known bool
	data  map[string]install.DataValue
	// unread are the keys that are needed, and that a snapshot has redacted or that do not parse.
	unread []string

	exclusions, inclusions []kindFilter
	ignored                []ignoreRule
	// ownHealth holds the kinds that have a Lua script for their health. They may be patterns.
	ownHealth      []schema.GroupKind
	globalProjects []globalProject

	tracking                            install.Tracking
	setsLabel                           bool
	impersonates, enforcesImpersonation bool
	refusesInCluster                    bool
	buildOptions                        []string
	knowsBuildOptions                   bool
}

type globalProject struct {
	ProjectName   string               `json:"projectName"`
	LabelSelector metav1.LabelSelector `json:"labelSelector"`
}

type kindFilter struct {
	APIGroups []string `json:"apiGroups"`
	Kinds     []string `json:"kinds"`
	Clusters  []string `json:"clusters"`
}

var (
	alwaysExcluded = []kindFilter{
		{APIGroups: []string{"events.k8s.io", "metrics.k8s.io"}},
		{APIGroups: []string{""}, Kinds: []string{"Event"}},
		{APIGroups: []string{"coordination.k8s.io"}, Kinds: []string{"Lease"}},
	}
	// excludedAsShipped is the part of the exclusions in Argo CD's own argocd-cm that a repository may well hold.
	excludedAsShipped = kindFilter{APIGroups: []string{"", "discovery.k8s.io"}, Kinds: []string{"Endpoints", "EndpointSlice"}}
)

func (app *application) readSettings() {
	object := app.configuration(settingsKey(app.home.namespace))
	if app.settings = app.memory.settings[object]; app.settings == nil {
		app.settings = newSettings(object)
		app.memory.settings[object] = app.settings
	}
	if unread := app.settings.unread; len(unread) > 0 {
		key := settingsKey(app.home.namespace)
		app.addSharedGap(finding.Gap{
			Code: finding.Redacted, Subject: key.Object(), What: "the settings in " + key.String(),
			Why: "the values of " + prose.And(unread) + " cannot be read, so Argo CD's defaults are used; " +
				"take a new snapshot, or run this on the live cluster",
		})
	}
}

func newSettings(object *manifest.Object) *settings {
	s := &settings{known: object != nil}
	if s.known {
		s.data = install.DataOf(object)
	}
	s.decode("resource.exclusions", &s.exclusions)
	s.decode("resource.inclusions", &s.inclusions)
	s.decode("globalProjects", &s.globalProjects)
	s.readCustomizations()
	method := s.text("application.resourceTrackingMethod")
	s.setsLabel = strings.HasSuffix(method, "label")
	if s.setsLabel {
		s.tracking.Label = cmp.Or(s.text("application.instanceLabelKey"), "app.kubernetes.io/instance")
	}
	if method != "label" {
		s.tracking.Annotation = trackingAnnotation
	}
	s.impersonates = s.text("application.sync.impersonation.enabled") == "true"
	s.enforcesImpersonation = s.text("application.sync.impersonation.enforced") != "false"
	s.refusesInCluster = s.text("cluster.inClusterEnabled") == "false"
	s.buildOptions = strings.FieldsFunc(s.text("kustomize.buildOptions"), func(c rune) bool { return strings.ContainsRune(" \t\n=", c) })
	s.knowsBuildOptions = s.known && !s.data["kustomize.buildOptions"].Hidden
	return s
}

func (s *settings) text(key string) string {
	if s.data[key].Hidden {
		s.unread = append(s.unread, key)
	}
	return s.data[key].Text
}

func (s *settings) decode(key string, into any) {
	if yaml.Unmarshal([]byte(s.text(key)), into) != nil {
		s.unread = append(s.unread, key)
	}
}

// readCustomizations reads both forms: a key for each kind, as GROUP_KIND, and the older single document, by GROUP/KIND.
func (s *settings) readCustomizations() {
	kindOf := func(name, separator string) schema.GroupKind {
		if group, kind, has := strings.Cut(name, separator); has {
			return schema.GroupKind{Group: group, Kind: kind}
		} else if name == "all" {
			return schema.GroupKind{Group: "*", Kind: "*"}
		}
		return schema.GroupKind{Kind: name}
	}
	var older map[string]struct {
		Health  string `json:"health.lua"`
		Ignored string `json:"ignoreDifferences"`
	}
	s.decode("resource.customizations", &older)
	for _, name := range slices.Sorted(maps.Keys(older)) {
		kind, rule := kindOf(name, "/"), ignoreRule{}
		if older[name].Health != "" {
			s.ownHealth = append(s.ownHealth, kind)
		}
		if older[name].Ignored != "" && yaml.Unmarshal([]byte(older[name].Ignored), &rule) == nil {
			rule.Group, rule.Kind = kind.Group, kind.Kind
			s.ignored = append(s.ignored, rule)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.data)) {
		if name, isHealth := strings.CutPrefix(key, healthPrefix); isHealth {
			s.ownHealth = append(s.ownHealth, kindOf(name, "_"))
		} else if name, ignores := strings.CutPrefix(key, ignorePrefix); ignores {
			kind, rule := kindOf(name, "_"), ignoreRule{}
			s.decode(key, &rule)
			rule.Group, rule.Kind = kind.Group, kind.Kind
			s.ignored = append(s.ignored, rule)
		}
	}
}

func (s *settings) hasOwnHealth(kind schema.GroupKind) bool {
	return slices.ContainsFunc(s.ownHealth, func(own schema.GroupKind) bool {
		return matches(own.Group, kind.Group) && matches(own.Kind, kind.Kind)
	})
}

// excludes reports whether Argo CD does not see a kind on a server.
func (s *settings) excludes(kind schema.GroupKind, server string) bool {
	covers := func(filter kindFilter) bool { return filter.covers(kind, server) }
	if slices.ContainsFunc(alwaysExcluded, covers) || slices.ContainsFunc(s.exclusions, covers) {
		return true
	}
	limited := slices.ContainsFunc(s.inclusions, func(filter kindFilter) bool { return emptyOrMatches(filter.Clusters, server) })
	return limited && !slices.ContainsFunc(s.inclusions, covers)
}

func (f kindFilter) covers(kind schema.GroupKind, server string) bool {
	ofKind := len(f.Kinds) == 0 || slices.Contains(f.Kinds, "*") || slices.Contains(f.Kinds, kind.Kind)
	return ofKind && emptyOrMatches(f.APIGroups, kind.Group) && emptyOrMatches(f.Clusters, server)
}

// withoutExcluded leaves out the objects that Argo CD does not see.
func (app *application) withoutExcluded(objects []*manifest.Object) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object *manifest.Object) bool {
		kind := object.GVK.GroupKind()
		excluded, message := app.settings.excludes(kind, app.target.Server), "Argo CD does not apply it, since its kind is excluded"
		if !excluded && (app.settings.known || !excludedAsShipped.covers(kind, app.target.Server)) {
			return false
		} else if !excluded {
			message = "Argo CD 3 does not apply it, unless its kind has been removed from resource.exclusions in argocd-cm"
		}
		app.env.Out.AddWarning(finding.ArgoCDResourceExcluded, app.keyOf(object).Object(), object.Locate("kind"), message)
		return excluded
	})
}
