package podgroup

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

func objectOf(t *testing.T, kind, spec string) *unstructured.Unstructured {
	t.Helper()
	text, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{apiVersion: example.com/v1, kind: %s, metadata: {name: db}, spec: %s}", kind, spec))
	object := &unstructured.Unstructured{}
	if err == nil {
		err = utiljson.Unmarshal(text, &object.Object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

// summary has, for each group, its path, kind, count and basis, its claims' classes, and ? if it is in doubt.
func summary(r *Resource) string {
	if r == nil {
		return "no pods"
	}
	var groups []string
	for _, g := range r.Groups {
		text := fmt.Sprint(g.Path, " ", g.kind(), " ", g.Count, " ", g.Basis)
		for _, c := range g.claims {
			text += " class=" + c.class.text()
		}
		if g.Doubt != "" {
			text += " ?"
		}
		groups = append(groups, text)
	}
	return strings.Join(groups, "; ")
}

func TestReadByShape(t *testing.T) {
	const (
		pod    = "{spec: {containers: [{name: a, image: 'a:1'}]}}"
		patch  = "{spec: {containers: [{name: a, resources: {requests: {cpu: 1}}}]}}"
		amount = "resources: {requests: {cpu: 1}}"
	)
	for _, c := range []struct{ name, kind, spec, want string }{
		{"whole template", "Canary", "{replicas: 2, template: " + pod + "}", "spec Deployment 2 template"},
		{"a workload named like settings", "DeploymentConfig", "{replicas: 2, template: " + pod + "}", "spec Deployment 2 template"},
		{"a Job's template", "Scaled", "{jobTargetRef: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}",
			"spec Job 1 template"},
		{"the operator chooses an image", "Search", "{version: '8', podTemplate: " + pod + "}", "spec Deployment 1 fields"},
		{"list of sets", "Search", "{nodeSets: [{name: a, count: 3, podTemplate: " + patch + "}, {name: b, count: 1, " + amount + "}]}",
			"spec.nodeSets[0] Deployment 3 fields; spec.nodeSets[1] Deployment 1 fields"},
		{"components", "Queue", "{broker: {replicas: 3, storage: {size: 1Gi, class: fast}}, keeper: {replicas: 5, " + amount + "}}",
			"spec.broker StatefulSet 3 fields class=fast; spec.keeper Deployment 5 fields"},
		{"a component called storage", "Traces", "{storage: {replicaCount: 2, " + amount + "}}", "spec.storage Deployment 2 fields"},
		{"two templates", "LeaderWorkerSet", "{replicas: 2, leaderTemplate: " + pod + ", workerTemplate: " + pod + "}",
			"spec Deployment 2 template; spec.workerTemplate Deployment 1 template"},
		{"one on each node", "Agent", "{daemonSet: {podTemplate: " + patch + "}}", "spec DaemonSet 1 fields"},
		{"sidecar", "Cache", "{replicas: 2, " + amount + ", exporter: {" + amount + "}}",
			"spec Deployment 2 fields; spec.exporter Deployment 1 fields ?"},
		{"switched off", "Cache", "{replicas: 2, " + amount + ", arbiter: {enabled: false, replicas: 1, " + amount + "}}",
			"spec Deployment 2 fields"},
		{"ephemeral storage", "Queue", "{replicas: 1, " + amount + ", storage: {type: ephemeral, size: 1Gi}}", "spec Deployment 1 fields"},
		{"a bucket's class", "Cache", "{replicas: 1, " + amount + ", storage: {s3: {bucket: b, storageClass: cold}}}",
			"spec Deployment 1 fields"},
		{"unused template", "Column", "{templates: {podTemplates: [{name: big, spec: {containers: [{name: a, image: a}]}}]}}",
			"spec.templates.podTemplates[0] Deployment 1 template ?"},

		{"policy", "PlacementPolicy", "{template: " + pod + "}", "no pods"},
		{"class", "ClusterClass", "{replicas: 3, template: " + pod + "}", "no pods"},
		{"autoscaler", "Sizer", "{targetRef: {name: a}, replicas: 2, " + amount + "}", "no pods"},
		{"pool of machines", "NodePool", "{replicas: 2, template: {spec: {taints: [{key: a}], " + amount + "}}}", "no pods"},
		{"Helm values", "Addon", "{values: {replicas: 2, " + amount + "}}", "no pods"},
		{"injected sidecar", "SidecarSet", "{selector: {matchLabels: {a: b}}, containers: [{name: a, image: a}]}", "no pods"},
		{"embedded object", "Bundle", "{object: {apiVersion: apps/v1, kind: Deployment, spec: {template: " + pod + "}}}", "no pods"},
		{"topic", "Topic", "{replicas: 3, partitions: 9}", "no pods"},
		{"selector of nodes", "Peer", "{nodeSelector: {rack: a}}", "no pods"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := summary(Read(objectOf(t, c.kind, c.spec), nil)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestSchemaGivesDefaultsAndFreeFields(t *testing.T) {
	var definition apiextensionsv1.CustomResourceDefinition
	err := yaml.Unmarshal([]byte(`
spec:
  versions:
    - name: v1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                instances: {type: integer, default: 3}
                template: {type: object, properties: {pod: {type: object, properties: {tolerations: {type: array}}}}}`), &definition)
	if err != nil {
		t.Fatal(err)
	}
	r := Read(objectOf(t, "Store", "{pruned: {replicas: 9, tolerations: [{key: a}], image: a}}"), &definition)
	if got := summary(r); got != "spec Deployment 3 fields" {
		t.Fatal(got)
	}
	if got := r.Groups[0].fieldOf("spec.template.spec.tolerations"); got != "spec.template.pod.tolerations" {
		t.Error(got)
	}
}

func TestComponentsTakeSharedSettings(t *testing.T) {
	r := Read(objectOf(t, "Stream", `{nodeSelector: {disk: ssd}, tolerations: [{key: a}],
		worker: {replicas: 2, tolerations: [{key: b}], resource: {cpu: 2, memory: 2048m}}}`), nil)
	if got := summary(r); got != "spec.worker Deployment 2 fields" {
		t.Fatal(got)
	}
	spec := kube.TemplateOf(r.Groups[0].Workload("a")).Spec
	if memory := spec.Containers[0].Resources.Requests.Memory(); spec.NodeSelector["disk"] != "ssd" || len(spec.Tolerations) != 2 ||
		memory.String() != "2Gi" {
		t.Errorf("%+v", spec)
	}
}

func TestSnapshotKeepsWhatShapesPodsAndNoSecret(t *testing.T) {
	object := objectOf(t, "Store", `{instances: 3, resources: {requests: {memory: 2Gi}}, priorityClassName: urgent,
		affinity: {tolerations: [{key: data, value: only}], nodeSelector: {disk: ssd}}, storage: {size: 5Gi, storageClass: fast},
		password: canary1, serviceAccount: '{"key": "canary2"}', note: canary3,
		proxies: [{name: edge, count: 2,
		podTemplate: {spec: {containers: [{name: a, args: [canary4], env: [{name: A, value: canary5}]}]}}}]}`)
	before := Read(object.DeepCopy(), nil)
	redact.New().Object(object.Object, redact.Keep{Parts: Kept(object)})
	if text, _ := json.Marshal(object); strings.Contains(string(text), "canary") {
		t.Errorf("a secret is kept: %s", text)
	}
	after := Read(object, nil)
	if summary(after) != summary(before) || after.Groups[0].IsRedacted() {
		t.Fatalf("got %s, want %s", summary(after), summary(before))
	}
	for _, key := range []string{"tolerations", "nodeSelector", "priorityClassName", "containers"} {
		if got, want := fmt.Sprint(after.Groups[0].get("spec", key)), fmt.Sprint(before.Groups[0].get("spec", key)); got != want {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
}
