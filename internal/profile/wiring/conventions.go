package wiring

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
)

// judgedElsewhere are the groups of installers, policies and routes, which willrun follows by their own rules.
var judgedElsewhere = []string{
	"fluxcd.io", "gatekeeper.sh", "kyverno.io", "kubewarden.io", "jspolicy.com", "gateway.networking.k8s.io", "gateway.networking.x-k8s.io",
	"policy.networking.k8s.io", "karpenter.sh", "helm.cattle.io", "apiextensions.k8s.io", "apiregistration.k8s.io",
}

func inGroups(kind schema.GroupKind, groups []string) bool {
	return slices.ContainsFunc(groups, func(group string) bool { return kind.Group == group || strings.HasSuffix(kind.Group, "."+group) })
}

// isOperated reports whether a kind is a custom one that is left to this package.
func isOperated(kind schema.GroupKind) bool {
	return !kube.IsBuiltInGroup(kind.Group) && !inGroups(kind, judgedElsewhere) &&
		(kind.Group != "argoproj.io" || !strings.HasPrefix(kind.Kind, "App"))
}

var (
	referenceKey = regexp.MustCompile(`(?i)(secret|configmap|serviceaccount)?(key)?(ref|reference|keyselector)s?$`)
	// outputKey is a field below which a Secret or ConfigMap is written, and not read.
	outputKey = regexp.MustCompile(`^(?i:write|publish|output|target|destination|generate|export|created?[A-Z])`)
	// objectName leaves out what a controller fills in first, such as {{name}} or $(params.name).
	objectName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.:-]*[a-z0-9])?$`)
)

var conventionalKinds = map[string]schema.GroupKind{
	"secret": secretKind, "configmap": configMapKind, "serviceaccount": cluster.KindFor[corev1.ServiceAccount](),
}

// conventions follows the fields of a custom resource whose names say that they are references.
func (c *checker) conventions() {
	if isOperated(c.id.GroupKind) {
		c.walk(profile.Match{Value: contentOf(c.object)["spec"], At: profile.Place{"spec"}}, "", false)
	}
}

// walk takes the key that the value stands at, which for a list's item is the list's.
func (c *checker) walk(at profile.Match, key string, isOutput bool) {
	if items, isList := at.Value.([]any); isList {
		for i, item := range items {
			c.walk(profile.Match{Value: item, At: at.At.To(i)}, key, isOutput)
		}
		return
	}
	entries, _ := at.Value.(map[string]any)
	// A whole manifest is for another place or time.
	if entries["apiVersion"] != nil && entries["kind"] != nil && (entries["metadata"] != nil || entries["spec"] != nil) {
		return
	}
	if words := referenceKey.FindStringSubmatch(key); words != nil && !c.declared[at.At.String()] {
		c.convention(at, conventionalKinds[strings.ToLower(words[1])], isOutput)
	}
	for _, inner := range slices.Sorted(maps.Keys(entries)) {
		c.walk(profile.Match{Value: entries[inner], At: at.At.To(inner)}, inner, isOutput || outputKey.MatchString(inner))
	}
}

// convention takes the kind that the field's name implies, which may be none.
func (c *checker) convention(match profile.Match, kind schema.GroupKind, isOutput bool) {
	l := link{pointer: pointerOf(match), at: match.At, severity: finding.Warning}
	if l.name == "" || l.optional || kind.Empty() && l.kind == "" {
		return
	}
	if l.isHidden() {
		c.addGap(finding.Gap{
			Code: finding.Redacted, Subject: c.id.Object(), What: "what " + c.id.String() + " refers to",
			Why: "a snapshot keeps the references only of kinds that have a profile; run this on the live cluster",
		})
		return
	}
	if l.kind != "" {
		kind = c.kindNamed(l.pointer)
	}
	if kind.Empty() || isOutput && holdsData(kind) || !objectName.MatchString(l.name) || !c.aim(&l, kind) {
		return
	}
	if target := c.get(l.target); target != nil {
		c.hasKey(l, target)
	} else {
		c.missing(l)
	}
}

// kindNamed returns the served kind that a pointer means, or none: a controller may have kinds of its own that are no API.
func (c *checker) kindNamed(p pointer) schema.GroupKind {
	groups := []string{c.id.Group, "", "apps", "batch"}
	if p.hasGroup {
		groups = []string{p.group}
	}
	for _, group := range groups {
		if served, _ := c.scope(schema.GroupKind{Group: group, Kind: p.kind}); served {
			return schema.GroupKind{Group: group, Kind: p.kind}
		}
	}
	return schema.GroupKind{}
}
