package operators

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

var (
	nodeReports = schema.GroupVersionResource{
		Group: "aquasecurity.github.io", Version: "v1alpha1", Resource: "clusterinfraassessmentreports",
	}
	taints = map[string][]corev1.Taint{
		"control": {{Key: "node-role.kubernetes.io/control-plane", Value: "true", Effect: corev1.TaintEffectNoSchedule}},
		"ingress": {{Key: "node-taint.kubernetes.io/ingress", Value: "ingress", Effect: corev1.TaintEffectNoSchedule}},
		"worker":  nil,
	}
)

// runTrivy installs an Argo CD Application of the chart, which is trivy-operator/charts/trivy-operator among the tools.
func runTrivy(t *testing.T, r *run, file string) {
	withLogs := r.plane.ServeLogs(t, func(*corev1.Pod) ([]byte, error) {
		return []byte(`{"apiVersion": "v1", "kind": "NodeInfo", "type": "worker", "info": {}}`), nil
	})
	for name, own := range taints {
		r.plane.AddNode(t, name, func(node *corev1.Node) { withLogs(node); node.Spec.Taints = own })
	}

	r.plane.Apply(t, "apps",
		"{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: example.com/web:1}]}}")

	if filepath.Base(file) == "tainted-nodes.yaml" {
		taintedNodes(t, r, file)
		return
	}
	r.install(t, file)
	r.compare(t, expected(read(t, file), "makes"))
}

// taintedNodes plays the report that willrun began with: tolerations in a string, and nodes that are never scanned.
func taintedNodes(t *testing.T, r *run, file string) {
	application := filepath.Join(t.TempDir(), "application.yaml")
	must(t, os.WriteFile(application, []byte(read(t, file)), 0o600))
	charts, err := controlplane.Tool("trivy-operator/charts")
	must(t, err)
	input := []string{application, "--source", "https://charts.example.com=" + charts, "--offline"}
	collector := `clusters.0.workloads.#(name=="node-collector")`

	foreseen := r.willrun(t, 1, append([]string{"check", "-o", "json"}, input...)...)
	missed := gjson.Get(foreseen, collector+".missedNodes|@ugly").Raw
	if missed != `["control","ingress"]` || !strings.Contains(foreseen, "setting-unreadable") {
		t.Fatalf("check does not foresee both faults:\n%s", foreseen)
	}
	r.plane.RunKubelet(t, func(pod *corev1.Pod) {
		if pod.Labels["app"] == "node-collector" {
			controlplane.Succeed(pod)
		}
	})
	r.install(t, application)
	r.awaitReports(t, "node-worker")
	r.program.Await(t, func(ctx context.Context) error {
		if !strings.Contains(r.program.Log(), "cannot unmarshal string into Go value of type []v1.Toleration") {
			return errors.New("the operator has not refused the tolerations")
		}
		pods, err := r.plane.Client.CoreV1().Pods(home).List(ctx, metav1.ListOptions{LabelSelector: "app=node-collector"})
		var stuck []string
		for _, pod := range pods.Items {
			isUnschedulable := func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }
			if slices.ContainsFunc(pod.Status.Conditions, isUnschedulable) {
				stuck = append(stuck, pod.Spec.NodeSelector[corev1.LabelHostname])
			}
		}
		if slices.Sort(stuck); !slices.Equal(stuck, []string{"control", "ingress"}) {
			return errors.Join(err, fmt.Errorf("the collectors of %v are unschedulable", stuck))
		}
		return nil
	})
	if said := r.willrun(t, 1, "why", "-n", home, "deployment/trivy-operator"); !strings.Contains(said, "never scanned") {
		t.Errorf("why does not miss the reports:\n%s", said)
	}

	t.Log(r.willrun(t, 0, append([]string{"fix", "--write"}, input...)...))
	r.willrun(t, 0, append([]string{"check"}, input...)...)
	// The restart is the step that fix asks for. The stuck Jobs would end by themselves after five minutes.
	r.program.Stop()
	background := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	must(t, r.plane.Client.BatchV1().Jobs(home).DeleteCollection(t.Context(), background, metav1.ListOptions{}))
	r.install(t, application)
	r.awaitReports(t, "node-control", "node-ingress", "node-worker")
	r.compare(t, []string{"Job/scan-vulnerabilityreport-*"})
}

func (r *run) awaitReports(t *testing.T, want ...string) {
	t.Helper()
	r.program.Await(t, func(ctx context.Context) error {
		list, err := r.plane.Dynamic.Resource(nodeReports).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var names []string
		for _, report := range list.Items {
			names = append(names, report.GetName())
		}
		if !slices.Equal(names, want) {
			return fmt.Errorf("the reports are %v, and should be %v", names, want)
		}
		return nil
	})
}

// install gives Helm what Argo CD would, and starts the operator.
func (r *run) install(t *testing.T, application string) {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(read(t, application)))
	must(t, err)
	chart, err := controlplane.Tool("trivy-operator/charts/trivy-operator")
	must(t, err)
	if proved := profile.BuiltIn().Lookup(r.name).(*profile.Operator).Proved; !strings.Contains(read(t, chart+"/Chart.yaml"), proved) {
		t.Fatalf("%s is not the chart of the version %s", chart, proved)
	}
	settings, values := gjson.GetBytes(text, "spec.source.helm"), filepath.Join(t.TempDir(), "values.yaml")
	must(t, os.WriteFile(values, []byte(settings.Get("valuesObject").Raw+settings.Get("values").Str), 0o600))
	args := []string{"upgrade", "--install", "trivy-operator", chart, "--values", values}
	for _, parameter := range settings.Get("parameters").Array() {
		args = append(args, "--set", parameter.Get("name").Str+"="+strings.ReplaceAll(parameter.Get("value").Str, ",", `\,`))
	}
	r.helm(t, args...)
	r.start(t, "trivy-operator")
}

func (r *run) helm(t *testing.T, args ...string) {
	t.Helper()
	program, err := controlplane.Tool("helm")
	must(t, err)
	r.command(t, 0, program, append(args, "--namespace", home)...)
}

func (r *run) willrun(t *testing.T, code int, args ...string) string {
	t.Helper()
	return r.command(t, code, "/proc/self/exe", args...)
}

func (r *run) command(t *testing.T, code int, program string, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = os.TempDir(), &complaints
	cmd.Env = []string{"HOME=" + filepath.Dir(r.plane.Kubeconfig), "KUBECONFIG=" + r.plane.Kubeconfig, asWillrunEnv + "=1"}
	output, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%s: %v, and should exit with %d\n%s%s", args, err, code, output, &complaints)
	}
	return string(output)
}
