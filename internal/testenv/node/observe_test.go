package node_test

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/willrun/willrun/internal/testenv/node"
)

// steady is how long a pod must be ready to count as running. A scenario's probes kill sooner.
const steady = 15 * time.Second

// outcome is what the kubelet has done with a pod. It is read with client-go alone.
type outcome struct {
	known, fails bool
	said         string
	// firstSign is when the kubelet first told of trouble.
	firstSign time.Time
}

// observer follows all pods and warnings.
type observer struct {
	pods, warnings cache.Indexer

	mutex sync.Mutex
	// readySince and firstSign are by namespace.
	readySince, firstSign map[string]time.Time
}

func observe(t *testing.T, c *node.Cluster) *observer {
	follow := func(resource string, kind runtime.Object, selector fields.Selector) cache.Indexer {
		source := cache.NewListWatchFromClient(c.Client.CoreV1().RESTClient(), resource, "", selector)
		informer := cache.NewSharedIndexInformer(source, kind, 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
		go informer.RunWithContext(t.Context())
		return informer.GetIndexer()
	}
	return &observer{
		pods:       follow("pods", &corev1.Pod{}, fields.Everything()),
		warnings:   follow("events", &corev1.Event{}, fields.OneTermEqualSelector("type", corev1.EventTypeWarning)),
		readySince: map[string]time.Time{}, firstSign: map[string]time.Time{},
	}
}

func (o *observer) outcomeIn(namespace string) outcome {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	pods, _ := o.pods.ByIndex(cache.NamespaceIndex, namespace) // The index exists.
	if len(pods) == 0 {
		return outcome{said: "there is no pod"}
	}
	pod := pods[0].(*corev1.Pod)
	warning, count := o.commonestWarning(namespace)
	failure := failureOf(pod)
	if failure+warning != "" {
		o.firstSign[namespace] = cmp.Or(o.firstSign[namespace], time.Now())
	}
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	switch {
	case failure != "" || !ready && count >= 3:
		return outcome{known: true, fails: true, said: "it fails: " + failure + " " + warning, firstSign: o.firstSign[namespace]}
	case pod.Status.Phase == corev1.PodSucceeded:
		return outcome{known: true, said: "it completes"}
	case !ready:
		delete(o.readySince, namespace)
		return outcome{said: "it is " + string(pod.Status.Phase) + " " + warning}
	}
	o.readySince[namespace] = cmp.Or(o.readySince[namespace], time.Now())
	return outcome{known: time.Since(o.readySince[namespace]) >= steady, said: "it runs"}
}

// commonestWarning returns the warning that has come most often, of those that keep a pod from being ready.
func (o *observer) commonestWarning(namespace string) (said string, most int32) {
	events, _ := o.warnings.ByIndex(cache.NamespaceIndex, namespace)
	counts := map[string]int32{}
	for _, item := range events {
		event := item.(*corev1.Event)
		if slices.Contains([]string{"FailedMount", "FailedCreatePodSandBox", "Unhealthy", "FailedPostStartHook"}, event.Reason) {
			if counts[event.Reason] += event.Count; counts[event.Reason] > most {
				said, most = event.Reason+": "+event.Message, counts[event.Reason]
			}
		}
	}
	return said, most
}

// failureOf returns what a pod's status says has gone wrong, or "".
func failureOf(pod *corev1.Pod) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting, end := status.State.Waiting, cmp.Or(status.LastTerminationState.Terminated, status.State.Terminated)
		if end != nil && (end.ExitCode != 0 || status.RestartCount > 0) {
			if end.StartedAt.Unix() > 0 {
				return fmt.Sprintf("%s with exit code %d after %s", end.Reason, end.ExitCode, end.FinishedAt.Sub(end.StartedAt.Time))
			}
			return end.Reason + ": " + end.Message
		} else if waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing" {
			return waiting.Reason + ": " + waiting.Message
		}
	}
	if pod.Status.Phase == corev1.PodFailed {
		return pod.Status.Reason + ": " + pod.Status.Message
	}
	return ""
}
