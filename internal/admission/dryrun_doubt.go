package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	psa "k8s.io/pod-security-admission/api"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/policy/kyverno"
)

// A dry run sees the cluster as it is, without what the input and --assume change before the request is made.
// This file says when that makes its answer worthless or doubtful.

var (
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	accountKind    = schema.GroupKind{Kind: "ServiceAccount"}
)

// obstacle says why a dry run would tell nothing, or "".
func (d *dryRun) obstacle() string {
	object := d.request.Object
	if why := d.notYet(namespaceKind, "", object.GetNamespace()); why != "" {
		return why
	} else if !d.isPod {
		return d.altered(func(kind schema.GroupKind) bool { return kind == definitionKind })
	}
	account := cmp.Or(object.(*corev1.Pod).Spec.ServiceAccountName, "default")
	return cmp.Or(d.notYet(accountKind, object.GetNamespace(), account), d.altered(shapesPods))
}

func (d *dryRun) notYet(kind schema.GroupKind, namespace, name string) string {
	if name == "" || d.cluster.Stored(kind, namespace, name) != nil || d.cluster.Unlisted(kind, namespace) != "" {
		return ""
	}
	return finding.Object{Kind: kind.Kind, Namespace: namespace, Name: name}.String() + " does not exist yet"
}

// doubtAbout says why a webhook or rule may answer the real request otherwise, or "".
func (d *dryRun) doubtAbout(check serverCheck) string {
	source := kube.KindOf(check.source)
	for _, alteration := range d.cluster.Altered(func(kind schema.GroupKind) bool { return kind == source }) {
		if alteration.Name == check.source.GetName() {
			return describeAlteration(alteration)
		}
	}
	return d.altered(func(kind schema.GroupKind) bool {
		return kind == namespaceKind || kyverno.Owns(kind) || slices.ContainsFunc(unevaluatedEngines, func(engine unevaluatedEngine) bool {
			return engine.group == kind.Group && !kube.IsBuiltInGroup(kind.Group)
		})
	})
}

// doubtAboutOwnRefusal says why the API server itself may not refuse the real request for an object that is no pod, or "".
// byAdmission is the doubt about any refusal by admission.
func (d *dryRun) doubtAboutOwnRefusal(message, byAdmission string) string {
	kind := d.request.API.GroupKind()
	switch {
	case kind.Group == rbacv1.GroupName:
		return "the installer may have more rights than you, and the input's roles do not exist yet"
	case takenMessage.MatchString(message):
		return d.altered(func(other schema.GroupKind) bool { return other == kind })
	case kind.Kind == "PersistentVolumeClaim":
		return cmp.Or(byAdmission, d.altered(func(other schema.GroupKind) bool { return other.Kind == "StorageClass" }))
	case strings.Contains(message, " is invalid: "):
		// Only a mutation comes before validation.
		return d.altered(func(other schema.GroupKind) bool { return strings.HasPrefix(other.Kind, "Mutating") })
	}
	return byAdmission
}

// evaluatesRuleBehind reports whether a refusal comes from a rule that was evaluated here too, as the input leaves it.
func (d *dryRun) evaluatesRuleBehind(message string) bool {
	if match := webhookMessage.FindStringSubmatch(message); match != nil {
		return d.coveredByEngine(schema.GroupKind{}, match[1]+match[2])
	}
	if strings.Contains(message, "violates PodSecurity") {
		// Without the label, the level is the one in the server's own configuration.
		namespace := d.cluster.Get(namespaceKind, "", d.request.Object.GetNamespace())
		return namespace != nil && namespace.GetLabels()[psa.EnforceLevelLabel] != ""
	}
	bySCC := strings.Contains(message, "any security context constraint") && d.hasConstraints()
	return bySCC || strings.Contains(message, "ValidatingAdmissionPolicy '")
}

// altered describes the first object of some kinds that bears on the request and that the real server has otherwise.
func (d *dryRun) altered(kinds func(schema.GroupKind) bool) string {
	for _, alteration := range d.cluster.Altered(kinds) {
		if d.bearsOnRequest(alteration) {
			return describeAlteration(alteration)
		}
	}
	return ""
}

func (d *dryRun) bearsOnRequest(alteration cluster.Alteration) bool {
	namespace := d.request.Object.GetNamespace()
	var spec corev1.PodSpec
	if pod, isPod := d.request.Object.(*corev1.Pod); isPod {
		spec = pod.Spec
	}
	switch alteration.Kind.Kind {
	case "Namespace":
		return alteration.Name == namespace
	case definitionKind.Kind:
		return alteration.Name == d.request.API.Resource+"."+d.request.API.Group
	case "Service":
		return !alteration.Added
	case "LimitRange", "Role", "RoleBinding":
		return alteration.Namespace == namespace
	case "ServiceAccount":
		// An account that exists has been given its secrets by the cluster, so it always differs from the input's.
		return alteration.Added && alteration.Namespace == namespace && alteration.Name == spec.ServiceAccountName
	case "PriorityClass":
		return spec.PriorityClassName == "" || spec.PriorityClassName == alteration.Name
	case "RuntimeClass":
		return spec.RuntimeClassName != nil && *spec.RuntimeClassName == alteration.Name
	}
	return true
}

func describeAlteration(alteration cluster.Alteration) string {
	object := finding.Object{Kind: alteration.Kind.Kind, Namespace: alteration.Namespace, Name: alteration.Name}
	if alteration.Added {
		return fmt.Sprintf("%s does not exist yet", object)
	}
	return fmt.Sprintf("%s is about to change", object)
}

// shapesPods reports whether admission changes pods by objects of the kind, in ways that are evaluated here.
func shapesPods(kind schema.GroupKind) bool {
	if !kube.IsBuiltInGroup(kind.Group) {
		return kind.Group == "mutations.gatekeeper.sh"
	}
	setsDefaults := slices.Contains([]string{"LimitRange", "PriorityClass", "RuntimeClass"}, kind.Kind)
	return setsDefaults || strings.HasPrefix(kind.Kind, "MutatingAdmissionPolicy")
}

// bearsOnAdmission reports whether objects of the kind can turn a refusal into an admission, or the other way.
// Roles do, since they grant OpenShift's constraints and PodSecurityPolicies. A ConfigMap as a policy's parameter does
// too, but nearly every input changes one.
func bearsOnAdmission(kind schema.GroupKind) bool {
	return shapesPods(kind) || cluster.HoldsRules(kind) || kind == namespaceKind || kind == accountKind || kind.Group == rbacv1.GroupName
}
