package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

// runsFlux reports whether the cluster itself serves the resource's kind. Otherwise Flux is only taken to be installed.
func (r *reconciler) runsFlux() bool {
	kind := r.resource.Key.GroupKind
	definition := install.NewKey(definitionKind, "", strings.ToLower(kind.Kind)+"s."+kind.Group)
	isPlanned := r.env.Cluster.Planned[definition] != nil
	return r.env.Cluster.Target.Lookup != nil && r.env.Cluster.ServedVersion(kind) != "" && (!isPlanned || r.hasLive(definition))
}

// hasLive asks the cluster once for an object that many resources ask about.
func (r *reconciler) hasLive(key install.Key) bool {
	exists, asked := r.exists[key]
	if !asked {
		exists = r.env.Cluster.Live(key) != nil
		r.exists[key] = exists
	}
	return exists
}

func (r *reconciler) refuseByFlag(field, format string, args ...any) {
	r.env.Out.AddError(finding.FluxControllerRefuses, r.resource.Identity(), r.resource.Locate(field), fmt.Sprintf(format, args...))
}

// doubtFlag gives the gap of a flag that the verdict depends on, if an older snapshot hides its value.
func (r *reconciler) doubtFlag(name string) {
	if c := r.controller; c.hides(name) {
		r.addGapOnce(finding.Gap{
			Code: finding.Redacted, Subject: install.NewKey(deploymentKind, c.namespace, c.name).Object(), Blocking: true,
			What: "the flag --" + name + " of " + c.name, Why: "this snapshot does not keep its value; take a new one",
		})
	}
}

func (r *reconciler) addGapOnce(gap finding.Gap) {
	isSame := func(other finding.Gap) bool { return other.Subject == gap.Subject && other.What == gap.What }
	if !slices.ContainsFunc(r.env.Out.Gaps, isSame) {
		r.env.Out.AddGap(gap)
	}
}

// checkWatched reports a resource that no controller looks at.
func (r *reconciler) checkWatched() {
	c, key := r.controller, r.resource.Key
	if c.namespace == "" {
		if r.runsFlux() && c.name != operatorController {
			r.addGapOnce(finding.Gap{
				Code: finding.NotRead, Subject: install.NewKey(deploymentKind, bootstrapName, c.name).Object(),
				What: "the flags of " + c.name, Why: "its Deployment was not found, so it is taken to have no limits for tenants",
			})
		}
		return
	}
	if all, err := strconv.ParseBool(c.flag("watch-all-namespaces")); err == nil && !all && key.Namespace != c.namespace {
		r.refuseByFlag("metadata.namespace", "%s watches only namespace %s (--watch-all-namespaces=false), so nothing reconciles it",
			c.name, c.namespace)
	}
	if r.isSelectedBy(c) {
		return
	}
	for _, deployment := range r.env.Cluster.All(deploymentKind, c.namespace) {
		if shard := controllerOf(deployment, c.name, c.namespace); strings.Contains(deployment.Name, c.name) && r.isSelectedBy(shard) {
			r.controller = shard
			return
		}
	}
	r.refuseByFlag("metadata.labels", "its labels match the --watch-label-selector of no %s, so nothing reconciles it", c.name)
}

func (r *reconciler) isSelectedBy(c *controller) bool {
	own := labels.Set{}
	for key, value := range gjson.GetBytes(r.resource.JSON, "metadata.labels").Map() {
		own[key] = value.Str
	}
	selector, err := labels.Parse(c.flag("watch-label-selector"))
	return err != nil || selector.Matches(own)
}

// checkAccess reports a source that the controller's flags keep the resource from. The rest is checked all the same.
func (r *reconciler) checkAccess(field string, source install.Key) {
	c := r.controller
	if source.Namespace != r.resource.Key.Namespace {
		if r.doubtFlag("no-cross-namespace-refs"); c.isOn("no-cross-namespace-refs") {
			r.refuseByFlag(field, "it refers to %s in another namespace, and %s runs with --no-cross-namespace-refs", source, c.name)
			r.env.Out.LastFinding().Advice = "Create the source in namespace " + r.resource.Key.Namespace + ", and refer to that one."
		}
	}
	if source.Kind == "ExternalArtifact" && c.lacksGate("ExternalArtifact") {
		r.refuseByFlag(field, "it refers to %s, and %s runs without --feature-gates=ExternalArtifact=true", source, c.name)
	}
}

// ownAccounts come with Flux, and may do everything. The last is that of Azure's extension.
var ownAccounts = []string{kustomizeController, helmController, operatorController, "flux-applier"}

// identity is the account that the controller impersonates, or else its own, which is an administrator.
func (r *reconciler) identity(written string) install.Identity {
	if written == "" {
		r.doubtFlag("default-service-account")
	}
	namespace := cmp.Or(r.resource.Key.Namespace, "default")
	name := cmp.Or(written, r.controller.flag("default-service-account"))
	if name == "" {
		return install.Identity{}
	}
	if account := install.CoreKey("ServiceAccount", namespace, name); !r.env.Cluster.Has(account) {
		withFlux := namespace == cmp.Or(r.controller.namespace, bootstrapName) || name == "flux-applier"
		if withFlux && slices.Contains(ownAccounts, name) && !r.runsFlux() {
			return install.Identity{}
		}
		r.resource.Await(account)
	}
	return install.ServiceAccount(namespace, name)
}
