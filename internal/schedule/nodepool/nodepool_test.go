package nodepool_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/surroundings"
	"github.com/willrun/willrun/internal/schedule/nodepool"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// poolOf returns the pool of a Karpenter object, in a cluster that has one other node, in zone a.
func poolOf(t *testing.T, kind, spec string) *nodepool.Pool {
	t.Helper()
	c := cluster.New("test")
	c.Put(new(decode[corev1.Node](t, "metadata: {name: one, labels: {topology.kubernetes.io/zone: a, topology.kubernetes.io/region: r}}")))
	text := fmt.Sprintf("{apiVersion: karpenter.sh/v1, kind: %s, metadata: {name: p}, spec: %s}", kind, spec)
	c.Put(new(decode[unstructured.Unstructured](t, text)))
	return nodepool.Of(c, nil)[0]
}

// outlook is what a pool promises to a pod: yes, maybe or no.
func outlook(pool *nodepool.Pool, spec corev1.PodSpec, requests corev1.ResourceList) string {
	shapes, _ := pool.Shapes(&spec, nil)
	if len(shapes) == 0 {
		return "no"
	}
	size := pool.Size(shapes[0])
	short, doubt := size.Fit(requests, nil)
	switch {
	case len(short) > 0 || pool.Closed+pool.Exceeded(size.Charge(requests)) != "":
		return "no"
	case doubt+shapes[0].Doubt != "":
		return "maybe"
	}
	return "yes"
}

func TestWhatRequirementsPromise(t *testing.T) {
	for _, row := range []struct{ requirement, selector, requests, want string }{
		{"", "kubernetes.io/arch: arm64", "", "yes"},
		{"", "beta.kubernetes.io/arch: s390x", "", "no"},
		{"", "kubernetes.io/os: windows", "", "maybe"},
		{"kubernetes.io/os In windows", "kubernetes.io/os: windows", "", "yes"},
		{"kubernetes.io/os In windows", "kubernetes.io/os: linux", "", "no"},
		{"", "topology.kubernetes.io/zone: a", "", "yes"},
		{"", "topology.kubernetes.io/zone: b", "", "maybe"},
		{"", "topology.kubernetes.io/region: far", "", "no"},
		{"", "karpenter.sh/capacity-type: spot", "", "yes"},
		{"karpenter.sh/capacity-type NotIn spot", "karpenter.sh/capacity-type: spot", "", "no"},
		{"", "karpenter.sh/nodepool: other", "", "no"},
		{"", "team: red", "", "no"},
		{"team Exists", "team: red", "", "yes"},
		{"aws/instance-generation Gte 5", "aws/instance-generation: '4'", "", "no"},
		{"aws/instance-generation Gte 5", "aws/instance-generation: '5'", "", "yes"},
		{"aws/instance-category In c,m", "node.kubernetes.io/instance-type: r5.large", "", "no"},
		{"aws/instance-category In c,m", "node.kubernetes.io/instance-type: m5.large", "", "maybe"},
		{"node.kubernetes.io/instance-type In m5.large,m5.2xlarge", "", "cpu: 7", "yes"},
		{"node.kubernetes.io/instance-type In m5.large,m5.2xlarge", "", "cpu: 7900m", "maybe"},
		{"node.kubernetes.io/instance-type In m5.large,m5.2xlarge", "", "cpu: 8", "no"},
		{"node.kubernetes.io/instance-type In m5.large,m5.2xlarge", "node.kubernetes.io/instance-type: m5.large", "cpu: 3", "no"},
		{"node.kubernetes.io/instance-type In c4.8xlarge", "", "cpu: 33", "maybe"},
		{"node.kubernetes.io/instance-type In t3.micro", "", "memory: 3Gi", "maybe"},
		{"node.kubernetes.io/instance-type In Standard_D4s_v5", "", "cpu: 3", "maybe"},
		{"aws/instance-memory Lt 8193", "", "memory: 8Gi", "no"},
		{"aws/instance-category In c,m", "", "nvidia.com/gpu: 1", "no"},
		{"aws/instance-category In g", "", "nvidia.com/gpu: 1", "yes"},
		{"", "", "nvidia.com/gpu: 1", "maybe"},
		{"", "", "ephemeral-storage: 200Gi", "maybe"},
	} {
		spelt := strings.NewReplacer("aws/", "karpenter.k8s.aws/")
		requirement := ""
		if words := strings.Fields(spelt.Replace(row.requirement)); len(words) > 0 {
			requirement = fmt.Sprintf("{key: %s, operator: %s", words[0], words[1])
			if len(words) > 2 {
				requirement += ", values: ['" + strings.ReplaceAll(words[2], ",", "','") + "']"
			}
			requirement += "}"
		}
		pool := poolOf(t, "NodePool", "{template: {spec: {requirements: ["+requirement+"]}}}")
		spec := decode[corev1.PodSpec](t, "nodeSelector: {"+spelt.Replace(row.selector)+"}")
		if got := outlook(pool, spec, decode[corev1.ResourceList](t, "{"+row.requests+"}")); got != row.want {
			t.Errorf("%+v: got %s", row, got)
		}
	}
}

