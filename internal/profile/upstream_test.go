package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster"
)

// goldenCase is an input of a mesh's own tests, what its real injector makes of it, and the setting of that test.
type goldenCase struct {
	input, golden string
	values        string
	annotations   map[string]string
}

// TestIstioAgreesWithItsGoldenFiles needs a checkout of istio/istio. Its cases are those whose files share a name.
func TestIstioAgreesWithItsGoldenFiles(t *testing.T) {
	var cases []goldenCase
	for _, golden := range must(
		filepath.Glob(filepath.Join(checkout(t, "ISTIO_SOURCE"), "pkg/kube/inject/testdata/inject/*.yaml.injected"))) {
		one, name := goldenCase{input: strings.TrimSuffix(golden, ".injected"), golden: golden}, filepath.Base(golden)
		if strings.Contains(name, "openshift") {
			one.annotations = map[string]string{"openshift.io/sa.scc.uid-range": "1000620000/10000"}
		}
		if strings.Contains(name, "openshift") || strings.Contains(name, "cncf") {
			one.values = "pilot: {cni: {enabled: true}}"
		}
		// The others take their values from an IstioOperator.
		if !strings.HasPrefix(name, "proxy-resources-") {
			cases = append(cases, one)
		}
	}
	compareWithGoldens(t, "istio", "istio-system", "istio-sidecar-injector", cases)
}

// TestLinkerdAgreesWithItsGoldenFiles needs a checkout of linkerd/linkerd2.
func TestLinkerdAgreesWithItsGoldenFiles(t *testing.T) {
	root := checkout(t, "LINKERD_SOURCE")
	values := string(must(os.ReadFile(filepath.Join(root, "charts/linkerd-control-plane/values.yaml"))))
	// These show what only the command `linkerd inject` does.
	ofTheCommand := regexp.MustCompile(`already_injected|cronjob|with_requests`)
	var cases []goldenCase
	for _, golden := range must(filepath.Glob(filepath.Join(root, "cli/cmd/testdata/inject_*.golden.yml"))) {
		if !ofTheCommand.MatchString(filepath.Base(golden)) {
			cases = append(cases, goldenCase{
				strings.Replace(golden, ".golden.", ".input.", 1), golden, values, map[string]string{"linkerd.io/inject": "enabled"},
			})
		}
	}
	compareWithGoldens(t, "linkerd", "linkerd", "linkerd-config", cases)
}

func checkout(t *testing.T, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("set %s to a checkout", variable)
	}
	return os.Getenv(variable)
}

func compareWithGoldens(t *testing.T, name, home, settings string, cases []goldenCase) {
	t.Helper()
	agreed, gaps := 0, 0
	for _, files := range cases {
		sent, want := firstPod(files.input), firstPod(files.golden)
		if sent == nil || want == nil {
			continue
		}
		c := cluster.New("mesh")
		c.HandWritten = true
		c.Put(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: settings}, Data: map[string]string{"values": files.values},
		})
		c.FillIn()
		mesh, namespace := &Mesh{Injector: BuiltIn().Lookup(name).(*Injector), view: NewView(c, nil)}, metav1.ObjectMeta{Name: "shop",
			Annotations: files.annotations}
		injection, got := mesh.Inject(Call{Pod: sent, Namespace: &corev1.Namespace{ObjectMeta: namespace}}), sent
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
	expect(t, "that some case agrees", agreed > 0, true)
	t.Logf("%d agree, %d are gaps", agreed, gaps)
}

// firstPod returns the pod or the pod template of a file's first workload, or nil.
func firstPod(path string) *corev1.Pod {
	text, _ := os.ReadFile(path) // A golden file without an input of its name is no case.
	for document := range strings.SplitSeq(string(text), "\n---") {
		var workload struct {
			Spec struct {
				Template    *corev1.Pod
				JobTemplate struct {
					Spec struct{ Template *corev1.Pod }
				}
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
