package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
)

const (
	helmHookAnnotation = "helm.sh/hook"
	argoHookAnnotation = "argocd.argoproj.io/hook"
)

var secretKind = cluster.KindFor[corev1.Secret]()

// addRelease takes what Helm's record lists. Without the record, the marks on the objects tell.
func (s *Selection) addRelease(subject Subject) error {
	release, err := helmstore.Latest(s.cluster, subject.Namespace, subject.Name)
	if err != nil {
		s.Gaps = append(s.Gaps, finding.Gap{
			Code: finding.NotRead, Subject: finding.Object(subject),
			What: subject.String(), Why: err.Error(),
		})
	}
	namespaces, exists := []string{subject.Namespace}, release != nil
	if release != nil {
		s.Releases = append(s.Releases, release)
		for _, object := range objectsOf(release) {
			if slices.Contains(workloadKinds, object.GVK().GroupKind()) {
				namespaces = append(namespaces, cmp.Or(object.Namespace, release.Namespace))
			}
		}
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		for _, workload := range s.workloadsIn(namespace) {
			hook, tags := workload.GetAnnotations()[helmHookAnnotation], workload.GetLabels()
			instance := cmp.Or(tags["app.kubernetes.io/instance"], tags["release"])
			marked := install.ReleaseNamedBy(workload.Object) == install.Release{Name: subject.Name, Namespace: subject.Namespace} ||
				release == nil && hook != "" && instance == subject.Name
			// Once a release is deployed, a hook that has failed is an earlier revision's.
			over := strings.HasPrefix(hook, "test") || hook != "" && release != nil && release.Status == "deployed"
			if (marked || release != nil && lists(release, workload.Name())) && !over {
				s.add(workload, true)
				exists = true
			}
		}
		s.noteUnread(namespace)
	}
	if !exists {
		s.Absent = append(s.Absent, &AbsentError{Subject: subject, Hint: s.cluster.Unlisted(secretKind, subject.Namespace)})
	}
	return nil
}

func objectsOf(release *helmstore.Release) []helmstore.Object {
	objects := slices.Clone(release.Objects)
	for _, hook := range release.Hooks {
		objects = append(objects, hook.Object)
	}
	return objects
}

func nameIn(release *helmstore.Release, object helmstore.Object) finding.Object {
	return finding.Object{Kind: object.Kind, Namespace: cmp.Or(object.Namespace, release.Namespace), Name: object.Name}
}

func lists(release *helmstore.Release, name finding.Object) bool {
	return slices.ContainsFunc(objectsOf(release), func(object helmstore.Object) bool { return nameIn(release, object) == name })
}

// troubledStatuses are those of a release whose last install or upgrade has not ended well.
var troubledStatuses = []string{"failed", "pending-install", "pending-upgrade", "pending-rollback"}

// troubledReleases reads only the records of those statuses, since all of a cluster's can be hundreds of megabytes.
func (e *examination) troubledReleases(namespaces []string) []*helmstore.Release {
	var releases []*helmstore.Release
	seen := map[[2]string]bool{}
	for _, namespace := range namespaces {
		for _, status := range troubledStatuses {
			for _, record := range e.cluster.Select(secretKind, namespace, labels.Set{"owner": "helm", "status": status}) {
				key := [2]string{record.GetNamespace(), record.GetLabels()["name"]}
				if seen[key] {
					continue
				}
				seen[key] = true
				// A record that cannot be read is nothing that the user asked about.
				if release, _ := helmstore.Latest(e.cluster, key[0], key[1]); release != nil {
					releases = append(releases, release)
				}
			}
		}
	}
	return releases
}

// explainReleases puts a release that is stuck or has failed beneath its cause, and reports it by itself if it has none.
func (e *examination) explainReleases(selection *Selection, examined []*installedWorkload) []finding.Finding {
	namespaces := slices.Clone(selection.Namespaces)
	for _, w := range examined {
		if w.examineHook() && !slices.Contains(namespaces, "") && !slices.Contains(namespaces, w.summary.Namespace) {
			namespaces = append(namespaces, w.summary.Namespace)
		}
	}
	var findings []finding.Finding
	seen := map[finding.Object]bool{}
	for i, release := range slices.Concat(selection.Releases, e.troubledReleases(namespaces)) {
		name := finding.Object{Kind: Release, Namespace: release.Namespace, Name: release.Name}
		if seen[name] {
			continue
		}
		seen[name] = true
		named := i < len(selection.Releases)
		inScope := named || slices.Contains(selection.Namespaces, "") || slices.Contains(selection.Namespaces, release.Namespace)
		if !slices.Contains(troubledStatuses, release.Status) || blame(release, examined) || !inScope {
			continue
		}
		found := e.explainRelease(release)
		if found.Object = name; !named && found.Severity == finding.Error {
			found.Severity = finding.Warning
		}
		findings = append(findings, found)
	}
	return findings
}

