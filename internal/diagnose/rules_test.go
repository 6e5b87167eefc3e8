package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// podWith is a test pod with more fields in its spec and its container, in YAML.
func podWith(t *testing.T, status corev1.ContainerStatus, spec, container string) *corev1.Pod {
	t.Helper()
	pod := testPod(10*time.Second, status)
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &pod.Spec); err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict([]byte("{"+container+"}"), &pod.Spec.Containers[0]); err != nil {
		t.Fatal(err)
	}
	return pod
}

const (
	settingsVolume = "volumes: [{name: v, configMap: {name: settings, items: [{key: a, path: a}]}}, {name: w, emptyDir: {}}]"
	byRunc         = "failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: "
)

// The messages are those of a kubelet 1.36 with containerd 1.6. Each must tell the same after a snapshot has cut it down.
func TestARuleTakesThePlaceOfAGeneralFinding(t *testing.T) {
	for _, test := range []struct {
		spec, container string
		// reason is an event's if it starts with Failed, and else that of the container's state.
		reason, message string
		want            finding.Code
	}{
		{"", "image: 'web:'", "InvalidImageName", `couldn't parse image name "web:": invalid reference format`, "image-name-invalid"},
		{"", "imagePullPolicy: Never", "ErrImageNeverPull", "is not present with pull policy of Never", "image-not-on-node"},
		{"", "resources: {limits: {memory: 100m}}", "FailedMount", "write ca.crt: no space left on device", "memory-limit-too-low"},
		{"", "resources: {limits: {memory: 2Mi}}", "FailedCreatePodSandBox",
			byRunc + "container init was OOM-killed (memory limit too low?)", "memory-limit-too-low"},
		{"", "resources: {limits: {cpu: 500M}}", "RunContainerError",
			byRunc + "a/cpu.cfs_quota_us: invalid argument", "cpu-limit-too-high"},
		{"securityContext: {runAsGroup: 3}", "", "FailedCreatePodSandBox",
			`user group "3" is specified without user`, "group-without-user"},
		{"setHostnameAsFQDN: true, subdomain: " + strings.Repeat("a", 50), "", "FailedCreatePodSandBox",
			"failed to construct FQDN from pod hostname and cluster domain", "hostname-too-long"},
		{"securityContext: {sysctls: [{name: net.ipv4.tcp_syncookies, value: many}]}", "", "FailedCreatePodSandBox",
			"write /proc/sys/net/ipv4/tcp_syncookies: invalid argument", "sysctl-invalid"},
		{"volumes: [{name: v, emptyDir: {medium: Disk}}]", "volumeMounts: [{name: v, mountPath: /v}]", "FailedMount",
			`unknown storage medium "Disk"`, "emptydir-medium-invalid"},
		{"volumes: [{name: v, gitRepo: {repository: r}}]", "volumeMounts: [{name: v, mountPath: /v}]", "FailedMount",
			"git-repo volume plugin has been disabled; if necessary", "volume-type-removed"},
		{"", "env: [{name: A, valueFrom: {resourceFieldRef: {containerName: main, resource: limits.cpu}}}]", "CreateContainerConfigError",
			"container main not found", "container-name-unknown"},
		{settingsVolume, "volumeMounts: [{name: w, mountPath: /w, subPathExpr: $(POD)}]", "CreateContainerConfigError",
			"missing value for POD", "subpath-expr-invalid"},
		{settingsVolume, "volumeMounts: [{name: v, mountPath: /etc}]", "RunContainerError",
			byRunc + `error mounting "/a" to rootfs at "/etc/hosts": open /etc/hosts: read-only file system`, "mount-cannot-nest"},
		{settingsVolume, "volumeMounts: [{name: w, mountPath: /proc/w}]", "RunContainerError",
			byRunc + `"/proc/w" cannot be mounted because it is inside /proc`, "mount-path-reserved"},
		{settingsVolume, "volumeMounts: [{name: v, mountPath: /x, subPath: b}]", "RunContainerError",
			byRunc + `error mounting "/a" to rootfs at "/x": not a directory`, "subpath-missing"},
		{settingsVolume, "volumeMounts: [{name: v, mountPath: /v}], command: [/v/a]", "RunContainerError",
			byRunc + `exec: "/v/a": permission denied`, "command-cannot-run"},

		// A doubt about something else explains nothing.
		{"", "resources: {limits: {memory: 2Mi}}", "RunContainerError", `exec: "web": executable file not found in $PATH`,
			finding.ContainerCannotStart},
		{settingsVolume, "volumeMounts: [{name: v, mountPath: /x, subPath: b}, {name: w, mountPath: /y}]", "RunContainerError",
			byRunc + `error mounting "/a" to rootfs at "/y": not a directory`, finding.ContainerCannotStart},
		{"", "livenessProbe: {exec: {command: [cat /a]}}", "RunContainerError", `exec: "web": executable file not found in $PATH`,
			finding.ContainerCannotStart},
	} {
		for _, message := range []string{test.message, redact.Message(test.message)} {
			pod := podWith(t, waiting(test.reason, message), test.spec, test.container)
			var events []kube.Object
			if strings.HasPrefix(test.reason, "Failed") {
				pod.Status.Phase, pod.Status.ContainerStatuses[0].State = corev1.PodPending, waiting("ContainerCreating", "").State
				events = append(events, testEvent(pod, test.reason, message))
			}
			w := workloadOf(t, pod, events...)
			w.examinePod(pod)
			if expect(t, message, w, lasting(test.want)); w.err != nil {
				t.Error(w.err)
			}
		}
	}
}

