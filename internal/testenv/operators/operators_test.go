package operators

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/restmapper"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/profile/compare"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// operator says how the operator of a profile is run. Its program is NAME/operator among the tools, and its CRDs are in NAME/crds.
type operator struct {
	// module is the one that tools/operators pins. An operator without one is run only if its program is at hand.
	module string
	// args and env keep it on the loopback interface. They are added to those of the scenario's Deployment.
	args, env []string
	// scenario takes the place of runScenario.
	scenario func(t *testing.T, r *run, file string)
}

var operators = map[string]operator{
	"prometheus-operator": {
		module: "github.com/prometheus-operator/prometheus-operator", args: []string{"--web.listen-address=127.0.0.1:0"},
	},
	"cert-manager": {module: "github.com/cert-manager/cert-manager"},
	"cloudnative-pg": {
		module: "github.com/cloudnative-pg/cloudnative-pg", args: []string{"--metrics-bind-address=0"}, env: []string{"WEBHOOK_CERT_DIR=."},
		scenario: runCloudNativePG,
	},
	"rabbitmq": {
		args: []string{"--metrics-bind-address=0", "--health-probe-bind-address=0"},
		env:  []string{"DISABLE_DEPRECATED_FEATURES_CHECK=true"}, scenario: runRabbitMQ,
	},
	"trivy-operator": {env: []string{"OPERATOR_METRICS_BIND_ADDRESS=0", "OPERATOR_HEALTH_PROBE_BIND_ADDRESS=0"}, scenario: runTrivy},
}

// home is the namespace of every operator.
const home = "operator"

// run is an operator on its control plane.
type run struct {
	name      string
	args, env []string
	plane     *controlplane.ControlPlane
	program   controlplane.Program
}

func TestOperators(t *testing.T) {
	if !*withOperators {
		t.Skip("make profiles-check runs the real operators")
	}
	for _, name := range slices.Sorted(maps.Keys(operators)) {
		t.Run(name, func(t *testing.T) {
			o := operators[name]
			program, err := controlplane.Tool(name + "/operator")
			if err != nil && o.module == "" {
				t.Skipf(".tools has no %s/operator, and make does not build it", name)
			}
			must(t, err)
			if o.scenario == nil {
				o.scenario = runScenario
			}
			for _, file := range glob(t, "testdata", name, "*.yaml") {
				t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
					r := &run{name: name, args: o.args, env: o.env, plane: controlplane.New(t, controlplane.Options{})}
					for _, file := range append(glob(t, filepath.Dir(program), "crds/*.yaml"), "testdata/cluster.yaml") {
						r.plane.Apply(t, "", read(t, file))
					}
					r.awaitKinds(t, glob(t, filepath.Dir(program), "crds/*.yaml"))
					o.scenario(t, r, file)
				})
			}
		})
	}
}

// awaitKinds waits until discovery lists the kind of each CRD, because an operator that starts before that exits.
func (r *run) awaitKinds(t *testing.T, files []string) {
	t.Helper()
	var kinds []schema.GroupKind
	for _, file := range files {
		objects, err := manifest.Reader{}.Parse(file, []byte(read(t, file)))
		must(t, err)
		for _, object := range objects {
			crd, err := object.Unstructured()
			must(t, err)
			group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
			if kind, ok, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind"); ok {
				kinds = append(kinds, schema.GroupKind{Group: group, Kind: kind})
			}
		}
	}
	controlplane.Eventually(t, func(context.Context) error {
		served, err := restmapper.GetAPIGroupResources(r.plane.Client.Discovery())
		mapper := restmapper.NewDiscoveryRESTMapper(served)
		for _, kind := range kinds {
			_, missing := mapper.RESTMapping(kind)
			err = errors.Join(err, missing)
		}
		return err
	})
}

func glob(t *testing.T, pattern ...string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(pattern...))
	must(t, err)
	return files
}

// expected reads the lines of a scenario such as `# makes: Job/a Pod/b`. A * ends a generated name.
func expected(text, word string) (names []string) {
	for _, line := range regexp.MustCompile(`(?m)^# `+word+`: (.*)$`).FindAllStringSubmatch(text, -1) {
		names = append(names, strings.Fields(line[1])...)
	}
	return names
}

// runScenario compares what the operator `makes` at once, and `then` once pods run and Jobs end.
func runScenario(t *testing.T, r *run, file string) {
	text := read(t, file)

	r.plane.Apply(t, "apps", text)
	r.start(t, "operator")
	later := expected(text, "then")
	if r.compare(t, expected(text, "makes"), later...); later != nil {
		r.plane.AddNode(t, "worker", func(node *corev1.Node) { node.Labels["pool"], node.Labels[corev1.LabelTopologyZone] = "data", "a" })
		r.plane.RunProvisioner(t, "example.com/disk")
		r.plane.RunKubelet(t, func(pod *corev1.Pod) {
			if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
				controlplane.Succeed(pod)
			}
		})
		r.compare(t, later)
	}
}

// runCloudNativePG first gives the operator the files that it has in its image and from its Secret.
func runCloudNativePG(t *testing.T, r *run, file string) {
	certificate, key, _ := r.plane.ServingCertificate()
	r.plane.WriteFile(t, "apiserver.crt", certificate)
	r.plane.WriteFile(t, "apiserver.key", key)
	r.plane.WriteFile(t, "operator/manager_"+runtime.GOARCH, nil)
	runScenario(t, r, file)
}

