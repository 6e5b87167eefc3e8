package admission

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
)

// serverCheck is a webhook or a rule that matches a request, and that only the real API server can evaluate.
type serverCheck struct {
	gap finding.Gap
	// source is the webhook's configuration, or the rule.
	source kube.Object
	// answered marks a webhook whose policies were evaluated here. It is no gap, but a dry run may still overrule.
	answered bool
}

// leaveToServer notes a gap that a dry run may close.
func (r *Response) leaveToServer(gap finding.Gap, source kube.Object) {
	r.Gaps = append(r.Gaps, gap)
	r.serverChecks = append(r.serverChecks, serverCheck{gap: gap, source: source})
}

// dryRun is one request put to the real API server, after it was judged here.
type dryRun struct {
	*Server
	Response
	request Request
	isPod   bool
}

// askServer lets the real API server judge every new pod, a Service that names its ports or address,
// and anything else that a webhook matches which cannot be evaluated here.
func (s *Server) askServer(ctx context.Context, request Request, local Response) (Response, error) {
	s.learnQuoted(request, local)
	isPod := request.API.Kind == "Pod" && request.API.Group == "" && request.Old == nil
	d := &dryRun{Server: s, Response: local, request: request, isPod: isPod}
	if s.surroundings.Live && s.surroundings.DryRun == nil && len(local.serverChecks) > 0 {
		d.cannotTell("server-side dry runs are off")
		return d.Response, nil
	}
	if s.surroundings.DryRun == nil || !d.isPod && (len(local.serverChecks) == 0 && !local.asksServer || local.Refused()) {
		return local, nil
	}
	if why := d.obstacle(); why != "" {
		d.cannotTell(why)
		return d.Response, nil
	}
	result, err := s.surroundings.DryRun(ctx, d.dryRunRequest())
	switch {
	case err != nil:
		return Response{}, err
	case result.Unsent != "":
		d.cannotTell(result.Unsent)
	case result.Refusal != "":
		d.refused(result)
	default:
		err = d.admitted(ctx, result)
	}
	if err != nil {
		return Response{}, err
	}
	s.learnQuoted(request, d.Response)
	return d.Response, nil
}

// learnQuoted shows the scrubber the objects of a request about which something is said: a policy may quote any part of them.
func (s *Server) learnQuoted(request Request, response Response) {
	if len(response.Findings)+len(response.Gaps) > 0 {
		s.surroundings.Learn(request.Object, request.Old)
	}
}

func (d *dryRun) dryRunRequest() surroundings.DryRunRequest {
	object := d.request.Object.DeepCopyObject().(kube.Object)
	object.SetResourceVersion("")
	object.SetUID("")
	request := surroundings.DryRunRequest{API: d.request.API, Object: object}
	if !isInstaller(d.request.User) {
		request.As = d.request.User.GetName()
	}
	stored := d.cluster.Stored(d.request.API.GroupKind(), object.GetNamespace(), object.GetName())
	if stored != nil && d.request.Old != nil {
		request.Update = true
		object.SetResourceVersion(stored.GetResourceVersion())
	}
	return request
}

// cannotTell leaves the gap of each server-side check open, and says why.
func (d *dryRun) cannotTell(why string) {
	for _, check := range d.serverChecks {
		d.reword(check, why)
	}
	if d.isPod && len(d.serverChecks) == 0 && !d.Refused() {
		// Nothing is known to be waiting for the pod, but the API server's own configuration is in no object.
		d.Gaps = append(d.Gaps, finding.Gap{
			Code: finding.DryRunInconclusive, Subject: finding.ResourcesNamed("pods"),
			What: "the server-side dry run of pods", Why: why,
		})
	}
}

func (d *dryRun) reword(check serverCheck, why string) {
	for i := range d.Gaps {
		if d.Gaps[i] == check.gap {
			d.Gaps[i].Why = "only a dry run can ask it, but " + why
		}
	}
}

func (d *dryRun) close(check serverCheck) {
	d.Gaps = slices.DeleteFunc(d.Gaps, func(gap finding.Gap) bool { return gap == check.gap })
}

var (
	// The API server gives a webhook's name only in the message.
	webhookMessage = regexp.MustCompile(
		`(?s)(?:admission webhook "([^"]+)" denied the request(?: without explanation)?:?|failed calling webhook "([^"]+)":)\s*(.*)`)
	grantedByRoles = regexp.MustCompile(`(?i)security context constraint|pod ?security ?policy`)
	takenMessage   = regexp.MustCompile(`is already allocated`)
	quotaMessage   = regexp.MustCompile(`exceeded quota: |failed quota: |status unknown for quota: `)
)

