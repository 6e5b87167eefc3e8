package cis

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// DefaultImage is the release of kube-bench whose benchmarks and paths the platforms below follow.
const DefaultImage = "docker.io/aquasec/kube-bench:v0.15.6"

// benchmarkVersion is the benchmark for Kubernetes 1.since and later.
type benchmarkVersion struct {
	since     uint
	benchmark string
}

// platform is how a distribution lays out a node. The versions follow kube-bench's cfg/config.yaml and
// getPlatformBenchmarkVersion, and the paths its job-*.yaml and what each benchmark's audits read.
type platform struct {
	name string
	is   func(node *corev1.Node, version string) bool
	// versions are in ascending order.
	versions []benchmarkVersion
	// paths are mounted on every node, and the other two by its role. A runtime makes a path that is missing, so there are few.
	paths, controlPaths, etcdPaths []string
	// hosted means that the provider runs the control plane, and the benchmark has no checks for one.
	hosted bool
	// labelsEtcd means that every etcd node has the role's label, and hidesEtcd that etcd runs outside any pod.
	labelsEtcd, hidesEtcd bool
	// caveat says where the benchmark falls short there, and obstacle why it cannot be run at all.
	caveat, obstacle string
}

var (
	generalVersions = []benchmarkVersion{
		{15, "cis-1.5"}, {16, "cis-1.6"}, {19, "cis-1.20"}, {22, "cis-1.23"}, {24, "cis-1.24"}, {25, "cis-1.7"},
		{26, "cis-1.8"}, {27, "cis-1.9"}, {28, "cis-1.10"}, {29, "cis-1.11"}, {32, "cis-1.12"},
	}
	kubeletPaths = []string{"/etc/kubernetes", "/etc/systemd", "/var/lib/kubelet"}
	systemdPaths = append(slices.Clone(kubeletPaths), "/lib/systemd")
	// accountFiles give names to the owners of files, such as etcd:etcd.
	accountFiles = []string{"/etc/group", "/etc/passwd"}
	controlPaths = append(slices.Clone(accountFiles), "/etc/cni/net.d", "/var/lib/cni")
	etcdPaths    = []string{"/var/lib/etcd"}
	rancherPaths = []string{"/etc/rancher", "/var/lib/kubelet", "/var/lib/rancher"}

	general = &platform{versions: generalVersions, paths: systemdPaths, controlPaths: controlPaths, etcdPaths: etcdPaths}
)