// runRabbitMQ registers the webhook that fills in the default image. The operator's first update of a resource calls it.
func runRabbitMQ(t *testing.T, r *run, file string) {
	certificate, key, authority := r.plane.ServingCertificate()
	r.plane.WriteFile(t, "k8s-webhook-server/serving-certs/tls.crt", certificate)
	r.plane.WriteFile(t, "k8s-webhook-server/serving-certs/tls.key", key)
	r.plane.Apply(t, "", `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: rabbitmq},
  webhooks: [{name: defaults.rabbitmq.com, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore,
  rules: [{apiGroups: [rabbitmq.com], apiVersions: [v1beta1], resources: [rabbitmqclusters], operations: [UPDATE]}],
  clientConfig: {url: "https://127.0.0.1:9443/mutate-rabbitmq-com-v1beta1-rabbitmqcluster",
  caBundle: "`+base64.StdEncoding.EncodeToString(authority)+`"}}]}`)
	runScenario(t, r, file)
}

// start runs the operator with the arguments and variables of its Deployment, which is what willrun predicts from.
func (r *run) start(t *testing.T, deployment string) {
	t.Helper()
	object, err := r.plane.Client.AppsV1().Deployments(home).Get(t.Context(), deployment, metav1.GetOptions{})
	must(t, err)
	container := object.Spec.Template.Spec.Containers[0]
	var env []string
	for _, source := range container.EnvFrom {
		settings, err := r.plane.Client.CoreV1().ConfigMaps(home).Get(t.Context(), source.ConfigMapRef.Name, metav1.GetOptions{})
		must(t, err)
		for name, value := range settings.Data {
			env = append(env, name+"="+value)
		}
	}
	for _, variable := range container.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	r.program = r.plane.Run(t, r.name+"/operator", append(env, r.env...), slices.Concat(container.Args, r.args)...)
}

// compare waits until the operator has made some workloads, and holds all that it has made against the profile.
func (r *run) compare(t *testing.T, names []string, later ...string) {
	t.Helper()
	client, err := live.Connect(t.Context(), "test", r.plane.Config)
	must(t, err)
	if len(names) == 0 {
		t.Fatal("the scenario does not say what the operator makes")
	}
	isNamed := func(pattern, kind, name string) bool {
		matches, _ := filepath.Match(pattern, kind+"/"+name)
		return matches
	}
	var c *cluster.Cluster
	r.program.Await(t, func(context.Context) error {
		time.Sleep(time.Second)
		c = client.Source(t.Context()).Cluster()
		workloads := compare.Workloads(c, "")
		for _, pattern := range names {
			if !slices.ContainsFunc(workloads, func(w kube.Object) bool { return isNamed(pattern, kube.KindOf(w).Kind, w.GetName()) }) {
				return fmt.Errorf("the operator has not made %s", pattern)
			}
		}
		return nil
	})
	report, err := compare.Cluster(c, profile.BuiltIn(), profile.BuiltIn().Lookup(r.name).(*profile.Operator), "")
	r.dump(t, c)
	report.Gaps = slices.Concat(report.Gaps, c.UnreadGaps(), live.DiscoveryGaps(client.Undiscovered))
	must(t, errors.Join(err, c.Err()))
	for _, gap := range report.Gaps {
		t.Errorf("%s: %s", gap.What, gap.Why)
	}
	for _, pattern := range names {
		wasCompared := func(result compare.Result) bool {
			return isNamed(pattern, result.Workload.Kind, result.Workload.Name) && result.Outcome != compare.Unseen
		}
		if !slices.ContainsFunc(report.Results, wasCompared) {
			t.Errorf("%s is not predicted", pattern)
		}
	}
	for _, result := range report.Results {
		isAwaited := result.Outcome == compare.Missing && slices.Contains(later, result.Workload.Kind+"/"+result.Workload.Name)
		if t.Log(result.Outcome, result.Workload); !result.Agrees() && !isAwaited {
			t.Fail()
		}
		for _, d := range result.Differences {
			t.Errorf("%s: predicted %s, made %s", d.Field, d.Predicted, d.Made)
		}
	}
}

// dump writes what `kubectl get` would give of the kinds that a comparison reads.
func (r *run) dump(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	if *dumps == "" {
		return
	}
	var text bytes.Buffer
	others := []string{"Node", "Namespace", "ServiceAccount", "Service", "ConfigMap", "PersistentVolumeClaim", "StorageClass"}
	for _, api := range c.Discovered {
		if kube.IsBuiltInGroup(api.Group) && !slices.Contains(c.Kinds(), api.GroupKind()) && !slices.Contains(others, api.Kind) {
			continue
		}
		list, err := r.plane.Dynamic.Resource(api.GroupVersionResource()).List(t.Context(), metav1.ListOptions{})
		if apierrors.IsMethodNotSupported(err) || apierrors.IsNotFound(err) {
			continue
		}
		must(t, err)
		for _, item := range list.Items {
			text.WriteString("---\n")
			must(t, json.NewEncoder(&text).Encode(item.Object))
		}
	}
	name := strings.ReplaceAll(strings.TrimPrefix(t.Name(), "TestOperators/"), "/", "-")
	must(t, os.WriteFile(filepath.Join(*dumps, name+".yaml"), text.Bytes(), 0o600))
}
