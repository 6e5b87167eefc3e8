package start

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/rules"
)

var mountKindDiffers = finding.Define(finding.Entry{
	Code:    "mount-kind-differs",
	Summary: "A folder is mounted at a path that names a file, or a file at one that names a folder.",
	Explanation: `Without subPath, a ConfigMap or Secret is mounted as a folder. If the image has a file at that path, the container ` +
		`fails with "not a directory". If it has none, the program finds a folder where it expects its file. It depends on ` +
		`the image, so it is a warning.`,
	Advice: "Add subPath with the key's name to the mount.",
})

func init() {
	Rules.Add(rule{Code: mountKindDiffers, Stage: finding.Start, Reads: dataReads(), Check: checkMountKinds, Remedy: addSubPath})
	showsAs(mountKindDiffers, `not a directory`)
}

var (
	usualFolders   = []string{"/bin", "/home", "/opt", "/root", "/tmp", "/usr/bin", "/usr/local/bin", "/etc/ssl/certs", "/var/log"}
	usualFiles     = append([]string{"/etc/passwd", "/etc/group", "/etc/nsswitch.conf"}, runtimeFiles...)
	fileExtensions = []string{
		".cfg", ".cnf", ".conf", ".crt", ".ini", ".js", ".json", ".html", ".key",
		".pem", ".properties", ".py", ".sh", ".toml", ".xml", ".yaml", ".yml",
	}
)

func checkMountKinds(v *rules.View, pod *Pod) {
	for container, at := range pod.containers() {
		for _, m := range pod.mountsOf(v, container, at) {
			if m.volume != nil && slices.Contains(usualFolders, m.path) && m.kind() == fileEntry {
				pod.addOnLinux(v, finding.Finding{
					Severity: finding.Warning, Field: m.field,
					Message: fmt.Sprintf("container %s mounts %s as a single file, and that path names a folder", container.Name, m),
					Advice:  "Add the file's name to mountPath.",
				})
			}
			if m.volume == nil || m.SubPath != "" && m.payload != nil {
				continue // A subPath that names no key has a rule of its own.
			}
			name := path.Base(m.path)
			namesKey := m.payload != nil && slices.Contains(fileExtensions, path.Ext(name)) && m.payload().at(name) == fileEntry
			if !namesKey && !slices.Contains(usualFiles, m.path) || m.kind() != folderEntry {
				continue
			}
			found := finding.Finding{
				Severity: finding.Warning, Field: m.field,
				Message: fmt.Sprintf("container %s mounts %s as a folder, and that path names a file", container.Name, m),
			}
			if m.payload == nil {
				found.Advice = "Mount a single file there, or mount the volume at another path."
			}
			pod.addOnLinux(v, found)
		}
	}
}

var addSubPath = editPod(func(spec *corev1.PodSpec, found finding.Finding) string {
	m := mountAt(spec, found.Field)
	isItsVolume := func(volume corev1.Volume) bool { return volume.Name == m.Name && isWrittenByKubelet(&volume) }
	if m == nil || m.SubPath+m.SubPathExpr != "" || !slices.ContainsFunc(spec.Volumes, isItsVolume) {
		return ""
	}
	m.SubPath = path.Base(m.MountPath)
	return fmt.Sprintf("mount only the file %s of volume %s", m.SubPath, m.Name)
})
