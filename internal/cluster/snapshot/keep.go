package snapshot

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Needs is what a snapshot must keep for profiles and for the configuration.
type Needs struct {
	// Kinds are patterns of custom kinds, as KIND.GROUP.
	Kinds []string
	Reads []redact.Read
	// Excerpts are the dotted paths to keep of documents in ConfigMaps, by a pattern of NAME/KEY.
	Excerpts map[string][]string
	// Of, unless it is nil, gives what depends on the cluster: more reads, and annotations for some objects.
	Of func(*cluster.Cluster) ([]redact.Read, map[finding.Object]map[string]string)
	// Parts, unless it is nil, gives the fields of a custom resource that shape its pods.
	Parts func(*unstructured.Unstructured) map[string]redact.Part
}

// unneeded are the built-in kinds that are many, change all the time, and that no input installs.
var unneeded = []string{
	"ComponentStatus", "Event.events.k8s.io", "Lease*.coordination.k8s.io", "ControllerRevision.apps", "IPAddress.networking.k8s.io",
	"*Request.certificates.k8s.io", "StorageVersion*",
}

// alwaysKept are the custom kinds that show an autoscaler, or say what Flux or Argo CD deploys and from where.
var alwaysKept = []string{
	"NodePool.karpenter.sh", "Provisioner.karpenter.sh", "*.source.toolkit.fluxcd.io", "ResourceSet.fluxcd.controlplane.io",
	"Kustomization.kustomize.toolkit.fluxcd.io", "HelmRelease.helm.toolkit.fluxcd.io",
	"ApplicationSet.argoproj.io", "Application.argoproj.io", "AppProject.argoproj.io",
}

// shared are the namespaced kinds through which other namespaces bear on a pod.
var shared = []string{
	"Pod", "PersistentVolumeClaim", "Service", "Endpoints", "EndpointSlice.discovery.k8s.io", "PodDisruptionBudget.policy",
	"CSIStorageCapacity.storage.k8s.io", "ResourceClaim.resource.k8s.io",
	"NetworkPolicy.*", "CiliumNetworkPolicy.cilium.io", "NetworkSet.*projectcalico.org", "IPAddressPool.metallb.io",
	"Ingress.networking.k8s.io", "Gateway.gateway.networking.k8s.io", "ReferenceGrant.gateway.networking.k8s.io",
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// wanted is what one capture takes, and what it leaves unredacted.
type wanted struct {
	Needs
	// read are the patterns of the kinds that the cluster's policies read, in any namespace.
	read []string
	// table is Reads, once they are all known.
	table    redact.Table
	policies []policy
	// selected are the label selectors of ConfigMaps that are policies' parameters.
	selected []parameterSelector
	// annotations are those of Needs.Of.
	annotations map[finding.Object]map[string]string
	// revisions are those of the Deployments, by UID.
	revisions map[types.UID]string
}

func whatIsWanted(ctx context.Context, client *live.Client, options Options) (*wanted, error) {
	w := &wanted{Needs: options.Needs}
	w.Kinds, w.Reads = slices.Concat(w.Kinds, alwaysKept), slices.Clone(w.Reads)
	for _, name := range options.Include {
		before := len(w.Kinds)
		for _, api := range client.Listable() {
			if isNamed(api, name) {
				w.Kinds = append(w.Kinds, api.GroupKind().String())
			}
		}
		if len(w.Kinds) == before {
			return nil, fmt.Errorf("--include %s: the cluster serves no such kind; `kubectl api-resources` lists them", name)
		}
	}
	c := client.Source(ctx).Cluster()
	c.FallBackTo(options.Namespace)
	w.forGatekeeper(c)
	w.forAdmissionPolicies(c)
	w.forFlux(c)
	w.forApplicationSets(c)
	if options.PolicyNeeds != nil {
		w.forKyverno(c, options.PolicyNeeds(c))
	}
	if w.Of != nil {
		var reads []redact.Read
		reads, w.annotations = w.Of(c)
		w.Reads = append(w.Reads, reads...)
	}
	w.table, w.revisions = redact.Compile(w.Reads...), revisionsOf(c)
	return w, c.Err()
}

func isNamed(api kube.API, name string) bool {
	spellings := []string{api.Kind, api.Resource, api.Kind + "." + api.Group, api.Resource + "." + api.Group}
	return slices.ContainsFunc(spellings, func(spelling string) bool {
		return matchesAny([]string{strings.ToLower(name)}, strings.ToLower(spelling))
	})
}

// kind reports whether a check needs a kind. Any other that says what someone wants is taken for its status, where that is allowed.
func (w *wanted) kind(api kube.API) bool {
	name := api.GroupKind().String()
	return kube.IsBuiltInGroup(api.Group) && !matchesAny(unneeded, name) || cluster.HoldsRules(api.GroupKind()) ||
		matchesAny(w.Kinds, name) || matchesAny(w.read, name)
}

func (w *wanted) acrossNamespaces(api kube.API) bool {
	return matchesAny(shared, api.GroupKind().String()) || cluster.HoldsRules(api.GroupKind())
}

// What is read of some objects, which neither their kind nor their name tells from others.
var (
	parameterData = redact.Compile(redact.Read{By: "an admission policy", Fields: []string{"ConfigMap.data"}})
	assignment    = redact.Compile(redact.Read{By: "Gatekeeper", Fields: []string{".spec.parameters"}})
)

func (w *wanted) keep(object *unstructured.Unstructured) redact.Keep {
	kind := object.GroupVersionKind().GroupKind()
	keep := redact.Keep{Table: w.table, Policies: w.judging(kind), AsWritten: onlyValidates(object)}
	if w.Parts != nil {
		keep.Parts = w.Parts(object)
	}
	isSelected := func(selector parameterSelector) bool { return selector.selects(object) }
	switch {
	case kind == schema.GroupKind{Kind: "ConfigMap"} && slices.ContainsFunc(w.selected, isSelected):
		keep.Table = slices.Concat(parameterData, w.table)
	case kind.Group == "mutations.gatekeeper.sh" && !assignsFreeText(object):
		keep.Table = slices.Concat(assignment, w.table)
	}
	return keep
}

// keepData keeps some keys of the ConfigMaps that match NAMESPACE/NAME.
func (w *wanted) keepData(by, object string, keys ...string) {
	fields := redact.Entries("ConfigMap.data", keys)
	w.Reads = append(w.Reads, redact.Read{By: by, Kinds: []string{"ConfigMap"}, Object: object, Fields: fields})
}

// documents returns the objects of a kind as JSON, since their fields are read by path.
func documents(c *cluster.Cluster, kind schema.GroupKind) (all []gjson.Result) {
	for _, object := range c.List(kind, "") {
		if content, err := kube.ToUnstructured(object); err == nil {
			text, _ := content.MarshalJSON()
			all = append(all, gjson.ParseBytes(text))
		}
	}
	return all
}
