package cis

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// latestJobs returns the newest Job of any plan for each of the nodes.
func latestJobs(c *cluster.Cluster, hosts []*host) map[string]*batchv1.Job {
	latest, wanted := map[string]*batchv1.Job{}, map[string]bool{}
	for _, h := range hosts {
		wanted[h.Name] = true
	}
	for _, object := range c.Select(cluster.KindFor[batchv1.Job](), "", jobLabels) {
		job, isJob := object.(*batchv1.Job)
		if !isJob || job.DeletionTimestamp != nil {
			continue
		}
		node := kube.PinnedNode(&job.Spec.Template.Spec)
		if other := latest[node]; wanted[node] && (other == nil || isNewer(job, other)) {
			latest[node] = job
		}
	}
	return latest
}

// isNewer breaks a tie, since times are in whole seconds, for the Job that has yet to end.
func isNewer(job, other *batchv1.Job) bool {
	if job.CreationTimestamp.Equal(&other.CreationTimestamp) {
		return jobutil.IsJobFinished(other)
	}
	return other.CreationTimestamp.Before(&job.CreationTimestamp)
}

// jobCause is why a Job has not succeeded.
type jobCause struct {
	Cause
	// lasting means that waiting will not help.
	lasting     bool
	byAdmission bool
}

// mostExamined is how many Jobs are each examined, at a cost that grows with the cluster. Of more, one of each symptom is.
const mostExamined = 100

// examineJobs asks `why` about those of the Jobs that have not succeeded, and answers by node.
func examineJobs(
	ctx context.Context, t *target.Target, jobs map[string]*batchv1.Job, options diagnose.Options,
) (map[string]jobCause, error) {
	jobs = maps.Clone(jobs)
	maps.DeleteFunc(jobs, func(_ string, job *batchv1.Job) bool { return jobutil.IsJobSucceeded(job) })
	if len(jobs) <= mostExamined {
		return examineEach(ctx, t, jobs, options)
	}
	c, pods := t.Cluster, map[finding.Object][]*corev1.Pod{}
	for _, object := range c.Select(cluster.KindFor[corev1.Pod](), "", jobLabels) {
		if pod, isPod := object.(*corev1.Pod); isPod && metav1.GetControllerOf(pod) != nil {
			owner := jobObject(pod.Namespace, metav1.GetControllerOf(pod).Name)
			pods[owner] = append(pods[owner], pod)
		}
	}
	first, exampleOf, examples := map[string]string{}, map[string]string{}, map[string]*batchv1.Job{}
	for _, node := range slices.Sorted(maps.Keys(jobs)) {
		job := jobs[node]
		symptom := symptomOf(job, pods[jobObject(job.Namespace, job.Name)], &host{Node: cluster.Get[corev1.Node](c, "", node)})
		if first[symptom] == "" {
			first[symptom], examples[node] = node, job
		}
		exampleOf[node] = first[symptom]
	}
	answers, err := examineEach(ctx, t, examples, options)
	if err != nil {
		return nil, err
	}
	all := map[string]jobCause{}
	for node, example := range exampleOf {
		answer := answers[example]
		// What admission says holds for all alike. The details of any other cause may be the example's own.
		if answer.Cause != unfinished && !answer.byAdmission {
			answer.Message = "as on " + example + ": " + answer.Message
		}
		all[node] = answer
	}
	return all, nil
}

func jobObject(namespace, name string) finding.Object {
	return finding.Object{Kind: "Job", Namespace: namespace, Name: name}
}

// symptomOf is what can be seen of a Job's failure without examining it.
func symptomOf(job *batchv1.Job, pods []*corev1.Pod, node *host) string {
	template := job.Spec.Template.Spec
	signs := []any{job.Namespace, node.unhealthy(), node.taintNames(), template.Tolerations, len(template.Volumes)}
	for _, condition := range job.Status.Conditions {
		signs = append(signs, condition.Reason)
	}
	for _, pod := range pods {
		signs = append(signs, pod.Status.Phase, pod.Status.Reason, pod.Spec.NodeName == "")
		for _, status := range pod.Status.ContainerStatuses {
			if waiting := status.State.Waiting; waiting != nil {
				signs = append(signs, waiting.Reason)
			} else if end := status.State.Terminated; end != nil {
				signs = append(signs, end.Reason, end.ExitCode)
			}
		}
	}
	text, _ := json.Marshal(signs) // They are plain values.
	return string(text)
}

var unfinished = Cause{Code: finding.NotReadyYet, Message: "its Job has not finished", Advice: "Wait for it with --wait."}

func examineEach(
	ctx context.Context, t *target.Target, jobs map[string]*batchv1.Job, options diagnose.Options,
) (map[string]jobCause, error) {
	nodes, answers := map[finding.Object]string{}, map[string]jobCause{}
	var subjects []diagnose.Subject
	for node, job := range jobs {
		nodes[jobObject(job.Namespace, job.Name)], answers[node] = node, jobCause{Cause: unfinished, lasting: jobutil.IsJobFinished(job)}
		subjects = append(subjects, diagnose.Subject{Kind: "Job", Namespace: job.Namespace, Name: job.Name})
	}
	if len(subjects) == 0 {
		return answers, nil
	}
	slices.SortFunc(subjects, func(a, b diagnose.Subject) int { return strings.Compare(a.String(), b.String()) })
	// It only adds a cause, so what cannot be read for it is no gap.
	t, options.SkipNextRestart = t.Clone(), true
	c := t.Cluster
	// The walk from owners to pods is then short.
	for _, other := range c.Select(cluster.KindFor[batchv1.Job](), "", jobLabels) {
		if nodes[jobObject(other.GetNamespace(), other.GetName())] == "" {
			c.Delete(cluster.KindFor[batchv1.Job](), other.GetNamespace(), other.GetName())
		}
	}
	selection, err := diagnose.Select(c, subjects)
	if err != nil {
		return nil, err
	}
	result, err := diagnose.Examine(ctx, t, selection, options)
	if err != nil {
		return nil, err
	}
	result.Finish()
	// The worst come first, and so are written last.
	for _, found := range slices.Backward(result.Findings) {
		node := nodes[found.Object]
		if node == "" || found.Severity == finding.Info {
			continue
		}
		cause := causeOf(found, node)
		if len(found.Log) > 0 {
			cause.Message += "; its log ends: " + strings.TrimSpace(found.Log[len(found.Log)-1])
		}
		answers[node] = jobCause{cause, answers[node].lasting || found.IsError() && found.MayClear == "", isFromAdmission(found)}
	}
	return answers, nil
}
