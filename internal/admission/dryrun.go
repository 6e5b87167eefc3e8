package admission

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

// unheard is a webhook or a rule that matches a request, and that only the real API server can evaluate.
type unheard struct {
	gap finding.Gap
	// source is the webhook's configuration, or the rule.
	source kube.Object
	// answered marks a webhook whose policies were evaluated here. It is no gap, but a dry run may still overrule.
	answered bool
}

// leaveUnheard notes a gap that a dry run may close.
func (r *Response) leaveUnheard(gap finding.Gap, source kube.Object) {
	r.Gaps = append(r.Gaps, gap)
	r.unheard = append(r.unheard, unheard{gap: gap, source: source})
}

// hearing is one request put to the real API server, after it was judged here.
type hearing struct {
	*Server
	Response
	request Request
	isPod   bool
}

// hear lets the real API server judge every new pod, a Service that names its ports or address,
// and anything else that an unheard webhook matches.
func (s *Server) hear(ctx context.Context, request Request, local Response) (Response, error) {
	s.learnQuoted(request, local)
	h := &hearing{Server: s, Response: local, request: request, isPod: request.API.Kind == "Pod" && request.API.Group == "" && request.Old == nil}
	if s.cluster.Live && s.cluster.DryRun == nil && len(local.unheard) > 0 {
		h.cannotTell("server-side dry runs are off")
		return h.Response, nil
	}
	if s.cluster.DryRun == nil || !h.isPod && (len(local.unheard) == 0 && !local.asksServer || local.Refused()) {
		return local, nil
	}
	if why := h.obstacle(); why != "" {
		h.cannotTell(why)
		return h.Response, nil
	}
	result, err := s.cluster.DryRun(ctx, h.dryRunRequest())
	switch {
	case err != nil:
		return Response{}, err
	case result.Unsent != "":
		h.cannotTell(result.Unsent)
	case result.Refusal != "":
		h.refused(result)
	default:
		err = h.admitted(ctx, result)
	}
	if err != nil {
		return Response{}, err
	}
	s.learnQuoted(request, h.Response)
	return h.Response, nil
}

// learnQuoted shows the scrubber the objects of a request about which something is said: a policy may quote any part of them.
func (s *Server) learnQuoted(request Request, response Response) {
	if len(response.Findings)+len(response.Gaps) > 0 {
		s.cluster.Learn(request.Object, request.Old)
	}
}

func (h *hearing) dryRunRequest() cluster.DryRunRequest {
	object := h.request.Object.DeepCopyObject().(kube.Object)
	object.SetResourceVersion("")
	object.SetUID("")
	dryRun := cluster.DryRunRequest{API: h.request.API, Object: object}
	if h.request.User != Installer {
		dryRun.As = h.request.User.GetName()
	}
	if stored := h.cluster.Stored(h.request.API.GroupKind(), object.GetNamespace(), object.GetName()); stored != nil && h.request.Old != nil {
		dryRun.Update = true
		object.SetResourceVersion(stored.GetResourceVersion())
	}
	return dryRun
}

// cannotTell leaves each unheard gap open, and says why.
func (h *hearing) cannotTell(why string) {
	for _, open := range h.unheard {
		h.reword(open, why)
	}
	if h.isPod && len(h.unheard) == 0 && !h.Refused() {
		// Nothing is known to be waiting for the pod, but the API server's own configuration is in no object.
		h.Gaps = append(h.Gaps, finding.Gap{
			Code: finding.DryRunInconclusive, Subject: finding.Object{Kind: finding.ResourceKind, Name: "pods"},
			What: "the server-side dry run of pods", Why: why,
		})
	}
}

func (h *hearing) reword(open unheard, why string) {
	for i := range h.Gaps {
		if h.Gaps[i] == open.gap {
			h.Gaps[i].Why = "only a dry run can ask it, but " + why
		}
	}
}

func (h *hearing) close(open unheard) {
	h.Gaps = slices.DeleteFunc(h.Gaps, func(gap finding.Gap) bool { return gap == open.gap })
}

var (
	// The API server gives a webhook's name only in the message.
	webhookMessage = regexp.MustCompile(`(?s)(?:admission webhook "([^"]+)" denied the request(?: without explanation)?:?|failed calling webhook "([^"]+)":)\s*(.*)`)
	grantedByRoles = regexp.MustCompile(`(?i)security context constraint|pod ?security ?policy`)
	takenMessage   = regexp.MustCompile(`is already allocated`)
	quotaMessage   = regexp.MustCompile(`exceeded quota: |failed quota: |status unknown for quota: `)
)

