package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// installedWorkload is one workload of the cluster, with its pods and what has been found about it.
type installedWorkload struct {
	*examination
	workload Workload
	// object is what makes the pods: the workload, or a CronJob's Job.
	object kube.Object
	workload.Status
	summary  finding.Workload
	findings []finding.Finding
	gaps     []finding.Gap
	// podsUnread is set if it has pods that the snapshot lacks or the user may not read.
	podsUnread bool
	// judged is what the start rules have said of the pod that was last put to them, and err their first failure.
	judged struct {
		pod      *corev1.Pod
		findings []finding.Finding
	}
	err error
}

func (e *examination) examine(selected Workload) (*installedWorkload, error) {
	w := &installedWorkload{examination: e, workload: selected, object: selected.Object, summary: finding.Workload{Object: selected.Name()}}
	if selected.run != nil {
		w.object = selected.run
	}
	w.Status, _ = workload.StatusOf(e.cluster, &e.target.Surroundings, w.object)
	w.count()
	var err error
	switch {
	case w.summary.State == finding.Failed:
		err = w.explainFailure()
	case w.summary.State != finding.Complete:
		err = w.explainUnfinished()
	}
	if err == nil && !e.SkipNextRestart {
		err = w.predictRestart()
	}
	w.summary.Verdict = w.verdict()
	return w, cmp.Or(err, w.err)
}

func (w *installedWorkload) explainUnfinished() error {
	if err := w.explainAbsent(); err != nil {
		return err
	}
	for _, pod := range slices.Concat(w.Current, w.Lingering) {
		w.examinePod(pod)
	}
	w.allowForRetries()
	if !w.examineEvictions() {
		w.examineEnded()
	}
	w.examineOutdated()
	w.explainProgress()
	if err := w.checkRunning(); err != nil {
		return err
	}
	w.addEffects()
	return nil
}

// count fills in what is observed.
func (w *installedWorkload) count() {
	state := endOf(w.object, w.Finished)
	if _, isCron := w.object.(*batchv1.CronJob); isCron || state == finding.Complete {
		w.Wanted = 0
	} else if job, isJob := w.object.(*batchv1.Job); isJob && state == finding.Failed {
		fresh, _ := workload.StatusOf(w.cluster, &w.target.Surroundings, withoutStatus(job))
		w.Wanted = max(fresh.Wanted, 1)
	}
	ready := 0
	for _, pod := range w.Current {
		if pod.Spec.NodeName != "" {
			w.summary.Placed++
			if w.isReady(pod) {
				ready++
			}
		}
	}
	for _, pod := range slices.Concat(w.Current, w.Lingering) {
		if pod.Spec.NodeName != "" {
			w.summary.Nodes = append(w.summary.Nodes, pod.Spec.NodeName)
		}
	}
	slices.Sort(w.summary.Nodes)
	w.summary.Nodes, w.summary.MissedNodes = slices.Compact(w.summary.Nodes), w.MissedNodes
	status := countsOf(w.object)
	if _, isDaemon := w.object.(*appsv1.DaemonSet); isDaemon && !w.cluster.Has(nodeKind) {
		w.Wanted = max(status.desired, len(w.Current))
	}
	if w.lacksPods(status) && state == "" {
		ready = min(status.ready, w.Wanted)
		w.podsUnread, w.summary.Placed = true, ready
	}
	switch {
	case state == finding.Complete && w.workload.run != nil, state == "" && w.Wanted == 0 && len(w.Lingering) == 0:
		state = finding.Idle
	case state != "":
	case ready >= w.Wanted && (!w.podsUnread || status.updated >= w.Wanted):
		state = finding.Ready
	default:
		state = finding.NotReady
	}
	w.summary.Wanted, w.summary.Ready, w.summary.State = w.Wanted, &ready, state
}

func (w *installedWorkload) lacksPods(status counts) bool {
	if status.existing == 0 || len(w.Current)+len(w.Outdated)+len(w.Finished)+len(w.Leaving)+len(w.Lingering) > 0 {
		return false
	}
	return !w.cluster.Fetches() || w.cluster.Unlisted(podKind, w.object.GetNamespace()) != ""
}

func isUnplaced(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }

// field gives a pod's field its path in the workload.
func (w *installedWorkload) field(path string) string {
	if path == "" {
		return ""
	}
	return kube.InTemplate(w.summary.Kind, path)
}

// add notes a finding. One of the same code and field joins the first, which the worse of them words.
func (w *installedWorkload) add(found finding.Finding, pod *corev1.Pod) *finding.Finding {
	found.Object = w.summary.Object
	index := slices.IndexFunc(w.findings, func(other finding.Finding) bool {
		return other.Code == found.Code && other.Field == found.Field && len(other.Pods) > 0 && pod != nil
	})
	if index < 0 {
		index = len(w.findings)
		w.findings = append(w.findings, found)
	}
	kept := &w.findings[index]
	order := finding.CompareSeverities(found.Severity, kept.Severity)
	if order < 0 || order == 0 && found.MayClear == "" && kept.MayClear != "" {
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
func (w *installedWorkload) rootCause() *finding.Finding {
	return w.first(func(f finding.Finding) bool { return f.Severity == finding.Error && !f.AtNextRestart })
}

func (w *installedWorkload) first(matches func(finding.Finding) bool) *finding.Finding {
	if index := slices.IndexFunc(w.findings, matches); index >= 0 {
		return &w.findings[index]
	}
	return nil
}

func (w *installedWorkload) errorAt(stage finding.Stage) *finding.Finding {
	return w.first(func(f finding.Finding) bool { return f.Severity == finding.Error && f.Stage == stage })
}

// addEffects says beneath each cause which pods it holds up, and beneath the first what that does to the rollout.
func (w *installedWorkload) addEffects() {
	for i := range w.findings {
		found := &w.findings[i]
		if found.Severity != finding.Info && len(found.Pods) > 0 && len(found.Nodes) > 0 && len(found.Reasons) == 0 {
			found.Evidence = append(found.Evidence, fmt.Sprintf("in %s on %s", listOf("pod", found.Pods), abridge(found.Nodes)))
		}
	}
	root := w.rootCause()
	if root == nil {
		return
	}
	if w.pastDeadline() && root.Code != finding.NotReadyYet {
		root.Effects = append(root.Effects, fmt.Sprintf("the rollout of %s is past its progress deadline", w.summary))
	}
	if old := len(w.Outdated); old > 0 && !slices.ContainsFunc(w.Outdated, func(pod *corev1.Pod) bool { return !kube.IsReady(pod) }) {
		root.Effects = append(root.Effects, fmt.Sprintf("%s keeps %s of an earlier template", w.summary, prose.Count(old, "pod")))
	}
}

func (w *installedWorkload) verdict() finding.Verdict {
	failed, stopsAll, failing := false, false, map[string]bool{}
	for _, found := range w.findings {
		if found.Severity != finding.Error {
			continue
		}
		failed = true
		stopsAll = stopsAll || found.Stage == finding.Start && len(found.Pods) == 0 && *w.summary.Ready == 0
		for _, pod := range found.Pods {
			failing[pod] = true
		}
	}
	isHealthy := func(pod *corev1.Pod) bool { return !isUnplaced(pod) && !failing[pod.Name] }
	someHealthy := w.podsUnread && w.summary.Placed > 0 || slices.ContainsFunc(w.Current, isHealthy)
	switch {
	case failed && (!someHealthy || stopsAll || w.summary.State == finding.Failed):
		return finding.Blocked
	case failed:
		return finding.Partial
	case finding.HasBlocking(w.gaps):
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
