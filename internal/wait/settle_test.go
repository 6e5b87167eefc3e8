package wait

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/diagnose"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// second is a time by the cluster's clock. The wait begins at 0.
func second(n int) metav1.Time { return metav1.Unix(1_000_000+int64(n), 0) }

func readyAt(n int, changes ...func(*corev1.Pod)) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-1", UID: "pod", CreationTimestamp: second(n)}}
	pod.Spec.Containers = []corev1.Container{{
		Name: "main", LivenessProbe: &corev1.Probe{PeriodSeconds: 10, TimeoutSeconds: 1, FailureThreshold: 3},
	}}
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: new(second(n)),
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: second(n)}},
		ContainerStatuses: []corev1.ContainerStatus{{
			Name: "main", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: second(n)}},
		}},
	}
	for _, change := range changes {
		change(pod)
	}
	return pod
}

// restartedAt leaves the pod's condition alone, as a quick restart does.
func restartedAt(n int) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		status := &pod.Status.ContainerStatuses[0]
		status.RestartCount++
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			StartedAt: status.State.Running.StartedAt, FinishedAt: second(n),
		}
		status.State.Running.StartedAt = second(n)
	}
}

func evictedAt(n int) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		unreadyAt(n)(pod)
		pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, "Evicted"
	}
}

func evictionOf(pod string) *corev1.Event {
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: "shop", Name: pod + ".1"},
		InvolvedObject: corev1.ObjectReference{Name: pod}, Reason: "Evicted", LastTimestamp: second(-2),
	}
}

func unreadyAt(n int) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions[0].Status, pod.Status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, second(n)
	}
}

func livenessFailedAt(n int, count int32) *corev1.Event {
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: "shop", Name: "web-1.1"},
		InvolvedObject: corev1.ObjectReference{UID: "pod", FieldPath: "spec.containers{main}"},
		Reason:         "Unhealthy", Message: "Liveness probe failed: refused", LastTimestamp: second(n), Count: count,
	}
}

func TestWhenAWorkloadHasSettled(t *testing.T) {
	const never = -1
	type changes = map[int][]kube.Object
	for name, test := range map[string]struct {
		changes changes
		want    int
	}{
		"ready for long":           {changes{0: {readyAt(-3600)}}, 0},
		"ready for a moment":       {changes{0: {readyAt(-4)}}, 7},
		"ready during the wait":    {changes{5: {readyAt(5)}}, 15},
		"a node's clock is behind": {changes{5: {readyAt(-3600)}}, 15},
		"a node's clock is ahead":  {changes{0: {readyAt(3600)}}, 10},
		"a restart just before":    {changes{0: {readyAt(-3600, restartedAt(-1))}}, 10},
		"a restart long ago":       {changes{0: {readyAt(-3600, restartedAt(-3590))}}, 0},
		"a restart while settling": {changes{0: {readyAt(0)}, 8: {readyAt(0, restartedAt(8))}}, 26},
		"a slow crash loop":        {changes{0: {readyAt(-16, restartedAt(-1))}}, 25},
		"its controller lags":      {changes{0: {readyAt(-3600, unreadyAt(0))}}, never},
		"after an eviction":        {changes{0: {readyAt(0), readyAt(-15, evictedAt(0))}}, 130},
		"after an old eviction":    {changes{0: {readyAt(0), readyAt(-915, evictedAt(-900))}}, 10},
		"only its event is left":   {changes{0: {readyAt(0), evictionOf("web-0")}}, 130},
		"another's eviction":       {changes{0: {readyAt(0), evictionOf("web-cache-0")}}, 10},
		"one liveness failure":     {changes{0: {readyAt(0)}, 5: {readyAt(0), livenessFailedAt(5, 1)}}, 18},
		"it is being killed":       {changes{0: {readyAt(-30), livenessFailedAt(0, 3)}}, 43},
		"an old pod's hiccup":      {changes{0: {readyAt(-3600), livenessFailedAt(0, 1)}}, 0},
	} {
		w, got := newWaiter(Options{Settle: DefaultSettle}), never
		var objects []kube.Object
		for now := 0; now < 200 && got == never; now++ {
			if test.changes[now] != nil {
				objects = test.changes[now]
			}
			c := cluster.New("test")
			for _, object := range objects {
				if event, isEvent := object.(*corev1.Event); isEvent {
					c.Put(event)
				}
			}
			seen := &observation{
				begun:     time.Unix(int64(now), 0),
				read:      time.Unix(int64(now), 0),
				result:    &finding.Cluster{Workloads: []finding.Workload{{Object: web, State: finding.Ready, Wanted: 1}}},
				selection: &diagnose.Selection{Workloads: []diagnose.Workload{{Object: deployment(nil), Members: objects}}},
			}
			if !w.settler.unsettled(seen, c, second(now).Time)[web] {
				got = now
			}
		}
		if got != test.want {
			t.Errorf("%s: settled at %d, want %d", name, got, test.want)
		}
	}
}

