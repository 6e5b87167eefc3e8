package snapshot

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
)

// readKind wants a kind that a policy names. A policy on every kind is no reason to copy every custom resource,
// whose secrets can be anywhere.
func (w *wanted) readKind(group, kind string) {
	switch {
	case group == "*" && kind == "*":
	case group == "*":
		w.read = append(w.read, kind, kind+".*")
	case group != "" || kind != "*":
		w.read = append(w.read, schema.GroupKind{Group: group, Kind: kind}.String())
	}
}

func (w *wanted) forGatekeeper(c *cluster.Cluster) {
	for _, kind := range c.Kinds() {
		if !cluster.IsPolicyGroup(kind.Group) {
			continue
		}
		for _, policy := range documents(c, kind) {
			for _, match := range policy.Get("spec.match.kinds").Array() {
				groups := match.Get("apiGroups").Array()
				if len(groups) == 0 {
					groups = []gjson.Result{gjson.Parse(`"*"`)}
				}
				for _, group := range groups {
					for _, matched := range match.Get("kinds").Array() {
						w.readKind(group.Str, matched.Str)
					}
				}
			}
			for _, synced := range slices.Concat(policy.Get("spec.sync.syncOnly").Array(), policy.Get("spec.gvks").Array()) {
				w.readKind(synced.Get("group").Str, synced.Get("kind").Str)
			}
		}
	}
}

// parameterSelector picks ConfigMaps by label, in one namespace or in any.
type parameterSelector struct {
	namespace string
	labels    labels.Selector
}

func (p parameterSelector) selects(object metav1.Object) bool {
	return (p.namespace == "" || p.namespace == object.GetNamespace()) && p.labels.Matches(labels.Set(object.GetLabels()))
}

func (w *wanted) forAdmissionPolicies(c *cluster.Cluster) {
	const group = "admissionregistration.k8s.io"
	for _, kind := range []string{"ValidatingAdmissionPolicy", "MutatingAdmissionPolicy"} {
		takesConfigMaps := map[string]bool{}
		for _, policy := range documents(c, schema.GroupKind{Group: group, Kind: kind}) {
			parameters := schema.FromAPIVersionAndKind(policy.Get("spec.paramKind.apiVersion").Str, policy.Get("spec.paramKind.kind").Str).GroupKind()
			w.readKind(parameters.Group, parameters.Kind)
			takesConfigMaps[policy.Get("metadata.name").Str] = parameters == schema.GroupKind{Kind: "ConfigMap"}
			for _, rule := range policy.Get("spec.matchConstraints.resourceRules").Array() {
				w.readResources(c, rule)
			}
		}
		for _, binding := range documents(c, schema.GroupKind{Group: group, Kind: kind + "Binding"}) {
			if takesConfigMaps[binding.Get("spec.policyName").Str] {
				w.keepParameters(binding.Get("spec.paramRef"))
			}
		}
	}
}

func (w *wanted) readResources(c *cluster.Cluster, rule gjson.Result) {
	for _, group := range rule.Get("apiGroups").Array() {
		for _, resource := range rule.Get("resources").Array() {
			for _, api := range c.Discovered {
				if group.Str == api.Group && resource.Str == "*" || resource.Str == api.Resource && (group.Str == api.Group || group.Str == "*") {
					w.readKind(api.Group, api.Kind)
				}
			}
		}
	}
}

func (w *wanted) keepParameters(reference gjson.Result) {
	namespace := reference.Get("namespace").Str
	if name := reference.Get("name").Str; name != "" {
		w.configMaps = append(w.configMaps, cmp.Or(namespace, "*")+"/"+name+"/*")
		return
	}
	var written metav1.LabelSelector
	if json.Unmarshal([]byte(reference.Get("selector").Raw), &written) != nil {
		return
	}
	if selector, err := metav1.LabelSelectorAsSelector(&written); err == nil {
		w.selected = append(w.selected, parameterSelector{namespace, selector})
	}
}

// forFlux keeps the ConfigMaps from which the cluster's Flux resources take values and variables.
func (w *wanted) forFlux(c *cluster.Cluster) {
	for _, release := range documents(c, schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}) {
		for _, from := range release.Get(`spec.valuesFrom.#(kind=="ConfigMap")#`).Array() {
			key := cmp.Or(from.Get("valuesKey").Str, "values.yaml")
			w.configMaps = append(w.configMaps, release.Get("metadata.namespace").Str+"/"+from.Get("name").Str+"/"+key)
		}
	}
	for _, kustomization := range documents(c, schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}) {
		for _, from := range kustomization.Get(`spec.postBuild.substituteFrom.#(kind=="ConfigMap")#`).Array() {
			w.configMaps = append(w.configMaps, kustomization.Get("metadata.namespace").Str+"/"+from.Get("name").Str+"/*")
		}
	}
}
