package connect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/prose"
	"github.com/willrun/willrun/internal/rules"
)

var servicePortMissing = finding.Define(finding.Entry{
	Code:    "service-port-missing",
	Summary: "A Service leads to a port that its pods do not have.",
	Explanation: "If targetPort is a name, a container must have a port of that name and protocol. Otherwise that port of the " +
		"Service gets no endpoints, which is an error if the Service has no other port. A number does not have to be declared. It " +
		"gives a warning only if the pods declare other ports, and their arguments, variables and probes mention none of the " +
		"Service's.",
	Advice: "Set targetPort to a port that the container listens on.",
})

func init() {
	Rules.Add(rule{
		Code: servicePortMissing, Stage: finding.Connect, For: kinds(serviceRead.Kind), Check: checkTargetPorts, Reads: workloadReads(),
	})
}

func checkTargetPorts(v *rules.View, s *Subject) {
	service, ok := s.Object.(*corev1.Service)
	if !ok {
		return
	}
	backends := s.backends(v, service)
	if len(backends) == 0 {
		return
	}
	var unnamed, undeclared []int
	for i, port := range service.Spec.Ports {
		switch {
		case !slices.ContainsFunc(backends, func(w *Workload) bool { return targetPort(port, w.Pod) != 0 }):
			unnamed = append(unnamed, i)
		case port.TargetPort.Type == intstr.Int && !slices.ContainsFunc(backends, func(w *Workload) bool { return mayListen(w, port) }):
			undeclared = append(undeclared, i)
		}
	}
	severity := finding.Warning
	// A profile predicts only what bears on whether a pod runs.
	if slices.ContainsFunc(backends, func(w *Workload) bool { return w.Predicted }) {
		return
	} else if len(unnamed) == len(service.Spec.Ports) && len(s.ordersIn(v, service.Namespace)) == 0 {
		severity = finding.Error
	}
	// The clients of a headless Service get the pods' addresses, and choose the port themselves.
	if isHeadless := service.Spec.ClusterIP == corev1.ClusterIPNone; isHeadless {
		severity = finding.Warning
	} else if len(unnamed)+len(undeclared) == len(service.Spec.Ports) {
		unnamed = append(unnamed, undeclared...)
	}
	for _, i := range unnamed {
		if found := missingTarget(service, i, backends[0], severity); found.Edit != nil || service.Spec.ClusterIP != corev1.ClusterIPNone {
			v.Add(found)
		}
	}
}

// mayListen gives the benefit of the doubt to a pod that declares no port, and to one whose settings are not the input's.
func mayListen(w *Workload, port corev1.ServicePort) bool {
	number := targetPort(port, w.Pod)
	declared := portsOf(w.Pod)
	if slices.ContainsFunc(declared, func(own corev1.ContainerPort) bool { return own.ContainerPort == number }) {
		return true
	}
	if w.Sent == nil || len(w.Pod.Spec.Containers[0].Ports) == 0 {
		return true
	}
	mention := regexp.MustCompile(`(^|\D)` + strconv.Itoa(int(number)) + `($|\D)`)
	return mention.MatchString(w.Sent.Commands() + w.Sent.PodSpec().Get(`containers.#.[livenessProbe,readinessProbe].#.[*.port]`).Raw)
}

func missingTarget(service *corev1.Service, index int, backend *Workload, severity finding.Severity) finding.Finding {
	port, at := service.Spec.Ports[index], []any{"spec", "ports", index, "targetPort"}
	var described []string
	var meant, free []corev1.ContainerPort
	for _, own := range portsOf(backend.Pod) {
		name := strings.TrimSpace(fmt.Sprintf("%s %d", own.Name, own.ContainerPort))
		if own.Protocol != port.Protocol {
			described = append(described, name+"/"+string(own.Protocol))
			continue
		}
		described, free = append(described, name), append(free, own)
		if own.Name != "" && (own.Name == port.Name || prose.IsSlip(port.TargetPort.StrVal, own.Name)) {
			meant = append(meant, own)
		}
	}
	// A Service for metrics whose port is not there means an exporter that is off. The program's own port does not serve them.
	isForExporter := strings.Contains(port.TargetPort.StrVal, "metrics") && strings.Contains(service.Name+port.Name, "metrics")
	if len(meant) == 0 && len(service.Spec.Ports) == 1 && !isForExporter {
		meant = free
	}
	found := finding.Finding{
		Severity: severity, Field: fieldName(at),
		Message: fmt.Sprintf("port %d leads to the %s port %s, which the pods of %s do not have; they declare %s",
			port.Port, port.Protocol, &port.TargetPort, backend.ID, cmp.Or(prose.Few(described, 6), "none")),
	}
	if len(meant) == 1 {
		var target any = meant[0].Name
		if meant[0].Name == "" || port.TargetPort.Type == intstr.Int {
			target = float64(meant[0].ContainerPort)
		}
		found.Facts = setField(fmt.Sprintf("lead port %d to the pods' port %v", port.Port, target), at, target)
	}
	return found
}