var platforms = []*platform{
	{
		name: "OpenShift", is: labelled("node.openshift.io/os_id"),
		paths: kubeletPaths, etcdPaths: etcdPaths,
		obstacle: "kube-bench's OpenShift benchmarks work through `oc debug` with an administrator's credentials, " +
			"which these Jobs do not carry",
	},
	{
		name: "k3s", is: versioned("+k3s"), labelsEtcd: true,
		versions: []benchmarkVersion{
			{0, "k3s-cis-1.23"}, {24, "k3s-cis-1.24"}, {25, "k3s-cis-1.7"}, {26, "k3s-cis-1.8"}, {27, "k3s-cis-1.9"},
		},
		paths: append(slices.Clone(rancherPaths), "/run/log", "/var/log"), controlPaths: []string{"/var/lib/cni"},
		caveat: "Many k3s checks read the journal with journalctl, which kube-bench's own image lacks: give --image one that has it.",
	},
	{
		name: "RKE2", is: versioned("+rke2"), labelsEtcd: true,
		versions: []benchmarkVersion{{0, "rke2-cis-1.23"}, {24, "rke2-cis-1.24"}, {25, "rke2-cis-1.7"}, {26, "rke2-cis-1.8"}},
		paths:    rancherPaths, controlPaths: controlPaths,
	},
	{
		name: "RKE", labelsEtcd: true,
		is: func(node *corev1.Node, _ string) bool {
			return node.Annotations["rke.cattle.io/internal-ip"]+node.Annotations["rke.cattle.io/external-ip"] != ""
		},
		versions: []benchmarkVersion{{0, "rke-cis-1.23"}, {24, "rke-cis-1.24"}, {25, "rke-cis-1.7"}},
		paths:    kubeletPaths, controlPaths: controlPaths, etcdPaths: []string{"/var/lib/etcd", "/var/lib/etcd:/node/var/lib/etcd"},
	},
	{
		name: "EKS", is: either(versioned("-eks-"), labelled("eks.amazonaws.com/nodegroup")), hosted: true,
		versions: []benchmarkVersion{{0, "eks-1.0.1"}, {20, "eks-1.5.0"}, {29, "eks-1.7.0"}, {32, "eks-1.8.0"}},
		paths:    kubeletPaths,
	},
	{
		name: "GKE", is: either(versioned("-gke."), labelled("cloud.google.com/gke-nodepool")), hosted: true,
		versions: []benchmarkVersion{{0, "gke-1.0"}, {20, "gke-1.2.0"}, {28, "gke-1.6.0"}, {30, "gke-1.8.0"}, {31, "gke-1.9.0"}},
		paths:    append(slices.Clone(kubeletPaths), "/home/kubernetes"),
	},
	{
		name: "AKS", is: either(labelled("kubernetes.azure.com/cluster"), labelled("kubernetes.azure.com/agentpool")), hosted: true,
		versions: []benchmarkVersion{{0, "aks-1.0"}, {25, "aks-1.8"}, {29, "aks-1.7"}, {32, "aks-1.8"}},
		paths:    append(slices.Clone(kubeletPaths), "/etc/default"),
	},
	{
		name: "ACK", is: versioned("-aliyun"), versions: []benchmarkVersion{{0, "ack-1.0"}},
		paths: kubeletPaths, controlPaths: accountFiles, etcdPaths: etcdPaths,
	},
	{
		// Other VMware distributions share the version's suffix, and are laid out by kubeadm.
		name: "TKGI", is: labelled("bosh.id"), versions: []benchmarkVersion{{0, "tkgi-1.2.53"}},
		paths: []string{
			"/etc/kubernetes", "/var/vcap/data/jobs", "/var/vcap/data/sys", "/var/vcap/jobs", "/var/vcap/packages", "/var/vcap/sys",
		},
		etcdPaths: []string{"/var/vcap/store/etcd"},
	},
	{
		name: "MicroK8s", is: labelled("microk8s.io/cluster"), labelsEtcd: true, versions: []benchmarkVersion{{0, "cis-1.24-microk8s"}},
		paths: []string{"/etc/systemd", "/var/snap/microk8s"},
	},
	{
		name: "Talos", hidesEtcd: true, versions: generalVersions,
		is: func(node *corev1.Node, _ string) bool {
			return strings.HasPrefix(node.Status.NodeInfo.OSImage, "Talos")
		},
		paths: []string{"/etc/kubernetes", "/var/lib/kubelet"}, etcdPaths: etcdPaths,
		caveat: "kube-bench has no benchmark for Talos, so its checks of files that Talos does not have say little.",
	},
	{
		name: "k0s", is: versioned("+k0s"), hidesEtcd: true, versions: generalVersions,
		paths:  []string{"/etc/systemd", "/var/lib/k0s"},
		caveat: "kube-bench has no benchmark for k0s, so its checks of files that k0s keeps elsewhere say little.",
	},
	{
		name: "kOps", is: labelled("kops.k8s.io/instancegroup"), versions: generalVersions, hidesEtcd: true,
		paths:        append(slices.Clone(systemdPaths), "/srv/kubernetes"),
		controlPaths: append(slices.Clone(controlPaths), "/var/lib/kube-controller-manager", "/var/lib/kube-scheduler"),
	},
}

func labelled(key string) func(*corev1.Node, string) bool {
	return func(node *corev1.Node, _ string) bool {
		_, has := node.Labels[key]
		return has
	}
}

func versioned(suffix string) func(*corev1.Node, string) bool {
	return func(_ *corev1.Node, version string) bool { return strings.Contains(version, suffix) }
}

func either(a, b func(*corev1.Node, string) bool) func(*corev1.Node, string) bool {
	return func(node *corev1.Node, version string) bool { return a(node, version) || b(node, version) }
}

// platformOf takes a control-plane node of a hosted platform for a self-run cluster of that vendor's build.
func platformOf(node *corev1.Node, version string, isControlPlane bool) *platform {
	for _, p := range platforms {
		if p.is(node, version) && (!p.hosted || !isControlPlane) {
			return p
		}
	}
	return general
}

// benchmarkFor gives a release that is newer than kube-bench the newest benchmark.
func (p *platform) benchmarkFor(minor uint) (benchmark string) {
	for _, e := range p.versions {
		if benchmark == "" || e.since <= minor {
			benchmark = e.benchmark
		}
	}
	return benchmark
}

// lacks reports whether a benchmark has no such target, which kube-bench would refuse to run.
func lacks(benchmark, target string) bool {
	if benchmark == "rh-0.7" {
		return target == targetEtcd || target == targetControlPlane
	}
	family, _, _ := strings.Cut(benchmark, "-")
	return target != targetNode && slices.Contains([]string{"eks", "gke", "aks"}, family)
}