func TestAdviceFitsTheMessage(t *testing.T) {
	for _, test := range []struct{ reason, message, want string }{
		{"ErrImagePull", "x509: certificate signed by unknown authority", "certificate"},
		{"ErrImagePull", "failed to do request: dial tcp: lookup a.test: no such host", "host name"},
		{"ErrImagePull", "http: server gave HTTP response to HTTPS client", "TLS"},
		{"ErrImagePull", "write /var/lib/containerd: no space left on device", "disk"},
		{"ErrImagePull", "401 Unauthorized", "pull Secret"},
		{"CreateContainerError", "failed to generate spec: no command specified", "command"},
		{"CreateContainerError", "mount callback failed: no users found", "runAsUser"},
		{"FailedCreatePodSandBox", `failed to setup network for sandbox "a": plugin type="calico" failed`, "network plugin"},
		{"FailedCreatePodSandBox", `failed to get sandbox image "pause": 401 Unauthorized`, "sandbox image"},
		{"FailedCreatePodSandBox", `no runtime for "kata" is configured`, "RuntimeClass"},
	} {
		for _, message := range []string{test.message, redact.Message(test.message)} {
			pod := testPod(time.Hour, waiting(test.reason, message))
			if test.reason == "FailedCreatePodSandBox" {
				pod = testPod(time.Hour, waiting("ContainerCreating", ""))
				pod.Status.Phase = corev1.PodPending
			}
			w := workloadOf(t, pod, testEvent(pod, test.reason, message))
			if w.examinePod(pod); len(w.findings) != 1 || !strings.Contains(w.findings[0].Advice, test.want) {
				t.Errorf("%s: got %+v, want advice about %s", message, w.findings, test.want)
			}
		}
	}
}

func TestAProbeThatGivesNoResult(t *testing.T) {
	const unnamed, absent = `strconv.Atoi: parsing "web": invalid syntax`, `exec: "curl": executable file not found in $PATH`
	starting := running(5*time.Second, false)
	starting.Started = new(false)
	for _, test := range []struct {
		probe, action, cause string
		status               corev1.ContainerStatus
		want                 []decision
	}{
		{"Readiness", "httpGet: {port: web}", unnamed, running(5*time.Second, false), lasting("port-name-unknown")},
		{"Startup", "tcpSocket: {port: web}", unnamed, starting, lasting("port-name-unknown")},
		{"Liveness", "httpGet: {port: web}", unnamed, running(time.Hour, true), []decision{{"port-name-unknown", finding.Warning, false}}},
		{"Readiness", "exec: {command: [curl]}", absent, running(5*time.Second, false), lasting(finding.ProbeFailing)},
		{"Liveness", "exec: {command: [curl]}", absent, running(time.Hour, true),
			[]decision{{finding.ProbeFailing, finding.Warning, false}}},
		{"Readiness", "exec: {command: [curl]}", "context canceled", running(5*time.Second, false), early(finding.ProbeFailing)},
		// It kills nothing, so the crash is the program's own.
		{"Liveness", "exec: {command: [curl]}", absent, restarted(waiting("CrashLoopBackOff", ""), 3, "Error", 137),
			lasting(finding.CrashLoop)},
	} {
		// The wording changed in Kubernetes 1.33.
		for _, wording := range []string{"errored", "errored and resulted in unknown state"} {
			message := fmt.Sprintf("%s probe %s: %s", test.probe, wording, test.cause)
			for _, message := range []string{message, redact.Message(message)} {
				pod := podWith(t, test.status, "", fmt.Sprintf("%sProbe: {%s}", strings.ToLower(test.probe), test.action))
				w := workloadOf(t, pod, testEvent(pod, "Unhealthy", message))
				w.examinePod(pod)
				expect(t, message, w, test.want)
			}
		}
	}
}