func TestWhatOtherFieldsPromise(t *testing.T) {
	for _, row := range []struct{ kind, spec, want string }{
		{"NodePool", "{template: {metadata: {labels: {team: red}}}, limits: {cpu: 2}}", "yes"},
		{"NodePool", "{template: {metadata: {labels: {team: red}}}, limits: {cpu: 1}}", "no"},
		{"NodePool", "{template: {metadata: {labels: {team: red}}}, limits: {nodes: 0}}", "no"},
		{"NodePool", "{template: {metadata: {labels: {team: red}}}, limits: {nvidia.com/gpu: 0}}", "yes"},
		{"NodePool", "{template: {metadata: {labels: {team: red}}}, limits: {cpu: lots}}", "maybe"},
		{"NodePool", "{template: {metadata: {labels: {team: red}}}, replicas: 2}", "no"},
		{"Provisioner", "{labels: {team: red}}", "yes"},
		{"Provisioner", "{labels: {team: red}, limits: {resources: {cpu: 0}}}", "no"},
	} {
		spec := corev1.PodSpec{NodeSelector: map[string]string{"team": "red"}}
		if got := outlook(poolOf(t, row.kind, row.spec), spec, decode[corev1.ResourceList](t, "cpu: 1")); got != row.want {
			t.Errorf("%+v: got %s", row, got)
		}
	}
}

func requiring(requirements []corev1.NodeSelectorRequirement) *corev1.Pod {
	selector := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: requirements}}}
	required := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector}
	return &corev1.Pod{Spec: corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: required}}}
}

// The scheduler's own matching, over every value of a label, is the oracle.
func TestAShapeExistsExactlyIfSomeNodeSuitsPoolAndPod(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	operators := []corev1.NodeSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}
	some := func() (requirements []corev1.NodeSelectorRequirement) {
		for range 1 + random.IntN(2) {
			r := corev1.NodeSelectorRequirement{Key: "size", Operator: operators[random.IntN(len(operators))]}
			for range map[corev1.NodeSelectorOperator]int{"In": 2, "NotIn": 2, "Gt": 1, "Lt": 1}[r.Operator] {
				r.Values = append(r.Values, fmt.Sprint(10+random.IntN(5)))
			}
			requirements = append(requirements, r)
		}
		return requirements
	}
	for range 3000 {
		own, pod := some(), requiring(some())
		suits := func(node *corev1.Node) bool {
			ofPool, _ := nodeaffinity.GetRequiredNodeAffinity(requiring(own)).Match(node)
			selected, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
			return ofPool && selected
		}
		node := &corev1.Node{}
		exists := suits(node)
		for size := 8; size < 17; size++ {
			node.Labels = map[string]string{"size": fmt.Sprint(size)}
			exists = exists || suits(node)
		}
		pools := nodepool.Of(cluster.New("test"), []surroundings.NodeTemplate{{Name: "p", Requirements: own}})
		if nodes := pools.StandIns(&pod.Spec); exists != (len(nodes) > 0) || exists && !suits(nodes[0]) {
			t.Fatalf("pool %v, pod %v: got %v", own, pod.Spec.Affinity, nodes)
		}
	}
}
