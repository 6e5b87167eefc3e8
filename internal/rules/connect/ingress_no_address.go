package connect

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var ingressNoAddress = finding.Define(finding.Entry{
	Code:    "ingress-no-address",
	Summary: "The controller of an Ingress gives it no address.",
	Explanation: `The controller may serve the Ingress well, and still not write an address into its status. Argo CD then shows the ` +
		`Application as Progressing for ever, and external-dns makes no record. Traefik writes an address only if it is told which. ` +
		`A controller that copies the address of its own Service has none while that Service is pending.`,
	Advice: "Have the controller publish an address, or give Argo CD a health check for Ingresses that needs none.",
})

func init() {
	Rules.Add(rule{
		Code: ingressNoAddress, Stage: finding.Connect, For: kinds(ingressRead.Kind), Check: checkIngressAddress,
		Reads: append(ingressReads(), balancerReads()...),
	})
}

func checkIngressAddress(v *rules.View, s *Subject) {
	ingress, ok := s.Object.(*networkingv1.Ingress)
	if !ok || len(ingress.Status.LoadBalancer.Ingress) > 0 || s.whyUnserved(v) != nil {
		return
	}
	scene, class, why := s.ingressScene(v), classOf(ingress), ""
	for _, c := range scene.serversOf(ingress) {
		if c.image == albImage && s.Sent != nil {
			if found := withoutNodePort(v, c, ingress, scene.classFor(class)); found != "" {
				v.Add(finding.Finding{
					Severity: finding.Warning, Message: "it will get no address: " + found + s.hang(),
					Advice: "Annotate the Ingress with " + targetType + ": ip, or give the Service the type NodePort.",
				})
				return
			}
		}
		if why = s.whyUnpublished(v, c); why == "" {
			break
		}
	}
	others := scene.unaddressed[class]
	if s.previous(ingress) != nil {
		others--
	}
	switch overdue := s.overdue(); {
	case overdue != "":
		why = strings.TrimSuffix(fmt.Sprintf("it has had no address for %s: %s", overdue, why), ": ")
	case scene.addressed[class] > 0:
		return
	case why != "":
		why = "it will get no address: " + why
	case others > 0 && s.hang() != "" && !v.HandWritten():
		why = "it may get no address, since no other Ingress of its class has one"
	default:
		return
	}
	v.Add(finding.Finding{Severity: finding.Warning, Message: why + s.hang()})
}

const targetType = "alb.ingress.kubernetes.io/target-type"

// withoutNodePort finds a backend that an Application Load Balancer cannot reach through the nodes, as it does by default.
func withoutNodePort(v *rules.View, c ingressServer, ingress *networkingv1.Ingress, class *networkingv1.IngressClass) string {
	_, hasDefault := c.flag("default-target-type")
	if written := ingress.Annotations[targetType]; written != "instance" && (written != "" || hasDefault) ||
		class != nil && class.Spec.Parameters != nil {
		return ""
	}
	for _, ref := range ingressBackends(ingress) {
		service := cluster.Get[corev1.Service](v, ref.namespace, ref.name)
		if service != nil && service.Spec.Type == corev1.ServiceTypeClusterIP && service.Annotations[targetType] == "" {
			return fmt.Sprintf("%s sends traffic to node ports, and %s has none", c.title, cluster.IDOf(service))
		}
	}
	return ""
}

func (s *Subject) whyUnpublished(v *rules.View, c ingressServer) string {
	if c.whyUnpublished == nil {
		return ""
	}
	if why := c.whyUnpublished(c.program); why != "" {
		return fmt.Sprintf("%s in namespace %s publishes none, since %s", c.title, c.ID.Namespace, why)
	}
	namespace, name, isNamed := strings.Cut(c.setting(c.publishFlag, ""), "/")
	if !isNamed || isUnknownValue(namespace+name) {
		return ""
	}
	service := cluster.Get[corev1.Service](v, namespace, name)
	// The input's own Service has a finding of its own.
	if service == nil || !awaitsAddress(service) || len(service.Spec.ExternalIPs) > 0 || s.previous(service) == nil {
		return ""
	}
	return fmt.Sprintf("%s publishes the address of %s, which has none", c.title, cluster.IDOf(service))
}
