package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/finding"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// running is a willrun that goes on while a test changes the cluster.
type running struct {
	*testing.T
	cmd   *exec.Cmd
	stdin io.WriteCloser
	dir   string
	ended chan struct{}
}

func launch(t *testing.T, kubeconfig string, args ...string) *running {
	t.Helper()
	r := &running{T: t, cmd: exec.Command("willrun", args...), dir: t.TempDir(), ended: make(chan struct{})}
	r.cmd.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + r.dir, "PATH=" + os.Getenv("PATH")}
	create := func(name string) *os.File {
		file, err := os.Create(filepath.Join(r.dir, name))
		succeed(t, err)
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	var err error
	r.cmd.Stdout, r.cmd.Stderr = create("stdout"), create("stderr")
	r.stdin, err = r.cmd.StdinPipe()
	succeed(t, err)
	succeed(t, r.cmd.Start())
	go func() {
		_ = r.cmd.Wait() // The exit code is looked at.
		close(r.ended)
	}()
	t.Cleanup(func() {
		_ = r.cmd.Process.Signal(os.Interrupt)
		<-r.ended
	})
	return r
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *running) output(name string) string {
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	succeed(r.T, err)
	return string(text)
}

// says waits for a line on standard error.
func (r *running) says(pattern string) {
	r.Helper()
	controlplane.Eventually(r.T, func(context.Context) error {
		if said := r.output("stderr"); !regexp.MustCompile(pattern).MatchString(said) {
			return fmt.Errorf("no %q in:\n%s%s", pattern, said, r.output("stdout"))
		}
		return nil
	})
}

// holdsOn fails if it ends within twice the time for which a failure must hold.
func (r *running) holdsOn() {
	r.Helper()
	select {
	case <-r.ended:
		r.Fatalf("it has ended:\n%s%s", r.output("stderr"), r.output("stdout"))
	case <-time.After(6 * time.Second):
	}
}

// exits waits for the end, and returns the JSON report if there is one.
func (r *running) exits(code int) *reportv1.Cluster {
	r.Helper()
	begun := time.Now()
	select {
	case <-r.ended:
		r.Logf("it ended after %s", time.Since(begun).Round(100*time.Millisecond))
	case <-time.After(2 * time.Minute):
		r.Fatalf("it does not end:\n%s", r.output("stderr"))
	}
	if got := r.cmd.ProcessState.ExitCode(); got != code {
		r.Fatalf("exit code %d, want %d:\n%s%s", got, code, r.output("stderr"), r.output("stdout"))
	}
	var report reportv1.Report
	if json.Unmarshal([]byte(r.output("stdout")), &report) != nil {
		return nil
	}
	return &report.Clusters[0]
}

// failsWith expects exit code 1, and an error of the code whose JSON matches each pattern.
func (r *running) failsWith(code finding.Code, patterns ...string) *reportv1.Cluster {
	r.Helper()
	result := r.exits(1)
	for _, found := range result.Findings {
		text, _ := json.Marshal(found)
		matches := found.Code == code && found.Severity == finding.Error
		for _, pattern := range patterns {
			matches = matches && regexp.MustCompile(pattern).Match(text)
		}
		if matches {
			return result
		}
	}
	r.Fatalf("no error %s with %q in:\n%s", code, patterns, r.output("stdout"))
	return nil
}

// workloadOf writes a workload whose one container has an image, with further fields of the pod and of the spec.
func workloadOf(kind, name, image, podFields, specFields string) string {
	version, selector := "apps/v1", "selector: {matchLabels: {app: "+name+"}}"
	if kind == "Job" {
		version, selector, podFields = "batch/v1", "", "restartPolicy: Never, "+podFields
	}
	return fmt.Sprintf(`apiVersion: %s
kind: %s
metadata: {name: %s}
spec:
  %s
  %s
  template:
    metadata: {labels: {app: %[3]s}}
    spec: {containers: [{name: main, image: %[6]s, resources: {limits: {cpu: 100m}}}], %s}
`, version, kind, name, selector, specFields, image, podFields)
}

// asImageSays is a kubelet's edit that gives a pod the fate that its image is named after.
func asImageSays(pod *corev1.Pod) {
	status := &pod.Status.ContainerStatuses[0]
	crash := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, FinishedAt: metav1.Now()}}
	switch fate, _, _ := strings.Cut(pod.Spec.Containers[0].Image, ":"); fate {
	case "slow":
		controlplane.NotReady(pod)
	case "unpublished":
		controlplane.NotReady(pod)
		pod.Status.Phase = corev1.PodPending
		status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "manifest unknown"}}
	case "crashing":
		controlplane.NotReady(pod)
		status.RestartCount, status.LastTerminationState = 1, crash
		status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	case "failing":
		controlplane.NotReady(pod)
		pod.Status.Phase, status.State = corev1.PodFailed, crash
	}
}

// startedPod waits until a pod of a workload has been given its status.
func startedPod(t *testing.T, plane *controlplane.ControlPlane, namespace, app string) (name string) {
	t.Helper()
	controlplane.Eventually(t, func(ctx context.Context) error {
		pods, err := plane.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=" + app})
		if err != nil || len(pods.Items) == 0 || pods.Items[0].Status.StartTime == nil {
			return fmt.Errorf("%s has no pod that has started: %w", app, err)
		}
		name = pods.Items[0].Name
		return nil
	})
	return name
}
