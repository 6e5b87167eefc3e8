package podgroup

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
)

// Weight says what a finding about a stand-in means for the resource.
type Weight struct {
	// Doubt makes a warning of an error. With IsOpen it is the reason of the gap.
	Doubt string
	// IsOpen means that it is for the operator to meet, so that it is a gap. IsVoid means that it is only about the stand-in.
	IsOpen, IsVoid bool
}

// IsPolicy reports whether a finding is a policy's, which may be about anything in a pod.
func IsPolicy(found finding.Finding) bool {
	return slices.Contains([]finding.Code{
		finding.PodSecurityViolated, finding.GatekeeperDenies, finding.GatekeeperWarns, finding.GatekeeperFailed, finding.KyvernoDenies,
		finding.KyvernoWarns, finding.AdmissionPolicyViolated, finding.MutatingPolicyFailed, finding.AdmissionRefused,
		finding.ConstraintRefuses, finding.PlatformRule,
	}, found.Code)
}

// aboutWritten are the codes that no part of a pod which the operator adds can change.
var aboutWritten = []finding.Code{
	finding.PriorityClassMissing, finding.RuntimeClassMissing, finding.WebhookUnreachable, finding.PodSecurityViolated,
	finding.NodeNotSelected, finding.NoNodeSelected, finding.NodeUnavailable, finding.InsufficientResources, finding.TooManyPods,
	finding.HostPortTaken, finding.NodeRefusesPod, finding.NeedsNewNode, finding.PoolCannotGrow, finding.PreemptsPods,
	finding.NodeRejectsPod, finding.RootWithRunAsNonRoot, finding.CSIDriverMissing,
	"pull-secret-missing", "pull-secret-unusable", "image-not-found", "image-wrong-platform", "memory-limit-too-low", "sysctl-invalid",
}

// Weigh judges a finding about the group's stand-in.
func (g *Group) Weigh(found finding.Finding) Weight {
	w := g.weigh(found)
	namesClass := found.Code == finding.ClaimCannotBind && found.Missing.Object.Kind == "StorageClass"
	switch {
	case g.IsMinor && namesClass && !strings.Contains(g.Doubt, "switched off"):
	case g.IsMinor && !slices.Contains(minorCodes, found.Code):
		w.IsVoid = true
	case !w.IsOpen:
		w.Doubt = cmp.Or(g.Doubt, w.Doubt)
	}
	return w
}

var minorCodes = []finding.Code{
	finding.InsufficientResources, finding.ClaimCannotBind, finding.QuotaExceeded, finding.LimitRangeViolated, finding.PodSecurityViolated,
}

func (g *Group) weigh(found finding.Finding) Weight {
	isMade := found.Missing.Object.Namespace != "" && g.isOwnName(found.Missing.Object.Name) && !g.isExact()
	switch {
	case found.Code == finding.NamespaceMissing || found.Code == finding.NamespaceTerminating || found.Code == finding.NothingChanges:
		return Weight{IsVoid: true}
	case g.Basis != finding.OnInstalledPods && (redact.Is(found.Message) || found.Stage == finding.Schedule && g.IsRedacted()):
		return Weight{IsOpen: true, Doubt: "the snapshot does not keep these fields of the resource; take a new one"}
	case isMade && g.Basis == finding.OnTemplate:
		return Weight{Doubt: "the operator may make " + found.Missing.Object.String()}
	case isMade:
		return Weight{IsVoid: true}
	case found.Code == finding.InvalidField && !g.isExact():
		return g.weighInvalid(found)
	case found.Code == finding.RolloutStuck:
		return Weight{Doubt: "the operator may replace its pods in a way of its own"}
	case found.Code == finding.SidecarOutlivesJob && g.get("spec", "restartPolicy") == nil:
		return Weight{IsVoid: true}
	case g.Basis == finding.OnTemplate, slices.Contains(aboutWritten, found.Code):
		return Weight{}
	case g.Basis == finding.OnInstalledPods && found.Stage != finding.Start && found.Stage != finding.Run:
		return Weight{}
	case IsPolicy(found):
		return Weight{Doubt: "the operator may set what the policy asks for"}
	}
	switch found.Code {
	case finding.TaintNotTolerated, finding.NodesMissed:
		if found.Code == finding.NodesMissed && !found.IsError() && g.borrowsTolerations {
			return Weight{IsVoid: true}
		}
		return g.weighTaint()
	case finding.QuotaNeedsResources, finding.LimitRangeViolated, finding.QuotaExceeded:
		return g.weighAmounts(found)
	case finding.ClaimCannotBind, finding.VolumeUnavailable:
		if c, isOwn := g.claimIn(found.Message); isOwn && !c.class.isSet() && !c.spec.isSet() {
			return Weight{Doubt: "the operator may have a storage class of its own"}
		}
		return Weight{}
	case finding.PodAffinityUnmet, finding.PodAntiAffinity, finding.TopologySpreadUnmet:
		return Weight{Doubt: "the operator chooses the labels of its pods"}
	case finding.ServiceAccountMissing, finding.ConfigMissing, finding.ClaimMissing:
		if found.Code != finding.ConfigMissing && g.part.podSpec.isSet() {
			return Weight{}
		}
		return Weight{Doubt: "the operator may make it"}
	}
	return Weight{IsVoid: true}
}

// leftOut matches the validation of a field that is not set, and that the operator may fill in.
var leftOut = regexp.MustCompile(`Required value|(Invalid|Unsupported) value: (0|""|null):`)

