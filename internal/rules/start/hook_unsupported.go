package start

import (
	"fmt"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var hookUnsupported = finding.Define(finding.Entry{
	Code:    "hook-unsupported",
	Summary: "A lifecycle hook uses tcpSocket, which no kubelet runs.",
	Explanation: `The API server accepts the field, and the hook always fails. After a failed postStart hook the kubelet kills the ` +
		`container.`,
	Advice: "Use exec, httpGet or sleep in the hook.",
})

func init() {
	Rules.Add(rule{Code: hookUnsupported, Stage: finding.Start, Check: checkHookKinds})
	showsAs(hookUnsupported, `PostStartHook|invalid handler`)
}

func checkHookKinds(v *rules.View, pod *Pod) {
	for container, path := range pod.containers() {
		for _, h := range handlersOf(&pod.Spec, container) {
			if h.isHook && h.TCPSocket != nil {
				v.Add(finding.Finding{
					Severity: h.severity, Field: path + "." + h.field + ".tcpSocket",
					Message: fmt.Sprintf("the %s of container %s uses tcpSocket, which always fails, so %s",
						h.name, container.Name, h.effect),
				})
			}
		}
	}
}
