package start

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/rules"
)

// entryKind is what lies at a path.
type entryKind int

const (
	unknownEntry entryKind = iota
	noEntry
	fileEntry
	folderEntry
)

// file is one that the kubelet writes into a volume.
type file struct {
	mode int32
	// content is "" where it is not known.
	content string
}

// payload is the content of a volume that the kubelet writes, and that is always mounted read-only: a ConfigMap, a Secret,
// a downwardAPI or a projected volume.
type payload struct {
	files map[string]file
	// folders are those that hold the files, and mountPoints those that the kubelet makes for the mounts inside the volume.
	folders, mountPoints map[string]bool
	// isOpen is set if it may have more files than those.
	isOpen bool
}

func isWrittenByKubelet(volume *corev1.Volume) bool {
	return volume.ConfigMap != nil || volume.Secret != nil || volume.DownwardAPI != nil || volume.Projected != nil
}

// asProjection gives the four kinds of such volumes one form.
func asProjection(volume *corev1.Volume) ([]corev1.VolumeProjection, *int32) {
	switch {
	case volume.ConfigMap != nil:
		from := volume.ConfigMap
		projection := &corev1.ConfigMapProjection{Items: from.Items, Optional: from.Optional}
		projection.Name = from.Name
		return []corev1.VolumeProjection{{ConfigMap: projection}}, from.DefaultMode
	case volume.Secret != nil:
		from := volume.Secret
		projection := &corev1.SecretProjection{Items: from.Items, Optional: from.Optional}
		projection.Name = from.SecretName
		return []corev1.VolumeProjection{{Secret: projection}}, from.DefaultMode
	case volume.DownwardAPI != nil:
		from := volume.DownwardAPI
		return []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: from.Items}}}, from.DefaultMode
	case volume.Projected != nil:
		return volume.Projected.Sources, volume.Projected.DefaultMode
	}
	return nil, nil
}

// rootCertificates is the ConfigMap in every pod's token volume. Its one key is known, so nobody needs the right to read it.
const rootCertificates = "kube-root-ca.crt"

func (p *Pod) payloadOf(v *rules.View, volume *corev1.Volume) *payload {
	sources, defaultMode := asProjection(volume)
	load := &payload{files: map[string]file{}, folders: map[string]bool{".": true}, mountPoints: p.mountPointsIn(volume.Name)}
	add := func(name string, mode *int32, content string) {
		if name = path.Clean(name); redact.Is(content) {
			content = ""
		}
		load.files[name] = file{ptr.Deref(cmp.Or(mode, defaultMode), corev1.ConfigMapVolumeSourceDefaultMode), content}
		for folder := path.Dir(name); folder != "." && folder != "/"; folder = path.Dir(folder) {
			load.folders[folder] = true
		}
	}
	addKeys := func(d *data, items []corev1.KeyToPath) {
		load.isOpen = load.isOpen || d == nil && len(items) == 0
		d = cmp.Or(d, &data{})
		for _, item := range items {
			add(item.Path, item.Mode, d.text[item.Key]+d.binary[item.Key])
		}
		if len(items) == 0 {
			for _, values := range []map[string]string{d.text, d.binary} {
				for key, value := range values {
					add(key, nil, value)
				}
			}
		}
	}
	for _, source := range sources {
		switch {
		case source.ConfigMap != nil && source.ConfigMap.Name == rootCertificates:
			addKeys(nil, source.ConfigMap.Items)
		case source.ConfigMap != nil:
			addKeys(p.dataOf(v, configMapKind, source.ConfigMap.Name, source.ConfigMap.Optional), source.ConfigMap.Items)
		case source.Secret != nil:
			addKeys(p.dataOf(v, secretKind, source.Secret.Name, source.Secret.Optional), source.Secret.Items)
		case source.DownwardAPI != nil:
			for _, item := range source.DownwardAPI.Items {
				add(item.Path, item.Mode, "")
			}
		case source.ServiceAccountToken != nil:
			add(source.ServiceAccountToken.Path, nil, "")
		case source.ClusterTrustBundle != nil:
			add(source.ClusterTrustBundle.Path, nil, "")
		case source.PodCertificate != nil:
			load.isOpen = true
		}
	}
	return load
}

// mountPointsIn follows the kubelet's MakeNestedMountpoints. It goes by the paths as they are written, and makes only folders.
func (p *Pod) mountPointsIn(volume string) map[string]bool {
	points := map[string]bool{}
	for container := range p.containers() {
		volumeAt := map[string]string{}
		for _, m := range container.VolumeMounts {
			volumeAt[path.Clean(m.MountPath)] = m.Name
		}
		for inner := range volumeAt {
			outer := path.Dir(inner)
			for volumeAt[outer] == "" && outer != path.Dir(outer) {
				outer = path.Dir(outer)
			}
			if volumeAt[outer] != volume || !isInside(inner, outer) {
				continue
			}
			for point := inner[len(outer)+1:]; point != "."; point = path.Dir(point) {
				points[point] = true
			}
		}
	}
	return points
}

// at says what lies at a path inside the volume. A mount point hides all of the payload under its first name.
func (l *payload) at(name string) entryKind {
	name = path.Clean(name)
	first, _, _ := strings.Cut(name, "/")
	_, isFile := l.files[name]
	switch {
	case l.mountPoints[name]:
		return folderEntry
	case l.mountPoints[first]:
		return noEntry
	case isFile:
		return fileEntry
	case l.folders[name]:
		return folderEntry
	case l.isOpen || strings.HasPrefix(name, ".."):
		return unknownEntry
	}
	return noEntry
}

func (l *payload) names() []string { return slices.Sorted(maps.Keys(l.files)) }

// mayBeFilled reports whether anything can have put a file or a folder into an emptyDir before a container starts.
func (p *Pod) mayBeFilled(volume string, before *corev1.Container) bool {
	for container := range p.containers() {
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume && container != before && !mount.ReadOnly {
				return true
			}
		}
	}
	return false
}
