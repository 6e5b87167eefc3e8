package start

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var hostnameTooLong = finding.Define(finding.Entry{
	Code:    "hostname-too-long",
	Summary: "With setHostnameAsFQDN, the pod's host name is longer than Linux allows.",
	Explanation: `The host name is then POD.SUBDOMAIN.NAMESPACE.svc.cluster.local, and may have 64 characters. ` +
		`The pod waits in ContainerCreating.`,
	Advice: "Remove setHostnameAsFQDN, or shorten the names of the workload and its subdomain.",
})

func init() {
	Rules.Add(rule{Code: hostnameTooLong, Stage: finding.Start, Reads: []rules.Read{corefileRead}, Check: checkHostname})
	showsAs(hostnameTooLong, `failed to construct FQDN`)
}

const longestHostname = 64

// checkHostname follows the kubelet's GeneratePodHostNameAndDomain and GetNodenameForKernel.
func checkHostname(v *rules.View, pod *Pod) {
	// Before 1.31 the kubelet works the name out even for a pod that takes the node's.
	if !ptr.Deref(pod.Spec.SetHostnameAsFQDN, false) || pod.Spec.Subdomain == "" || pod.Spec.HostNetwork && v.Minor() >= 31 {
		return
	}
	host := cmp.Or(pod.Spec.Hostname, pod.Name)
	for _, replica := range pod.Replicas {
		// A StatefulSet's last pods have the longest names.
		if pod.Workload.Kind == "StatefulSet" && len(replica.Spec.Hostname) > len(host) {
			host = replica.Spec.Hostname
		}
	}
	name := fmt.Sprintf("%s.%s.%s.svc.%s", host, pod.Spec.Subdomain, pod.Workload.Namespace, clusterDomain(v))
	shortest, longest := len(name), len(name)
	// A Deployment's hash is a number of up to ten digits, which changes with each edit and each release of Kubernetes.
	if hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; hash != "" && pod.Spec.Hostname == "" {
		shortest, longest = len(name)-len(hash)+min(len(hash), 9), len(name)-len(hash)+10
	}
	if longest <= longestHostname {
		return
	}
	found := finding.Finding{Severity: finding.Error, Field: "spec.setHostnameAsFQDN"}
	found.Message = fmt.Sprintf("with setHostnameAsFQDN the host name is like %s, which has %d characters, and Linux allows %d",
		name, len(name), longestHostname)
	if shortest <= longestHostname {
		found.Severity = finding.Warning
		found.Message += "; the hash in it can have nine or ten"
	}
	v.Add(found)
}
