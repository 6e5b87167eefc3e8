package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules/start"
)

var (
	transientPull = regexp.MustCompile(`(?i)timeout|timed out|deadline exceeded|context canceled|too ?many ?requests|rate limit|` +
		`QPS exceeded|connection (refused|reset)|unexpected EOF|\b(429|50[0234]) \w|temporary failure|server misbehaving|unreachable|` +
		`RegistryUnavailable`)
	refusedPull = regexp.MustCompile(`(?i)unauthorized|denied|forbidden|authentication required|no basic auth|failed to authorize`)
	absentImage = regexp.MustCompile(`(?i)not ?found|manifest unknown|name unknown`)
	// bareBackOff is all that an older kubelet's status says between two tries.
	bareBackOff = regexp.MustCompile(`^(Back-off pulling image "[^"]*")?$`)
)

func (w *installedWorkload) failedPull(pod *corev1.Pod, c container) {
	said := c.waiting().Message
	for _, event := range w.eventsOf(pod, c, "Failed") {
		if bareBackOff.MatchString(said) && strings.HasPrefix(event.Message, "Failed to pull image") {
			said = event.Message
		}
	}
	if otherPlatform.MatchString(said) {
		w.wrongArchitecture(pod, c, quote(said))
		return
	}
	found := finding.Finding{
		Code: finding.ImagePullFailed, Severity: finding.Error, Stage: finding.Start, Field: w.field(c.path + ".image"),
		Message: fmt.Sprintf("the image %s of %s cannot be pulled", c.spec.Image, c),
	}
	found.Evidence = []string{withDetail(c.waiting().Reason, said)}
	cause := strings.ReplaceAll(said, c.spec.Image, "")
	if w.addCause(found, pod, c.waiting().Reason+": "+cause) {
		return
	}
	found.Advice = adviceFor(c.waiting().Reason+": "+cause, pullHints)
	lacksSecret := slices.IndexFunc(w.findings, func(f finding.Finding) bool { return f.Code == start.PullSecretMissing })
	switch {
	case found.Advice != "":
	case transientPull.MatchString(cause + c.waiting().Reason):
		found.MayClear, found.Advice = "the registry may answer the next try", "Let the node reach the registry, or pull from a mirror."
	case refusedPull.MatchString(cause) && lacksSecret >= 0:
		found.Message += ": " + w.findings[lacksSecret].Message
		found.MayClear, found.Advice = "the Secret may be about to be created", "Create that Secret."
		w.findings = slices.Delete(w.findings, lacksSecret, lacksSecret+1)
	case refusedPull.MatchString(cause):
		if earlier := w.first(func(f finding.Finding) bool { return f.Code == found.Code && f.Field == found.Field }); earlier != nil {
			found.MayClear = earlier.MayClear
		}
		found.Message += ": the registry refuses the node, or has no such repository"
		found.Advice = "Check the repository's name. If it is private, give the pod a pull Secret for its registry."
		if len(pod.Spec.ImagePullSecrets) > 0 {
			found.Advice = "Check the repository's name, and that the pod's pull Secret has a valid login for this registry."
		}
	case absentImage.MatchString(cause):
		found.Message += ": the registry does not have it"
		found.Advice = "Use a tag that is published. If the chart derives it from a version, set it in the values."
	}
	w.add(found, pod)
}
