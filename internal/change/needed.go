package change

import (
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// Needs returns the releases, among those that today's plan leaves out, without which its check gives no sure answer.
// Rendered are the charts that are in the plan.
func (c *Change) Needs(on *cluster.Cluster, left []helm.Left, rendered []helm.Job) sets.Set[install.Release] {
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
	if needed.Len() == len(left) {
		return needed
	} else if reach.takesRoom && len(absent) > 0 && !c.hasAmpleRoom(on, absent) {
		for _, release := range absent {
			needed.Insert(release.Release)
		}
		return needed
	}
	used := usage{groups: sets.New("", "apps", "batch"), charts: slices.Clone(rendered)}
	for _, one := range c.today.objects {
		used.groups.Insert(one.key.Group)
	}
	// A release that is needed may need others in turn.
	for {
		i := slices.IndexFunc(absent, func(release helm.Left) bool { return needed.Has(release.Release) || used.needs(release) })
		if i < 0 {
			return needed
		}
		needed.Insert(absent[i].Release)
		used.add(absent[i])
		absent = slices.Delete(absent, i, i+1)
	}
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
}

func (u *usage) add(release helm.Left) {
	objects, _ := release.Objects() // The check reports a chart that fails.
	for _, object := range objects {
		u.groups.Insert(object.GVK.Group)
	}
	u.charts = append(u.charts, release.Job)
}

// needs reports whether a release brings a rule, an API that is used, or a webhook that may be called.
func (u *usage) needs(release helm.Left) bool {
	if !release.Mentions(farReaching...) {
		return false
	}
	objects, err := release.Objects()
	return err != nil || release.IsPatched || slices.ContainsFunc(objects, u.isServedBy)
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
