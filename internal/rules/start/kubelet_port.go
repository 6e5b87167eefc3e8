package start

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/cluster/ports"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

func init() {
	Rules.Add(rule{Code: finding.HostPortTaken, Stage: finding.Start, Reads: []rules.Read{nodeRead}, Check: kubeletPort})
}

// kubeletPort finds a pod on the host's network that listens where the kubelet does. The scheduler knows only pods' ports.
func kubeletPort(v *rules.View, pod *Pod) {
	if !pod.Spec.HostNetwork || len(pod.Nodes) == 0 {
		return
	}
	for container, path := range pod.containers() {
		for i, port := range container.Ports {
			isFree := func(name string) bool {
				node := cluster.Get[corev1.Node](v, "", name)
				return node == nil || cmp.Or(node.Status.DaemonEndpoints.KubeletEndpoint.Port, ports.KubeletPort) != port.ContainerPort
			}
			if port.Protocol != corev1.ProtocolTCP || slices.ContainsFunc(pod.Nodes, isFree) {
				continue
			}
			v.Add(finding.Finding{
				Severity: finding.Error, Field: fmt.Sprintf("%s.ports[%d]", path, i), Nodes: pod.Nodes,
				Message: fmt.Sprintf("container %s listens on port %d of the host's network, which the kubelet holds",
					container.Name, port.ContainerPort),
				Advice: "Have it listen on another port.",
			})
		}
	}
}
