package diagnose

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
)

var now = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func ago(span time.Duration) metav1.Time { return metav1.NewTime(now.Add(-span)) }

// decision is what diagnose decides of a cause.
type decision struct {
	Code     finding.Code
	Severity finding.Severity
	MayClear bool
}

func lasting(code finding.Code) []decision   { return []decision{{code, finding.Error, false}} }
func transient(code finding.Code) []decision { return []decision{{code, finding.Error, true}} }
func early(code finding.Code) []decision     { return []decision{{code, finding.Warning, true}} }

func testNode(ready corev1.ConditionStatus, age time.Duration) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n1", CreationTimestamp: ago(age)}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
	return node
}

// testPod is on n1, and has one container.
func testPod(age time.Duration, status corev1.ContainerStatus) *corev1.Pod {
	status.Name = "app"
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", CreationTimestamp: ago(age)}}
	pod.Spec = corev1.PodSpec{NodeName: "n1", RestartPolicy: corev1.RestartPolicyAlways}
	pod.Spec.Containers = []corev1.Container{{Name: "app", Image: "example.test/web:1"}}
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{status}}
	if status.Ready {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	return pod
}

func waiting(reason, message string) corev1.ContainerStatus {
	return corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}}
}

func running(span time.Duration, ready bool) corev1.ContainerStatus {
	return corev1.ContainerStatus{Ready: ready, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(span)}}}
}

// restarted adds an earlier run of ten seconds, which ended when the present one began, or a minute ago.
func restarted(status corev1.ContainerStatus, count int32, reason string, exitCode int32) corev1.ContainerStatus {
	end := ago(time.Minute)
	if status.State.Running != nil {
		end = status.State.Running.StartedAt
	}
	status.RestartCount = count
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		Reason: reason, ExitCode: exitCode, StartedAt: metav1.NewTime(end.Add(-10 * time.Second)), FinishedAt: end,
	}
	return status
}

func testEvent(about kube.Object, reason, message string) *corev1.Event {
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: "shop", Name: "event-1"},
		InvolvedObject: corev1.ObjectReference{Kind: kube.KindOf(about).Kind, Name: about.GetName()},
		Reason:         reason, Message: message, LastTimestamp: ago(time.Second),
	}
}

// workloadOf is a bare pod's workload before anything is found, in a cluster with a ready node and the other objects.
func workloadOf(t *testing.T, pod *corev1.Pod, others ...kube.Object) *installedWorkload {
	c := cluster.New("test")
	c.Version = kube.Embedded
	for _, object := range append([]kube.Object{testNode(corev1.ConditionTrue, history), pod}, others...) {
		c.Put(object)
	}
	options := Options{Engine: &engine.Engine{Profiles: profile.BuiltIn()}, Now: now, Restarts: DefaultRestarts, NoLogs: true}
	e := &examination{Options: options, ctx: t.Context(), target: &target.Target{Cluster: c}, cluster: c, events: eventIndex{cluster: c}}
	w := &installedWorkload{examination: e, workload: Workload{Object: pod}, object: pod}
	w.summary.Object, w.Current, w.Wanted = w.workload.Name(), []*corev1.Pod{pod}, 1
	w.count()
	return w
}

func expect(t *testing.T, name string, w *installedWorkload, want []decision) {
	t.Helper()
	var got []decision
	for _, found := range w.findings {
		got = append(got, decision{found.Code, found.Severity, found.MayClear != ""})
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %+v, want %+v", name, got, want)
	}
}

