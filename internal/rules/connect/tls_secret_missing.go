package connect

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var tlsSecretMissing = finding.Define(finding.Entry{
	Code:    "tls-secret-missing",
	Summary: "The Secret with the certificate of an Ingress or a Gateway does not exist.",
	Explanation: `An ingress controller then shows its own default certificate, which browsers refuse. A Gateway does not open the ` +
		`listener. Nothing is said of a Secret that cert-manager or another controller is asked to make.`,
	Advice: "Create the Secret in that namespace, or have cert-manager make it.",
})

var tlsSecretKind = cluster.KindFor[corev1.Secret]()

func init() {
	Rules.Add(rule{
		Code: tlsSecretMissing, Stage: finding.Connect, For: kinds(ingressRead.Kind, gatewayKind), Check: checkCertificates,
		Reads: slices.Concat([]rules.Read{{Kind: tlsSecretKind, IfUnread: rules.NoGap}}, routeReads(), rules.MakerReads()),
	})
}

func checkCertificates(v *rules.View, s *Subject) {
	seen := map[cluster.ID]bool{}
	check := func(namespace, name, field string) {
		id := cluster.ID{GroupKind: tlsSecretKind, Namespace: namespace, Name: name}
		if name == "" || seen[id] || !s.isMissing(v, id) {
			return
		}
		seen[id] = true
		found := v.Missing(id)
		// A certificate is often put there by hand, once the name resolves.
		found.Severity, found.Field, found.Message = finding.Warning, field, "its certificate is missing: "+found.Message
		v.AddUnlessMade(found, id, s.ID)
	}
	if ingress, ok := s.Object.(*networkingv1.Ingress); ok {
		for i, tls := range ingress.Spec.TLS {
			check(s.ID.Namespace, tls.SecretName, fmt.Sprintf("spec.tls[%d].secretName", i))
		}
	} else if g := gatewayOf(v, s.Object); g != nil {
		for _, ref := range g.certificates() {
			check(ref.namespace, ref.name, fieldName(ref.namePath))
		}
	}
}