func (g *Group) weighInvalid(found finding.Finding) Weight {
	field := g.fieldOf(found.Field)
	switch {
	case field == "" || hasVariable(found.Message) || leftOut.MatchString(found.Message):
		return Weight{IsVoid: true}
	case strings.Contains(found.Field, ".resources") || strings.Contains(found.Field, ".tolerations"):
		return Weight{}
	case g.Basis != finding.OnTemplate && strings.Contains(strings.ToLower(found.Field), "containers["):
		return Weight{IsVoid: true}
	}
	return Weight{Doubt: "the operator may change the field"}
}

func (g *Group) weighTaint() Weight {
	switch {
	case g.borrowsTolerations && g.part.parent == nil && g.resource.canTolerate:
		return Weight{Doubt: "the resource sets tolerations for each component, and has none that would do"}
	case g.borrowsTolerations && g.part.schema != nil:
		return Weight{IsOpen: true}
	case g.borrowsTolerations:
		return Weight{Doubt: "the CRD does not show whether the resource can set tolerations"}
	case g.kind() == "DaemonSet":
		return Weight{Doubt: "an operator often adds tolerations to the pods of a DaemonSet"}
	}
	for above := g.part.parent; above != nil; above = above.parent {
		if len(above.tolerations()) > 0 && above.hasCount() {
			return Weight{Doubt: "these pods may get the tolerations of " + above.path.String()}
		}
	}
	return Weight{}
}

func (g *Group) weighAmounts(found finding.Finding) Weight {
	_, isClaims := g.claimIn(found.Message)
	isSet := slices.ContainsFunc(g.containers(), func(container any) bool { return node{value: container}.sets("resources") })
	switch {
	case isClaims, found.Code == finding.QuotaExceeded && (isSet || strings.Contains(found.Message, "pods=")):
		return Weight{}
	case !isSet && !g.part.hasField(resources) && g.part.podSpec.path == nil:
		return Weight{IsOpen: true}
	case !isSet || g.part.flat.isSet() || len(g.containers()) > 1:
		return Weight{Doubt: "the operator may have requests and limits of its own"}
	}
	return Weight{}
}

// claimsNamed matches the names of the stand-in's claims.
func (g *Group) claimsNamed() *regexp.Regexp {
	return regexp.MustCompile(`(?:claim )?([a-z0-9-]+?)-` + regexp.QuoteMeta(cmp.Or(g.updates, g.Name("").Name)) + `-\d+`)
}

// claimIn returns the claim that a message names.
func (g *Group) claimIn(message string) (claim, bool) {
	if len(g.claims) == 0 {
		return claim{}, false
	}
	if match := g.claimsNamed().FindStringSubmatch(message); match != nil {
		for i, c := range g.claims {
			if g.claimName(i) == match[1] {
				return c, true
			}
		}
	}
	return claim{}, false
}

// Restate words a finding about the stand-in as one about the resource, and gives it the resource's field.
func (g *Group) Restate(found finding.Finding) finding.Finding {
	found.StandIn = finding.StandIn{Workload: g.Name(found.Object.Namespace), Field: found.Field}
	found.Field = cmp.Or(g.fieldAtFault(found), g.Path.String())
	found.Message, found.Advice, found.Reasons = g.Reword(found.Message), g.Reword(found.Advice), slices.Clone(found.Reasons)
	for i, group := range found.Reasons {
		found.Reasons[i].Reasons = nil
		for _, reason := range group.Reasons {
			found.Reasons[i].Reasons = append(found.Reasons[i].Reasons, g.Reword(reason))
		}
	}
	if len(g.Path) > 1 {
		found.Message = fmt.Sprintf("%s: %s", g.Path, found.Message)
	}
	if entry, _ := finding.Lookup(found.Code); found.Severity != finding.Info && found.Field != "spec" {
		found.Advice = cmp.Or(found.Advice, entry.Advice) + " The field is " + found.Field + "."
	}
	return found
}

// Reword takes the names of the stand-in's claims and pods out of a text.
func (g *Group) Reword(text string) string {
	name := g.Name("").Name
	if !strings.Contains(text, cmp.Or(g.updates, name)) {
		return text
	}
	text = g.claimsNamed().ReplaceAllStringFunc(text, func(named string) string {
		if c, isOwn := g.claimIn(named); isOwn {
			return "the claim of " + c.at.path.String()
		}
		return named
	})
	own := cmp.Or(g.resource.object.GetName(), g.resource.object.GetGenerateName())
	return regexp.MustCompile(name+`(-[a-z0-9]+)*`).ReplaceAllLiteralString(text, own)
}

func (g *Group) fieldAtFault(found finding.Finding) string {
	main := fmt.Sprintf("spec.template.spec.containers[%d]", max(g.main, 0))
	if c, isOwn := g.claimIn(found.Message); isOwn {
		if found.Stage == finding.Create || c.class.path == nil {
			return c.at.path.String()
		}
		return c.class.path.String()
	}
	switch found.Code {
	case finding.InsufficientResources, finding.QuotaExceeded, finding.QuotaNeedsResources, finding.LimitRangeViolated:
		return g.fieldOf(main + ".resources")
	case finding.PodSecurityViolated:
		if found.Field == "spec.template.spec.containers" && !g.part.podSpec.isSet() {
			if _, isSet := g.part.set(securityContext); isSet {
				return g.fieldOf(main + ".securityContext")
			}
			return g.fieldOf("spec.template.spec.securityContext")
		}
	}
	if g.Basis == finding.OnInstalledPods && (strings.Contains(found.Field, "ontainers[") || strings.Contains(found.Field, "volumes[")) {
		return "" // The index is one in the operator's own list.
	}
	return g.fieldOf(found.Field)
}