func (h *hearing) refused(result cluster.DryRunResult) {
	message := prose.OneLine(credential.Hide(result.Refusal))
	found := finding.Finding{Code: finding.DryRunRefused, Severity: finding.Error, Message: "the API server refuses it: " + withoutOpening(message)}
	doubt := h.altered(func(kind schema.GroupKind) bool {
		return bearsOnAdmission(kind) && (kind.Group != rbacv1.GroupName || grantedByRoles.MatchString(message))
	})
	speaker := -1
	if match := webhookMessage.FindStringSubmatch(message); match != nil {
		webhook := webhookNamed(match[1] + match[2])
		name := "webhook " + webhook.Name
		speaker = slices.IndexFunc(h.unheard, func(open unheard) bool { return open.gap.Subject == webhook })
		found.Code, found.Message = finding.WebhookDenied, strings.TrimSuffix(name+" denies it: "+match[3], ": ")
		if match[2] != "" {
			found.Code, found.Message = finding.WebhookUnreachable, name+" fails closed, and the API server cannot call it: "+match[3]
		}
	}
	if speaker >= 0 {
		doubt = h.doubtAbout(h.unheard[speaker])
	} else if !h.isPod && found.Code == finding.DryRunRefused {
		doubt = h.doubtAboutOwnRefusal(message, doubt)
	}
	switch {
	case speaker >= 0 && h.unheard[speaker].answered && (h.Refused() || doubt != ""):
		h.cannotTell(cmp.Or(doubt, "the API server stops at the first refusal"))
	case speaker < 0 && h.Refused():
		h.cannotTell("the API server refuses the request before that")
	case speaker < 0 && quotaMessage.MatchString(message):
		// Quota is judged here, where the pods that go first have made room.
		h.cannotTell("a ResourceQuota refuses the request as the cluster stands")
	case speaker < 0 && doubt != "" && h.evaluatesRuleBehind(message):
		h.cannotTell(doubt)
	case speaker < 0 && takenMessage.MatchString(message) && doubt != "":
		// Ports and addresses are judged here, where the input has freed some.
		h.cannotTell(doubt)
	case doubt != "" || result.WrongUser != "":
		why := cmp.Or(doubt, result.WrongUser)
		found.Severity, found.Message = finding.Warning, found.Message+"; the real request may fare better ("+why+")"
		h.Findings = append(h.Findings, found)
		if h.cannotTell(why); h.isPod && len(h.unheard) == 0 {
			h.Gaps[len(h.Gaps)-1].Blocking = true
		} else if !finding.HasBlocking(h.Gaps) {
			h.Gaps = append(h.Gaps, finding.Gap{
				Code: finding.DryRunInconclusive, Subject: finding.Object{Kind: finding.ClusterKind},
				What: "the server-side dry run", Why: why, Blocking: true,
			})
		}
	default:
		h.Findings = append(h.Findings, found)
		if speaker >= 0 {
			h.close(h.unheard[speaker])
		}
		h.cannotTell("the API server stops at the first refusal")
	}
}

// withoutOpening drops `pods "NAME" is forbidden: `, whose name is random.
func withoutOpening(message string) string {
	for _, opening := range []string{" is forbidden: ", " is invalid: "} {
		if _, cause, found := strings.Cut(message, opening); found {
			return cause
		}
	}
	return message
}

// admitted judges the server's own result again, so that the input's policies see what webhooks have injected.
func (h *hearing) admitted(ctx context.Context, result cluster.DryRunResult) error {
	if why := h.injectsByOldNamespace(result.Object); why != "" {
		h.cannotTell(why)
		return nil
	}
	matched := h.unheard
	if mutated := h.mutated(result.Object); mutated != nil {
		request := h.request
		request.Object, request.mutated = mutated, true
		again, err := h.admit(ctx, request)
		if err != nil {
			return err
		}
		for _, open := range matched {
			if !open.answered && !slices.Contains(again.Gaps, open.gap) {
				again.Gaps, again.unheard = append(again.Gaps, open.gap), append(again.unheard, open)
			}
		}
		h.Response = again
	}
	for _, open := range h.unheard {
		if doubt := cmp.Or(h.doubtAbout(open), result.WrongUser); doubt != "" {
			h.reword(open, doubt)
		} else {
			h.close(open)
		}
	}
	if h.Refused() && result.WrongUser == "" && h.altered(bearsOnAdmission) == "" {
		h.overrule()
	}
	for _, warning := range result.Warnings {
		if len(matched) > 0 && !saidHere.MatchString(warning) {
			h.report(finding.Warning, finding.WebhookDenied, "", "the API server admits it but warns: %s", credential.Hide(warning))
		}
	}
	return nil
}

// saidHere matches the warnings of Pod Security, ValidatingAdmissionPolicies and Gatekeeper, which are evaluated here.
var saidHere = regexp.MustCompile(`^(would violate PodSecurity|Validation failed for ValidatingAdmissionPolicy|\[[^\]]+\] )`)

// overrule yields to the server, whose configuration can exempt a namespace or a user without any object showing it.
func (h *hearing) overrule() {
	for i, found := range h.Findings {
		if found.IsError() && found.Code != finding.ObjectTooLarge {
			h.Findings[i].Severity = finding.Warning
			h.Findings[i].Message += "; yet the API server admitted it in a dry run"
		}
	}
}

// mutated returns the request's object as the server changed it, or nil if no change matters.
// Of other objects than pods only a workload's template does; the rest would bring in what the server allocates.
func (h *hearing) mutated(admitted kube.Object) kube.Object {
	if pod, isPod := admitted.(*corev1.Pod); isPod && h.isPod {
		pod.Name, pod.GenerateName, pod.Status = h.request.Object.GetName(), h.request.Object.GetGenerateName(), corev1.PodStatus{}
		return pod
	}
	if h.request.API.Group != "apps" || admitted.GetObjectKind().GroupVersionKind() != h.request.API.GroupVersionKind {
		return nil
	}
	theirs, theirErr := kube.ToUnstructured(admitted)
	ours, ourErr := kube.ToUnstructured(h.Object)
	if theirErr != nil || ourErr != nil {
		return nil
	}
	template, found, _ := unstructured.NestedMap(theirs.Object, "spec", "template")
	mutated := h.Object.DeepCopyObject().(kube.Object)
	if !found || unstructured.SetNestedMap(ours.Object, template, "spec", "template") != nil ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(ours.Object, mutated) != nil {
		return nil
	}
	return mutated
}
