package gatekeeper

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"

	clienterrors "github.com/open-policy-agent/frameworks/constraint/pkg/client/errors"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/mutation/match"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/target"
	"github.com/open-policy-agent/gatekeeper/v3/pkg/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/policy/azure"
)

// The actions of a constraint.
const (
	Deny   = string(util.Deny)
	Warn   = string(util.Warn)
	DryRun = string(util.Dryrun)
)

// Constraint is one of Gatekeeper's constraints.
type Constraint struct {
	Kind, Name string
	// Azure is set if Azure Policy manages the constraint.
	Azure *AzureOrigin

	object *unstructured.Unstructured
	// match is empty if it cannot be read. The constraint is then refused when it is loaded.
	match match.Match
	// actions are those at each enforcement point.
	actions map[string][]string
}

// AzureOrigin holds the ids of what an Azure-managed constraint was made from.
type AzureOrigin struct {
	Assignment string
	Initiative string
	// Reference is the definition's name within the initiative.
	Reference  string
	Definition string
}

func (o *AzureOrigin) String() string {
	text := "Azure Policy assignment " + path.Base(o.Assignment)
	if o.Definition != "" {
		text += ", definition " + path.Base(o.Definition)
	}
	if o.Initiative != "" {
		text += " of initiative " + path.Base(o.Initiative)
	}
	return text
}

func newConstraint(object *unstructured.Unstructured) *Constraint {
	c := &Constraint{Kind: object.GetKind(), Name: object.GetName(), object: object, actions: map[string][]string{}}
	if written, err := manifest.FromContent(object.Object, manifest.Source{}); err == nil {
		if origin, _ := azure.OriginOf(written); origin.Assignment != "" {
			c.Azure = new(AzureOrigin(origin))
		}
	}
	criteria, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "match")
	if kube.ConvertJSON(criteria, &c.match) != nil {
		c.match = match.Match{}
	}
	action, err := util.GetEnforcementAction(object.Object)
	for _, point := range []string{util.WebhookEnforcementPoint, util.AuditEnforcementPoint, util.VAPEnforcementPoint} {
		c.actions[point] = []string{string(action)}
		if action == util.Scoped {
			c.actions[point], err = util.ScopedActionForEP(point, object)
		}
		if err != nil || action == util.Unrecognized {
			// It cannot be loaded either, so it shows as a gap.
			c.actions[point] = []string{Deny}
		}
	}
	return c
}

func (c *Constraint) String() string { return c.Kind + "/" + c.Name }

// AuditAction is the constraint's action in an audit, or "" if it is scoped to other enforcement points.
func (c *Constraint) AuditAction() string { return c.action(util.AuditEnforcementPoint) }

// action is the strongest of the constraint's actions at the points, or "".
func (c *Constraint) action(points ...string) string {
	for _, action := range []string{Deny, Warn, DryRun} {
		for _, point := range points {
			if slices.Contains(c.actions[point], action) {
				return action
			}
		}
	}
	return ""
}

// matches follows target.Matcher, but takes objects that are already decoded. Gatekeeper counts its error
// as a violation.
func (c *Constraint) matches(s *subject) (bool, error) {
	for _, object := range s.objects {
		matched, err := match.Matches(&c.match, &match.Matchable{Object: object, Namespace: s.namespace, Source: s.source})
		if err != nil {
			return false, fmt.Errorf("%w: %w: %v :%w", clienterrors.ErrAutoreject, target.ErrMatching, object.GetName(), err)
		}
		if matched {
			return true, nil
		}
	}
	return false, nil
}

// matchesKind reports whether any object of the kind could match.
func (c *Constraint) matchesKind(kind schema.GroupKind) bool {
	probe := &metav1.PartialObjectMetadata{}
	probe.SetGroupVersionKind(kind.WithVersion("v1"))
	matched, err := match.Matches(&match.Match{Kinds: c.match.Kinds}, &match.Matchable{Object: probe})
	return matched || err != nil
}

var looksLikeVersion = regexp.MustCompile(`(^|/)v\d+((alpha|beta)\d+)?$|^core$`)

// whyNoKindMatches explains a match whose kinds cannot exist, such as pods, or Deployment in the core group. It is ""
// if any can.
func (c *Constraint) whyNoKindMatches() string {
	why := ""
	for _, selector := range c.match.Kinds {
		if len(selector.APIGroups) == 0 || len(selector.Kinds) == 0 {
			return ""
		}
		for _, group := range selector.APIGroups {
			for _, kind := range selector.Kinds {
				isGroup := !looksLikeVersion.MatchString(group)
				mayExist := kind == "*" || !kube.IsBuiltInGroup(group) ||
					len(kube.BuiltInVersions(schema.GroupKind{Group: group, Kind: kind})) > 0
				if isGroup && mayExist {
					return ""
				}
				why = cmp.Or(why, fmt.Sprintf("it matches no stored object: there is no kind %s in the API group %q", kind, group))
			}
		}
	}
	return why
}

func (c *Constraint) gap(action string, why any) finding.Gap {
	return finding.Gap{
		Code: finding.PolicyNotEvaluated, Subject: finding.Object{Kind: c.Kind, Name: c.Name},
		What: "Gatekeeper constraint " + c.String(), Why: fmt.Sprint(why), Blocking: action == Deny,
	}
}
