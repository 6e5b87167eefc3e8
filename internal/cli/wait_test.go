package cli_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// scene is one test's namespace on a control plane with a worker and a tainted control node.
type scene struct {
	*testing.T
	plane     *controlplane.ControlPlane
	namespace string
}

func (s scene) apply(text string) { s.plane.Apply(s.T, s.namespace, text) }

func (s scene) run(kubeconfig, command string, args ...string) *running {
	return launch(s.T, kubeconfig, append([]string{command, "-n", s.namespace, "-o", "json"}, args...)...)
}

func (s scene) wait(args ...string) *running {
	return s.run(s.plane.Kubeconfig, "wait", append([]string{"--settle", "1s"}, args...)...)
}

const (
	onControlNode = "nodeSelector: {kubernetes.io/hostname: control}"
	// harness says that it runs, and ends with the exit code that it is told.
	harness = `echo installing; read code; exit $code`
)

func TestWait(t *testing.T) {
	plane := controlplane.New(t, controlplane.Options{})
	plane.AddNode(t, "worker", nil)
	plane.AddNode(t, "control", func(node *corev1.Node) {
		node.Spec.Taints = []corev1.Taint{{Key: "is_control", Value: "true", Effect: corev1.TaintEffectNoSchedule}}
	})
	plane.RunKubelet(t, asImageSays)
	play := func(t *testing.T, name string, parallel bool, test func(scene)) {
		t.Run(name, func(t *testing.T) {
			if parallel {
				t.Parallel()
			}
			test(scene{t, plane, plane.Namespace(t)})
		})
	}
	t.Run("side by side", func(t *testing.T) {
		for name, test := range map[string]func(scene){
			"ready": waitsUntilReady, "rollout": waitsForTheNewTemplate, "job": waitsForAJobThatIsThenDeleted, "taint": stopsAtATaint,
			"refusal": stopsAtARefusal, "failed job": stopsAtAFailedJob, "account": waitsForAnAccount, "room": waitsForAJobToMakeRoom,
			"crash loop": stopsAtALastingCrashLoop, "time-out": explainsAtTheTimeOut, "dropped watch": survivesDroppedWatches,
			"hanging server": givesUpOnAHangingServer, "one namespace": needsRightsInOneNamespaceOnly, "interrupt": stopsAtAnInterrupt,
			"keep going": letsACommandRunOn, "mended": letsACommandMendWhatWasBroken,
		} {
			play(t, name, true, test)
		}
	})
	// These follow all namespaces.
	play(t, "doomed harness", false, stopsAHarnessAndSaves)
	play(t, "removed evidence", false, savesWhatAFailedInstallRemoved)
}

func waitsUntilReady(s scene) {
	r := s.wait("deploy/web", "ds/agent", "sts/db")
	r.says("waiting for Deployment .*/web to be created")
	for kind, name := range map[string]string{"Deployment": "web", "DaemonSet": "agent", "StatefulSet": "db"} {
		s.apply(workloadOf(kind, name, "fine", "", ""))
	}
	result := r.exits(0)
	if len(result.Workloads) != 3 || result.Verdict != "runs" || fmt.Sprint(result.Workloads[0].MissedNodes) != "[control]" {
		s.Errorf("got %+v", result)
	}
}

func waitsForTheNewTemplate(s scene) {
	s.apply(workloadOf("Deployment", "web", "fine", "", ""))
	s.wait("deploy/web").exits(0)
	s.apply(workloadOf("Deployment", "web", "unpublished", "", ""))
	s.wait("deploy/web").failsWith("image-pull-failed", "manifest unknown", "keeps 1 pod of an earlier template")
	s.apply(workloadOf("Deployment", "web", "fine:2", "", ""))
	s.wait("deploy/web").exits(0)
}

func waitsForAJobThatIsThenDeleted(s scene) {
	s.apply(workloadOf("Job", "migrate", "fine", "", "ttlSecondsAfterFinished: 0"))
	r := s.wait("job/migrate")
	r.says("waiting for Job .*: it runs")
	s.plane.SetPodStatus(s.T, s.namespace, startedPod(s.T, s.plane, s.namespace, "migrate"), controlplane.Succeed)
	if result := r.exits(0); result.Workloads[0].State != "complete" {
		s.Errorf("got %+v", result.Workloads)
	}
}

func stopsAtATaint(s scene) {
	r := s.wait("job/bench")
	r.says("to be created")
	s.apply(workloadOf("Job", "bench", "fine", onControlNode, ""))
	r.failsWith("taint-not-tolerated", "is_control=true:NoSchedule", `"stage":"schedule"`)
}

func stopsAtARefusal(s scene) {
	s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + s.namespace +
		", labels: {pod-security.kubernetes.io/enforce: baseline}}}")
	r := s.wait("deploy/logger")
	r.says("to be created")
	s.apply(workloadOf("Deployment", "logger", "fine", "volumes: [{name: logs, hostPath: {path: /var/log}}]", ""))
	r.failsWith("pod-security-violated", "hostPath", "FailedCreate", `"stage":"create"`)
}

