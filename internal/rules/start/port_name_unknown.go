package start

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/probe"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var portNameUnknown = finding.Define(finding.Entry{
	Code:    "port-name-unknown",
	Summary: "A probe or a hook names a port that its container does not have.",
	Explanation: `The kubelet looks the name up only in the same container's ports. A readiness or startup probe then never passes, ` +
		`and a postStart hook fails. A liveness probe or a preStop hook just does nothing, which is a warning.`,
	Advice: "Use the name of one of the container's ports, or the port's number.",
})

func init() {
	Rules.Add(rule{Code: portNameUnknown, Stage: finding.Start, Check: checkPortNames, Remedy: editContainer(renamePorts)})
	showsAs(portNameUnknown, `strconv\.Atoi|couldn't find port|port \S+ not found|PostStartHook`)
}

// unknownPort returns the handler's port if the kubelet cannot resolve it, and the port's field.
func (h handler) unknownPort(container *corev1.Container) (port *intstr.IntOrString, field string) {
	switch {
	case h.HTTPGet != nil:
		port, field = &h.HTTPGet.Port, h.field+".httpGet.port"
	case h.TCPSocket != nil && !h.isHook:
		port, field = &h.TCPSocket.Port, h.field+".tcpSocket.port"
	default:
		return nil, ""
	}
	if _, err := probe.ResolveContainerPort(*port, container); err == nil || port.Type != intstr.String {
		return nil, ""
	}
	return port, field
}

func checkPortNames(v *rules.View, pod *Pod) {
	for container, path := range pod.containers() {
		for _, h := range handlersOf(&pod.Spec, container) {
			if port, field := h.unknownPort(container); port != nil {
				v.Add(finding.Finding{
					Severity: h.severity, Field: path + "." + field,
					Message: fmt.Sprintf("the %s of container %s names the port %q, and the container has %s, so %s",
						h.name, container.Name, port.StrVal, portNames(container), h.effect),
				})
			}
		}
	}
}

func portNames(container *corev1.Container) string {
	var names []string
	for _, port := range container.Ports {
		if port.Name != "" {
			names = append(names, port.Name)
		}
	}
	if len(names) == 0 {
		return "no named port"
	}
	return "only " + prose.And(names)
}

// renamePorts takes the number of another container's port of that name, or else the container's only port.
func renamePorts(spec *corev1.PodSpec, container *corev1.Container) (summary string) {
	var all []corev1.ContainerPort
	for _, other := range slices.Concat(spec.Containers, spec.InitContainers) {
		all = append(all, other.Ports...)
	}
	for _, h := range handlersOf(spec, container) {
		port, _ := h.unknownPort(container)
		if port == nil {
			continue
		}
		switch named := slices.IndexFunc(all, func(other corev1.ContainerPort) bool { return other.Name == port.StrVal }); {
		case named >= 0:
			*port = intstr.FromInt32(all[named].ContainerPort)
		case len(container.Ports) != 1:
			continue
		case container.Ports[0].Name != "":
			*port = intstr.FromString(container.Ports[0].Name)
		default:
			*port = intstr.FromInt32(container.Ports[0].ContainerPort)
		}
		summary = fmt.Sprintf("use the port %s in container %s", port, container.Name)
	}
	return summary
}
