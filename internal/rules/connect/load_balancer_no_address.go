package connect

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var loadBalancerNoAddress = finding.Define(finding.Entry{
	Code:    "load-balancer-no-address",
	Summary: "Nothing gives a Service of type LoadBalancer an address.",
	Explanation: `Kubernetes itself gives none. A cloud's controller does, or MetalLB, kube-vip, k3s and the like. Without one, ` +
		`EXTERNAL-IP stays <pending>, Argo CD never calls the Application healthy, and Helm 3's --wait times out. Before an install it ` +
		`is a warning, since a program outside the cluster, such as "minikube tunnel", may give the address.`,
	Advice: "Install a load balancer such as MetalLB, or use the type NodePort or ClusterIP.",
})

var (
	nodesRead = rules.Read{
		Kind: cluster.KindFor[corev1.Node](), IfUnread: rules.NoGap,
		Fields: []string{"ObjectMeta.annotations[" + k3sArguments + "]"}, Only: []string{"servicelb|disable-network-policy"},
	}
	metalLBPools = schema.GroupKind{Group: "metallb.io", Kind: "IPAddressPool"}
	ciliumPools  = schema.GroupKind{Group: "cilium.io", Kind: "CiliumLoadBalancerIPPool"}
)

const k3sArguments = "k3s.io/node-args"

func init() {
	Rules.Add(rule{
		Code: loadBalancerNoAddress, Stage: finding.Connect, For: kinds(serviceRead.Kind), Check: checkLoadBalancer, Reads: balancerReads(),
	})
}

func balancerReads() []rules.Read {
	return append(programReads(), serviceRead, nodesRead,
		rules.Read{Kind: metalLBPools, IfUnread: rules.NoGap}, rules.Read{Kind: ciliumPools, IfUnread: rules.NoGap})
}

func checkLoadBalancer(v *rules.View, s *Subject) {
	service, ok := s.Object.(*corev1.Service)
	if !ok || !awaitsAddress(service) {
		return
	}
	why, overdue := s.whyNoBalancer(v, service), s.overdue()
	switch {
	case overdue != "":
		v.Add(finding.Finding{
			Severity: finding.Error, Field: "spec.type",
			Message: strings.TrimSuffix(fmt.Sprintf("it has had no address for %s: %s", overdue, why), ": "),
		})
	case why != "":
		v.Add(finding.Finding{Severity: finding.Warning, Field: "spec.type", Message: "it will get no address: " + why + s.hang()})
	}
}

func awaitsAddress(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0
}

var (
	metalLBImage = regexp.MustCompile(`metallb[/-]controller$|(^|/)metallb(-rhel\d+)?$|metallb.*operator$`)
	// Before 0.13, MetalLB had its addresses in a ConfigMap.
	oldMetalLB    = regexp.MustCompile(`:v?0\.(\d|1[0-2])\.`)
	balancerImage = regexp.MustCompile(`cloud-controller|cloud-provider|cloud-node-manager|(^|[/-])ccm$|kube-vip|purelb|openelb|loxilb|` +
		`klipper-lb|load-?balancer|(^|[/-])lb-controller|inlets-operator|bigip-ctlr|netscaler|(^|/)ako$|kubelb|akrobateo`)
	// cloudLabel starts the labels that managed clusters give their nodes.
	cloudLabel = regexp.MustCompile(`^([\w.-]+\.)?(amazonaws\.com|google\.com|gke\.io|azure\.com|digitalocean\.com|linode\.com|` +
		`oraclecloud\.com|scaleway\.com|alibabacloud\.com|hetzner\.cloud)/|^ibm-cloud\.`)
	cloudVersion = regexp.MustCompile(`-(eks|gke|aliyun)|\+IKS`)
	// bareProviders start the provider IDs of machines that come without load balancers.
	bareProviders = []string{
		"", "kind", "docker", "k3s", "rke2", "vsphere", "metal3", "baremetalhost", "proxmox", "talos", "sidero", "kwok",
	}
	// desktops are the nodes of the clusters on a laptop that bring a load balancer.
	desktops = []string{"docker-desktop", "desktop-control-plane", "orbstack"}
)