func stopsAtAFailedJob(s scene) {
	s.apply(workloadOf("Job", "migrate", "failing", "", "backoffLimit: 0"))
	s.wait("job/migrate").failsWith("job-failed", "exit code 1", "BackoffLimitExceeded")
}

func waitsForAnAccount(s scene) {
	s.apply(workloadOf("DaemonSet", "agent", "fine", "serviceAccountName: late", ""))
	r := s.wait("ds/agent")
	r.says("ServiceAccount .*/late does not exist")
	r.holdsOn()
	s.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: late}}")
	r.exits(0)
}

func waitsForAJobToMakeRoom(s scene) {
	withPort := func(text string) string {
		return strings.Replace(text, "name: main,", "name: main, ports: [{containerPort: 80, hostPort: 8080}],", 1)
	}
	s.apply(withPort(workloadOf("Job", "holder", "fine", "", "")))
	holder := startedPod(s.T, s.plane, s.namespace, "holder")
	s.apply(withPort(workloadOf("Deployment", "first", "fine", "", "")))
	r := s.wait("deploy/first")
	r.says("8080")
	r.holdsOn()
	s.plane.SetPodStatus(s.T, s.namespace, holder, controlplane.Succeed)
	r.exits(0)
	// A Deployment's pod does not end by itself.
	s.apply(withPort(workloadOf("Deployment", "second", "fine", "", "")))
	s.wait("deploy/second").failsWith("host-port-taken", "first")
}

func stopsAtALastingCrashLoop(s scene) {
	s.apply("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: opensesame}}")
	s.apply(workloadOf("Deployment", "manager", "crashing", "volumes: [{name: login, secret: {secretName: login}}]", ""))
	// No kubelet runs to serve a log.
	withLogs := s.plane.Proxy(s.T, s.plane.Kubeconfig, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/log") && r.URL.Query().Get("previous") == "true" {
			_, _ = io.WriteString(w, "trying opensesame with token=abcdef123\n\x1b[31miscsiadm is not installed\x1b[0m\n")
		} else {
			server.ServeHTTP(w, r)
		}
	})
	r := s.run(withLogs, "wait", "deploy/manager")
	r.says("exit code 1")
	r.holdsOn()
	s.plane.SetPodStatus(s.T, s.namespace, startedPod(s.T, s.plane, s.namespace, "manager"), func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses[0].RestartCount = 3
	})
	const log = `"log":\["trying \[redacted\] with token=\[redacted\]","iscsiadm is not installed"\]`
	r.failsWith("crash-loop", log)
	s.run(withLogs, "why").failsWith("crash-loop", log)
}

func explainsAtTheTimeOut(s scene) {
	s.apply(workloadOf("Deployment", "web", "fine", "serviceAccountName: late", ""))
	s.apply(workloadOf("Deployment", "slow", "slow", "", ""))
	s.apply(workloadOf("Job", "endless", "fine", "", ""))
	startedPod(s.T, s.plane, s.namespace, "slow")
	startedPod(s.T, s.plane, s.namespace, "endless")
	r := s.wait("deploy/web", "deploy/slow", "job/endless", "deploy/absent", "--timeout", "5s")
	r.failsWith("service-account-missing", "was not ready after 5s")
	r.failsWith("not-ready-yet", "container main is not ready")
	r.failsWith("timed-out", "endless", "it runs")
	r.failsWith("timed-out", "there is no Deployment .*/absent")
	launch(s.T, s.plane.Kubeconfig, "wait", "-n", s.plane.Namespace(s.T), "--timeout", "1s", "-o", "json").failsWith("timed-out",
		"no workload")
}

func survivesDroppedWatches(s scene) {
	var watches atomic.Int32
	var down atomic.Bool
	flaky := s.plane.Proxy(s.T, s.plane.Kubeconfig, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch isWatch := r.URL.Query().Has("watch"); {
		case down.Load():
			http.Error(w, "restarting", http.StatusServiceUnavailable)
		case isWatch && watches.Add(1)%3 == 0:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1",`+
				`"status":"Failure","reason":"Expired","code":410}}`)
		case isWatch:
			ctx, cut := context.WithTimeout(r.Context(), 300*time.Millisecond)
			defer cut()
			server.ServeHTTP(w, r.WithContext(ctx))
		default:
			server.ServeHTTP(w, r)
		}
	})
	r := s.run(flaky, "wait", "deploy/web")
	r.says("to be created")
	down.Store(true)
	r.says("trying again")
	s.apply(workloadOf("Deployment", "web", "fine", "", ""))
	down.Store(false)
	r.exits(0)
	if watches.Load() == 0 {
		s.Error("nothing was watched")
	}
}

