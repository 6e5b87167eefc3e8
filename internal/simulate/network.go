package simulate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/cluster/ports"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
)

// kubeletsPort finds a pod on the host's network that listens where the kubelet does. The scheduler knows only pods' ports.
func (c *conclusion) kubeletsPort() (findings []finding.Finding) {
	if !c.pod().Spec.HostNetwork || len(c.summary.Nodes) == 0 {
		return nil
	}
	eachContainer(c.pod(), func(container *corev1.Container, path string) {
		for i, port := range container.Ports {
			free := slices.ContainsFunc(c.summary.Nodes, func(name string) bool {
				node := cluster.Get[corev1.Node](c.cluster, "", name)
				return node == nil || cmp.Or(node.Status.DaemonEndpoints.KubeletEndpoint.Port, ports.KubeletPort) != port.ContainerPort
			})
			if !free && port.Protocol == corev1.ProtocolTCP {
				findings = append(findings, finding.Finding{
					Code: finding.HostPortTaken, Severity: finding.Error, Field: fmt.Sprintf("%s.ports[%d]", path, i), Nodes: c.summary.Nodes,
					Message: fmt.Sprintf("container %s listens on port %d of the host's network, which the kubelet holds", container.Name, port.ContainerPort),
					Advice:  "Have it listen on another port.",
				})
			}
		}
	})
	return findings
}

const defaultDomain = "cluster.local"

// servedZone finds the first zone of CoreDNS's kubernetes plugin.
var servedZone = regexp.MustCompile(`(?m)^\s*kubernetes\s+([a-z0-9][a-z0-9.-]*)`)

// WrongClusterDomain finds a Service's name under the default domain, in a cluster whose CoreDNS knows nothing of that domain.
func WrongClusterDomain(c *cluster.Cluster, spec *corev1.PodSpec) (findings []finding.Finding) {
	eachContainer(&corev1.Pod{Spec: *spec}, func(container *corev1.Container, path string) {
		words := slices.Concat(container.Command, container.Args)
		for _, variable := range container.Env {
			words = append(words, variable.Value)
		}
		if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, ".svc."+defaultDomain) }) {
			return
		}
		settings := cluster.Get[corev1.ConfigMap](c, metav1.NamespaceSystem, "coredns")
		if settings == nil || strings.Contains(settings.Data["Corefile"], defaultDomain) {
			return
		}
		if zone := servedZone.FindStringSubmatch(settings.Data["Corefile"]); zone != nil {
			findings = append(findings, finding.Finding{
				Code: finding.ClusterDomainDiffers, Severity: finding.Warning, Field: path,
				Message: fmt.Sprintf("container %s names a Service under %s, and the cluster's domain is %s", container.Name, defaultDomain, zone[1]),
			})
		}
	})
	return findings
}
