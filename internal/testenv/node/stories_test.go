package node_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader"
	"helm.sh/helm/v4/pkg/engine"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/testenv/controlplane"
	"github.com/willrun/willrun/internal/testenv/node"
)

var storiesFlag = flag.Bool("stories", false, "run kube-bench, Gatekeeper and willrun's own chart on the node")

// story is a test that has the node to itself.
type story struct {
	*testing.T
	*node.Cluster
}

func newStory(t *testing.T) story {
	if !*storiesFlag {
		t.Skip("it takes minutes: run `make stories`")
	}
	return story{t, node.Get(t)}
}

func (s story) willrun(args ...string) *run { return launch(s.Context(), s.Cluster, "", args...) }

func (s story) tool(name string) string {
	path, err := controlplane.Tool(name)
	must(s, err)
	return path
}

func (s story) push(tagged string, image node.Image) string {
	name, err := node.Push(tagged, image)
	must(s, err)
	return name
}

func (s story) setTaints(taints string) {
	patch := []byte(`{"spec": {"taints": ` + taints + `}}`)
	_, err := s.Client.CoreV1().Nodes().Patch(context.Background(), node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	must(s, err)
}

// kubeBenchImage has what matters of kube-bench's own: its program, its benchmarks, and the ps of procps.
func (s story) kubeBenchImage() string {
	ps, err := exec.LookPath("ps")
	must(s, err)
	files, benchmarks := map[string]string{"/usr/local/bin/kube-bench": s.tool("kube-bench"), "/bin/ps": ps}, s.tool("kube-bench-cfg")
	must(s, filepath.WalkDir(benchmarks, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files["/opt/kube-bench/cfg"+strings.TrimPrefix(path, benchmarks)] = path
		}
		return err
	}))
	return s.push("kube-bench:1", node.Image{Config: v1.Config{WorkingDir: "/opt/kube-bench"}, Files: files})
}

func TestStoryKubeBenchOnATaintedNode(t *testing.T) {
	s := newStory(t)
	image := s.kubeBenchImage()
	s.setTaints(`[{"key": "is_control", "value": "true", "effect": "NoSchedule"}]`)
	t.Cleanup(func() { s.setTaints("null") })

	namespace := s.Namespace(t)
	s.Apply(t, namespace, `{apiVersion: batch/v1, kind: Job, metadata: {name: bench}, spec: {template: {spec: {
  hostPID: true, restartPolicy: Never, containers: [{name: bench, image: "`+image+`", command: [kube-bench]}]}}}}`)
	s.willrun("wait", "job/bench", "-n", namespace, "-o", "json").exits(t, 1).finds(t, finding.TaintNotTolerated, "is_control")

	s.Apply(t, "", s.willrun("cis", "plan", "--image", image, "--images").exits(t, 0).stdout.String())
	r := s.willrun("cis", "report", "--wait", "-o", "json").exits(t, 1)
	type control struct{ ID string }
	var report struct {
		Nodes []struct {
			Status string
			Counts map[string]int
		}
		FailedControls []control
		Gaps           []any
	}
	must(t, json.Unmarshal(r.stdout.Bytes(), &report))
	if len(report.Nodes) != 1 || report.Nodes[0].Status != "scanned" || report.Nodes[0].Counts["pass"] == 0 || len(report.Gaps) > 0 {
		t.Fatalf("the node has no whole result: %s", r)
	}
	// This kubelet takes anonymous requests and allows them all, and only its owner can read its configuration.
	for id, fails := range map[string]bool{"4.2.1": true, "4.2.2": true, "4.1.9": false} {
		if slices.Contains(report.FailedControls, control{id}) != fails {
			t.Errorf("control %s fails: %t, want %t", id, !fails, fails)
		}
	}
	t.Log(s.willrun("cis", "report").end())
}

const (
	gatekeeperNamespace = "gatekeeper-system"
	// bulkCount ConfigMaps of bulkSize are one page of Gatekeeper's audit.
	bulkCount, bulkSize = 200, 900 << 10

	ownerTemplate = `
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: needsowner}
spec:
  crd: {spec: {names: {kind: NeedsOwner}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package needsowner
        violation[{"msg": "it has no owner"}] { not input.review.object.metadata.labels.owner }
`
	ownerConstraint = `
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsOwner
metadata: {name: bulk}
spec: {enforcementAction: dryrun, match: {name: "bulk-*", kinds: [{apiGroups: [""], kinds: [ConfigMap]}]}}
`
)