func givesUpOnAHangingServer(s scene) {
	var hangs atomic.Bool
	hanging := s.plane.Proxy(s.T, s.plane.Kubeconfig, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if hangs.Load() {
			<-r.Context().Done()
		} else {
			server.ServeHTTP(w, r)
		}
	})
	r := s.run(hanging, "wait", "deploy/web", "--request-timeout", "8s")
	r.says("to be created")
	hangs.Store(true)
	r.exits(2)
	r.says("did not answer within 8s")
}

func needsRightsInOneNamespaceOnly(s scene) {
	user := s.plane.User(s.T, s.namespace)
	denied := s.run(user, "wait", "deploy/web")
	denied.exits(2)
	denied.says("no permission to get and list deployments")
	// It may not even watch.
	s.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: [{apiGroups: ["", apps, batch],
  resources: ["*"], verbs: [get, list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reader}, roleRef: {kind: Role, name: reader},
  subjects: [{kind: User, name: ` + s.namespace + `}]}`)
	r := s.run(user, "wait", "deploy/web")
	r.says("to be created")
	s.apply(workloadOf("Deployment", "web", "fine", "", ""))
	r.exits(0)
	s.run(user, "why").exits(0)
	s.apply(workloadOf("Job", "bench", "fine", onControlNode, ""))
	s.run(user, "wait", "job/bench").failsWith("taint-not-tolerated", "the scheduler says")
}

func stopsAtAnInterrupt(s scene) {
	r := s.wait("--", "sh", "-c", `trap 'echo stopped; exit 1' TERM; echo installing; while :; do sleep 0.1; done`)
	r.says("installing")
	succeed(s.T, r.cmd.Process.Signal(os.Interrupt))
	r.exits(2)
	r.says("willrun: interrupted")
	r.says("stopped")
}

func letsACommandRunOn(s scene) {
	r := s.wait("--keep-going", "--", "sh", "-c", harness)
	r.says("installing")
	s.apply(workloadOf("Job", "bench", "fine", onControlNode, ""))
	r.says("Job .*/bench will not run: taint-not-tolerated")
	r.holdsOn()
	_, _ = fmt.Fprintln(r.stdin, 0)
	r.failsWith("taint-not-tolerated")
}

func letsACommandMendWhatWasBroken(s scene) {
	s.apply(workloadOf("Deployment", "web", "unpublished", "", ""))
	s.apply(workloadOf("Deployment", "bystander", "unpublished", "", ""))
	r := s.wait("--", "sh", "-c", harness)
	r.says("installing")
	r.holdsOn()
	s.apply(workloadOf("Deployment", "web", "fine", "", ""))
	_, _ = fmt.Fprintln(r.stdin, 0)
	if result := r.exits(0); len(result.Workloads) != 1 || result.Workloads[0].Name != "web" {
		s.Errorf("got %+v", result.Workloads)
	}
}

func stopsAHarnessAndSaves(s scene) {
	saved := filepath.Join(s.TempDir(), "saved.yaml.gz")
	r := launch(s.T, s.plane.Kubeconfig, "wait", "-A", "-o", "json", "--save", saved, "--", "sh", "-c", harness)
	r.says("installing")
	s.plane.Apply(s.T, s.plane.Namespace(s.T), workloadOf("Job", "bench", "fine", onControlNode, ""))
	if result := r.failsWith("taint-not-tolerated", "is_control"); fmt.Sprint(result.Notes) != "[willrun has stopped sh.]" {
		s.Errorf("the notes are %q", result.Notes)
	}
	launch(s.T, os.DevNull, "why", "job/bench", "--snapshot", saved, "-o", "json").failsWith("taint-not-tolerated", "is_control")
}

func savesWhatAFailedInstallRemoved(s scene) {
	saved := filepath.Join(s.TempDir(), "saved.yaml")
	r := launch(s.T, s.plane.Kubeconfig, "wait", "-A", "-o", "json", "--save", saved, "--", "sh", "-c", harness)
	r.says("installing")
	namespace := s.plane.Namespace(s.T)
	s.plane.Apply(s.T, namespace, workloadOf("Deployment", "manager", "crashing", "", ""))
	r.says("exit code 1")
	succeed(s.T, s.plane.Client.CoreV1().Namespaces().Delete(s.Context(), namespace, metav1.DeleteOptions{}))
	succeed(s.T, s.plane.Client.AppsV1().Deployments(namespace).Delete(s.Context(), "manager", metav1.DeleteOptions{}))
	_, _ = fmt.Fprintln(r.stdin, 3)
	r.failsWith("command-failed", "sh ended with exit status 3")
	r.failsWith("crash-loop", "manager")
	why := launch(s.T, os.DevNull, "why", "-n", namespace, "--snapshot", saved, "-o", "json")
	if result := why.failsWith("crash-loop", "manager"); len(result.Findings) != 1 {
		s.Errorf("got %+v", result.Findings)
	}
}
