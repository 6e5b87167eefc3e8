package cluster

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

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
func ReadPath(path string, stdin io.Reader, skipped func(*manifest.ForeignError), yield func(*manifest.Object) error) (err error) {
	empty := true
	each := func(object *manifest.Object) error {
		empty = false
		return yield(object)
	}
	if path == "-" {
		err = manifest.Reader{}.Read(manifest.StdinName, stdin, each)
	} else {
		err = manifest.Reader{}.ReadPath(path, skipped, each)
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
	kinds   sets.Set[schema.GroupKind]
	dumped  bool
}

// NewLoader starts an empty cluster.
func NewLoader(name string) *Loader {
	return &Loader{cluster: New(name), kinds: sets.New[schema.GroupKind]()}
}

// Add takes one object.
func (l *Loader) Add(object *manifest.Object) error {
	l.kinds.Insert(object.GVK.GroupKind())
	l.dumped = l.dumped || gjson.GetBytes(object.JSON, "metadata.resourceVersion").String() != ""
	return l.cluster.Add(object)
}

// Skip notes a document in a folder that is no Kubernetes object.
func (l *Loader) Skip(foreign *manifest.ForeignError) {
	l.cluster.Notes = append(l.cluster.Notes, fmt.Sprintf("Skipped %s: %s.", foreign.Source, foreign.Why))
}

// decidingKinds can refuse or strand a pod that never refers to them.
var decidingKinds = []schema.GroupKind{
	{Kind: "Namespace"}, {Kind: "Pod"}, {Kind: "ResourceQuota"}, {Kind: "LimitRange"},
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicy"},
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"},
	{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"},
}

// Cluster returns what was added: complete if it was written by hand, and partial if it is a dump.
func (l *Loader) Cluster() *Cluster {
	c := l.cluster
	if !l.dumped {
		c.HandWritten = true
		c.Notes = append(c.Notes, "The snapshot was written by hand, and is taken as complete.")
		return c
	}
	c.Unlisted = func(kind schema.GroupKind, _ string) string {
		if l.kinds.Has(kind) {
			return ""
		}
		return fmt.Sprintf("the dump holds no %s, and may just have left them out", kind.Kind)
	}
	var absent []string
	for _, kind := range decidingKinds {
		if !l.kinds.Has(kind) {
			absent = append(absent, kind.Kind)
		}
	}
	if len(absent) > 0 {
		c.Gaps = append(c.Gaps, finding.Gap{
			What: strings.Join(absent, ", "),
			Why:  "the dump holds none of these kinds, and may just have left them out",
		})
	}
	return c
}

// Add decodes an object and puts it in the cluster, in place of any of the same identity.
func (c *Cluster) Add(written *manifest.Object) error {
	object, err := Decode(written)
	if err != nil {
		return err
	}
	old := c.Get(written.GVK.GroupKind(), object.GetNamespace(), object.GetName())
	if quota, isQuota := object.(*corev1.ResourceQuota); isQuota && old != nil && quota.Status.Used == nil {
		quota.Status.Used = old.(*corev1.ResourceQuota).Status.Used
	}
	if old != nil && object.GetUID() == "" {
		// Its pods name it by UID, and are still its own.
		object.SetUID(old.GetUID())
	}
	c.Put(object)
	return nil
}

// Decode returns an object in the form in which a cluster holds it.
func Decode(written *manifest.Object) (kube.Object, error) {
	if written.Name == "" {
		return nil, fmt.Errorf("%s: the %s has no metadata.name", written.Source, written.GVK.Kind)
	}
	object, unknownFields, err := kube.Decode(written.GVK, written.JSON)
	if typeErrors := kube.TypeErrors(err); len(typeErrors) > 0 {
		return nil, fmt.Errorf("%s: %s: %w", written.Locate(typeErrors[0].Field), written, typeErrors[0])
	} else if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", written.Source, written, err)
	}
	// A stored object may have fields of another release. In one written by hand they are mistakes,
	// and to drop a misspelt taint would be a false green.
	if len(unknownFields) > 0 && object.GetResourceVersion() == "" {
		return nil, fmt.Errorf("%s: %s has no field %s", written.Locate(unknownFields[0]), written, unknownFields[0])
	}
	versions := kube.BuiltInVersions(written.GVK.GroupKind())
	if _, known := kube.LookupBuiltIn(written.GVK); len(versions) > 0 && !known && object.GetResourceVersion() == "" {
		return nil, fmt.Errorf("%s: %s: no Kubernetes release has this apiVersion; use %s", written.Locate("apiVersion"), written, versions[0].GroupVersion())
	}
	if len(versions) == 0 && kube.IsBuiltInGroup(written.GVK.Group) && object.GetResourceVersion() == "" {
		return nil, fmt.Errorf("%s: %s: Kubernetes has no such kind in %s", written.Locate("kind"), written, written.GVK.GroupVersion())
	}
	if len(versions) > 0 && !versions[0].Namespaced {
		object.SetNamespace("")
	} else if len(versions) > 0 && object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	if path, allowed := misspeltChoice(object); path != "" {
		return nil, fmt.Errorf("%s: %s: %s must be one of %s", written.Locate(path), written, path, allowed)
	}
	object.SetManagedFields(nil)
	if secret, ok := object.(*corev1.Secret); ok {
		mergeStringData(secret)
	}
	if object, err = kube.ToPreferred(object); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %s", written.Source, written), err)
	}
	return object, nil
}

func mergeStringData(secret *corev1.Secret) {
	for key, value := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
}