func (d *dryRun) refused(result surroundings.DryRunResult) {
	message := prose.OneLine(credential.Hide(result.Refusal))
	found := finding.Finding{Code: finding.DryRunRefused, Severity: finding.Error}
	found.Message = "the API server refuses it: " + withoutOpening(message)
	doubt := d.altered(func(kind schema.GroupKind) bool {
		return bearsOnAdmission(kind) && (kind.Group != rbacv1.GroupName || grantedByRoles.MatchString(message))
	})
	refuser := -1
	if match := webhookMessage.FindStringSubmatch(message); match != nil {
		webhook := finding.WebhookNamed(match[1] + match[2])
		name := "webhook " + webhook.Name
		refuser = slices.IndexFunc(d.serverChecks, func(check serverCheck) bool { return check.gap.Subject == webhook })
		found.Code, found.Message = finding.WebhookDenied, strings.TrimSuffix(name+" denies it: "+match[3], ": ")
		if match[2] != "" {
			found.Code, found.Webhook = finding.WebhookUnreachable, webhook.Name
			found.Message = name + " fails closed, and the API server cannot call it: " + match[3]
		}
	}
	if refuser >= 0 {
		doubt = d.doubtAbout(d.serverChecks[refuser])
	} else if !d.isPod && found.Code == finding.DryRunRefused {
		doubt = d.doubtAboutOwnRefusal(message, doubt)
	}
	switch {
	case refuser >= 0 && d.serverChecks[refuser].answered && (d.Refused() || doubt != ""):
		d.cannotTell(cmp.Or(doubt, "the API server stops at the first refusal"))
	case refuser < 0 && d.Refused():
		d.cannotTell("the API server refuses the request before that")
	case refuser < 0 && quotaMessage.MatchString(message):
		// Quota is judged here, where the pods that go first have made room.
		d.cannotTell("a ResourceQuota refuses the request as the cluster stands")
	case refuser < 0 && doubt != "" && d.evaluatesRuleBehind(message):
		d.cannotTell(doubt)
	case refuser < 0 && takenMessage.MatchString(message) && doubt != "":
		// Ports and addresses are judged here, where the input has freed some.
		d.cannotTell(doubt)
	case doubt != "" || result.WrongUser != "":
		why := cmp.Or(doubt, result.WrongUser)
		found.Severity, found.Message = finding.Warning, found.Message+"; the real request may fare better ("+why+")"
		d.Findings = append(d.Findings, found)
		d.cannotTell(why)
		if d.isPod && len(d.serverChecks) == 0 {
			d.Gaps[len(d.Gaps)-1].Blocking = true
		} else if !finding.HasBlocking(d.Gaps) {
			d.Gaps = append(d.Gaps, finding.Gap{
				Code: finding.DryRunInconclusive, Subject: finding.Object{Kind: finding.ClusterKind},
				What: "the server-side dry run", Why: why, Blocking: true,
			})
		}
	default:
		d.Findings = append(d.Findings, found)
		if refuser >= 0 {
			d.close(d.serverChecks[refuser])
		}
		d.cannotTell("the API server stops at the first refusal")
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
func (d *dryRun) admitted(ctx context.Context, result surroundings.DryRunResult) error {
	if why := d.injectsByOldNamespace(result.Object); why != "" {
		d.cannotTell(why)
		return nil
	}
	matched := d.serverChecks
	if mutated := d.mutated(result.Object); mutated != nil {
		request := d.request
		request.Object, request.mutated = mutated, true
		again, err := d.admit(ctx, request)
		if err != nil {
			return err
		}
		for _, check := range matched {
			if !check.answered && !slices.Contains(again.Gaps, check.gap) {
				again.leaveToServer(check.gap, check.source)
			}
		}
		d.Response = again
	}
	for _, check := range d.serverChecks {
		if doubt := cmp.Or(d.doubtAbout(check), result.WrongUser); doubt != "" {
			d.reword(check, doubt)
		} else {
			d.close(check)
		}
	}
	if d.Refused() && result.WrongUser == "" && d.altered(bearsOnAdmission) == "" {
		d.overrule()
	}
	for _, warning := range result.Warnings {
		switch found, _ := classifyWarning(warning, math.MaxInt32); {
		case localWarning.MatchString(warning) || d.isKnownWarning(warning):
		case len(matched) > 0:
			d.report(finding.Warning, finding.WebhookDenied, "", "the API server admits it but warns: %s", credential.Hide(warning))
		default:
			d.Findings = append(d.Findings, found)
		}
	}
	return nil
}

// localWarning matches the warnings of Pod Security, ValidatingAdmissionPolicies and Gatekeeper, which are evaluated here.
// So are those about an API version, and about a template's AppArmor annotations, which a pod gets in other words.
var localWarning = regexp.MustCompile(`^(would violate PodSecurity|Validation failed for ValidatingAdmissionPolicy|\[[^\]]+\] |` +
	`(\S+/)?v\d\w* [A-Z]\w+ is deprecated|metadata\.annotations\[container\.apparmor)`)

// overrule yields to the server, whose configuration can exempt a namespace or a user without any object showing it.
func (d *dryRun) overrule() {
	for i, found := range d.Findings {
		if found.IsError() && found.Code != finding.ObjectTooLarge {
			d.Findings[i].Severity = finding.Warning
			d.Findings[i].Message += "; yet the API server admitted it in a dry run"
		}
	}
}

// mutated returns the request's object as the server changed it, or nil if no change matters.
// Of other objects than pods only a workload's template does; the rest would bring in what the server allocates.
func (d *dryRun) mutated(admitted kube.Object) kube.Object {
	if pod, isPod := admitted.(*corev1.Pod); isPod && d.isPod {
		pod.Name, pod.GenerateName, pod.Status = d.request.Object.GetName(), d.request.Object.GetGenerateName(), corev1.PodStatus{}
		return pod
	}
	if d.request.API.Group != "apps" || admitted.GetObjectKind().GroupVersionKind() != d.request.API.GroupVersionKind {
		return nil
	}
	theirs, theirErr := kube.ToUnstructured(admitted)
	ours, ourErr := kube.ToUnstructured(d.Object)
	if theirErr != nil || ourErr != nil {
		return nil
	}
	template, found, _ := unstructured.NestedMap(theirs.Object, "spec", "template")
	mutated := d.Object.DeepCopyObject().(kube.Object)
	if !found || unstructured.SetNestedMap(ours.Object, template, "spec", "template") != nil ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(ours.Object, mutated) != nil {
		return nil
	}
	return mutated
}
