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
	"github.com/willrun/willrun/internal/cluster/redact"
)

// kindPatterns returns the patterns of a kind that a policy names.
func kindPatterns(group, kind string) []string {
	switch {
	case group == "*" && kind == "*":
		return []string{"*"}
	case group == "*":
		return []string{kind, kind + ".*"}
	case group == "" && kind == "*":
		return nil
	}
	return []string{schema.GroupKind{Group: group, Kind: kind}.String()}
}

// readKinds wants the kinds that a policy names. A policy on every kind is no reason to copy every custom resource.
func (w *wanted) readKinds(patterns []string) {
	namesNoKind := func(pattern string) bool { return pattern == "*" || pattern == "" }
	w.read = append(w.read, slices.DeleteFunc(slices.Clone(patterns), namesNoKind)...)
}

func (w *wanted) forGatekeeper(c *cluster.Cluster) {
	code := map[string]string{}
	for _, template := range documents(c, schema.GroupKind{Group: "templates.gatekeeper.sh", Kind: "ConstraintTemplate"}) {
		code[template.Get("spec.crd.spec.names.kind").Str] = template.Get("spec.targets").Raw
	}
	for _, kind := range c.Kinds() {
		if !cluster.IsPolicyGroup(kind.Group) {
			continue
		}
		for _, policy := range documents(c, kind) {
			matched := matchedKinds(policy)
			w.readKinds(matched)
			for _, synced := range slices.Concat(policy.Get("spec.sync.syncOnly").Array(), policy.Get("spec.gvks").Array()) {
				w.readKinds(kindPatterns(synced.Get("group").Str, synced.Get("kind").Str))
			}
			if len(policy.Get("spec.match.kinds").Array()) == 0 {
				matched = []string{"*"}
			}
			if kind.Group == "constraints.gatekeeper.sh" {
				w.addPolicy(matched, code[kind.Kind]+policy.Get("spec.parameters").Raw)
			}
		}
	}
}

func matchedKinds(policy gjson.Result) (patterns []string) {
	for _, match := range policy.Get("spec.match.kinds").Array() {
		groups := match.Get("apiGroups").Array()
		if len(groups) == 0 {
			groups = []gjson.Result{gjson.Parse(`"*"`)}
		}
		for _, group := range groups {
			for _, matched := range match.Get("kinds").Array() {
				patterns = append(patterns, kindPatterns(group.Str, matched.Str)...)
			}
		}
	}
	return patterns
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
			paramKind := policy.Get("spec.paramKind")
			parameters := schema.FromAPIVersionAndKind(paramKind.Get("apiVersion").Str, paramKind.Get("kind").Str).GroupKind()
			kinds := kindPatterns(parameters.Group, parameters.Kind)
			takesConfigMaps[policy.Get("metadata.name").Str] = parameters == schema.GroupKind{Kind: "ConfigMap"}
			for _, rule := range policy.Get("spec.matchConstraints.resourceRules").Array() {
				kinds = append(kinds, kindsOfRule(c, rule)...)
			}
			w.readKinds(kinds)
			w.addPolicy(kinds, policy.Get("spec.[matchConditions,variables,validations,mutations].#.#.expression").Raw)
		}
		for _, binding := range documents(c, schema.GroupKind{Group: group, Kind: kind + "Binding"}) {
			if takesConfigMaps[binding.Get("spec.policyName").Str] {
				w.keepParameters(binding.Get("spec.paramRef"))
			}
		}
	}
}

func kindsOfRule(c *cluster.Cluster, rule gjson.Result) (kinds []string) {
	for _, group := range rule.Get("apiGroups").Array() {
		for _, resource := range rule.Get("resources").Array() {
			for _, api := range c.Discovered {
				wholeGroup := group.Str == api.Group && resource.Str == "*"
				named := resource.Str == api.Resource && (group.Str == api.Group || group.Str == "*")
				if wholeGroup || named {
					kinds = append(kinds, api.GroupKind().String())
				}
			}
		}
	}
	return kinds
}

func (w *wanted) keepParameters(reference gjson.Result) {
	namespace := reference.Get("namespace").Str
	if name := reference.Get("name").Str; name != "" {
		w.keepData("an admission policy", cmp.Or(namespace, "*")+"/"+name, "*")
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
			w.keepData("Flux", release.Get("metadata.namespace").Str+"/"+from.Get("name").Str, key)
		}
	}
	for _, kustomization := range documents(c, schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}) {
		for _, from := range kustomization.Get(`spec.postBuild.substituteFrom.#(kind=="ConfigMap")#`).Array() {
			w.keepData("Flux", kustomization.Get("metadata.namespace").Str+"/"+from.Get("name").Str, "*")
		}
	}
}

// ClusterAnnotations says that some annotations of Argo CD's cluster Secrets are read.
func ClusterAnnotations(keys []string) redact.Read {
	return redact.Read{
		By: "an ApplicationSet", Kinds: []string{"Secret"}, Label: "argocd.argoproj.io/secret-type=cluster",
		Fields: redact.Entries("ObjectMeta.annotations", keys),
	}
}

func (w *wanted) forApplicationSets(c *cluster.Cluster) {
	var keys []string
	for _, set := range documents(c, schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}) {
		keys = append(keys, redact.AnnotationsInTemplate(set.Get("spec").Raw)...)
	}
	w.Reads = append(w.Reads, ClusterAnnotations(keys))
}
