package start

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var mountCannotNest = finding.Define(finding.Entry{
	Code:    "mount-cannot-nest",
	Summary: "One of a container's mounts cannot be made inside another.",
	Explanation: `The runtime must create a mount point for each mount, and cannot do that in a read-only volume. ConfigMap, Secret, ` +
		`downwardAPI and projected volumes are always read-only. The kubelet prepares folders in them, so a folder can be ` +
		`mounted there, and a single file cannot. Every container also gets /etc/hosts, /etc/hostname, /etc/resolv.conf, ` +
		`its termination log and its token. It is a warning where it depends on the image or on the node.`,
	Advice: "Mount the two side by side, or put all the files into one projected volume.",
})

func init() {
	Rules.Add(rule{Code: mountCannotNest, Stage: finding.Start, Reads: dataReads(), Check: checkNesting})
	showsAs(mountCannotNest, `read-only file system|not a directory|is a directory`)
}

func checkNesting(v *rules.View, pod *Pod) {
	for container, at := range pod.containers() {
		table := pod.mountsOf(v, container, at)
		var reported []string
		for _, inner := range table {
			found := nestingFault(pod, container, table, inner)
			if found.Message != "" && !slices.Contains(reported, found.Field) {
				reported = append(reported, found.Field)
				pod.addOnLinux(v, found)
			}
		}
	}
}

// throughLink returns the other name of a path in /var/run, which nearly every image links to /run.
func throughLink(name string) string {
	if strings.HasPrefix(name, "/var/run/") {
		return strings.TrimPrefix(name, "/var")
	} else if strings.HasPrefix(name, "/run/") {
		return "/var" + name
	}
	return ""
}

func nestingFault(pod *Pod, container *corev1.Container, table mountTable, inner mount) finding.Finding {
	found := finding.Finding{Severity: finding.Error, Field: inner.field + ".mountPath"}
	name, outer, link := inner.path, table.around(inner.path), ""
	// The runtime makes the mounts with the shortest paths first.
	if other := throughLink(name); outer == nil && other != "" {
		if above := table.around(other); above != nil && above.path != "/var" && strings.Count(above.path, "/") < strings.Count(name, "/") {
			name, outer, link, found.Severity = other, above, ", if the image links /var/run to /run as most do", finding.Warning
		}
	}
	if outer == nil || outer.volume == nil && inner.volume == nil {
		return finding.Finding{}
	}
	isImplied := inner.volume == nil || inner.isToken()
	if isImplied {
		found.Field = outer.field + ".mountPath"
		found.Advice = "Mount the volume at a path of its own, or mount its files one by one with subPath."
	}
	var fault string
	switch point := outer.at(name); {
	case outer.kind() == fileEntry:
		fault = "is a single file"
	case point == noEntry && outer.ReadOnly && (!outer.isEmpty || !hasOtherUse(pod, container, *outer)):
		fault = "is read-only and has no mount point for it"
	case point == folderEntry && inner.kind() == fileEntry:
		fault = "can take only a folder there, and this is a single file"
	case point == folderEntry && inner.kind() == unknownEntry && inner.payload != nil && inner.SubPath != "":
		found.Severity, fault = finding.Warning, "can take only a folder there, and this is most likely a single file"
	case point == fileEntry && inner.kind() == folderEntry:
		fault = "has a file there, and this is a folder"
	case point == unknownEntry && isImplied && outer.ReadOnly && (outer.payload != nil || !slices.Contains(runtimeFiles, name)):
		found.Severity, fault = finding.Warning, "is read-only, and most likely has no mount point for it"
	default:
		return finding.Finding{}
	}
	found.Message = fmt.Sprintf("container %s cannot mount %s inside %s, which %s%s",
		container.Name, inner, strings.TrimSuffix(outer.String(), ","), fault, link)
	return found
}

// hasOtherUse reports whether another mount of the same emptyDir may make a mount point in it.
func hasOtherUse(pod *Pod, own *corev1.Container, m mount) bool {
	for container := range pod.containers() {
		for _, other := range container.VolumeMounts {
			isSame := container == own && other.MountPath == m.MountPath
			if other.Name == m.Name && !isSame && (!other.ReadOnly || other.SubPath+other.SubPathExpr != "") {
				return true
			}
		}
	}
	return false
}
