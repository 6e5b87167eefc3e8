package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	psa "k8s.io/pod-security-admission/api"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/podgroup"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// standIn is the check of one group of a custom resource's pods.
type standIn struct {
	*Simulation
	custom *custom
	group  *podgroup.Group
	// unchanged is set if the input changes nothing that the pods are made from, and mayRun if they may run without being known.
	unchanged, mayRun bool
	// unmet names the policies that refuse a pod which has none of the user's settings.
	unmet []string
}

func (s *Simulation) checkGroup(c *custom, g *podgroup.Group, present *presence) error {
	in := &standIn{Simulation: s, custom: c, group: g}
	var old *podgroup.Group
	if c.stored != nil {
		old = g.Before(c.stored)
	}
	installed := present.matched[old]
	in.unchanged, in.mayRun = old != nil && !g.Changes(old), old != nil && installed == nil && present.mayRun
	if in.unchanged && installed != nil && in.addIfPlaced(installed) {
		return nil
	}
	if g.IsMinor || g.Finishes() {
		return s.manager.Try(func() error { return in.check(old, installed) })
	}
	return in.check(old, installed)
}

// addIfPlaced counts pods that stay as they are, if each has a node.
func (in *standIn) addIfPlaced(installed *podgroup.Installed) bool {
	summary := finding.Workload{Verdict: finding.Runs, Wanted: installed.Wanted}
	for _, pod := range installed.Pods {
		if pod.Spec.NodeName != "" {
			summary.Placed, summary.Nodes = min(summary.Placed+1, summary.Wanted), append(summary.Nodes, pod.Spec.NodeName)
		}
	}
	if summary.Placed < summary.Wanted {
		return false
	}
	in.group.Basis = finding.OnInstalledPods
	in.custom.add(in.group, workload.Result{Summary: summary})
	return true
}

func (in *standIn) check(old *podgroup.Group, installed *podgroup.Installed) error {
	c, g := in.custom, in.group
	update := podgroup.Update{}
	var err error
	if installed == nil {
		update.Workload = g.Workload(c.namespace)
	} else if update, err = g.Over(old, installed, in.cluster); err == nil {
		in.vacate(update, installed)
	}
	var results []workload.Result
	if err == nil {
		a := workload.Applied{Origin: rules.Origin{Written: c.Written, ID: cluster.IDOf(update.Workload)}}
		a.Object, a.Old, a.StandIn = update.Workload, update.Old, in.admit
		w := in.manager.New(a)
		if err = in.manager.Settle(w); err == nil {
			results, err = in.manager.Check(w)
		}
	}
	if failure := cmp.Or(in.ctx.Err(), in.cluster.Err()); failure != nil {
		return failure
	} else if err != nil {
		// The operator may complete what Kubernetes' own code cannot take.
		c.gap("the pods of "+in.title(), "no pod can be made of its fields: "+prose.OneLine(err.Error()))
		return nil
	}
	if installed != nil && old.IsRedacted() {
		c.result.Gaps = append(c.result.Gaps, finding.Gap{
			Code: finding.Redacted, Subject: c.Name(), What: "what the change takes from the pods of " + in.title(),
			Why: "the snapshot does not keep the installed resource's tolerations and selectors; take a new one",
		})
	}
	c.add(g, in.restate(results[0]))
	return nil
}

// vacate removes the pods that the stand-in takes the place of. A workload that is updated replaces its own.
func (in *standIn) vacate(update podgroup.Update, installed *podgroup.Installed) {
	if update.Old != nil {
		return
	}
	for _, pod := range installed.Pods {
		in.cluster.Delete(podKind, pod.Namespace, pod.Name)
	}
	for i, claim := range update.Replaced {
		in.cluster.Delete(kube.KindOf(claim), claim.Namespace, claim.Name)
		in.cluster.Put(update.Claims[i])
	}
}

func (in *standIn) title() string {
	if len(in.group.Path) == 1 {
		return in.custom.Name().String()
	}
	return fmt.Sprintf("%s of %s", in.group.Path, in.custom.Name())
}

