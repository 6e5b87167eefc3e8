package conformance_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/testenv/conformance"
)

// state is one look at the real cluster. It is read with client-go alone, so that willrun does not judge itself.
type state struct {
	nodes     []corev1.Node
	pods      map[string][]corev1.Pod
	refusals  map[string][]corev1.Event
	workloads map[finding.Object]runtime.Object
	// progress changes whenever a pod, a claim or a quota does. It is by namespace, as is busy.
	progress map[string]string
	busy     map[string]string
}

func (b *batch) look(ctx context.Context, nodes []corev1.Node) (*state, error) {
	core, apps, jobs, all := b.plane.Client.CoreV1(), b.plane.Client.AppsV1(), b.plane.Client.BatchV1(), metav1.ListOptions{}
	s := &state{
		nodes: nodes, pods: map[string][]corev1.Pod{}, refusals: map[string][]corev1.Event{},
		workloads: map[finding.Object]runtime.Object{},
		progress:  map[string]string{}, busy: map[string]string{},
	}
	var failure error
	read := func(list runtime.Object, err error) {
		if err == nil {
			err = meta.EachListItem(list, s.add)
		}
		if err != nil {
			failure = err
		}
	}
	read(core.Pods("").List(ctx, all))
	read(core.PersistentVolumeClaims("").List(ctx, all))
	read(core.ResourceQuotas("").List(ctx, all))
	read(core.ReplicationControllers("").List(ctx, all))
	read(apps.Deployments("").List(ctx, all))
	read(apps.ReplicaSets("").List(ctx, all))
	read(apps.DaemonSets("").List(ctx, all))
	read(apps.StatefulSets("").List(ctx, all))
	read(jobs.Jobs("").List(ctx, all))
	read(jobs.CronJobs("").List(ctx, all))
	read(core.Events("").List(ctx, metav1.ListOptions{FieldSelector: "type=Warning,reason!=FailedScheduling"}))
	return s, failure
}

func (s *state) add(object runtime.Object) error {
	metadata := object.(metav1.Object)
	namespace := metadata.GetNamespace()
	_, kind, _ := strings.Cut(fmt.Sprintf("%T", object), ".")
	if conformance.IsWorkload(kind) {
		s.workloads[finding.Object{Kind: kind, Namespace: namespace, Name: metadata.GetName()}] = object
	}
	switch object := object.(type) {
	case *corev1.Pod:
		s.pods[namespace] = append(s.pods[namespace], *object)
		s.progress[namespace] += fmt.Sprintln(object.UID, object.Spec.NodeName, object.Status.Phase)
		if object.DeletionTimestamp != nil || object.Status.Phase == corev1.PodPending && unschedulable(object) == "" {
			s.busy[namespace] = "pod " + object.Name
		}
	case *corev1.PersistentVolumeClaim:
		s.progress[namespace] += fmt.Sprintln(object.UID, object.Status.Phase)
		if awaitsProvisioner(object) || object.DeletionTimestamp != nil {
			s.busy[namespace] = "claim " + object.Name
		}
	case *corev1.ResourceQuota:
		s.progress[namespace] += fmt.Sprintln(object.Status.Used.Pods())
	case *corev1.Event:
		// A pod's own FailedBinding is the ephemeral volume controller's failure to create its claim.
		if object.Reason == "FailedCreate" || object.Reason == "ReplicaSetCreateError" ||
			object.Reason == "FailedBinding" && object.InvolvedObject.Kind == "Pod" {
			s.refusals[namespace] = append(s.refusals[namespace], *object)
		}
	}
	return nil
}

// unschedulable returns the scheduler's reason for having given a pod up, or "".
func unschedulable(pod *corev1.Pod) string {
	_, condition := podutil.GetPodCondition(&pod.Status, corev1.PodScheduled)
	if pod.Spec.NodeName != "" || pod.Status.NominatedNodeName != "" || condition == nil {
		return ""
	}
	return condition.Message
}

// outcome is what became of a workload that the API server accepted.
type outcome struct {
	wanted, placed int
	// nodes are known only for a DaemonSet that has no pod left on a node that it no longer wants.
	nodes  []string
	missed int
	// lingering counts the missed nodes on which a pod still runs.
	lingering int
	// keepsRunning means that those pods are of the new template.
	keepsRunning bool
	// uncounted means that a DaemonSet's status is not written, as by older controllers while pods are refused.
	uncounted bool
	// stages hold the cluster's own message for each stage at which something failed.
	stages map[finding.Stage]string
	// heldBack means that an old pod which is not ready may be what stops a rollout.
	heldBack bool
	// behind means that the controller has not seen the latest change.
	behind bool
}

// explained reports whether the workload has its pods, or the cluster has said why not.
func (o outcome) explained() bool {
	return !o.behind && (o.placed == o.wanted || o.placed < o.wanted && (len(o.stages) > 0 || o.heldBack))
}