func TestASlowObservationIsNoTimeOfBeingReady(t *testing.T) {
	w := newWaiter(Options{Settle: DefaultSettle})
	for _, look := range []struct {
		begun, read int
		unsettled   bool
	}{{0, 20, true}, {21, 40, true}, {41, 42, false}} {
		seen := unready()
		seen.begun, seen.read, seen.unfinished = second(look.begun).Time, second(look.read).Time, nil
		seen.result.Workloads[0].State, seen.result.Workloads[0].Wanted = finding.Ready, 1
		seen.selection.Workloads[0].Members = []kube.Object{readyAt(19)}
		if got := w.settler.unsettled(seen, cluster.New("test"), seen.begun)[web]; got != look.unsettled {
			t.Errorf("at %d: unsettled is %t", look.begun, got)
		}
	}
}

func TestAPodThatCannotStartIsDoubtedUntilAnEdit(t *testing.T) {
	fault := cannotStart
	fault.Stage = finding.Start
	for generation, want := range map[int64]bool{1: true, 2: false} {
		w := newWaiter(Options{Settle: DefaultSettle})
		w.settler.unsettled(unready(fault), cluster.New("test"), second(0).Time)
		var got bool
		for _, now := range []int{1, 20} {
			seen := unready()
			seen.begun, seen.read, seen.unfinished = second(now).Time, second(now).Time, nil
			seen.result.Workloads[0].State, seen.result.Workloads[0].Wanted = finding.Ready, 1
			seen.selection.Workloads[0].Members = []kube.Object{readyAt(1)}
			seen.selection.Workloads[0].SetGeneration(generation)
			got = w.settler.unsettled(seen, cluster.New("test"), seen.begun)[web]
		}
		if got != want {
			t.Errorf("generation %d: unsettled is %t", generation, got)
		}
	}
}

func TestTheServersClockIsReadFromItsAnswers(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", "Sat, 01 Jan 2000 00:00:00 GMT")
	}))
	defer server.Close()
	clock := &serverClock{}
	response, err := (&http.Client{Transport: clock.readDates(server.Client().Transport)}).Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	if got := clock.now().UTC(); got.Year() != 2000 {
		t.Errorf("got %s", got)
	}
}

func TestNoProgressIsRepeated(t *testing.T) {
	var lines []string
	w := newWaiter(Options{Settle: DefaultSettle, Progress: func(line string) { lines = append(lines, line) }})
	up, reworded := unready(), cannotStart
	up.unfinished, up.unsettled = nil, map[finding.Object]bool{web: true}
	reworded.Message = "it cannot start in sandbox 2"
	for _, seen := range []*observation{unready(), up, unready(cannotStart), up, unready(), unready(reworded)} {
		w.reportProgress(seen)
	}
	want := []string{
		"waiting for Deployment shop/web: 0 of 2 ready",
		"waiting for Deployment shop/web: its pods are ready, and must stay ready for at least 10s",
		"waiting for Deployment shop/web: 0 of 2 ready; it cannot start",
	}
	if !slices.Equal(lines, want) {
		t.Errorf("got %q", lines)
	}
}

func TestWhatHasNotSettledAtTheTimeOutIsAnError(t *testing.T) {
	seen := unready()
	seen.unfinished, seen.unsettled = nil, map[finding.Object]bool{web: true}
	result := newWaiter(Options{Timeout: time.Minute}).conclude(seen, timedOut)
	if len(result.Findings) != 1 || result.Findings[0].Code != finding.TimedOut || result.Findings[0].Object != web {
		t.Errorf("got %+v", result.Findings)
	}
}
