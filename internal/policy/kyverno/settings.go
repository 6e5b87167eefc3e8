package kyverno

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
)

// SettingKeys are the keys of Kyverno's ConfigMap that decide which requests it judges, and how.
var SettingKeys = []string{
	"resourceFilters", "excludeGroups", "excludeUsernames", "excludeRoles", "excludeClusterRoles", "webhooks", "matchConditions",
	"defaultRegistry",
}

// settings are how Kyverno is installed.
type settings struct {
	namespace string
	// known is false if its ConfigMap was not found.
	known   bool
	data    map[string]string
	filters []resourceFilter
	// selectors and conditions are its webhooks'.
	namespaceSelector, objectSelector *metav1.LabelSelector
	conditions                        conditions
	// controllerKnown is false if its Deployment was not found. Every exception then counts.
	controllerKnown    bool
	exceptionsEnabled  bool
	exceptionNamespace string
}

type resourceFilter struct {
	kind            kindSelector
	namespace, name string
}

// mainWebhook returns the webhook that the ClusterPolicies share, or failing that any of Kyverno's, or nil.
func mainWebhook(c *cluster.Cluster) (found *registrationv1.ValidatingWebhook, shared bool) {
	for _, configuration := range cluster.List[registrationv1.ValidatingWebhookConfiguration](c, "") {
		for i, webhook := range configuration.Webhooks {
			if webhook.Name == "validate"+webhookDomain+"-fail" || webhook.Name == "validate"+webhookDomain+"-ignore" {
				return &configuration.Webhooks[i], true
			} else if strings.Contains(webhook.Name, webhookDomain) && webhook.ClientConfig.Service != nil {
				found = &configuration.Webhooks[i]
			}
		}
	}
	return found, false
}

// installNamespace returns the namespace that Kyverno runs in.
func installNamespace(c *cluster.Cluster) string {
	if webhook, _ := mainWebhook(c); webhook != nil && webhook.ClientConfig.Service != nil {
		return webhook.ClientConfig.Service.Namespace
	}
	return "kyverno"
}

func readSettings(c *cluster.Cluster) *settings {
	s := &settings{namespace: installNamespace(c), exceptionsEnabled: true, exceptionNamespace: "*"}
	for _, held := range cluster.List[corev1.ConfigMap](c, s.namespace) {
		_, filters := held.Data["resourceFilters"]
		redacted := slices.ContainsFunc(SettingKeys, func(key string) bool { return redact.Is(held.Data[key]) })
		if (filters || held.Name == "kyverno") && !redacted && (!s.known || held.Name == "kyverno") {
			s.known, s.data = true, held.Data
		}
	}
	s.filters = parseFilters(s.data["resourceFilters"])
	var webhooks struct{ NamespaceSelector, ObjectSelector *metav1.LabelSelector }
	var written []registrationv1.MatchCondition
	// Kyverno too goes on without a value that it cannot parse. Before 1.13 the selectors were a list's first item.
	_ = json.Unmarshal([]byte(cmp.Or(gjson.Get(s.data["webhooks"], "0").Raw, s.data["webhooks"])), &webhooks)
	_ = json.Unmarshal([]byte(s.data["matchConditions"]), &written)
	s.namespaceSelector, s.objectSelector = webhooks.NamespaceSelector, webhooks.ObjectSelector
	if webhook, shared := mainWebhook(c); shared {
		// A platform may have added to the selector, as AKS does.
		s.namespaceSelector, s.objectSelector, written = webhook.NamespaceSelector, webhook.ObjectSelector, webhook.MatchConditions
	}
	s.conditions = compileConditions(written)
	s.readFlags(c)
	return s
}

func (s *settings) readFlags(c *cluster.Cluster) {
	for _, deployment := range cluster.List[appsv1.Deployment](c, s.namespace) {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			if container.Name != "kyverno" {
				continue
			}
			s.controllerKnown, s.exceptionsEnabled, s.exceptionNamespace = true, false, ""
			for i, argument := range container.Args {
				switch name, value, assigns := strings.Cut(strings.TrimLeft(argument, "-"), "="); {
				case name == "enablePolicyException":
					s.exceptionsEnabled, _ = strconv.ParseBool(cmp.Or(value, "true"))
				case name == "exceptionNamespace" && assigns:
					s.exceptionNamespace = value
				case name == "exceptionNamespace" && i+1 < len(container.Args):
					s.exceptionNamespace = container.Args[i+1]
				}
			}
		}
	}
}

// refusesException says why Kyverno would not read an exception in a namespace, or "".
func (s *settings) refusesException(classic bool, namespace string) string {
	switch {
	case !s.exceptionsEnabled:
		return "Kyverno runs without --enablePolicyException"
	case s.exceptionNamespace == "" && classic:
		return "Kyverno runs without --exceptionNamespace"
	case s.exceptionNamespace != "" && s.exceptionNamespace != "*" && s.exceptionNamespace != namespace:
		return "Kyverno reads exceptions only in namespace " + s.exceptionNamespace
	}
	return ""
}

