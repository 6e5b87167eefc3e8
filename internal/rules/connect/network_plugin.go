package connect

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/netpol"
	"github.com/willrun/willrun/internal/rules"
)

var ciliumImage = regexp.MustCompile(`(^|/)(mirrored-cilium-)?cilium(-distroless)?$`)

// enforcers are the programs that enforce network policies. Of two that run, the first has the say.
var enforcers = []struct {
	name  string
	image *regexp.Regexp
}{
	{netpol.Cilium, ciliumImage},
	{netpol.Calico, regexp.MustCompile(`(calico|tigera)[/-](cnx-)?node$|hardened-calico$|calico/calico$`)},
	{netpol.Antrea, regexp.MustCompile(`antrea`)},
	{"kube-router", regexp.MustCompile(`kube-router$`)},
	{"Weave Net", regexp.MustCompile(`weave-npc$`)},
	{"Azure's network policy manager", regexp.MustCompile(`azure-npm$`)},
	{"OVN", regexp.MustCompile(`ovn-kube|kube-ovn`)},
	{"kube-network-policies", regexp.MustCompile(`kube-network-policies$`)},
}

var (
	awsPolicyAgent = regexp.MustCompile(`aws-network-policy-agent$`)
	kindnetImage   = regexp.MustCompile(`kindnetd$`)
	// plainPlugins connect pods, and leave policies to another program.
	plainPlugins = regexp.MustCompile(`flannel$|amazon-k8s-cni$|azure-cns$|azure-ip-masq-agent|ip-masq-agent-v2$|(^|/)netd(-amd64)?$`)
)

// pluginOf recognises the network plugin by its pods. A plugin is said to enforce nothing only if all pods were seen.
func pluginOf(v *rules.View, programs *programIndex, nodes []*corev1.Node) netpol.Plugin {
	for _, enforcer := range enforcers {
		if found := programs.running(enforcer.image); len(found) > 0 && enforcer.name == netpol.Cilium {
			return ciliumPlugin(v, found[0].ID.Namespace)
		} else if len(found) > 0 {
			return netpol.Plugin{Name: enforcer.name, Enforcement: netpol.Enforced}
		}
	}
	enforcedIf := func(name string, condition bool) netpol.Plugin {
		if condition {
			return netpol.Plugin{Name: name, Enforcement: netpol.Enforced}
		}
		return netpol.Plugin{Name: name, Enforcement: netpol.NotEnforced}
	}
	anyNode := func(test func(*corev1.Node) bool) bool { return slices.ContainsFunc(nodes, test) }
	kindnet := programs.running(kindnetImage)
	switch {
	case anyNode(func(node *corev1.Node) bool { return node.Labels["node.openshift.io/os_id"] != "" }):
		return enforcedIf(netpol.OpenShift, true)
	case slices.ContainsFunc(programs.running(awsPolicyAgent), flagIsTrue("enable-network-policy")):
		return enforcedIf(awsPlugin, true)
	case !programs.complete:
		return netpol.Plugin{}
	case anyNode(func(node *corev1.Node) bool { return strings.Contains(node.Status.NodeInfo.KubeletVersion, "+k3s") }):
		return enforcedIf("k3s", !k3sMentions(nodes, "disable-network-policy"))
	case len(kindnet) > 0:
		// Its tags are dates, and it has enforced policies since kind 0.24.
		tag := kindnet[0].container.Image[strings.LastIndex(kindnet[0].container.Image, ":")+1:]
		return enforcedIf("kindnet", !strings.HasPrefix(tag, "v20") || tag >= "v20240813")
	case len(programs.running(plainPlugins)) > 0,
		anyNode(func(node *corev1.Node) bool { return node.Labels["minikube.k8s.io/name"] != "" }):
		return enforcedIf("a plain plugin", false)
	}
	return netpol.Plugin{}
}

const awsPlugin = "the Amazon VPC CNI"

func ciliumPlugin(v *rules.View, namespace string) netpol.Plugin {
	plugin := netpol.Plugin{Name: netpol.Cilium, Enforcement: netpol.Enforced}
	if settings := cluster.Get[corev1.ConfigMap](v, namespace, "cilium-config"); settings != nil {
		mode := settings.Data["policy-cidr-match-mode"]
		plugin.BlocksMatchNodes, plugin.BlocksMatchPods = strings.Contains(mode, "nodes") || redact.Is(mode), strings.Contains(mode, "pods")
		if settings.Data["enable-policy"] == "never" || settings.Data["policy-audit-mode"] == "true" {
			plugin.Enforcement = netpol.NotEnforced
		}
	}
	return plugin
}
