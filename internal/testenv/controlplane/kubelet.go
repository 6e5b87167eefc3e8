package controlplane

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// AddNode creates a ready Linux node with 4 CPUs, 16 GiB and room for 110 pods, after edit, which may be nil,
// has changed it. It has no address, so the API server never dials it. It is removed when the test ends.
func (c *ControlPlane) AddNode(t testing.TB, name string, edit func(*corev1.Node)) {
	t.Helper()
	room := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi"),
		corev1.ResourcePods: resource.MustParse("110"), corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
	}
	node := &corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		}},
		Status: corev1.NodeStatus{
			Capacity: room, Allocatable: room,
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v" + c.Version.String(), OperatingSystem: "linux", Architecture: "amd64"},
		},
	}
	if edit != nil {
		edit(node)
	}
	text, err := json.Marshal(node)
	must(t, err)
	c.Apply(t, "", string(text))
}

// RunKubelet plays every node's kubelet until the test ends. It finishes deletions, and marks each newly bound
// pod Running and Ready, after edit, which may be nil, has had its chance to give the pod another status.
// Each pod is started once; SetPodStatus changes it later.
func (c *ControlPlane) RunKubelet(t testing.TB, edit func(*corev1.Pod)) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	t.Cleanup(stop)
	running.Go(func() {
		// Each new watch starts with the pods that exist, which also retries whatever failed.
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			options := metav1.ListOptions{FieldSelector: "spec.nodeName!=", TimeoutSeconds: new(int64(30))}
			watch, err := c.Client.CoreV1().Pods("").Watch(ctx, options)
			if err != nil {
				continue
			}
			for event := range watch.ResultChan() {
				if pod, isPod := event.Object.(*corev1.Pod); isPod {
					c.syncPod(ctx, pod, edit)
				}
			}
		}
	})
}

func (c *ControlPlane) syncPod(ctx context.Context, pod *corev1.Pod, edit func(*corev1.Pod)) {
	pods := c.Client.CoreV1().Pods(pod.Namespace)
	switch {
	case pod.DeletionTimestamp != nil:
		options := atOnce
		options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
		_ = pods.Delete(ctx, pod.Name, options)
	case pod.Status.StartTime == nil && pod.Status.Phase == corev1.PodPending && len(pod.Status.ContainerStatuses) == 0:
		markRunning(pod)
		if edit != nil {
			edit(pod)
		}
		_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
}

// SetPodStatus lets edit change a pod's status.
func (c *ControlPlane) SetPodStatus(t testing.TB, namespace, name string, edit func(*corev1.Pod)) {
	t.Helper()
	pods := c.Client.CoreV1().Pods(namespace)
	must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		pod, err := pods.Get(context.Background(), name, metav1.GetOptions{})
		if err == nil {
			edit(pod)
			_, err = pods.UpdateStatus(context.Background(), pod, metav1.UpdateOptions{})
		}
		return err
	}))
}

func markRunning(pod *corev1.Pod) {
	now := metav1.Now()
	pod.Status.Phase, pod.Status.StartTime, pod.Status.Conditions = corev1.PodRunning, &now, nil
	for _, condition := range []corev1.PodConditionType{
		corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady,
	} {
		pod.Status.Conditions = append(pod.Status.Conditions,
			corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	running := func(container corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}}
	}
	for _, container := range pod.Spec.InitContainers {
		status := running(container)
		if container.RestartPolicy == nil {
			status.Started, status.State = new(false), completed()
		}
		pod.Status.InitContainerStatuses = append(pod.Status.InitContainerStatuses, status)
	}
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, running(container))
	}
}

// Succeed is an edit for RunKubelet and SetPodStatus that lets a running pod finish with exit code 0.
func Succeed(pod *corev1.Pod) {
	NotReady(pod)
	pod.Status.Phase = corev1.PodSucceeded
	for i := range pod.Status.ContainerStatuses {
		pod.Status.ContainerStatuses[i].Started, pod.Status.ContainerStatuses[i].State = new(false), completed()
	}
}

// NotReady is an edit that marks a running pod and its containers as not ready.
func NotReady(pod *corev1.Pod) {
	for i, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady {
			pod.Status.Conditions[i].Status = corev1.ConditionFalse
		}
	}
	for i := range pod.Status.ContainerStatuses {
		pod.Status.ContainerStatuses[i].Ready = false
	}
}

func completed() corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", FinishedAt: metav1.Now()}}
}