func TestCauseOfContainerState(t *testing.T) {
	backOff := waiting("CrashLoopBackOff", "")
	for name, test := range map[string]struct {
		status corev1.ContainerStatus
		want   []decision
	}{
		"ready":              {running(time.Hour, true), nil},
		"waits for its turn": {waiting("PodInitializing", ""), nil},
		"no such tag":        {waiting("ErrImagePull", "manifest unknown"), lasting(finding.ImagePullFailed)},
		"pull refused":       {waiting("ImagePullBackOff", "401 Unauthorized"), lasting(finding.ImagePullFailed)},
		"pull timed out":     {waiting("ErrImagePull", "i/o timeout"), transient(finding.ImagePullFailed)},
		"other platform":     {waiting("ErrImagePull", "no match for platform in manifest"), lasting(finding.WrongArchitecture)},
		"no Secret":          {waiting("CreateContainerConfigError", `secret "db" not found`), transient(finding.ConfigMissing)},
		"root image":         {waiting("CreateContainerConfigError", "container has runAsNonRoot"), lasting(finding.RootWithRunAsNonRoot)},
		"no executable":      {waiting("RunContainerError", "no such file or directory"), lasting(finding.ContainerCannotStart)},
		"busy runtime":       {waiting("CreateContainerError", "context deadline exceeded"), transient(finding.ContainerCannotStart)},
		"two crashes":        {restarted(backOff, 2, "Error", 1), transient(finding.CrashLoop)},
		"three crashes":      {restarted(backOff, 3, "Error", 1), lasting(finding.CrashLoop)},
		"exits with 0":       {restarted(backOff, 3, "Completed", 0), lasting(finding.CrashLoop)},
		"between crashes":    {restarted(running(5*time.Second, false), 3, "Error", 1), transient(finding.CrashLoop)},
		"first crash":        {restarted(running(5*time.Second, true), 1, "Error", 1), early(finding.CrashLoop)},
		"one, then well":     {restarted(running(time.Minute, true), 1, "Error", 1), nil},
		"ready again":        {restarted(running(time.Minute, true), 3, "Error", 1), early(finding.CrashLoop)},
		"four, and up":       {restarted(running(15*time.Second, true), 4, "Error", 1), transient(finding.CrashLoop)},
		"four, then well":    {restarted(running(time.Minute, true), 4, "Error", 1), early(finding.CrashLoop)},
		"four reboots":       {restarted(running(15*time.Second, true), 4, "Unknown", 255), early(finding.CrashLoop)},
		"PreCreate hook":     {waiting("PreCreateHookError", "no CPU"), lasting(finding.ContainerCannotStart)},
		"first postStart":    {waiting("PostStartHookError", ""), transient(finding.ContainerCannotStart)},
		"back-off is reset":  {restarted(running(11*time.Minute, true), 3, "Error", 1), nil},
		"out of memory":      {restarted(backOff, 1, "OOMKilled", 137), lasting(finding.OOMKilled)},
		"between two kills":  {restarted(running(time.Minute, true), 2, "OOMKilled", 137), lasting(finding.OOMKilled)},
		"killed today": {
			restarted(running(2*time.Hour, true), 2, "OOMKilled", 137), []decision{{finding.OOMKilled, finding.Warning, false}},
		},
		"killed long ago": {
			restarted(running(48*time.Hour, true), 2, "OOMKilled", 137), []decision{{finding.OOMKilled, finding.Info, false}},
		},
	} {
		pod := testPod(time.Hour, test.status)
		w := workloadOf(t, pod)
		w.examinePod(pod)
		expect(t, name, w, test.want)
	}
}

func TestCauseOfKubeletEvent(t *testing.T) {
	for _, test := range []struct {
		reason, message string
		age             time.Duration
		want            []decision
	}{
		{"FailedMount", `configmap "settings" not found`, time.Hour, transient(finding.ConfigMissing)},
		{"FailedMount", `configmap "settings" not found`, time.Minute, early(finding.ConfigMissing)},
		{"FailedMount", "hostPath type check failed: /data", time.Minute, lasting(finding.VolumeMountFailed)},
		{"FailedMount", "driver name a not found in the list of registered CSI drivers", time.Hour, transient(finding.CSIDriverMissing)},
		{"FailedAttachVolume", "Multi-Attach error for volume", time.Hour, transient(finding.VolumeOnOneNode)},
		{"FailedAttachVolume", "Waiting for detach for volume", time.Hour, transient(finding.VolumeOnOneNode)},
		{"FailedCreatePodContainer", "unable to ensure pod container exists", time.Hour, transient(finding.SandboxFailed)},
		{"FailedCreatePodSandBox", "failed to assign an IP address", time.Hour, transient(finding.SandboxFailed)},
		{"FailedCreatePodSandBox", `no runtime for "kata" is configured`, time.Minute, lasting(finding.SandboxFailed)},
		{"Pulling", "Pulling image", time.Hour, nil},
	} {
		pod := testPod(test.age, waiting("ContainerCreating", ""))
		pod.Status.Phase = corev1.PodPending
		w := workloadOf(t, pod, testEvent(pod, test.reason, test.message))
		w.examinePod(pod)
		expect(t, test.message, w, test.want)
	}
}

func TestCauseOfProbeFailure(t *testing.T) {
	backOff := waiting("CrashLoopBackOff", "")
	starting := running(time.Hour, false)
	starting.Started = new(false)
	for name, test := range map[string]struct {
		probe  string
		status corev1.ContainerStatus
		want   []decision
	}{
		"unready for a minute":  {"Readiness", running(time.Minute, false), early(finding.ProbeFailing)},
		"unready for an hour":   {"Readiness", running(time.Hour, false), transient(finding.ProbeFailing)},
		"ready since":           {"Readiness", running(time.Hour, true), nil},
		"still starting":        {"Startup", starting, nil},
		"killed while starting": {"Startup", restarted(backOff, 3, "Error", 143), lasting(finding.ProbeFailing)},
		"killed as dead":        {"Liveness", restarted(backOff, 3, "Error", 137), lasting(finding.ProbeFailing)},
		"crashed by itself":     {"Liveness", restarted(backOff, 3, "Error", 1), lasting(finding.CrashLoop)},
		"readiness never kills": {"Readiness", restarted(backOff, 3, "Error", 137), lasting(finding.CrashLoop)},
	} {
		pod := testPod(time.Hour, test.status)
		app := &pod.Spec.Containers[0]
		app.ReadinessProbe, app.StartupProbe = &corev1.Probe{}, &corev1.Probe{}
		w := workloadOf(t, pod, testEvent(pod, "Unhealthy", test.probe+" probe failed: EOF"))
		w.examinePod(pod)
		expect(t, name, w, test.want)
	}
}

