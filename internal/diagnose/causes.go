package diagnose

import (
	"cmp"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules/start"
)

// ruleFindings runs the start rules on a pod as it is, on its own node.
func (w *installedWorkload) ruleFindings(pod *corev1.Pod) []finding.Finding {
	if w.judged.pod == pod {
		return w.judged.findings
	}
	nodes := []string{pod.Spec.NodeName}
	subject := &start.Pod{
		Pod: pod, Workload: cluster.IDOf(w.object), Replicas: []*corev1.Pod{pod}, Nodes: nodes, NewOn: nodes, PerNode: true,
		Candidates: func() []*corev1.Node {
			if node := cluster.Get[corev1.Node](w.cluster, "", pod.Spec.NodeName); node != nil {
				return []*corev1.Node{node}
			}
			return nil
		},
	}
	said, err := start.Rules.Check(w.ctx, w.cluster, &w.target.Surroundings, nil, finding.Start, subject)
	w.err = cmp.Or(w.err, err)
	for i, found := range said.Findings {
		said.Findings[i].Field = w.field(found.Field)
	}
	w.judged.pod, w.judged.findings = pod, said.Findings
	return said.Findings
}

// isRuleFinding reports whether a finding is one that addCause has taken from the rules, for the pod that was last examined.
func (w *installedWorkload) isRuleFinding(found finding.Finding) bool {
	return slices.ContainsFunc(w.judged.findings, func(cause finding.Finding) bool {
		// What holds only on some nodes may not hold for the next pod.
		recurs := len(cause.Nodes) == 0 || !slices.ContainsFunc(w.Current, w.isReady)
		return cause.Code == found.Code && cause.Field == found.Field && recurs
	})
}

var (
	containerPart = regexp.MustCompile(`\b(containers|initContainers)\[\d+\]`)
	mountPart     = regexp.MustCompile(`volumeMounts\[\d+\]`)
	handlerPart   = regexp.MustCompile(`\w+Probe|lifecycle\.\w+`)
	// runtimeSteps are the layers that a runtime's error passes through, each of which adds its name.
	runtimeSteps = regexp.MustCompile(`(failed to create (containerd|shim) task|OCI runtime create failed|runc create failed|` +
		`unable to start container process|error during container init): |: unknown$`)
)

func withoutRuntimeSteps(lines []string) (short []string) {
	for _, line := range lines {
		short = append(short, runtimeSteps.ReplaceAllString(line, ""))
	}
	return short
}

// bearsOn reports whether a rule's field is about the container, and the mount, probe or hook, whose failure was seen.
func bearsOn(cause, seen string) bool {
	agree := func(part *regexp.Regexp) bool {
		ofCause, ofSeen := part.FindString(cause), part.FindString(seen)
		return ofCause == ofSeen || ofCause == "" || ofSeen == ""
	}
	return agree(containerPart) && agree(mountPart) && handlerPart.FindString(cause) == handlerPart.FindString(seen)
}

// addCause reports the rule's finding that explains what a kubelet has said, in the place of the general finding seen.
// It is false if no rule does.
func (w *installedWorkload) addCause(seen finding.Finding, pod *corev1.Pod, said string) bool {
	// An exit code alone confirms no doubt.
	needsError := seen.Code == finding.CrashLoop || seen.Code == finding.JobFailed
	causes := slices.DeleteFunc(slices.Clone(w.ruleFindings(pod)), func(cause finding.Finding) bool {
		return !start.Explains(cause.Code, said) || !bearsOn(cause.Field, seen.Field) || needsError && !cause.IsError()
	})
	if len(causes) == 0 {
		return false
	}
	cause := causes[max(slices.IndexFunc(causes, finding.Finding.IsError), 0)]
	kept := w.first(func(f finding.Finding) bool { return f.Code == cause.Code && f.Field == cause.Field })
	if kept == nil {
		cause.Object = w.summary.Object
		w.findings = append(w.findings, cause)
		kept = &w.findings[len(w.findings)-1]
	}
	if len(kept.Pods) == 0 {
		kept.Message, kept.Severity, kept.Nodes, kept.Observation = cause.Message, seen.Severity, nil, seen.Observation
		if kept.MayClear = ""; len(kept.Evidence) == 0 || needsError {
			kept.Evidence = slices.Concat([]string{seen.Message}, kept.Evidence)
		}
		kept.Evidence = withoutRuntimeSteps(kept.Evidence)
	}
	// Only an edit mends it, so there is no reason to give it time. A probe that errs harms nothing, unless the rule says so.
	if seen.Code != finding.ProbeFailing || cause.IsError() {
		kept.Severity = finding.Error
	}
	if !slices.Contains(kept.Pods, pod.Name) {
		kept.Pods = append(kept.Pods, pod.Name)
	}
	if at, isListed := slices.BinarySearch(kept.Nodes, pod.Spec.NodeName); !isListed {
		kept.Nodes = slices.Insert(kept.Nodes, at, pod.Spec.NodeName)
	}
	return true
}
