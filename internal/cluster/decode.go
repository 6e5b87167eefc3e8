package cluster

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster/applied"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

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
	return asHeld(written, object)
}

// Decoder is Decode for the many objects of one cluster, whose pods and nodes then share what they have in common.
// None may be read on another goroutine until the last is decoded. The zero value is ready for use.
type Decoder struct{ sharing kube.SharingDecoder }

// Decode gives the same objects and errors as the package's Decode.
func (d *Decoder) Decode(written *manifest.Object) (kube.Object, error) {
	if object := d.sharing.Decode(written.GVK, written.JSON); object != nil && written.Name != "" {
		return asHeld(written, object)
	}
	return Decode(written)
}

func asHeld(written *manifest.Object, object kube.Object) (_ kube.Object, err error) {
	versions := kube.BuiltInVersions(written.GVK.GroupKind())
	if _, known := kube.LookupBuiltIn(written.GVK); len(versions) > 0 && !known && object.GetResourceVersion() == "" {
		return nil, fmt.Errorf("%s: %s: no Kubernetes release has this apiVersion; use %s",
			written.Locate("apiVersion"), written, versions[0].GroupVersion())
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
	applied.Trim(object)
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