// admit leaves out of admission's answer the refusals that are the stand-in's own, so that its pods are made and placed.
func (in *standIn) admit(request admission.Request) (admission.Response, error) {
	response, err := in.server.Admit(in.ctx, request)
	if err != nil {
		return response, err
	}
	pod, isPod := request.Object.(*corev1.Pod)
	if _, isClaim := request.Object.(*corev1.PersistentVolumeClaim); !isPod && !isClaim {
		return admission.Response{Object: response.Object}, nil // The operator may make no such object.
	}
	var bare admission.Response
	if isPod && in.group.Basis == finding.OnFields && slices.ContainsFunc(response.Findings, podgroup.IsPolicy) {
		request.Object = podgroup.Bare(pod)
		if bare, err = in.server.Admit(in.ctx, request); err != nil {
			return response, err
		}
	}
	response.Findings = slices.DeleteFunc(response.Findings, func(found finding.Finding) bool {
		isSame := func(other finding.Finding) bool { return other.Code == found.Code && other.Message == found.Message }
		if podgroup.IsPolicy(found) && (slices.ContainsFunc(bare.Findings, isSame) || !isPod && in.group.Basis != finding.OnTemplate) {
			if name := policyName(found); found.IsError() && !slices.Contains(in.unmet, name) {
				in.unmet = append(in.unmet, name)
			}
			return true
		}
		isClusterWide := found.Code == finding.PriorityClassMissing || found.Code == finding.RuntimeClassMissing
		found.Stage, found.Field = finding.Create, kube.InTemplate("", found.Field)
		return in.custom.isHomeless && !isClusterWide || isPod && in.group.Weigh(found).IsVoid
	})
	return response, nil
}

func policyName(found finding.Finding) string {
	if found.Constraint.Name != "" {
		return found.Constraint.String()
	}
	return cmp.Or(found.Rule, string(found.Code))
}

// roomCodes are given for what pods that run already may cause.
var roomCodes = []finding.Code{
	finding.InsufficientResources, finding.TooManyPods, finding.QuotaExceeded, finding.HostPortTaken, finding.PodAntiAffinity,
	finding.TopologySpreadUnmet, finding.VolumeUnavailable, finding.PreemptsPods, finding.NeedsNewNode,
}

// restate turns what was found of the stand-in into what holds for the resource.
func (in *standIn) restate(result workload.Result) workload.Result {
	c, g := in.custom, in.group
	var findings []finding.Finding
	for _, found := range result.Findings {
		weight := in.weigh(found)
		found = g.Restate(found)
		found.Object, found.Location = c.Name(), finding.Location(c.Written.Locate(found.Field))
		switch {
		case weight.IsVoid:
		case weight.IsOpen:
			why := "they run only if the operator sets what the resource has no field for: " + found.Message
			c.gap("the pods of "+in.title(), cmp.Or(weight.Doubt, why))
		default:
			findings = append(findings, found)
			profile.Soften(findings[len(findings)-1:], weight.Doubt)
		}
	}
	if in.unchanged && in.mayRun && len(findings) == 0 {
		// The nodes are a guess, and the room that the stand-in lacks is what the real pods have.
		result.Summary.Placed, result.Summary.AwaitingNodes, result.Summary.Nodes = result.Summary.Wanted, 0, nil
	}
	result.Findings = findings
	result.Gaps = slices.DeleteFunc(result.Gaps, func(gap finding.Gap) bool {
		return g.IsMinor || gap.Code == finding.ImageUnknown && g.Basis == finding.OnFields
	})
	for i := range result.Gaps {
		gap := &result.Gaps[i]
		if gap.Subject == result.Summary.Object {
			gap.Subject = c.Name()
		}
		gap.What = g.Reword(strings.ReplaceAll(gap.What, result.Summary.String(), in.title()))
		gap.Why = g.Reword(gap.Why)
	}
	in.noteUnmet()
	return result
}

func (in *standIn) weigh(found finding.Finding) podgroup.Weight {
	weight, isRoom := in.group.Weigh(found), slices.Contains(roomCodes, found.Code)
	switch {
	case in.custom.isHomeless && found.Stage != finding.Schedule && found.Missing.Object.Namespace != "",
		in.custom.isHomeless && (found.Code == finding.QuotaExceeded || found.Code == finding.QuotaNeedsResources),
		in.mayRun && in.unchanged && isRoom:
		weight.IsVoid = true
	case in.mayRun && isRoom:
		weight.Doubt = "its present pods could not be told from others, and may be counted twice"
	case in.unchanged && in.mayRun:
		weight.Doubt = "it is installed, and the input changes nothing that these pods are made from"
	case weight.Doubt == "" && found.Code == finding.TaintNotTolerated && in.group.Basis == finding.OnFields:
		if lender := in.lender(in.custom); lender != "" {
			weight.Doubt = "these pods may get the tolerations of " + lender
		}
	}
	return weight
}

// noteUnmet gives a gap for the rules that only the operator's own part of the pods can meet.
func (in *standIn) noteUnmet() {
	c := in.custom
	if in.group.Basis != finding.OnFields || in.group.IsMinor || c.isHomeless {
		return
	}
	namespace := cluster.Get[corev1.Namespace](in.cluster, "", c.namespace)
	if namespace != nil && namespace.Labels[psa.EnforceLevelLabel] == string(psa.LevelRestricted) {
		in.unmet = append(in.unmet, "Pod Security restricted")
	}
	if len(in.unmet) > 0 {
		c.gap("the admission of the pods of "+c.Name().String(),
			"whether they meet "+prose.Few(in.unmet, 3)+" depends on what the operator adds to them")
	}
}
