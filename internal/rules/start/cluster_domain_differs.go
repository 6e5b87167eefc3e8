package start

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var clusterDomainDiffers = finding.Define(finding.Entry{
	Code:    "cluster-domain-differs",
	Summary: "A container names a Service under cluster.local, and the cluster has another domain.",
	Explanation: `Many manifests spell out NAME.NAMESPACE.svc.cluster.local. The pod runs, and each lookup of that name fails. ` +
		`willrun takes the domain from the Corefile in ConfigMap kube-system/coredns, and says nothing where there is none.`,
	Advice: "Set the chart's value for the cluster's domain, or end the name at .svc.",
})

func init() {
	Rules.Add(rule{Code: clusterDomainDiffers, Stage: finding.Run, Check: checkClusterDomain, Reads: []rules.Read{corefileRead}})
}

// corefileRead is what clusterDomain reads.
var corefileRead = rules.Read{
	Kind: configMapKind, Object: "kube-system/coredns", IfUnread: rules.NoGap,
	Fields: []string{"ConfigMap.data[Corefile]"}, Only: []string{`^\s*kubernetes\s+[a-z0-9.-]+`, regexp.QuoteMeta(defaultDomain)},
}

const defaultDomain = "cluster.local"

// servedZone finds the first zone of CoreDNS's kubernetes plugin.
var servedZone = regexp.MustCompile(`(?m)^\s*kubernetes\s+([a-z0-9][a-z0-9.-]*)`)

// clusterDomain is the default wherever CoreDNS's settings do not show another.
func clusterDomain(v *rules.View) string {
	settings := cluster.Get[corev1.ConfigMap](v, metav1.NamespaceSystem, "coredns")
	if settings != nil && !strings.Contains(settings.Data["Corefile"], defaultDomain) {
		if zone := servedZone.FindStringSubmatch(settings.Data["Corefile"]); zone != nil {
			return zone[1]
		}
	}
	return defaultDomain
}

func checkClusterDomain(v *rules.View, pod *Pod) {
	for container, path := range pod.containers() {
		words := slices.Concat(container.Command, container.Args)
		for _, variable := range container.Env {
			words = append(words, variable.Value)
		}
		if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, ".svc."+defaultDomain) }) {
			continue
		}
		if domain := clusterDomain(v); domain != defaultDomain {
			v.Add(finding.Finding{
				Severity: finding.Warning, Field: path,
				Message: fmt.Sprintf("container %s names a Service under %s, and the cluster's domain is %s",
					container.Name, defaultDomain, domain),
			})
		}
	}
}