type balancerClass string

// whyNoBalancer says why nothing will give a Service an address, or is "" if something may. The rule declares balancerReads.
func (in *Install) whyNoBalancer(v *rules.View, service *corev1.Service) string {
	class := ptr.Deref(service.Spec.LoadBalancerClass, "")
	return rules.Memo(v, balancerClass(class), func() string {
		services, _ := rules.List[corev1.Service](v, "")
		if slices.ContainsFunc(services, func(other *corev1.Service) bool {
			return len(other.Status.LoadBalancer.Ingress) > 0 && ptr.Deref(other.Spec.LoadBalancerClass, "") == class
		}) {
			return ""
		}
		programs := in.programs(v)
		nodes, sawNodes := rules.List[corev1.Node](v, "")
		lacks := func(kind schema.GroupKind) bool {
			pools, complete := v.List(kind, "")
			return len(pools) == 0 && complete && !v.MayExist(cluster.ID{GroupKind: kind})
		}
		hasOwn, metalLB := hasOwnBalancer(nodes), programs.running(metalLBImage)
		maker := strings.FieldsFunc(class+"/-", func(r rune) bool { return r == '.' || r == '/' })[0]
		takesClass := func(p program) bool {
			own, _ := p.flag("lb-class")
			return mayEqual(own, class) || strings.Contains(p.container.Image, "operator")
		}
		switch {
		case hasOwn && class == "service.k8s.aws/nlb" && programs.complete && len(programs.running(albImage)) == 0:
			return "class " + class + " needs the AWS Load Balancer Controller, which does not run"
		case hasOwn || len(programs.running(balancerImage)) > 0:
			return ""
		case len(programs.running(ciliumImage)) > 0 && !lacks(ciliumPools):
			return ""
		case class != "" && len(metalLB) == 0 && slices.ContainsFunc(programs.images, func(image string) bool {
			return strings.Contains(image, maker)
		}):
			return ""
		case len(metalLB) > 0 && !slices.ContainsFunc(metalLB, takesClass):
			return "its loadBalancerClass differs from MetalLB's --lb-class"
		case len(metalLB) > 0 && !oldMetalLB.MatchString(metalLB[0].container.Image) && lacks(metalLBPools):
			return "MetalLB has no IPAddressPool"
		case len(metalLB) > 0:
			return ""
		case !programs.complete || !sawNodes || len(nodes) == 0:
			v.AddGap(finding.Gap{
				Code: finding.NotRead, Subject: finding.ResourcesNamed("load balancers"), What: "load balancers",
				Why: "nothing is known to give Services an address, and not all pods and nodes were seen",
			})
			return ""
		}
		return "the cluster has no cloud controller, MetalLB, kube-vip or the like, and no other Service has an address"
	})
}

// hasOwnBalancer reports whether the nodes are a cloud's, or those of a distribution that brings a load balancer.
func hasOwnBalancer(nodes []*corev1.Node) bool {
	isK3s := false
	for _, node := range nodes {
		provider, _, _ := strings.Cut(node.Spec.ProviderID, "://")
		version := node.Status.NodeInfo.KubeletVersion
		if !slices.Contains(bareProviders, provider) || cloudVersion.MatchString(version) || slices.Contains(desktops, node.Name) ||
			slices.ContainsFunc(slices.Collect(maps.Keys(node.Labels)), cloudLabel.MatchString) {
			return true
		}
		isK3s = isK3s || provider == "k3s" || strings.Contains(version, "+k3s")
	}
	return isK3s && !k3sMentions(nodes, "servicelb")
}

// k3sMentions reports whether a server of k3s was started with a word, as in --disable servicelb.
func k3sMentions(nodes []*corev1.Node, word string) bool {
	return slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return strings.Contains(node.Annotations[k3sArguments], word) })
}