func TestAFailedPostStartHook(t *testing.T) {
	for name, test := range map[string]struct {
		hook     string
		exitCode int32
		want     []decision
	}{
		"killed for it":     {"exec: {command: [register]}", 143, lasting(finding.ContainerCannotStart)},
		"an unknown port":   {"httpGet: {port: web}", 137, lasting("port-name-unknown")},
		"crashed by itself": {"exec: {command: [register]}", 1, lasting(finding.CrashLoop)},
	} {
		status := restarted(waiting("CrashLoopBackOff", ""), 3, "Error", test.exitCode)
		pod := podWith(t, status, "", "lifecycle: {postStart: {"+test.hook+"}}")
		w := workloadOf(t, pod, testEvent(pod, "FailedPostStartHook", "PostStartHook failed"))
		w.examinePod(pod)
		expect(t, name, w, test.want)
	}
}

func TestAValueThatTheRuntimeQuotesIsNotShown(t *testing.T) {
	const said = byRunc + `environment variable value can't contain null(\x00): "A=plum\x00": unknown`
	pod := testPod(time.Hour, waiting("RunContainerError", said))
	w := workloadOf(t, pod)
	if w.examinePod(pod); len(w.findings) != 1 || strings.Contains(fmt.Sprint(w.findings), "plum") {
		t.Errorf("got %+v", w.findings)
	}
}

func TestEvictionLoop(t *testing.T) {
	const own, pressure = `Usage of EmptyDir volume "v" exceeds the limit "1Mi". `, "The node was low on resource: memory. "
	for name, test := range map[string]struct {
		message string
		// lives are how many minutes ago each pod was made and evicted.
		lives [][2]time.Duration
		want  []decision
	}{
		"twice for its own limit":  {own, [][2]time.Duration{{3, 2}, {2, 1}}, lasting(finding.PodEvicted)},
		"once":                     {own, [][2]time.Duration{{2, 1}}, nil},
		"well since":               {own, [][2]time.Duration{{32, 31}, {31, 30}}, nil},
		"three times by its node":  {pressure, [][2]time.Duration{{12, 8}, {8, 4}, {4, 1}}, transient(finding.PodEvicted)},
		"twice by its node":        {pressure, [][2]time.Duration{{8, 4}, {4, 1}}, nil},
		"three replicas at a time": {pressure, [][2]time.Duration{{50, 1}, {49, 1}, {48, 1}}, nil},
	} {
		w := workloadOf(t, testPod(time.Minute, running(time.Minute, true)))
		for i, life := range test.lives {
			pod := testPod(life[0]*time.Minute, corev1.ContainerStatus{})
			pod.Name = fmt.Sprint("web-", i)
			pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: test.message}
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, LastTransitionTime: ago(life[1] * time.Minute)}}
			w.Finished = append(w.Finished, pod)
		}
		slices.Reverse(w.Finished)
		w.examineEvictions()
		expect(t, name, w, test.want)
	}
}

// A DaemonSet deletes its evicted pods, so only their events tell.
func TestEvictionLoopOfADaemonSet(t *testing.T) {
	pod := testPod(time.Minute, running(time.Minute, true))
	var events []kube.Object
	for i, name := range []string{"web-aaaaa", "web-bbbbb", "web-other-ccccc"} {
		event := testEvent(pod, "Evicted", "Pod ephemeral local storage usage exceeds the total limit of containers 1Mi. ")
		event.Name, event.LastTimestamp = name+".1", ago(time.Duration(i+1)*time.Minute)
		event.InvolvedObject = corev1.ObjectReference{Kind: "Pod", Name: name}
		events = append(events, event)
	}
	for count, want := range map[int][]decision{0: transient(finding.PodEvicted), 1: nil} {
		w := workloadOf(t, pod, events[count:]...)
		w.summary.Kind, pod.CreationTimestamp = "DaemonSet", ago(time.Hour)
		w.examineEvictions()
		expect(t, fmt.Sprint("without ", count), w, want)
	}
}
