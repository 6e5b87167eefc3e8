package start

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var bandwidthInvalid = finding.Define(finding.Entry{
	Code:    "bandwidth-invalid",
	Summary: "A bandwidth annotation is no quantity between 1k and 1P.",
	Explanation: `The runtime reads kubernetes.io/ingress-bandwidth and kubernetes.io/egress-bandwidth when it sets up the pod's ` +
		`network, whatever the network plugin is. With a value such as 10Mbps the pod waits in ContainerCreating.`,
	Advice: "Write the bits per second as a quantity, such as 10M.",
})

func init() {
	Rules.Add(rule{Code: bandwidthInvalid, Stage: finding.Start, Check: checkBandwidth})
	showsAs(bandwidthInvalid, `bandwidth`)
}

// checkBandwidth follows containerd's ExtractPodBandwidthResources.
func checkBandwidth(v *rules.View, pod *Pod) {
	const least, most = 1e3, 1e15
	for _, key := range []string{"kubernetes.io/ingress-bandwidth", "kubernetes.io/egress-bandwidth"} {
		written, isSet := pod.Annotations[key]
		if !isSet || pod.Spec.HostNetwork || redact.Is(written) {
			continue
		}
		if amount, err := resource.ParseQuantity(written); err != nil || amount.CmpInt64(least) < 0 || amount.CmpInt64(most) > 0 {
			v.Add(finding.Finding{
				Severity: finding.Error, Field: "metadata.annotations",
				Message: fmt.Sprintf("the annotation %s is %q, and the runtime takes only a quantity between 1k and 1P", key, written),
			})
		}
	}
}
