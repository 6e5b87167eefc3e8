package diagnose

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/simulate"
)

// patient is one workload under examination.
type patient struct {
	*examination
	workload Workload
	// object is what makes the pods: the workload, or a CronJob's Job.
	object kube.Object
	simulate.Standing
	summary  finding.Workload
	findings []finding.Finding
	gaps     []finding.Gap
	// unseen is set if it has pods that the snapshot lacks or the user may not read.
	unseen bool
}

func (e *examination) examine(workload Workload) (*patient, error) {
	p := &patient{examination: e, workload: workload, object: workload.Object, summary: finding.Workload{Object: workload.Name()}}
	if workload.run != nil {
		p.object = workload.run
	}
	p.Standing, _ = simulate.StandingOf(e.cluster, p.object)
	p.count()
	var err error
	switch {
	case p.summary.State == finding.Failed:
		err = p.explainFailure()
	case p.summary.State != finding.Complete:
		err = p.explainUnfinished()
	}
	if err == nil && !e.SkipNextRestart {
		err = p.foreseeRestart()
	}
	p.summary.Verdict = p.verdict()
	return p, err
}

func (p *patient) explainUnfinished() error {
	if err := p.explainAbsent(); err != nil {
		return err
	}
	for _, pod := range slices.Concat(p.Current, p.Lingering) {
		p.examinePod(pod)
	}
	p.excuseTries()
	p.examineEnded()
	p.examineOutdated()
	p.explainProgress()
	p.examineNames()
	p.addEffects()
	return nil
}

// count fills in what is observed.
func (p *patient) count() {
	state := endOf(p.object, p.Finished)
	if _, isCron := p.object.(*batchv1.CronJob); isCron || state == finding.Complete {
		p.Wanted = 0
	} else if job, isJob := p.object.(*batchv1.Job); isJob && state == finding.Failed {
		fresh, _ := simulate.StandingOf(p.cluster, withoutStatus(job))
		p.Wanted = max(fresh.Wanted, 1)
	}
	ready := 0
	for _, pod := range p.Current {
		if pod.Spec.NodeName != "" {
			p.summary.Placed++
			ready += oneIf(p.isReady(pod))
		}
	}
	for _, pod := range slices.Concat(p.Current, p.Lingering) {
		if pod.Spec.NodeName != "" {
			p.summary.Nodes = append(p.summary.Nodes, pod.Spec.NodeName)
		}
	}
	slices.Sort(p.summary.Nodes)
	p.summary.Nodes, p.summary.MissedNodes = slices.Compact(p.summary.Nodes), p.MissedNodes
	status := countsOf(p.object)
	if _, isDaemon := p.object.(*appsv1.DaemonSet); isDaemon && !p.cluster.Has(nodeKind) {
		p.Wanted = max(status.desired, len(p.Current))
	}
	if p.lacksPods(status) && state == "" {
		p.unseen, p.summary.Placed, ready = true, min(status.ready, p.Wanted), min(status.ready, p.Wanted)
	}
	switch {
	case state == finding.Complete && p.workload.run != nil, state == "" && p.Wanted == 0 && len(p.Lingering) == 0:
		state = finding.Idle
	case state != "":
	case ready >= p.Wanted && (!p.unseen || status.updated >= p.Wanted):
		state = finding.Ready
	default:
		state = finding.NotReady
	}
	p.summary.Wanted, p.summary.Ready, p.summary.State = p.Wanted, &ready, state
}

