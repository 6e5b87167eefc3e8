package change

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// Needs returns the releases, among those that today's plan leaves out, without which its check gives no sure answer. Rendered are
// the charts that are in the plan. If takesRoom, the releases that the cluster lacks are needed too, unless all pods find a node.
func (c *Change) Needs(on *cluster.Cluster, left []helm.Left, rendered []helm.Job) (needed sets.Set[install.Release], takesRoom bool) {
	needed, reach := sets.New[install.Release](), c.reachOn(on)
	var absent []helm.Left
	for _, release := range left {
		if reach.includes(release.Job) {
			needed.Insert(release.Release)
		}
		if !release.Upgrade {
			absent = append(absent, release)
		}
	}
	used := c.usageOn(on, rendered)
	// A release that is needed may need others in turn.
	for before := -1; len(absent) != before && needed.Len() < len(left); {
		before = len(absent)
		absent = slices.DeleteFunc(absent, func(release helm.Left) bool {
			if !needed.Has(release.Release) && !used.needs(release) {
				return false
			}
			needed.Insert(release.Release)
			used.add(release)
			return true
		})
	}
	return needed, reach.takesRoom
}

// farReaching are words without which a chart makes no API, no rule for other namespaces, and no other application.
var farReaching = []string{
	"CustomResourceDefinition", "AdmissionPolicy", "WebhookConfiguration", "kyverno.io", "gatekeeper.sh", "kubewarden.io", "jspolicy.com",
	"ClusterwideNetworkPolicy", "GlobalNetworkPolicy", "AdminNetworkPolicy", "ClusterNetworkPolicy", "argoproj.io/v1", "fluxcd.io/v",
	"fluxcd.controlplane.io", "ResourceQuota", "LimitRange", "pod-security.kubernetes.io", "SecurityContextConstraints",
}

// usage is what the checked applications may ask of an add-on that the cluster lacks.
type usage struct {
	// groups are the API groups of their objects, and of what controllers make of those.
	groups sets.Set[string]
	charts []helm.Job
	// awaited are the objects that they read and have not found, such as optional values.
	awaited []install.Key
	// hasPolicies means that there may be network policies, which a network plugin would enforce.
	hasPolicies bool
}

func (c *Change) usageOn(on *cluster.Cluster, rendered []helm.Job) *usage {
	u := &usage{groups: sets.New("", "apps", "batch"), charts: slices.Clone(rendered)}
	u.hasPolicies = on.Fetches() || slices.ContainsFunc(on.Kinds(), isNetworkPolicy)
	for _, one := range c.today.objects {
		u.addKind(one.key.GroupKind)
	}
	for _, resource := range c.today.Resources {
		u.awaited = append(u.awaited, resource.WaitsFor...)
	}
	return u
}

func isNetworkPolicy(kind schema.GroupKind) bool {
	return strings.HasSuffix(kind.Kind, "NetworkPolicy")
}

func (u *usage) addKind(kind schema.GroupKind) {
	u.groups.Insert(kind.Group)
	u.hasPolicies = u.hasPolicies || isNetworkPolicy(kind)
}

func (u *usage) add(release helm.Left) {
	objects, _ := release.Objects() // The check reports a chart that fails.
	for _, object := range objects {
		u.addKind(object.GVK.GroupKind())
	}
	u.charts = append(u.charts, release.Job)
}

// needs reports whether a release brings a rule, or an API, a webhook, an object or a network plugin that may be used.
func (u *usage) needs(release helm.Left) bool {
	words := slices.Clone(farReaching)
	for _, key := range u.awaited {
		words = append(words, key.Kind)
	}
	if u.hasPolicies {
		words = append(words, "DaemonSet")
	}
	if !release.Mentions(slices.Compact(slices.Sorted(slices.Values(words)))...) {
		return false
	}
	objects, err := release.Objects()
	return err != nil || release.IsPatched || slices.ContainsFunc(objects, func(object *manifest.Object) bool {
		mayEnforce := u.hasPolicies && object.GVK.Kind == "DaemonSet"
		return mayEnforce || slices.Contains(u.awaited, install.KeyOf(object, release.Release.Namespace)) || u.isServedBy(object)
	})
}

func (u *usage) isServedBy(object *manifest.Object) bool {
	if install.IsCRD(object) {
		kind := install.DefinedKind(object)
		// A chart may render more once it sees the API.
		asks := func(job helm.Job) bool { return job.Mentions("APIVersions") && job.Mentions(kind.Group) }
		return bearsOnOthers(kind) || u.groups.Has(kind.Group) || slices.ContainsFunc(u.charts, asks)
	}
	groups := gjson.GetBytes(object.JSON, `webhooks.#.rules.#.apiGroups|@flatten:{"deep":true}`).Array()
	return bearsOnOthers(object.GVK.GroupKind()) ||
		slices.ContainsFunc(groups, func(group gjson.Result) bool { return group.Str == "*" || u.groups.Has(group.Str) })
}