var bracketed = regexp.MustCompile(`\[([^\[\]]*)\]`)

// parseFilters follows parseKinds, in Kyverno's pkg/config.
func parseFilters(text string) (filters []resourceFilter) {
	for _, found := range bracketed.FindAllStringSubmatch(text, -1) {
		if parts := strings.Split(found[1], ","); len(parts) <= 3 {
			parts = append(parts, "", "")
			filters = append(filters, resourceFilter{parseKind(parts[0]), parts[1], parts[2]})
		}
	}
	return filters
}

// sees says whether a request reaches Kyverno's policies. Where its settings are not known, a request that those of its
// chart would spare perhaps does.
func (s *settings) sees(ctx context.Context, c *cluster.Cluster, r *request) match {
	if slices.ContainsFunc(s.filters, func(f resourceFilter) bool {
		return f.kind.matches(r.kind) && wildcard(f.namespace, r.namespaceName()) && (r.isNamespace() || wildcard(f.name, r.name))
	}) || s.excludesUser(c, r) {
		return never
	}
	seen := min(r.namespaceMatches(s.namespaceSelector), selects(s.objectSelector, r.labels), s.conditions.hold(ctx, r))
	switch {
	case s.known:
	case r.kind.Kind == "ReplicaSet" && r.userKnown():
		return never // Its Deployment and its pods are judged, whatever the settings.
	case slices.Contains([]string{
		metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease, s.namespace,
	}, r.namespaceName()):
		return min(seen, perhaps)
	}
	return seen
}

// doubt says why sees has answered perhaps.
func (s *settings) doubt(r *request) string {
	switch {
	case r.namespaceMatches(s.namespaceSelector) == perhaps:
		return "its webhook selects namespaces by label, and those of " + r.namespaceName() + " are not known"
	case !s.known:
		return "Kyverno's settings may spare namespace " + r.namespaceName() + ", and its ConfigMap in namespace " + s.namespace +
			" is not known"
	}
	return undecidedCondition
}

const undecidedCondition = "a match condition of its webhook cannot be evaluated"

func (s *settings) excludesUser(c *cluster.Cluster, r *request) (excluded bool) {
	if !r.userKnown() {
		return false
	}
	names := map[string][]string{"excludeUsernames": {r.user.Username}, "excludeGroups": r.user.Groups}
	if s.data["excludeRoles"]+s.data["excludeClusterRoles"] != "" {
		id := identityOf(c, r)
		names["excludeRoles"], names["excludeClusterRoles"] = id.Roles, id.ClusterRoles
	}
	for key, own := range names {
		for entry := range strings.SplitSeq(s.data[key], ",") {
			pattern, includes := strings.CutPrefix(strings.TrimSpace(entry), "!")
			if slices.ContainsFunc(own, func(name string) bool { return wildcard(strings.TrimSpace(pattern), name) }) {
				if includes {
					return false
				}
				excluded = true
			}
		}
	}
	return excluded
}

// policyContext is what reading a policy depends on.
type policyContext struct {
	configMap func(namespace, name string) *corev1.ConfigMap
	// ownRegistry means that Kyverno completes images' names otherwise than the command does.
	ownRegistry bool
}

// withConfigMaps returns a rule with a variable in the place of each ConfigMap of its context whose data is known.
func (s policyContext) withConfigMaps(rule map[string]any, policyNamespace string) map[string]any {
	entries, _ := rule["context"].([]any)
	if len(entries) == 0 {
		return rule
	}
	rule, entries = maps.Clone(rule), slices.Clone(entries)
	for i, entry := range entries {
		written := gjson.ParseBytes(encode(entry))
		namespace, name := configMapOf(written, policyNamespace)
		if name == "" {
			continue
		}
		held := s.configMap(namespace, name)
		// Kyverno would expand what looks like a variable in a variable's value.
		if held == nil || redact.In(encode(held.Data)) || strings.Contains(string(encode(held.Data)), "{{") {
			continue
		}
		value := map[string]any{"data": held.Data, "metadata": map[string]any{"name": name, "namespace": namespace, "labels": held.Labels}}
		entries[i] = map[string]any{"name": written.Get("name").Str, "variable": map[string]any{"value": value}}
	}
	rule["context"] = entries
	return rule
}

// configMapOf returns the ConfigMap that an entry of a context names outright, if it does.
func configMapOf(entry gjson.Result, policyNamespace string) (namespace, name string) {
	reference := entry.Get("configMap")
	if strings.Contains(reference.Raw, "{{") {
		return "", ""
	}
	return cmp.Or(reference.Get("namespace").Str, policyNamespace, metav1.NamespaceDefault), reference.Get("name").Str
}
