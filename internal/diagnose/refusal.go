package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	deploymentutil "k8s.io/kubernetes/pkg/controller/deployment/util"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
)

var refusalRules = []rule{
	{regexp.MustCompile(`failed calling webhook`), finding.WebhookUnreachable},
	{regexp.MustCompile(`admission webhook "validation\.gatekeeper\.sh"`), finding.GatekeeperDenies},
	{regexp.MustCompile(`admission webhook "`), finding.WebhookDenied},
	{regexp.MustCompile(`violates PodSecurity`), finding.PodSecurityViolated},
	{regexp.MustCompile(`unable to validate against any security context constraint`), finding.ConstraintRefuses},
	{regexp.MustCompile(`ValidatingAdmissionPolicy '`), finding.AdmissionPolicyViolated},
	{regexp.MustCompile(`exceeded quota`), finding.QuotaExceeded},
	{regexp.MustCompile(`failed quota`), finding.QuotaNeedsResources},
	{regexp.MustCompile(`serviceaccount "[^"]*" not found|No API token found`), finding.ServiceAccountMissing},
	{regexp.MustCompile(`no PriorityClass with name`), finding.PriorityClassMissing},
	{regexp.MustCompile(`RuntimeClass "[^"]*" not found`), finding.RuntimeClassMissing},
	{regexp.MustCompile(`(usage|ratio) per (Container|Pod|PersistentVolumeClaim) is`), finding.LimitRangeViolated},
	{regexp.MustCompile(`because it is being terminated`), finding.NamespaceTerminating},
	{regexp.MustCompile(`" is invalid: `), finding.InvalidField},
}

// fullyModelled are the refusals that rest on objects alone, so that where the simulator sees none, it has gone.
var fullyModelled = []finding.Code{
	finding.QuotaExceeded, finding.QuotaNeedsResources, finding.ServiceAccountMissing, finding.PriorityClassMissing,
	finding.RuntimeClassMissing, finding.LimitRangeViolated,
}

var (
	refusalPrefix = regexp.MustCompile(
		`^(Error creating: |(?i:create) .*? failed error: |Failed to create new replica set "[^"]*": ` +
			`)?(\w+(\.\w+)? "[^"]*" is forbidden: )?`)
	// transientRefusal are failures of the API server, and of a quota that its controller has not counted yet.
	transientRefusal = regexp.MustCompile(`(?i)status unknown for quota|timeout|timed out|deadline exceeded|too many requests|` +
		`etcdserver|connection re(fused|set)|already exists|cannot be fulfilled`)
	webhookTimeout = regexp.MustCompile(`(?i)deadline exceeded|timeout`)
)

// lastRefusal returns what the API server last said to the controller, unless a pod has been created since.
func (w *installedWorkload) lastRefusal() string {
	var newest time.Time
	for _, pod := range slices.Concat(w.Current, w.Finished) {
		if pod.CreationTimestamp.After(newest) {
			newest = pod.CreationTimestamp.Time
		}
	}
	if set, isSet := w.Maker.(*appsv1.ReplicaSet); isSet {
		for _, condition := range set.Status.Conditions {
			if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
				// The condition keeps the first refusal, and an event has the latest.
				if event := w.events.latest(set, "FailedCreate"); event != nil {
					return event.Message
				}
				return condition.Message
			}
		}
	}
	deployment, isDeployment := w.object.(*appsv1.Deployment)
	if isDeployment && w.Maker == nil && deployment.Status.ObservedGeneration >= deployment.Generation-1 {
		for _, condition := range deployment.Status.Conditions {
			failure := condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue && !w.cluster.Fetches()
			if failure || condition.Reason == deploymentutil.FailedRSCreateReason {
				return condition.Message
			}
		}
	}
	if w.Maker != nil {
		event := w.events.latest(w.Maker, "FailedCreate")
		if event != nil && (lastSeen(event).IsZero() || !lastSeen(event).Before(newest)) {
			return event.Message
		}
	}
	return ""
}

// explainRefusal sets what the controller was told beside the simulator's cause, or in its place.
func (w *installedWorkload) explainRefusal() {
	message := refusalPrefix.ReplaceAllString(quote(w.lastRefusal()), "")
	code := codeFor(message, refusalRules, finding.PodsRefused)
	byKyverno := func(f finding.Finding) bool { return f.Stage == finding.Create && f.Code == finding.KyvernoDenies }
	if code == finding.WebhookDenied && strings.Contains(message, ".kyverno.svc") && w.first(byKyverno) != nil {
		code = finding.KyvernoDenies
	}
	recomputed := w.errorAt(finding.Create)
	same := w.first(func(f finding.Finding) bool { return f.Stage == finding.Create && f.Code == code })
	gone := slices.Contains(fullyModelled, code) && w.cluster.Fetches() && !w.podsUnread &&
		!finding.HasBlocking(w.cluster.UnreadGaps())
	found := finding.Finding{Code: code, Severity: finding.Error, Stage: finding.Create}
	found.Message = "the API server refuses its pods: " + message
	found.Webhook, _ = w.backendOf(message)
	switch {
	case message == "", same == nil && recomputed != nil && (gone || code == finding.PodsRefused):
	case same != nil:
		// What a dump left in doubt, the cluster has settled.
		same.Severity, same.Evidence = finding.Error, []string{"FailedCreate: " + message}
	case gone:
		found.Code, found.Severity = finding.PodsRefused, finding.Warning
		found.Message = "its pods were refused for a cause that has gone since: " + message
		found.MayClear = "its controller tries again, after a pause of up to 17 minutes"
		found.Advice = "Wait, or make it try now with `kubectl rollout restart`."
		w.add(found, nil)
	default:
		found.MayClear, found.Evidence = transientCauses[code], []string{"FailedCreate, reported by its controller"}
		if found.MayClear == "" && (code == finding.QuotaExceeded || code == finding.PodsRefused && transientRefusal.MatchString(message)) {
			found.MayClear = "its controller tries again"
		}
		if code == finding.WebhookUnreachable && webhookTimeout.MatchString(message) {
			found.Advice = "Let the API server reach the webhook's pods on " + w.webhookPort(message) +
				": a private cluster's firewall often lets only 443 and 10250 through."
		}
		w.add(found, nil)
	}
	if cause := w.errorAt(finding.Create); cause != nil && !w.podsUnread {
		effect := fmt.Sprintf("%s lacks %d of %s", w.summary, w.Wanted-len(w.Current), prose.Count(w.Wanted, "pod"))
		cause.Effects = append(cause.Effects, effect)
	}
}
