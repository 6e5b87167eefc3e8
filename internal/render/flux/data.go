package flux

import (
	"bytes"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// dataReference is an entry of valuesFrom or substituteFrom.
type dataReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Optional   bool   `json:"optional"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Literal    bool   `json:"literal"`
}

// referenced returns the object that a resource's field refers to, or nil if it is optional and absent.
// The error is a gap if the object may well be there when Flux looks.
func (r *reconciler) referenced(field string, ref dataReference) (*manifest.Object, error) {
	return r.referencedIn(r.resource.Key.Namespace, field, ref)
}

func (r *reconciler) referencedIn(namespace, field string, ref dataReference) (*manifest.Object, error) {
	if ref.Kind != "ConfigMap" && ref.Kind != "Secret" {
		return nil, r.resource.Invalid(field, "%s.kind must be ConfigMap or Secret", field)
	}
	key := install.CoreKey(ref.Kind, namespace, ref.Name)
	if object := r.env.Cluster.Find(key); object != nil {
		return object, nil
	}
	r.resource.Await(key)
	switch maker := r.mayMake(key); {
	case maker != "":
		return nil, install.CannotCheck(finding.ValueUnknown, key.String(), "its content is not known before %s makes it", maker)
	case ref.Optional:
		return nil, nil
	case r.env.Cluster.Target.Lookup == nil || !r.env.Cluster.Lists("v1", ref.Kind, key.Namespace):
		const why = "it is not among the inputs, and the cluster's %ss are not known"
		return nil, install.CannotCheck(finding.ValueUnknown, key.String(), why, ref.Kind)
	}
	if why := r.env.Out.MayBring(r.resource.Key.String(), key.GroupKind, key.Namespace, key.Name); why != "" {
		return nil, install.CannotCheck(finding.ValueUnknown, key.String(), "it was not found, but %s", why)
	}
	message := key.String() + " is neither among the inputs nor in the cluster"
	return nil, r.refuseMissing(field, finding.Reference{Object: key.Object()}, message)
}

func (r *reconciler) refuseMissing(field string, missing finding.Reference, message string) error {
	refused := install.Refuse(finding.FluxReferenceMissing, r.resource.Locate(field), "%s", message)
	refused.Missing = missing
	return refused
}

// mayMake names a custom resource, such as an ExternalSecret, that mentions a missing object's name, or returns "".
func (r *reconciler) mayMake(missing install.Key) string {
	maker, name := "", []byte(install.JSONOf(missing.Name))
	for key, object := range r.env.Cluster.Planned {
		custom := !kube.IsBuiltInGroup(key.Group) && !r.env.Installers.Own(key.GroupKind)
		if custom && key.Namespace == missing.Namespace && bytes.Contains(object.JSON, name) && (maker == "" || key.String() < maker) {
			maker = key.String()
		}
	}
	return maker
}