func (p *patient) lacksPods(status counts) bool {
	if status.existing == 0 || len(p.Current)+len(p.Outdated)+len(p.Finished)+len(p.Leaving)+len(p.Lingering) > 0 {
		return false
	}
	return !p.cluster.Fetches() || p.cluster.Unlisted(podKind, p.object.GetNamespace()) != ""
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func isUnplaced(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }

// field gives a pod's field its path in the workload.
func (p *patient) field(path string) string {
	if path == "" {
		return ""
	}
	return kube.InTemplate(p.summary.Kind, path)
}

// add notes a finding. One of the same code and field joins the first, which the worse of them words.
func (p *patient) add(found finding.Finding, pod *corev1.Pod) *finding.Finding {
	found.Object = p.summary.Object
	index := slices.IndexFunc(p.findings, func(other finding.Finding) bool {
		return other.Code == found.Code && other.Field == found.Field && len(other.Pods) > 0 && pod != nil
	})
	if index < 0 {
		index, p.findings = len(p.findings), append(p.findings, found)
	}
	kept := &p.findings[index]
	if order := finding.CompareSeverities(found.Severity, kept.Severity); order < 0 || order == 0 && found.MayClear == "" && kept.MayClear != "" {
		found.Pods, found.Nodes = kept.Pods, kept.Nodes
		*kept = found
	}
	if pod != nil && !slices.Contains(kept.Pods, pod.Name) {
		kept.Pods = append(kept.Pods, pod.Name)
	}
	if pod != nil && pod.Spec.NodeName != "" && !slices.Contains(kept.Nodes, pod.Spec.NodeName) {
		kept.Nodes = append(kept.Nodes, pod.Spec.NodeName)
		slices.Sort(kept.Nodes)
	}
	return kept
}

// rootCause returns its first error that holds now, or nil. The stages are examined in their order.
func (p *patient) rootCause() *finding.Finding {
	return p.first(func(f finding.Finding) bool { return f.Severity == finding.Error && !f.AtNextRestart })
}

func (p *patient) first(matches func(finding.Finding) bool) *finding.Finding {
	if index := slices.IndexFunc(p.findings, matches); index >= 0 {
		return &p.findings[index]
	}
	return nil
}

func (p *patient) errorAt(stage finding.Stage) *finding.Finding {
	return p.first(func(f finding.Finding) bool { return f.Severity == finding.Error && f.Stage == stage })
}

// addEffects says beneath each cause which pods it holds up, and beneath the first what that does to the rollout.
func (p *patient) addEffects() {
	for i := range p.findings {
		if found := &p.findings[i]; found.Severity != finding.Info && len(found.Pods) > 0 && len(found.Nodes) > 0 && len(found.Reasons) == 0 {
			found.Evidence = append(found.Evidence, fmt.Sprintf("in %s on %s", listOf("pod", found.Pods), abridge(found.Nodes)))
		}
	}
	root := p.rootCause()
	if root == nil {
		return
	}
	if p.pastDeadline() && root.Code != finding.NotReadyYet {
		root.Effects = append(root.Effects, fmt.Sprintf("the rollout of %s is past its progress deadline", p.summary))
	}
	if old := len(p.Outdated); old > 0 && !slices.ContainsFunc(p.Outdated, func(pod *corev1.Pod) bool { return !kube.IsReady(pod) }) {
		root.Effects = append(root.Effects, fmt.Sprintf("%s keeps %s of an earlier template", p.summary, prose.Count(old, "pod")))
	}
}

func (p *patient) verdict() finding.Verdict {
	failed, stopsAll, failing := false, false, map[string]bool{}
	for _, found := range p.findings {
		if found.Severity != finding.Error {
			continue
		}
		failed = true
		stopsAll = stopsAll || found.Stage == finding.Start && len(found.Pods) == 0 && *p.summary.Ready == 0
		for _, pod := range found.Pods {
			failing[pod] = true
		}
	}
	sound := p.unseen && p.summary.Placed > 0 || slices.ContainsFunc(p.Current, func(pod *corev1.Pod) bool { return !isUnplaced(pod) && !failing[pod.Name] })
	switch {
	case failed && (!sound || stopsAll || p.summary.State == finding.Failed):
		return finding.Blocked
	case failed:
		return finding.Partial
	case finding.HasBlocking(p.gaps):
		return finding.Unknown
	default:
		return finding.Runs
	}
}

// abridge names a few, and counts the rest.
func abridge(names []string) string { return prose.Few(names, 3) }

func listOf(noun string, names []string) string {
	if len(names) > 1 {
		noun += "s"
	}
	return noun + " " + abridge(names)
}

func namesOf(pods []*corev1.Pod) []string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return names
}
