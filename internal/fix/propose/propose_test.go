package propose_test

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix/propose"
	"github.com/willrun/willrun/internal/manifest"
)

func parse(t *testing.T, text string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Reader{}.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

// summaries returns what is proposed for one finding about a pod, in a cluster of the given objects.
func summaries(t *testing.T, objects, spec string, found finding.Finding) string {
	t.Helper()
	c := cluster.New("test")
	for _, object := range parse(t, objects) {
		if err := c.Add(object); err != nil {
			t.Fatal(err)
		}
	}
	c.FillIn()
	pod := parse(t, "apiVersion: v1\nkind: Pod\nmetadata: {name: p, labels: {app: p}}\nspec: "+spec)[0]
	found.Object = finding.Object{Kind: "Pod", Namespace: "default", Name: "p"}
	var all []string
	for _, r := range propose.Remedies(propose.Input{
		Cluster: c, Findings: []finding.Finding{found},
		Object: func(finding.Object) *manifest.Object { return pod }, IsManaged: func(finding.Object) bool { return false },
	}) {
		all = append(all, r.Summary)
	}
	return strings.Join(all, "; ")
}

const plain = "{containers: [{name: c, image: i}]}"

func secured(context string) string {
	return "{containers: [{name: c, image: i, securityContext: " + context + "}, {name: other, image: other}]}"
}

func TestConstraints(t *testing.T) {
	for _, test := range []struct{ kind, parameters, spec, want string }{
		{"K8sPSPReadOnlyRootFilesystem", "{}", plain, "set readOnlyRootFilesystem: true"},
		{"K8sPSPAllowPrivilegeEscalationContainer", "{}", plain, "set allowPrivilegeEscalation: false"},
		{"K8sPSPCapabilities", "{requiredDropCapabilities: [NET_RAW]}", plain, "set capabilities.drop: NET_RAW"},
		{"K8sPSPCapabilities", "{allowedCapabilities: [CHOWN]}", secured("{capabilities: {add: [CHOWN, NET_ADMIN]}}"),
			"default, the capability NET_ADMIN"},
		{"K8sPSPAllowedUsers",
			"{runAsUser: {rule: MustRunAs, ranges: [{min: 100, max: 200}]}, fsGroup: {rule: MayRunAs, ranges: [{min: 1, max: 9}]}}",
			plain, "set runAsUser: 100, for"},
		{"K8sAzureV3AllowedUsersGroups", "{runAsUser: {rule: MustRunAsNonRoot}, excludedImages: []}",
			"{securityContext: {runAsUser: 0}, containers: [{name: c, image: i}]}", "root too for the image i"},
		{"K8sAzureV3AllowedSeccomp", "{}", plain, "set seccompProfile: RuntimeDefault"},
		{"K8sPSPPrivilegedContainer", "{exemptImages: []}", secured("{privileged: true}"), "default, privileged mode for the image i"},
		{"K8sPSPHostNamespace", "{}", "{hostPID: true, containers: [{name: c, image: i}]}", "for pods labelled app=p"},
		{"K8sPSPHostNetworkingPorts", "{}", "{hostNetwork: true, containers: [{name: c, image: i, ports: [{containerPort: 9100}]}]}",
			"the host's network and host ports 9100 to 9100"},
		{"K8sPSPVolumeTypes", "{volumes: [projected]}",
			"{volumes: [{name: v, hostPath: {path: /a}}], containers: [{name: c, image: i}]}", "default, volumes of type hostPath"},
		{"K8sContainerLimits", "{cpu: 200m, memory: 1Gi}", plain,
			"a cpu limit of 200m, a memory request of 128Mi and a memory limit of 512Mi"},
		{"K8sRequiredResources", "{requests: [cpu]}", plain, "set a cpu request of 100m, for"},
		{"K8sAzureV1DisallowHostFilesystem", "{}", "{volumes: [{name: v, hostPath: {path: /a}}], containers: [{name: c, image: i}]}", ""},
		{"K8sAllowedRepos", "{repos: [registry.example/]}", plain, ""},
	} {
		constraint := "apiVersion: constraints.gatekeeper.sh/v1beta1\nkind: " + test.kind +
			"\nmetadata: {name: rule}\nspec: {parameters: " + test.parameters + "}"
		got := summaries(t, constraint, test.spec,
			finding.Finding{Code: finding.GatekeeperDenies, Constraint: finding.Object{Kind: test.kind, Name: "rule"}})
		if !strings.Contains(got, test.want) || test.want == "" && got != "" || strings.Contains(got, "image other") {
			t.Errorf("%s: got %q, want %q", test.kind, got, test.want)
		}
	}
}

func node(name, labels, taint string) string {
	return "---\napiVersion: v1\nkind: Node\nmetadata: {name: " + name + ", labels: {" + labels + "}}\nspec: {taints: [{key: " +
		taint + ", effect: NoSchedule}]}\n"
}

func TestWhichTaintIsTolerated(t *testing.T) {
	control := node("a", "node-role.kubernetes.io/control-plane: ''", "control")
	for nodes, want := range map[string]string{
		control:                              "tolerate control:NoSchedule",
		control + node("b", "", "dedicated"): "tolerate dedicated:NoSchedule",
		control + node("b", "", "karpenter.sh/disrupted"):                              "",
		node("a", "kubernetes.io/os: windows", "os") + node("b", "", "nvidia.com/gpu"): "tolerate nvidia.com/gpu:NoSchedule",
		node("a", "", "dedicated") + node("b", "", "CriticalAddonsOnly"):               "tolerate CriticalAddonsOnly:NoSchedule",
	} {
		found := finding.Finding{Code: finding.TaintNotTolerated, Nodes: []string{"a", "b"}}
		for _, object := range parse(t, nodes) {
			var node corev1.Node
			if err := json.Unmarshal(object.JSON, &node); err != nil {
				t.Fatal(err)
			}
			found.Selected = append(found.Selected, finding.NodeTaints{Nodes: []string{node.Name}, Untolerated: node.Spec.Taints})
		}
		if got := summaries(t, nodes, plain, found); got != want {
			t.Errorf("got %q, want %q, for\n%s", got, want, nodes)
		}
	}
}

func TestLimitRanges(t *testing.T) {
	for _, test := range []struct{ item, resources, want string }{
		{"default: {memory: 128Mi}", "{requests: {memory: 1Gi}}", "set a memory limit of 1Gi,"},
		{"min: {cpu: 50m}", "{requests: {cpu: 1m}}", "set a cpu request of 50m,"},
		{"maxLimitRequestRatio: {memory: 4}", "{requests: {memory: 10Mi}, limits: {memory: 1Gi}}", "set a memory request of 256Mi,"},
	} {
		limits := "apiVersion: v1\nkind: LimitRange\nmetadata: {name: l, namespace: default}\nspec: {limits: [{type: Container, " +
			test.item + "}]}"
		got := summaries(t, limits, "{containers: [{name: c, image: i, resources: "+test.resources+"}]}",
			finding.Finding{Code: finding.LimitRangeViolated})
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.item, got, test.want)
		}
	}
}
