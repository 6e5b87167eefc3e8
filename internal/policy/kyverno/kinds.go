// Package kyverno answers for Kyverno's webhooks. Kyverno's engine cannot be linked without a `replace` line, so the
// rules are evaluated by the user's own `kyverno` command, many objects to a call. What the admission controller
// does around its engine, and the command does not, is done here: settings, failure actions and old objects.
package kyverno

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

const (
	classicGroup  = "kyverno.io"
	celGroup      = "policies.kyverno.io"
	exceptionKind = "PolicyException"
)

// policyKinds are in the order in which Kyverno's webhooks mutate.
var policyKinds = []schema.GroupKind{
	{Group: classicGroup, Kind: "ClusterPolicy"}, {Group: classicGroup, Kind: "Policy"},
	{Group: celGroup, Kind: "MutatingPolicy"}, {Group: celGroup, Kind: "NamespacedMutatingPolicy"},
	{Group: celGroup, Kind: "ValidatingPolicy"}, {Group: celGroup, Kind: "NamespacedValidatingPolicy"},
	{Group: celGroup, Kind: "ImageValidatingPolicy"}, {Group: celGroup, Kind: "NamespacedImageValidatingPolicy"},
	{Group: celGroup, Kind: "GeneratingPolicy"}, {Group: celGroup, Kind: "NamespacedGeneratingPolicy"},
}

// IsPolicy reports whether a kind is one of Kyverno's policies that act at admission.
func IsPolicy(kind schema.GroupKind) bool { return slices.Contains(policyKinds, kind) }

// Owns reports whether a kind is such a policy, or an exception to one.
func Owns(kind schema.GroupKind) bool {
	return IsPolicy(kind) || kind.Kind == exceptionKind && (kind.Group == classicGroup || kind.Group == celGroup)
}

// HasPolicies reports whether a cluster holds any policy.
func HasPolicies(c *cluster.Cluster) bool { return slices.ContainsFunc(policyKinds, c.Has) }

func isNamespaced(kind string) bool {
	return kind == "Policy" || kind == exceptionKind || strings.HasPrefix(kind, "Namespaced")
}

// ImpliedAPI gives one of Kyverno's kinds, where a snapshot shows that Kyverno runs and lacks its CRDs.
func ImpliedAPI(c *cluster.Cluster, kind schema.GroupVersionKind) (kube.API, bool) {
	if !Owns(kind.GroupKind()) || c.Discovered != nil || c.Definition(kind.GroupKind()) != nil || !slices.ContainsFunc(c.Kinds(), Owns) {
		return kube.API{}, false
	}
	resource := strings.Replace(strings.ToLower(kind.Kind)+"s", "policys", "policies", 1)
	return kube.API{GroupVersionKind: kind, Resource: resource, Namespaced: isNamespaced(kind.Kind)}, true
}

// webhookKinds gives, by the start of a webhook's name, the kinds of the policies that it enforces.
var webhookKinds = map[string][]string{
	"validate": {"ClusterPolicy", "Policy"}, "mutate": {"ClusterPolicy", "Policy"},
	"vpol.validate": {"ValidatingPolicy"}, "nvpol.validate": {"NamespacedValidatingPolicy"},
	"mpol.validate": {"MutatingPolicy"}, "nmpol.validate": {"NamespacedMutatingPolicy"},
	"gpol.validate": {"GeneratingPolicy"}, "ngpol.validate": {"NamespacedGeneratingPolicy"},
	"ivpol.validate": {"ImageValidatingPolicy", "NamespacedImageValidatingPolicy"},
	"ivpol.mutate":   {"ImageValidatingPolicy", "NamespacedImageValidatingPolicy"},
}

const webhookDomain = ".kyverno.svc"

// MutatingConfiguration holds Kyverno's mutating webhooks. They are called in the order of that name, and again after a later change.
const MutatingConfiguration = "kyverno-resource-mutating-webhook-cfg"

func kindsBehind(webhook string) []string {
	if start, _, isKyvernos := strings.Cut(webhook, webhookDomain); isKyvernos {
		return webhookKinds[start]
	}
	return nil
}

// IsWebhook reports whether a webhook is one through which Kyverno judges other objects than its own.
func IsWebhook(name string) bool { return kindsBehind(name) != nil }