// gatekeeperAudit returns Gatekeeper's release manifest, less its webhooks, with the audit's Deployment apart.
func (s story) gatekeeperAudit() (rest, deployment string) {
	text, err := os.ReadFile(s.tool("gatekeeper.yaml"))
	must(s, err)
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		isDeployment := strings.Contains(document, "\nkind: Deployment\n")
		if isDeployment && strings.Contains(document, "name: gatekeeper-audit\n") {
			deployment = document
		} else if !isDeployment && !strings.Contains(document, "\nwebhooks:\n") {
			rest += document + "\n---\n"
		}
	}
	// The webhook's pods would write this Secret.
	cert, key, authority := s.ServingCertificate()
	rest += fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: gatekeeper-webhook-server-cert, namespace: %s},
  stringData: {tls.crt: %q, tls.key: %q, ca.crt: %q}}`, gatekeeperNamespace, cert, key, authority)
	_, published, _ := strings.Cut(deployment, " image: ")
	published, _, _ = strings.Cut(published, "\n")
	image := s.push(published, node.Image{Files: map[string]string{"/manager": s.tool("gatekeeper")}})
	return rest, strings.Replace(deployment, published, image, 1)
}

func withArguments(deployment string, arguments ...string) string {
	const last = "        - --disable-cert-rotation\n"
	return strings.Replace(deployment, last, last+"        - "+strings.Join(arguments, "\n        - ")+"\n", 1)
}

// TestStoryAnAuditThatIsKilled has Gatekeeper's audit and willrun's read the same objects.
func TestStoryAnAuditThatIsKilled(t *testing.T) {
	s := newStory(t)
	bulk := s.Namespace(t)
	for i := range bulkCount {
		_, err := s.Client.CoreV1().ConfigMaps(bulk).Create(t.Context(), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("bulk-", i)}, Data: map[string]string{"text": strings.Repeat("x", bulkSize)},
		}, metav1.CreateOptions{})
		must(t, err)
	}
	rest, deployment := s.gatekeeperAudit()
	s.Apply(t, "", rest)
	s.Apply(t, "", ownerTemplate)
	subject := []string{"deploy/gatekeeper-audit", "-n", gatekeeperNamespace}
	// The first run makes the constraint's kind, and audits nothing.
	s.Apply(t, "", withArguments(deployment, "--audit-interval=0"))
	s.willrun(append([]string{"wait", "--timeout=3m"}, subject...)...).exits(t, 0)
	controlplane.Eventually(t, func(context.Context) error { return s.TryApply(t, "", ownerConstraint) })
	s.Apply(t, "", withArguments(deployment, "--audit-interval=15"))

	t.Run("why explains the kill", func(t *testing.T) {
		s.willrun(slices.Concat([]string{"wait", "--for", "outcome", "-o", "json"}, subject)...).exits(t, 1)
		why := s.willrun(slices.Concat([]string{"why", "-o", "json"}, subject)...).exits(t, 1)
		why.finds(t, finding.OOMKilled, "OOMKilled", "512Mi", "totalViolations")
		t.Log(s.willrun(append([]string{"why"}, subject...)...).end())
	})
	t.Run("the advice of why works", func(t *testing.T) {
		s.Apply(t, "", withArguments(deployment, "--audit-interval=15", "--audit-chunk-size=10"))
		t.Log(s.willrun(slices.Concat([]string{"wait", "--for", "outcome"}, subject)...).exits(t, 0))
	})
	s.Apply(t, "", strings.Replace(deployment, "replicas: 1", "replicas: 0", 1))

	image := s.push("willrun:1", node.Image{
		Config: v1.Config{User: "65532:65532", Entrypoint: []string{"willrun"}},
		Files:  map[string]string{"/usr/local/bin/willrun": s.Willrun},
	})
	t.Run("willrun's chart audits within its limit", func(t *testing.T) {
		reports := story{t, s.Cluster}.runChart(image, "audit")
		text, err := os.ReadFile(filepath.Join(reports, "audit.json"))
		must(t, err)
		if got := strings.Count(string(text), "it has no owner"); got != bulkCount {
			t.Errorf("%d violations, want %d:\n%.2000s", got, bulkCount, text)
		}
	})
	t.Run("willrun's chart takes a snapshot within its limit", func(t *testing.T) {
		snapshot := filepath.Join(story{t, s.Cluster}.runChart(image, "snapshot"), "snapshot.yaml.gz")
		launch(t.Context(), s.Cluster, deploymentOf(""), "check", "-", "--snapshot", snapshot).exits(t, 0)
	})
}

// runChart installs willrun's chart under restricted, runs its Job once, and returns the folder of its volume.
func (s story) runChart(image, command string) string {
	namespace, folder := "willrun-"+command, "/var/lib/reports/"+command
	must(s, os.MkdirAll(folder, 0o755))
	s.Apply(s, namespace, fmt.Sprintf(`
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s, labels: {pod-security.kubernetes.io/enforce: restricted}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
  local: {path: %[2]s},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: reports},
  spec: {volumeName: %[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, namespace, folder))
	chart, err := loader.Load("../../../charts/willrun")
	must(s, err)
	values, err := chartutil.ToRenderValues(chart,
		map[string]any{"suspend": true, "image": image, "command": command, "claimName": "reports"},
		chartcommon.ReleaseOptions{Name: "willrun", Namespace: namespace}, nil)
	must(s, err)
	files, err := engine.Render(chart, values)
	must(s, err)
	s.Apply(s, "", files["willrun/templates/rbac.yaml"]+"\n---\n"+files["willrun/templates/cronjob.yaml"])

	scheduled, err := s.Client.BatchV1().CronJobs(namespace).Get(s.Context(), "willrun", metav1.GetOptions{})
	must(s, err)
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "now"}, Spec: scheduled.Spec.JobTemplate.Spec}
	// A second try would hide a kill.
	job.Spec.BackoffLimit = new(int32(0))
	if limit := job.Spec.Template.Spec.Containers[0].Resources.Limits.Memory().String(); limit != "150Mi" {
		s.Errorf("the memory limit is %s", limit)
	}
	_, err = s.Client.BatchV1().Jobs(namespace).Create(s.Context(), job, metav1.CreateOptions{})
	must(s, err)
	s.willrun("wait", "job/now", "-n", namespace).exits(s, 0)
	pods, err := s.Client.CoreV1().Pods(namespace).List(s.Context(), metav1.ListOptions{})
	if err != nil || len(pods.Items) != 1 {
		s.Fatal(errors.Join(errors.New("want one pod"), err))
	}
	log, err := s.Client.CoreV1().Pods(namespace).GetLogs(pods.Items[0].Name, &corev1.PodLogOptions{}).DoRaw(s.Context())
	must(s, err)
	s.Logf("%.1500s", log)
	return folder
}
