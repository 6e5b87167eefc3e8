package cli_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/testenv/controlplane"
)

const restrictedByDefault = `{"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration",
  "plugins": [{"name": "PodSecurity",
"configuration": {"apiVersion": "pod-security.admission.config.k8s.io/v1beta1", "kind": "PodSecurityConfiguration",
  "defaults": {"enforce": "restricted"}}}]}`

// TestLiveCIS runs testdata/cis/live.txtar on a control plane whose default is Pod Security restricted. Beside the
// commands of TestLive, the script has:
//
//	lab            add the six nodes, whose kubelets start pods and serve logs/NODE.json as the log of each
//	bound NODE...  wait until the pods that run are one on each of these nodes, each that of the node's own Job
//	finish         let those pods succeed
func TestLiveCIS(t *testing.T) {
	admission := filepath.Join(t.TempDir(), "admission.json")
	if err := os.WriteFile(admission, []byte(restrictedByDefault), 0o600); err != nil {
		t.Fatal(err)
	}
	plane := controlplane.New(t, controlplane.Options{Audit: true, APIServerArgs: []string{"--admission-control-config-file", admission}})
	t.Run("script", func(t *testing.T) {
		l := liveScript{t, plane}
		params := l.params("testdata/cis/live.txtar")
		params.Cmds["lab"], params.Cmds["bound"], params.Cmds["finish"] = l.lab, l.bound, l.finish
		testscript.Run(t, params)
	})
	t.Run("nothing was written", func(t *testing.T) { checkNothingWasWritten(t, plane) })
}

func (l liveScript) lab(ts *testscript.TestScript, _ bool, _ []string) {
	t, logs := scriptTB{l.t, ts}, ts.MkAbs("logs")
	ts.Check(os.CopyFS(logs, os.DirFS("../demo/stories/kube-bench/results")))
	serve := l.plane.ServeLogs(t, func(pod *corev1.Pod) ([]byte, error) {
		log, err := os.ReadFile(filepath.Join(logs, pod.Spec.NodeName+".json"))
		if err != nil {
			return nil, errors.New("the container is gone")
		}
		return log, nil
	})
	for _, name := range []string{"control-1", "control-2", "control-3", "edge-1", "worker-1", "worker-2"} {
		l.plane.AddNode(t, name, func(node *corev1.Node) {
			serve(node)
			role, _, _ := strings.Cut(name, "-")
			if role != "worker" {
				node.Spec.Taints = []corev1.Taint{{Key: "is_" + role, Value: "true", Effect: corev1.TaintEffectNoSchedule}}
			}
			if role == "control" {
				node.Labels["node-role.kubernetes.io/control-plane"] = ""
			}
		})
	}
	l.plane.RunKubelet(t, nil)
}

func (l liveScript) runningPods(ctx context.Context) ([]corev1.Pod, error) {
	list, err := l.plane.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (l liveScript) bound(ts *testscript.TestScript, _ bool, want []string) {
	controlplane.Eventually(scriptTB{l.t, ts}, func(ctx context.Context) error {
		pods, err := l.runningPods(ctx)
		var nodes []string
		for _, pod := range pods {
			if nodes = append(nodes, pod.Spec.NodeName); !strings.HasPrefix(pod.Name, "kube-bench-"+pod.Spec.NodeName+"-") {
				return fmt.Errorf("pod %s is on %s", pod.Name, pod.Spec.NodeName)
			}
		}
		if slices.Sort(nodes); err == nil && !slices.Equal(nodes, want) {
			return fmt.Errorf("pods run on %q", nodes)
		}
		return err
	})
}

func (l liveScript) finish(ts *testscript.TestScript, _ bool, _ []string) {
	pods, err := l.runningPods(l.t.Context())
	ts.Check(err)
	for _, pod := range pods {
		l.plane.SetPodStatus(scriptTB{l.t, ts}, pod.Namespace, pod.Name, controlplane.Succeed)
	}
}
