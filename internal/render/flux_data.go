package render

import (
	"bytes"
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// dataValue is one key of a ConfigMap or a Secret.
type dataValue struct {
	text string
	// field is data or stringData.
	field string
	// hidden is set where the text is encrypted, or was left out of a snapshot.
	hidden bool
}

func dataOf(object *manifest.Object) map[string]dataValue {
	data := map[string]dataValue{}
	for _, field := range []string{"data", "stringData"} {
		for key, value := range gjson.GetBytes(object.JSON, field).Map() {
			text := value.String()
			if field == "data" && object.GVK.Kind == "Secret" {
				decoded, _ := base64.StdEncoding.DecodeString(text)
				text = string(decoded)
			}
			if text == encryptedValue || strings.Contains(text, sopsMark) || redact.Is(text) {
				data[key] = dataValue{field: field, hidden: true}
			} else {
				data[key] = dataValue{text: text, field: field}
			}
		}
	}
	return data
}

// dataReference is an entry of valuesFrom or substituteFrom.
type dataReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Optional   bool   `json:"optional"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Literal    bool   `json:"literal"`
}

// referenced returns the object that an installer's field refers to, or nil if it is optional and absent.
// The error is a gap if the object may well be there when Flux looks.
func (r *renderer) referenced(one *installer, field string, ref dataReference) (*manifest.Object, error) {
	if ref.Kind != "ConfigMap" && ref.Kind != "Secret" {
		return nil, one.invalid(field, "%s.kind must be ConfigMap or Secret", field)
	}
	key := coreKey(ref.Kind, one.key.namespace, ref.Name)
	if object := r.find(key); object != nil {
		return object, nil
	}
	r.await(key)
	switch maker := r.mayMake(key); {
	case maker != "":
		return nil, cannotCheck(key.String(), "its content is not known before %s makes it", maker)
	case ref.Optional:
		return nil, nil
	case r.target.Lookup == nil || r.target.Listed != nil && !r.target.Listed("v1", ref.Kind, key.namespace):
		return nil, cannotCheck(key.String(), "it is not among the inputs, and the cluster's %ss are not known", ref.Kind)
	}
	if why := r.plan.MayBring(one.key.String(), key.GroupKind, key.namespace, key.name); why != "" {
		return nil, cannotCheck(key.String(), "it was not found, but %s", why)
	}
	return nil, refuse(finding.FluxReferenceMissing, one.locate(field), "%s is neither among the inputs nor in the cluster", key)
}

// mayMake names a custom resource, such as an ExternalSecret, that mentions a missing object's name, or returns "".
func (r *renderer) mayMake(missing objectKey) string {
	maker, name := "", []byte(jsonOf(missing.name))
	for key, object := range r.known {
		custom := !kube.IsBuiltInGroup(key.Group) && !belongsToInstaller(key.GroupKind)
		if custom && key.namespace == missing.namespace && bytes.Contains(object.JSON, name) && (maker == "" || key.String() < maker) {
			maker = key.String()
		}
	}
	return maker
}