// blame tells of a release beneath the errors of its workloads, and reports whether it has any.
func blame(release *helmstore.Release, examined []*installedWorkload) (blamed bool) {
	for _, w := range examined {
		if root := w.rootCause(); root != nil && lists(release, w.summary.Object) {
			effect := fmt.Sprintf("Helm release %s/%s is %s at revision %d",
				release.Namespace, release.Name, release.Status, release.Revision)
			if release.Status == "failed" && release.Description != "" {
				effect += ": " + quote(release.Description)
			}
			root.Effects, blamed = append(root.Effects, effect), true
		}
	}
	return blamed
}

func (e *examination) explainRelease(release *helmstore.Release) finding.Finding {
	found := finding.Finding{Code: finding.ReleaseFailed, Severity: finding.Error, Stage: finding.Run}
	found.Message = fmt.Sprintf("revision %d failed: %s", release.Revision, quote(release.Description))
	for _, hook := range release.Hooks {
		if hook.Phase == "Failed" || hook.Phase == "Running" {
			events, name := strings.Join(hook.Events, ", "), nameIn(release, hook.Object)
			found.Evidence = append(found.Evidence, fmt.Sprintf("its %s hook %s is recorded as %s", events, name, hook.Phase))
		}
	}
	if release.Status == "failed" {
		return found
	}
	var begun time.Time
	for _, record := range e.cluster.Select(secretKind, release.Namespace, labels.Set{"owner": "helm", "name": release.Name}) {
		if record.GetLabels()["status"] == release.Status {
			begun = record.GetCreationTimestamp().Time
		}
	}
	found.Code, found.MayClear = finding.ReleaseStuck, "Helm may still be at work"
	found.Message = fmt.Sprintf("revision %d has been %s%s", release.Revision, release.Status, since("since", begun))
	found.Advice = finding.StuckReleaseAdvice(release.Namespace, release.Name, release.Status, release.Revision)
	if e.knownWithin(defaultProgressDeadline, begun) {
		found.Severity = finding.Info
	}
	return found
}

// examineHook says that an installer waits for the workload, and reports whether it is a hook in trouble.
func (w *installedWorkload) examineHook() bool {
	installer, event := "Helm", w.workload.GetAnnotations()[helmHookAnnotation]
	if argo := w.workload.GetAnnotations()[argoHookAnnotation]; argo != "" {
		installer, event = "Argo CD", argo
	}
	if event == "" || !w.runsToCompletion() || w.summary.State == finding.Complete || w.summary.State == finding.Idle {
		return false
	}
	begun := w.workload.GetCreationTimestamp().Time
	if w.rootCause() == nil && w.summary.State != finding.Failed && !w.within(hookTimeout, begun) {
		w.reportStuckHook(event, begun)
	}
	root := w.rootCause()
	if root != nil {
		root.Effects = append(root.Effects, fmt.Sprintf("%s gets no further than this %s hook", installer, event))
	}
	return root != nil
}

func (w *installedWorkload) reportStuckHook(event string, begun time.Time) {
	found := finding.Finding{Code: finding.HookStuck, Severity: finding.Error, Stage: finding.Run}
	found.Message, found.MayClear = fmt.Sprintf("the %s hook has not ended%s", event, since("since", begun)), "it may only be slow"
	var pod *corev1.Pod
	if len(w.Current) > 0 {
		pod = w.Current[0]
		containers := slices.DeleteFunc(containersOf(pod), func(c container) bool { return c.runsOnce && c.State.Running == nil })
		running := slices.IndexFunc(containers, func(c container) bool { return c.State.Running != nil })
		ended := slices.IndexFunc(containers, func(c container) bool { return c.State.Terminated != nil })
		if running >= 0 && ended >= 0 {
			found.Message += fmt.Sprintf(": %s has ended, and %s goes on", containers[ended], containers[running])
			found.MayClear = ""
			found.Advice = "Keep the sidecar out of the hook's pod, or make it an init container with restartPolicy: Always."
		} else if running >= 0 {
			w.attachLog(&found, pod, containers[running])
		}
	}
	if w.workload.GetAnnotations()[argoHookAnnotation] != "" && found.MayClear != "" {
		found.Severity = finding.Warning // Argo CD waits for as long as it takes.
	}
	w.add(found, pod)
	w.summary.Verdict = w.verdict()
}
