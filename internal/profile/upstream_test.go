package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster"
)

// goldenCase is an input of a mesh's own tests, and what its real injector makes of it.
type goldenCase struct{ input, golden string }

// TestIstioAgreesWithItsGoldenFiles needs a checkout of istio/istio. Its cases are those whose files share a name.
func TestIstioAgreesWithItsGoldenFiles(t *testing.T) {
	root := checkout(t, "ISTIO_SOURCE")
	var cases []goldenCase
	for _, golden := range must(filepath.Glob(filepath.Join(root, "pkg/kube/inject/testdata/inject/*.yaml.injected"))) {
		cases = append(cases, goldenCase{strings.TrimSuffix(golden, ".injected"), golden})
	}
	compareWithGoldens(t, "istio", "", cases, func(*corev1.Pod) *corev1.Namespace { return &corev1.Namespace{} })
}

// TestLinkerdAgreesWithItsGoldenFiles needs a checkout of linkerd/linkerd2.
func TestLinkerdAgreesWithItsGoldenFiles(t *testing.T) {
	root := checkout(t, "LINKERD_SOURCE")
	var cases []goldenCase
	for _, golden := range must(filepath.Glob(filepath.Join(root, "cli/cmd/testdata/inject_*.golden.yml"))) {
		cases = append(cases, goldenCase{strings.Replace(golden, ".golden.", ".input.", 1), golden})
	}
	values := string(must(os.ReadFile(filepath.Join(root, "charts/linkerd-control-plane/values.yaml"))))
	settings := must(toJSON(corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "linkerd", Name: "linkerd-config"}, Data: map[string]string{"values": values},
	}))
	compareWithGoldens(t, "linkerd", settings, cases, func(*corev1.Pod) *corev1.Namespace {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"linkerd.io/inject": "enabled"}}}
	})
}

func checkout(t *testing.T, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("set %s to a checkout", variable)
	}
	return os.Getenv(variable)
}

func compareWithGoldens(t *testing.T, name, objects string, cases []goldenCase, namespaceOf func(*corev1.Pod) *corev1.Namespace) {
	t.Helper()
	c := must(cluster.Load("-", strings.NewReader("{apiVersion: v1, kind: Namespace, metadata: {name: mesh}}\n---\n"+objects)))
	c.FillIn()
	mesh, agreed, gaps := &Mesh{BuiltIn().Lookup(name).(*Injector), NewWorld(c)}, 0, 0
	for _, files := range cases {
		sent, want := firstPod(files.input), firstPod(files.golden)
		if sent == nil || want == nil {
			continue
		}
		namespace := namespaceOf(sent)
		namespace.Name = "mesh"
		injection, got := mesh.Inject(Call{Pod: sent, Namespace: namespace}), sent
		if injection.Pod != nil {
			got = &corev1.Pod{}
			expect(t, "the failure to decode", yaml.Unmarshal(injection.Pod, got), nil)
		}
		switch {
		case injection.Doubt != "":
			gaps++
			t.Logf("%s: %s", filepath.Base(files.input), injection.Doubt)
		case judged(got) != judged(want):
			t.Errorf("%s gives\n%s\nand the real injector\n%s", filepath.Base(files.input), judged(got), judged(want))
		default:
			agreed++
		}
	}
	t.Logf("%d agree, %d are gaps", agreed, gaps)
}

// firstPod returns the pod or the pod template of a file's first workload, or nil.
func firstPod(path string) *corev1.Pod {
	text, _ := os.ReadFile(path) // A golden file without an input of its name is no case.
	for document := range strings.SplitSeq(string(text), "\n---") {
		var workload struct {
			Spec struct {
				Template    *corev1.Pod
				JobTemplate struct{ Spec struct{ Template *corev1.Pod } }
			}
		}
		bare := &corev1.Pod{}
		_, _ = yaml.Unmarshal([]byte(document), &workload), yaml.Unmarshal([]byte(document), bare) // It is one or the other.
		for _, pod := range []*corev1.Pod{workload.Spec.Template, workload.Spec.JobTemplate.Spec.Template, bare} {
			if pod != nil && len(pod.Spec.Containers) > 0 {
				return pod
			}
		}
	}
	return nil
}

// judged is what admission and the scheduler go by.
func judged(pod *corev1.Pod) string {
	text := fmt.Sprintln(len(pod.Spec.InitContainers), "init containers;", must(toJSON(pod.Spec.SecurityContext)))
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		text += fmt.Sprintln(c.Name, must(toJSON([]any{c.RestartPolicy, c.Resources, c.SecurityContext})))
	}
	return text
}
