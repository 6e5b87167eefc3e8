package start

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/rules"
)

// mount is one of those that the runtime makes in a container.
type mount struct {
	corev1.VolumeMount
	// path is absolute and clean.
	path, field string
	// volume is nil for the files that every container gets.
	volume *corev1.Volume
	// payload is nil unless the kubelet writes the volume.
	payload func() *payload
	// isEmpty marks an emptyDir into which no other container writes.
	isEmpty bool
}

type mountTable []mount

// runtimeFiles are mounted into every container that has no mount of its own there.
var runtimeFiles = []string{"/etc/hosts", "/etc/hostname", "/etc/resolv.conf"}

func (p *Pod) mountsOf(v *rules.View, container *corev1.Container, at string) (table mountTable) {
	// The mounts of one volume share what is known of it.
	byVolume := map[string]mount{}
	for i := range p.Spec.Volumes {
		volume := &p.Spec.Volumes[i]
		m := mount{volume: volume, isEmpty: volume.EmptyDir != nil && !p.mayBeFilled(volume.Name, container)}
		if isWrittenByKubelet(volume) {
			m.payload = sync.OnceValue(func() *payload { return p.payloadOf(v, volume) })
		}
		byVolume[volume.Name] = m
	}
	for i, written := range container.VolumeMounts {
		m, exists := byVolume[written.Name]
		if !exists {
			continue // The API server refuses that.
		}
		m.VolumeMount, m.path, m.field = written, path.Join("/", written.MountPath), fmt.Sprintf("%s.volumeMounts[%d]", at, i)
		m.ReadOnly = m.ReadOnly || m.payload != nil
		table = append(table, m)
	}
	for _, name := range append(slices.Clone(runtimeFiles), container.TerminationMessagePath) {
		if path.IsAbs(name) && !slices.ContainsFunc(table, func(m mount) bool { return m.path == path.Clean(name) }) {
			table = append(table, mount{path: path.Clean(name)})
		}
	}
	return table
}

func (m mount) String() string {
	switch {
	case m.volume == nil && slices.Contains(runtimeFiles, m.path):
		return m.path + ", which every container gets,"
	case m.volume == nil:
		return "its termination log at " + m.path
	case m.isToken():
		return "its service account's token at " + m.path
	}
	return fmt.Sprintf("volume %s at %s", m.Name, m.path)
}

// isToken reports whether admission has added the mount.
func (m mount) isToken() bool { return strings.HasPrefix(m.Name, "kube-api-access-") }

// kind says whether a file or a folder is mounted.
func (m mount) kind() entryKind {
	switch {
	case m.volume == nil:
		return fileEntry
	case m.SubPathExpr != "" && !m.isEmpty:
		return unknownEntry
	case m.SubPath != "" && m.payload != nil:
		if kind := m.payload().at(m.SubPath); kind != noEntry {
			return kind
		}
		return folderEntry // The kubelet makes a subPath that is missing.
	case m.SubPath != "" && !m.isEmpty:
		return unknownEntry
	case m.volume.HostPath == nil:
		return folderEntry
	}
	switch ptr.Deref(m.volume.HostPath.Type, corev1.HostPathUnset) {
	case corev1.HostPathUnset:
		return unknownEntry
	case corev1.HostPathDirectory, corev1.HostPathDirectoryOrCreate:
		return folderEntry
	}
	return fileEntry
}

// inVolume returns where a path of the container lies in the mount's volume.
func (m mount) inVolume(name string) string {
	return path.Join(".", m.SubPath, strings.TrimPrefix(name, m.path))
}

// at says what the mount has at a path of the container that it covers.
func (m mount) at(name string) entryKind {
	switch {
	case name == m.path:
		return m.kind()
	case m.kind() == fileEntry, m.isEmpty:
		return noEntry
	case m.payload != nil && m.SubPathExpr == "":
		return m.payload().at(m.inVolume(name))
	}
	return unknownEntry
}

func isInside(name, folder string) bool {
	return len(name) > len(folder) && name[len(folder)] == '/' && strings.HasPrefix(name, folder)
}

// around returns the deepest mount that lies above a path, or nil.
func (t mountTable) around(name string) (outer *mount) {
	for i, m := range t {
		if isInside(name, m.path) && (outer == nil || len(m.path) >= len(outer.path)) {
			outer = &t[i]
		}
	}
	return outer
}

// covering returns the mount that decides what lies at a path, or nil if the image does.
func (t mountTable) covering(name string) *mount { return t.around(name + "/") }
