package start

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/schedule"
)

var claimNotProvisioned = finding.Define(finding.Entry{
	Code:    "claim-not-provisioned",
	Summary: "The provisioner of a claim's class cannot make such a volume.",
	Explanation: `A disk of EBS, Google, Azure or Ceph RBD holds a file system for one node, and so does a folder of local-path or ` +
		`OpenEBS. Their provisioners refuse ReadWriteMany. The claim and the pod both stay Pending.`,
	Advice: "Ask for ReadWriteOnce, or use a class with a shared file system, such as NFS, EFS, Azure Files or CephFS.",
})

const (
	localPathProvisioner = "rancher.io/local-path"
	localPathConfig      = "local-path-config"
)

// singleNodeProvisioners refuse a ReadWriteMany file system in their CreateVolume or Provision. Rook puts its namespace before a name.
var singleNodeProvisioners = []string{
	"ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "pd.csi.storage.gke.io", "disk.csi.azure.com", "rbd.csi.ceph.com",
	"kubernetes.io/aws-ebs", "kubernetes.io/gce-pd", "kubernetes.io/azure-disk", "openebs.io/local", localPathProvisioner,
}

func init() {
	config := rules.Read{
		Kind: configMapKind, Object: "*/" + localPathConfig, IfUnread: rules.NoGap,
		Fields: []string{"ConfigMap.data[config.json]"}, Only: []string{`nodePathMap`, `sharedFileSystemPath`},
	}
	Rules.Add(rule{Code: claimNotProvisioned, Stage: finding.Start, Reads: append(driverReads(), config), Check: checkProvisioners})
}

func checkProvisioners(v *rules.View, pod *Pod) {
	for volume, field := range pod.mountedVolumes() {
		claim := pod.claimOf(v, volume)
		if claim == nil || !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) ||
			ptr.Deref(claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem) == corev1.PersistentVolumeBlock {
			continue
		}
		class := cluster.Get[storagev1.StorageClass](v, "", storagehelpers.GetPersistentVolumeClaimClass(claim))
		bound := cluster.Get[corev1.PersistentVolume](v, "", claim.Spec.VolumeName)
		if class == nil || bound == nil || !schedule.IsForeseen(bound) || !isSingleNode(class.Provisioner) {
			continue
		}
		found := finding.Finding{
			Severity: finding.Error, Field: field,
			Message: fmt.Sprintf("claim %s is ReadWriteMany, and %s, the provisioner of its class %s, makes volumes only for one node",
				claim.Name, class.Provisioner, class.Name),
		}
		if class.Provisioner == localPathProvisioner {
			switch config := localPathSettings(v); {
			case strings.Contains(config, "sharedFileSystemPath"):
				continue
			case !strings.Contains(config, "nodePathMap"):
				found.Severity = finding.Warning
				found.Message += ", unless it was given a sharedFileSystemPath"
			}
		}
		v.Add(found)
	}
}

func isSingleNode(provisioner string) bool {
	return slices.ContainsFunc(singleNodeProvisioners, func(name string) bool {
		return provisioner == name || strings.HasSuffix(provisioner, "."+name)
	})
}

// localPathSettings returns the provisioner's config.json from where k3s, or kind and its own manifest, keep it.
func localPathSettings(v *rules.View) string {
	for _, namespace := range []string{"kube-system", "local-path-storage"} {
		if config := cluster.Get[corev1.ConfigMap](v, namespace, localPathConfig); config != nil {
			return config.Data["config.json"]
		}
	}
	return ""
}
