package diagnose

import (
	"regexp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules/start"
)

// checkRunning runs the rules about pods that run, whose faults leave no trace in a pod's status.
func (w *installedWorkload) checkRunning() error {
	template := kube.TemplateOf(w.object)
	if template == nil {
		return nil
	}
	pod := &start.Pod{Pod: &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, Workload: cluster.IDOf(w.object)}
	pod.Namespace = pod.Workload.Namespace
	said, err := start.Rules.Check(w.ctx, w.cluster, &w.target.Surroundings, nil, finding.Run, pod)
	for _, found := range said.Findings {
		found.Field = w.field(found.Field)
		w.add(found, nil)
	}
	w.gaps = append(w.gaps, said.Gaps...)
	return err
}

var calledPort = regexp.MustCompile(`\.svc:(\d+)`)

// webhookPort names the port that a firewall must let through. A failed call's message has only the Service's.
func (e *examination) webhookPort(message string) string {
	_, service := e.backendOf(message)
	called := calledPort.FindStringSubmatch(message)
	if service == nil || called == nil {
		return "their port"
	}
	for _, port := range service.Spec.Ports {
		if strconv.Itoa(int(port.Port)) != called[1] {
			continue
		}
		return "port " + e.portNumber(service, port.TargetPort.String()) + ", to which their Service leads"
	}
	return "their port"
}

// portNumber resolves a target port that is a name in a Service's pods.
func (e *examination) portNumber(service *corev1.Service, target string) string {
	for _, pod := range e.cluster.Select(podKind, service.Namespace, labels.Set(service.Spec.Selector)) {
		for _, container := range pod.(*corev1.Pod).Spec.Containers {
			if i := slices.IndexFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.Name == target }); i >= 0 {
				return strconv.Itoa(int(container.Ports[i].ContainerPort))
			}
		}
	}
	return target
}
