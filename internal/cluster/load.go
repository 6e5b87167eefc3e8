package cluster

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Load reads a file or folder from `kubectl get`, or written by hand. The path "-" reads stdin.
func Load(path string, stdin io.Reader) (*Cluster, error) {
	loader := NewLoader(NameOf(path))
	if err := ReadPath(path, stdin, loader.Skip, loader.Add); err != nil {
		return nil, err
	}
	return loader.Cluster(), nil
}

// ReadPath calls yield for each object of a snapshot's file or folder, and refuses one that has none.
func ReadPath(path string, stdin io.Reader, skipped func(*manifest.ForeignError), yield func(*manifest.Object) error) error {
	return ReadPathWith(manifest.Reader{}, path, stdin, skipped, yield)
}

// ReadPathWith is ReadPath with the caller's reader.
func ReadPathWith(
	reader manifest.Reader, path string, stdin io.Reader, skipped func(*manifest.ForeignError), yield func(*manifest.Object) error,
) (err error) {
	empty := true
	each := func(object *manifest.Object) error {
		empty = false
		return yield(object)
	}
	if path == "-" {
		err = reader.Read(manifest.StdinName, stdin, each)
	} else {
		err = reader.ReadPath(path, skipped, each)
	}
	if err == nil && empty {
		return fmt.Errorf("%s: the snapshot holds no Kubernetes object", path)
	}
	return err
}

// NameOf names a cluster after its snapshot's path.
func NameOf(path string) string {
	if path == "-" {
		return "snapshot"
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	name := filepath.Base(path)
	if manifest.HasManifestExtension(name) {
		name = strings.TrimSuffix(name, ".gz")
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name
}

// Loader builds a cluster from objects that come with no record of what was captured.
type Loader struct {
	cluster *Cluster
	decoder Decoder
	extent  dump
	dumped  bool
	notes   []string
	// files has the file of each Node and Namespace, until one has come from two.
	files map[string]string
}

// NewLoader starts an empty cluster.
func NewLoader(name string) *Loader {
	return &Loader{cluster: New(name), extent: newDump(), files: map[string]string{}}
}

// Add takes one object.
func (l *Loader) Add(written *manifest.Object) error {
	object, err := l.decoder.Decode(written)
	if err != nil {
		return err
	}
	if node, isNode := object.(*corev1.Node); isNode && node.ResourceVersion == "" {
		kube.TaintByConditions(node)
	}
	l.extent.add(written.GVK.GroupKind(), object.GetNamespace(), object.GetName())
	l.dumped = l.dumped || object.GetResourceVersion() != ""
	l.cluster.replace(written.GVK.GroupKind(), object)
	l.noteSeveralClusters(written)
	return nil
}

// noteSeveralClusters tells of a folder that seems to hold a file for each cluster of a fleet, which is read as one cluster.
func (l *Loader) noteSeveralClusters(written *manifest.Object) {
	if l.files == nil || written.GVK.Group != "" || written.GVK.Kind != "Node" && written.GVK.Kind != "Namespace" {
		return
	}
	name := written.GVK.Kind + " " + written.Name
	earlier := l.files[name]
	if l.files[name] = written.Source.File; earlier != "" && earlier != written.Source.File {
		l.files = nil
		l.notes = append(l.notes, fmt.Sprintf(
			"%s is in both %s and %s, which are read as one cluster. If they are two, give each its own --snapshot.",
			name, earlier, written.Source.File))
	}
}

// Skip notes a document in a folder that is no Kubernetes object.
func (l *Loader) Skip(foreign *manifest.ForeignError) {
	l.notes = append(l.notes, foreign.Note())
}

// Cluster returns what was added: complete if it was written by hand, and partial if it is a dump.
func (l *Loader) Cluster() *Cluster {
	if l.cluster.HandWritten = !l.dumped; l.dumped {
		l.cluster.Unlisted = l.extent.unlisted
	}
	return l.cluster
}

// Caveats returns what a report must say of the files.
func (l *Loader) Caveats() (notes []string, gaps []finding.Gap) {
	if l.dumped {
		return l.notes, l.extent.gaps()
	}
	return append(l.notes, "The snapshot was written by hand, and is taken as complete."), nil
}

// Add decodes an object and puts it in the cluster, in place of any of the same identity.
func (c *Cluster) Add(written *manifest.Object) error {
	object, err := Decode(written)
	if err != nil {
		return err
	}
	if node, isNode := object.(*corev1.Node); isNode {
		kube.TaintByConditions(node)
	}
	c.replace(written.GVK.GroupKind(), object)
	return nil
}

func (c *Cluster) replace(kind schema.GroupKind, object kube.Object) {
	old := c.Get(kind, object.GetNamespace(), object.GetName())
	if quota, isQuota := object.(*corev1.ResourceQuota); isQuota && old != nil && quota.Status.Used == nil {
		quota.Status.Used = old.(*corev1.ResourceQuota).Status.Used
	}
	if old != nil && object.GetUID() == "" {
		// Its pods name it by UID, and are still its own.
		object.SetUID(old.GetUID())
	}
	c.Put(object)
}