func (o outcome) verdict() finding.Verdict {
	switch {
	case o.wanted == 0 && o.missed > 0 && !o.keepsRunning || o.wanted > 0 && o.placed == 0:
		return finding.Blocked
	case o.placed < o.wanted:
		return finding.Partial
	default:
		return finding.Runs
	}
}

func isObserved(object *unstructured.Unstructured) bool {
	observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	return observed >= object.GetGeneration()
}

func revisionOf(object *unstructured.Unstructured) string {
	revision, _, _ := unstructured.NestedString(object.Object, "spec", "template", "metadata", "annotations", conformance.RevisionKey)
	return revision
}

func (s *state) outcomeOf(written *unstructured.Unstructured) outcome {
	name := nameOf(written)
	o := outcome{stages: map[finding.Stage]string{}}
	app, _, _ := unstructured.NestedString(written.Object, "spec", "selector", "matchLabels", "app")
	rolls := name.Kind == "Deployment" || name.Kind == "DaemonSet" || name.Kind == "StatefulSet"
	var old []corev1.Pod
	for _, pod := range s.pods[name.Namespace] {
		switch {
		case pod.Labels["app"] == "" || app != "" && pod.Labels["app"] != app || app == "" && pod.Labels["app"] != "web":
		case rolls && pod.Annotations[conformance.RevisionKey] != revisionOf(written):
			old, o.heldBack = append(old, pod), o.heldBack || !podutil.IsPodReady(&pod)
		case pod.Spec.NodeName == "":
			o.stages[finding.Schedule] = unschedulable(&pod)
		default:
			o.placed, o.nodes = o.placed+1, append(o.nodes, pod.Spec.NodeName)
			o.heldBack = o.heldBack || !podutil.IsPodReady(&pod)
		}
	}
	for _, event := range s.refusals[name.Namespace] {
		if strings.HasPrefix(event.InvolvedObject.Name, name.Name[:3]) {
			o.stages[finding.Create] = event.Message
		}
	}
	slices.Sort(o.nodes)
	if name.Kind != "DaemonSet" {
		o.nodes = nil
	}
	s.readStatus(&o, s.workloads[name], old)
	if o.placed == o.wanted {
		clear(o.stages)
	}
	return o
}

// readStatus takes how many pods are wanted from the stored workload.
func (s *state) readStatus(o *outcome, stored runtime.Object, old []corev1.Pod) {
	switch stored := stored.(type) {
	case *corev1.Pod:
		o.wanted = 1
	case *corev1.ReplicationController:
		o.wanted, o.behind = int(*stored.Spec.Replicas), stored.Status.ObservedGeneration < stored.Generation
	case *appsv1.ReplicaSet:
		o.wanted, o.behind = int(*stored.Spec.Replicas), stored.Status.ObservedGeneration < stored.Generation
	case *appsv1.Deployment:
		// One whose ReplicaSet is refused never says that it has seen the change.
		o.wanted, o.behind = int(*stored.Spec.Replicas), stored.Status.ObservedGeneration < stored.Generation &&
			o.stages[finding.Create] == ""
	case *appsv1.StatefulSet:
		o.wanted, o.behind = int(*stored.Spec.Replicas), stored.Status.ObservedGeneration < stored.Generation &&
			o.stages[finding.Create] == ""
		rolling := stored.Spec.UpdateStrategy.RollingUpdate
		if rolling != nil && *rolling.Partition == 1 &&
			slices.ContainsFunc(old, func(pod corev1.Pod) bool { return pod.Name == stored.Name+"-0" }) {
			o.wanted--
		}
	case *appsv1.DaemonSet:
		o.wanted, o.behind = int(stored.Status.DesiredNumberScheduled), stored.Status.ObservedGeneration < stored.Generation &&
			o.stages[finding.Create] == ""
		if stray := int(stored.Status.NumberMisscheduled); stray > 0 &&
			stored.Spec.Template.Annotations[conformance.RevisionKey] == "first" {
			o.placed, o.nodes, o.keepsRunning = o.placed-stray, nil, true
		}
		if o.uncounted = stored.Status.ObservedGeneration < stored.Generation && !o.behind; o.uncounted {
			o.wanted = o.placed + 1
			return
		}
		o.lingering = int(stored.Status.NumberMisscheduled)
		selects := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: stored.Spec.Template.Spec})
		o.missed = -o.wanted
		for i := range s.nodes {
			if selected, _ := selects.Match(&s.nodes[i]); selected {
				o.missed++
			}
		}
	case *batchv1.Job:
		o.wanted = wantedBy(stored.Spec)
	case *batchv1.CronJob:
		if !*stored.Spec.Suspend && stored.Status.LastScheduleTime != nil {
			o.wanted = wantedBy(stored.Spec.JobTemplate.Spec)
		}
	}
}

func wantedBy(job batchv1.JobSpec) int {
	switch {
	case *job.Suspend:
		return 0
	case job.Completions == nil:
		return int(*job.Parallelism)
	default:
		return int(min(*job.Parallelism, *job.Completions))
	}
}
