package simulate

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	csitranslation "k8s.io/csi-translation-lib"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/schedule"
)

// migratedIn is the release from which an in-tree provisioner hands its work to a CSI driver by default.
var migratedIn = map[string]uint{
	"kubernetes.io/cinder": 21, "kubernetes.io/aws-ebs": 23, "kubernetes.io/gce-pd": 23, "kubernetes.io/azure-disk": 23,
	"kubernetes.io/azure-file": 24, "kubernetes.io/vsphere-volume": 25, "kubernetes.io/portworx-volume": 31,
}

// driverOf returns the CSI driver that a volume needs, and what asks for it. It is "" for a volume that needs none.
func (c *conclusion) driverOf(pod *corev1.Pod, volume corev1.Volume) (driver, user string) {
	if volume.CSI != nil {
		return volume.CSI.Driver, "volume " + volume.Name
	}
	claim := cluster.Get[corev1.PersistentVolumeClaim](c.cluster, pod.Namespace, schedule.ClaimName(pod, volume))
	if claim == nil {
		return "", ""
	}
	class := cluster.Get[storagev1.StorageClass](c.cluster, "", storagehelpers.GetPersistentVolumeClaimClass(claim))
	bound := cluster.Get[corev1.PersistentVolume](c.cluster, "", claim.Spec.VolumeName)
	switch {
	case bound != nil && bound.Spec.CSI == nil || bound == nil && class == nil:
		return "", ""
	case bound != nil && (class == nil || class.Provisioner != bound.Spec.CSI.Driver):
		return bound.Spec.CSI.Driver, "volume " + bound.Name
	}
	driver, user = class.Provisioner, "StorageClass "+class.Name
	if since, inTree := migratedIn[driver]; inTree && c.cluster.Version.Minor() >= since {
		driver, _ = csitranslation.New().GetCSINameFromInTreeName(driver)
	}
	// A CSI driver's name is a domain name. Other provisioners, such as rancher.io/local-path, need nothing on the node.
	if strings.Contains(driver, "/") || !strings.Contains(driver, ".") {
		return "", ""
	}
	return driver, user
}

func (c *conclusion) missingDrivers() (findings []finding.Finding, gaps []finding.Gap) {
	if len(c.replicas) == 0 {
		return nil, nil
	}
	pod := c.replicas[0].pod
	eachMountedVolume(pod, func(volume corev1.Volume, field string) {
		driver, user := c.driverOf(pod, volume)
		if driver == "" || c.installsDriver(driver) {
			return
		}
		csiNodes := cluster.List[storagev1.CSINode](c.cluster, "")
		if len(csiNodes) == 0 {
			// Every kubelet makes its CSINode, so they were left out.
			gaps = append(gaps, finding.Gap{
				What: "CSI driver " + driver, Why: "the snapshot holds no CSINode, which would show that it runs",
				Blocking: c.cluster.Unlisted(cluster.KindFor[storagev1.CSINode](), "") != "",
			})
			return
		}
		found := finding.Finding{Code: finding.CSIDriverMissing, Severity: finding.Error, Field: field}
		runsOn := map[string]bool{}
		for _, node := range csiNodes {
			if slices.ContainsFunc(node.Spec.Drivers, func(listed storagev1.CSINodeDriver) bool { return listed.Name == driver }) {
				runsOn[node.Name] = true
			}
		}
		found.Nodes = slices.DeleteFunc(slices.Clone(c.summary.Nodes), func(node string) bool { return runsOn[node] })
		if len(runsOn) == 0 {
			found.Message = fmt.Sprintf("%s needs the CSI driver %s, which no CSINode lists", user, driver)
		} else if len(found.Nodes) > 0 {
			found.Severity, found.Advice = finding.Warning, "Let the driver's DaemonSet reach those nodes, or keep the pods off them."
			found.Message = fmt.Sprintf("%s needs the CSI driver %s, which does not run on %s", user, driver, abridge(found.Nodes, ", "))
		} else {
			return
		}
		findings = append(findings, found)
	})
	return findings, gaps
}

// installsDriver reports whether the input brings a driver: its CSIDriver, or a DaemonSet that registers it.
func (s *simulation) installsDriver(driver string) bool {
	for _, step := range s.plan.Steps {
		for _, written := range step.Objects {
			registers := written.GVK.Kind == "DaemonSet" && bytes.Contains(written.JSON, []byte("/plugins/"+driver))
			if registers || written.GVK.Kind == "CSIDriver" && written.Name == driver {
				return true
			}
		}
	}
	return false
}

// sharedVolumes finds a ReadWriteOnce claim that the pods mount from several nodes.
func (c *conclusion) sharedVolumes() []finding.Finding {
	_, rolls := c.controller.(*deployment)
	overlaps := rolls && c.overlapped && c.result.NodeCount > 1
	if len(c.summary.Nodes) < 2 && !overlaps {
		return nil
	}
	when := "its pods"
	if len(c.summary.Nodes) < 2 {
		when = "during the rollout the old pod and the new one"
	}
	var findings []finding.Finding
	eachMountedVolume(c.pod(), func(volume corev1.Volume, field string) {
		if volume.PersistentVolumeClaim == nil || strings.HasSuffix(volume.PersistentVolumeClaim.ClaimName, "-"+c.pod().Name) {
			return
		}
		claim := cluster.Get[corev1.PersistentVolumeClaim](c.cluster, c.id.namespace, volume.PersistentVolumeClaim.ClaimName)
		if driver, _ := c.driverOf(c.pod(), volume); driver != "" && slices.Equal(claim.Spec.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}) {
			findings = append(findings, finding.Finding{
				Code: finding.VolumeOnOneNode, Severity: finding.Warning, Field: field, Nodes: c.summary.Nodes,
				Message: fmt.Sprintf("claim %s is ReadWriteOnce, and %s may be on different nodes", claim.Name, when),
			})
		}
	})
	return findings
}
