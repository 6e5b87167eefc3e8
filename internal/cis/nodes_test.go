package cis

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

const controlPlane = "node-role.kubernetes.io/control-plane="

func nodeWith(t *testing.T, name, version, labelled string) *corev1.Node {
	t.Helper()
	set, err := labels.ConvertSelectorToLabelsMap(labelled)
	if err != nil {
		t.Fatal(err)
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}, Status: corev1.NodeStatus{
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: version},
		},
	}
}

func hostOf(t *testing.T, node *corev1.Node, staticPods ...string) *host {
	t.Helper()
	c := cluster.New("test")
	c.Version = kube.Embedded
	c.Put(node)
	for _, component := range staticPods {
		c.Put(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Name: component, Namespace: metav1.NamespaceSystem, Labels: map[string]string{"component": component},
			},
			Spec: corev1.PodSpec{NodeName: node.Name, HostNetwork: true},
		})
	}
	hosts, err := hostsIn(c, Scope{})
	if err != nil {
		t.Fatal(err)
	}
	return hosts[0]
}

func TestANodeGetsTheBenchmarkAndPathsOfItsPlatform(t *testing.T) {
	for _, test := range []struct{ version, labels, staticPods, want, mounted, unmounted string }{
		{"v1.23.5", "", "", "cis-1.23 [node]", "/lib/systemd", "/var/lib/etcd"},
		{"v1.36.1", controlPlane, "", "cis-1.12 [master controlplane etcd node]", "/var/lib/etcd", "/usr/bin"},
		{"v1.30.1", controlPlane, "kube-apiserver", "cis-1.11 [master controlplane node]", "/etc/passwd", "/var/lib/etcd"},
		{"v1.28.1", "", "kube-apiserver etcd", "cis-1.10 [master controlplane etcd node]", "/var/lib/etcd", "/home"},
		{"v1.30.4-eks-a737599", "", "", "eks-1.7.0 [node]", "/etc/kubernetes", "/lib/systemd"},
		{"v1.35.0-eks-a737599", "", "", "eks-1.8.0 [node]", "/etc/kubernetes", "/lib/systemd"},
		{"v1.30.4-eks-a737599", controlPlane, "", "cis-1.11 [master controlplane etcd node]", "/var/lib/etcd", "/home"},
		{"v1.29.7-gke.1104000", "", "", "gke-1.6.0 [node]", "/home/kubernetes", "/lib/systemd"},
		{"v1.31.2", "kubernetes.azure.com/cluster=a", "", "aks-1.7 [node]", "/etc/default", "/lib/systemd"},
		{"v1.33.1+k3s1", controlPlane, "", "k3s-cis-1.9 [master controlplane node]", "/var/lib/rancher", "/etc/kubernetes"},
		{"v1.25.9+rke2r1", "node-role.kubernetes.io/etcd=true", "", "rke2-cis-1.7 [etcd node]", "/var/lib/rancher", "/etc/systemd"},
	} {
		h := hostOf(t, nodeWith(t, "a", test.version, test.labels), strings.Fields(test.staticPods)...)
		got, paths := fmt.Sprintf("%s %s", h.benchmark, h.targets()), strings.Join(h.paths(), " ")
		if got != test.want || !strings.Contains(paths, test.mounted) || strings.Contains(paths, test.unmounted) {
			t.Errorf("%+v: %s with %s", test, got, paths)
		}
	}
}

func TestARoleIsKnownByItsTaintAlone(t *testing.T) {
	for key, want := range map[string]string{"node-role.kubernetes.io/etcd": "[etcd node]", "etcd": "[node]"} {
		node := nodeWith(t, "a", "v1.33.0", "")
		node.Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoExecute}}
		if got := fmt.Sprint(hostOf(t, node).targets()); got != want {
			t.Errorf("%s: %s, want %s", key, got, want)
		}
	}
}

func TestWhatCannotBeScannedHasAReason(t *testing.T) {
	for labelled, want := range map[string]string{
		"eks.amazonaws.com/compute-type=fargate": "Fargate", "type=virtual-kubelet": "virtual", "node.openshift.io/os_id=rhcos": "oc debug",
	} {
		if cause := hostOf(t, nodeWith(t, "a", "v1.33.0", labelled)).obstacle(); cause == nil || !strings.Contains(cause.Message, want) {
			t.Errorf("%s: %v", labelled, cause)
		}
	}
	for key, hopeless := range map[string]bool{corev1.TaintNodeDiskPressure: true, corev1.TaintNodeMemoryPressure: false, "gpu": false} {
		node := nodeWith(t, "a", "v1.33.0", "")
		node.Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
		if cause := hostOf(t, node).obstacle(); (cause != nil) != hopeless {
			t.Errorf("%s: %v", key, cause)
		}
	}
}

func TestNamesAreValidAndDistinctForAnyNode(t *testing.T) {
	taken, seen := map[string]bool{}, map[string]bool{}
	longest := strings.Repeat(strings.Repeat("a", 44)+".", 6)[:validation.DNS1123SubdomainMaxLength-5]
	// So many share their beginning that some share a hash.
	for i := range 20_000 {
		name := jobName(fmt.Sprintf("%s%05d", longest, i), taken)
		if problems := validation.IsDNS1123Label(name); len(problems) > 0 || seen[name] {
			t.Fatalf("%s: %v, repeated: %t", name, problems, seen[name])
		}
		seen[name] = true
	}
}
