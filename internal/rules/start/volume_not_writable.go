package start

import (
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/securitycontext"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

var volumeNotWritable = finding.Define(finding.Entry{
	Code:    "volume-not-writable",
	Summary: "A container that is not root gets a new hostPath volume, whose folder belongs to root.",
	Explanation: `The kubelet does not apply fsGroup to a PersistentVolume of the type hostPath. A folder that the node ` +
		`makes belongs to root, so the container gets "permission denied". Someone may have prepared the folder, so it is a warning.`,
	Advice: "Change the folder's owner on the node, or in an init container. In Bitnami's charts, set volumePermissions.enabled.",
})

func init() {
	Rules.Add(rule{Code: volumeNotWritable, Stage: finding.Start, Reads: driverReads(), Check: checkWritable})
}

func checkWritable(v *rules.View, pod *Pod) {
	if len(pod.NewOn) == 0 {
		return
	}
	for volume, field := range pod.mountedVolumes() {
		claim := pod.claimOf(v, volume)
		// A claim has a capacity once the real cluster has bound it, and then its folder has been in use.
		if claim == nil || claim.Status.Capacity != nil || volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ReadOnly {
			continue
		}
		bound := cluster.Get[corev1.PersistentVolume](v, "", claim.Spec.VolumeName)
		writer, user := onlyUnprivilegedWriter(pod, volume.Name)
		if bound == nil || writer == "" {
			continue
		}
		if why := belongsToRoot(bound, pod); why != "" {
			v.Add(finding.Finding{
				Severity: finding.Warning, Field: field,
				Message: fmt.Sprintf("container %s runs as user %d, and may not write to claim %s: %s", writer, user, claim.Name, why),
			})
		}
	}
}

var furtherMinikubeNode = regexp.MustCompile(`-m\d\d$`)

// belongsToRoot says why a volume's folder may be root's, or nothing.
func belongsToRoot(volume *corev1.PersistentVolume, pod *Pod) string {
	switch {
	case mayBeMadeByNode(volume):
		return "it is the host's folder " + volume.Spec.HostPath.Path
	case schedule.IsForeseen(volume) && volume.Spec.CSI.Driver == "k8s.io/minikube-hostpath" &&
		slices.ContainsFunc(pod.Candidates(), func(node *corev1.Node) bool { return furtherMinikubeNode.MatchString(node.Name) }):
		return "minikube prepares its folder only on the first node"
	}
	return ""
}

// mayBeMadeByNode reports whether a volume is a host's folder that neither a provisioner nor its author has had to prepare.
func mayBeMadeByNode(volume *corev1.PersistentVolume) bool {
	if volume.Spec.HostPath == nil || volume.Annotations[storagehelpers.AnnDynamicallyProvisioned] != "" {
		return false
	}
	kind := ptr.Deref(volume.Spec.HostPath.Type, corev1.HostPathUnset)
	return kind == corev1.HostPathUnset || kind == corev1.HostPathDirectoryOrCreate
}

// onlyUnprivilegedWriter returns a container that writes to a volume, if none that does so may be root and change the owner.
func onlyUnprivilegedWriter(pod *Pod, volume string) (name string, user int64) {
	for container := range pod.containers() {
		if !slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume && !m.ReadOnly }) {
			continue
		}
		id := ptr.Deref(securitycontext.DetermineEffectiveSecurityContext(pod.Pod, container).RunAsUser, 0)
		if id == 0 {
			return "", 0
		}
		name, user = container.Name, id
	}
	return name, user
}
