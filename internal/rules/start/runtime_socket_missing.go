package start

import (
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var runtimeSocketMissing = finding.Define(finding.Entry{
	Code:    "runtime-socket-missing",
	Summary: "A hostPath volume needs the socket of another container runtime than the node's.",
	Explanation: `With the type Socket or File, the kubelet waits until the path exists on the node. A node that runs containerd has ` +
		`no docker.sock, unless Docker is installed beside it. So it is a warning.`,
	Advice: "Mount the socket of the node's own runtime, such as /run/containerd/containerd.sock.",
})

func init() {
	Rules.Add(rule{Code: runtimeSocketMissing, Stage: finding.Start, Check: checkRuntimeSockets})
	showsAs(runtimeSocketMissing, `hostPath type check failed`)
}

var socketOwners = map[string]string{
	"docker.sock": "docker", "dockershim.sock": "docker", "crio.sock": "cri-o", "containerd.sock": "containerd",
}

func checkRuntimeSockets(v *rules.View, pod *Pod) {
	for volume, field := range pod.mountedVolumes() {
		host := ptr.Deref(volume.HostPath, corev1.HostPathVolumeSource{})
		kind, owner := ptr.Deref(host.Type, corev1.HostPathUnset), socketOwners[path.Base(host.Path)]
		if owner == "" || kind != corev1.HostPathSocket && kind != corev1.HostPathFile {
			continue
		}
		pod.addOnNodes(v, finding.Finding{
			Severity: finding.Warning, Field: field + ".hostPath.path",
			Message: fmt.Sprintf("volume %s needs %s, and the node's runtime is not %s", volume.Name, host.Path, owner),
		}, func(node *corev1.Node) bool {
			name, _ := runtimeOf(node)
			// Docker runs on containerd.
			return name != "" && name != owner && (name != "docker" || owner != "containerd")
		})
	}
}
