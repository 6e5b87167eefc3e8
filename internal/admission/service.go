package admission

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
)

// The default of the API server's --service-node-port-range, which no object shows.
const firstNodePort, lastNodePort = 30000, 32767

// allocate does what the Service registry's allocators do before validation. A port that the API server
// would pick at random can collide with nothing, so release takes it away again.
func (r *review) allocate(wanted *core.Service) (release func()) {
	spec := &wanted.Spec
	if spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	portHolders, addressHolder := r.holders(wanted)
	if addressHolder != "" {
		r.refuse(finding.ServiceAddressTaken, "spec.clusterIP", "cluster IP %s belongs to Service %s", spec.ClusterIP, addressHolder)
	}
	r.checkServiceRange(spec.ClusterIP)
	r.asksServer = namesAddress(spec)
	if why := r.cluster.Unlisted(cluster.KindFor[corev1.Service](), ""); why != "" && r.asksServer && r.old == nil {
		r.leaveToServer(finding.Gap{
			Code: finding.NotRead, Subject: finding.Object{Kind: "Service", Namespace: wanted.Namespace, Name: wanted.Name},
			What: "whether the ports and the address of Service " + wanted.Name + " are free", Why: why, Blocking: true,
		}, wanted)
	}
	check := func(port int32, path string) {
		if holder := portHolders[port]; holder != "" {
			r.refuse(finding.ServiceAddressTaken, path, "node port %d belongs to Service %s", port, holder)
		} else if port < 0 || port > math.MaxUint16 {
			r.refuse(finding.NodePortOutOfRange, path, "node port %d is outside every range of ports", port)
		} else if !r.checkStatedPortRange(port, path) && port != 0 && isUnusualPort(port) && !portRangeIsWidened(portHolders) {
			r.report(finding.Warning, finding.NodePortOutOfRange, path,
				"node port %d is outside the default range, %d to %d", port, firstNodePort, lastNodePort)
			r.Gaps = append(r.Gaps, finding.Gap{
				Code: finding.DryRunInconclusive, Subject: finding.Object{Kind: "NodePort", Name: fmt.Sprint(port)},
				What: fmt.Sprintf("node port %d", port), Why: "no object shows whether the API server's range was widened",
				Blocking: true,
			})
		}
	}
	for i, port := range spec.Ports {
		check(port.NodePort, fmt.Sprintf("spec.ports[%d].nodePort", i))
	}
	check(spec.HealthCheckNodePort, "spec.healthCheckNodePort")
	r.checkOwnNodePorts(spec)
	if !service.NeedsHealthCheck(wanted) || spec.HealthCheckNodePort != 0 {
		return func() {}
	}
	spec.HealthCheckNodePort = lastNodePort
	if old, ok := r.old.(*core.Service); ok && service.NeedsHealthCheck(old) && old.Spec.HealthCheckNodePort == 0 {
		old.Spec.HealthCheckNodePort = lastNodePort
	}
	return func() { spec.HealthCheckNodePort = 0 }
}

// checkServiceRange refuses a new Service's address outside every ServiceCIDR. Before Kubernetes 1.33 no object shows the range.
func (r *review) checkServiceRange(clusterIP string) {
	address, err := netip.ParseAddr(clusterIP)
	if err != nil || r.old != nil {
		return
	}
	var ranges []string
	for _, declared := range cluster.List[networkingv1.ServiceCIDR](r.cluster, "") {
		ranges = append(ranges, declared.Spec.CIDRs...)
	}
	holdsAddress := func(cidr string) bool {
		prefix, err := netip.ParsePrefix(cidr)
		return err == nil && prefix.Contains(address)
	}
	if len(ranges) > 0 && !slices.ContainsFunc(ranges, holdsAddress) {
		r.refuse(finding.InvalidField, "spec.clusterIP",
			"cluster IP %s is outside the cluster's range for Services, %s", clusterIP, strings.Join(ranges, ", "))
		r.advise("Choose an address in that range, or leave clusterIP out.")
	}
}

// namesAddress reports whether a Service chooses a node port or a cluster IP itself.
func namesAddress(spec *core.ServiceSpec) bool {
	namesPort := slices.ContainsFunc(spec.Ports, func(port core.ServicePort) bool { return port.NodePort != 0 })
	return namesPort || spec.HealthCheckNodePort != 0 || spec.ClusterIP != "" && spec.ClusterIP != core.ClusterIPNone
}

// checkOwnNodePorts finds a node port that the Service asks for twice. The registry's initNodePorts lets two
// protocols share one only if their ports are the same too, and updateNodePorts lets them in any case.
func (r *review) checkOwnNodePorts(spec *core.ServiceSpec) {
	for i, port := range spec.Ports {
		if port.NodePort == 0 {
			continue
		}
		if port.NodePort == spec.HealthCheckNodePort {
			r.refuse(finding.ServiceAddressTaken, "spec.healthCheckNodePort", "node port %d is also that of its port %d",
				port.NodePort, port.Port)
		}
		first := spec.Ports[slices.IndexFunc(spec.Ports, func(other core.ServicePort) bool { return other.NodePort == port.NodePort })]
		if r.old == nil && first.Port != port.Port && first.Protocol != port.Protocol {
			path := fmt.Sprintf("spec.ports[%d].nodePort", i)
			r.refuse(finding.ServiceAddressTaken, path, "node port %d is also that of its port %d", port.NodePort, first.Port)
		}
	}
}

// holders returns the other Service that has each node port, and the one that has the wanted address.
func (r *review) holders(wanted *core.Service) (ports map[int32]string, address string) {
	if !namesAddress(&wanted.Spec) {
		return nil, ""
	}
	ports = map[int32]string{}
	for _, other := range cluster.List[corev1.Service](r.cluster, "") {
		if other.Namespace == wanted.Namespace && other.Name == wanted.Name {
			continue
		}
		name := other.Namespace + "/" + other.Name
		ports[other.Spec.HealthCheckNodePort] = name
		for _, port := range other.Spec.Ports {
			ports[port.NodePort] = name
		}
		if ip := wanted.Spec.ClusterIP; ip != "" && ip != core.ClusterIPNone && ip == other.Spec.ClusterIP {
			address = name
		}
	}
	delete(ports, 0)
	return ports, address
}

func portRangeIsWidened(holders map[int32]string) bool {
	for port := range holders {
		if isUnusualPort(port) {
			return true
		}
	}
	return false
}

func isUnusualPort(port int32) bool { return port < firstNodePort || port > lastNodePort }