func TestCauseOfSchedulerMessage(t *testing.T) {
	for _, test := range []struct {
		message string
		age     time.Duration
		want    []decision
	}{
		{"3 Insufficient cpu", time.Hour, transient(finding.InsufficientResources)},
		{"2 node(s) had untolerated taint {gpu: true}, 1 Insufficient cpu", time.Hour, transient(finding.InsufficientResources)},
		{"3 node(s) had untolerated taint {gpu: true}", time.Hour, lasting(finding.TaintNotTolerated)},
		{"3 node(s) had untolerated taint {gpu: true}", time.Second, transient(finding.TaintNotTolerated)},
		{"3 node(s) had untolerated taint {node.kubernetes.io/not-ready: }", time.Hour, transient(finding.NodeUnavailable)},
		{"3 node(s) didn't match Pod's node affinity/selector", time.Hour, lasting(finding.NodeNotSelected)},
		{"3 node(s) didn't match pod anti-affinity rules", time.Hour, transient(finding.PodAntiAffinity)},
		{"a plugin of another scheduler objects", time.Hour, transient(finding.PodUnschedulable)},
	} {
		pod := testPod(test.age, corev1.ContainerStatus{})
		pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{Phase: corev1.PodPending}
		w := workloadOf(t, pod, testEvent(pod, "FailedScheduling", test.message))
		w.explainPending()
		expect(t, test.message, w, test.want)
	}
}

func TestCauseOfRefusal(t *testing.T) {
	for message, want := range map[string][]decision{
		`violates PodSecurity "baseline:latest"`:      lasting(finding.PodSecurityViolated),
		`admission webhook "a.test" denied it`:        lasting(finding.WebhookDenied),
		`failed calling webhook "a.test": EOF`:        transient(finding.WebhookUnreachable),
		`exceeded quota: compute`:                     transient(finding.QuotaExceeded),
		`failed quota: compute: must specify cpu`:     lasting(finding.QuotaNeedsResources),
		`serviceaccount "web" not found`:              transient(finding.ServiceAccountMissing),
		`etcdserver: leader changed`:                  transient(finding.PodsRefused),
		`an admission plugin of the vendor's objects`: lasting(finding.PodsRefused),
	} {
		controller := &corev1.ReplicationController{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
		event := testEvent(controller, "FailedCreate", `Error creating: pods "web-" is forbidden: `+message)
		w := workloadOf(t, testPod(time.Hour, running(time.Hour, true)), event)
		w.Maker, w.Wanted = controller, 2
		w.explainRefusal()
		expect(t, message, w, want)
	}
}

func TestNodeThatIsDownHidesItsPodsStatus(t *testing.T) {
	for name, test := range map[string]struct {
		node        *corev1.Node
		hostNetwork bool
		want        []decision
	}{
		"not ready":                 {testNode(corev1.ConditionFalse, time.Hour), false, transient(finding.NodeUnavailable)},
		"joining":                   {testNode(corev1.ConditionFalse, time.Minute), false, early(finding.NodeUnavailable)},
		"its network plugin fails":  {testNode(corev1.ConditionFalse, time.Hour), true, lasting(finding.CrashLoop)},
		"its kubelet has gone mute": {testNode(corev1.ConditionUnknown, time.Hour), true, transient(finding.NodeUnavailable)},
	} {
		pod := testPod(time.Hour, restarted(waiting("CrashLoopBackOff", ""), 3, "Error", 1))
		pod.Spec.HostNetwork = test.hostNetwork
		w := workloadOf(t, pod, test.node)
		w.examinePod(pod)
		expect(t, name, w, test.want)
	}
}

func TestRootCause(t *testing.T) {
	crash := finding.Finding{Code: finding.CrashLoop, Severity: finding.Error}
	quota := finding.Finding{Code: finding.QuotaExceeded, Severity: finding.Error}
	probe := finding.Finding{Code: finding.ProbeFailing, Severity: finding.Warning}
	future := quota
	future.AtNextRestart = true
	for name, test := range map[string]struct {
		findings []finding.Finding
		want     finding.Code
	}{
		"the first error":             {[]finding.Finding{quota, crash}, finding.QuotaExceeded},
		"no warning":                  {[]finding.Finding{probe, crash}, finding.CrashLoop},
		"nothing at the next restart": {[]finding.Finding{future, crash}, finding.CrashLoop},
		"none":                        {[]finding.Finding{probe, future}, ""},
	} {
		var got finding.Code
		if root := (&installedWorkload{findings: test.findings}).rootCause(); root != nil {
			got = root.Code
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
