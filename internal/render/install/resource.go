package install

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

// Resource is an object that makes an installer deploy others, such as an Application or a HelmRelease.
type Resource struct {
	*manifest.Object
	Key Key
	// Locate finds one of its fields. For a generated Application that is in the ApplicationSet's template.
	Locate func(path string) manifest.Source
	// Parent is the resource that delivered it, or nil if it is an input.
	Parent   *Resource
	Declared Declared

	// Install sets the rest. WaitsFor is what the resource lacks, and Generated are the resources that it makes without a step.
	WaitsFor  []Key
	Generated []*Resource
	// Empty marks a resource that has made nothing, and may make more once the others are installed.
	Empty bool
}

// Declared is what a resource's spec tells before it is rendered.
type Declared struct {
	// Part says where it installs.
	Part Unseen
	// DependsOn are the resources that must be ready before it starts.
	DependsOn []Key
	// Waits means that it is ready only once its workloads are, and AtOnce that it sends all its objects or none.
	Waits, AtOnce bool
	// Checks are the resources that must be ready before it is, if it does not wait for all that it delivers.
	Checks []Key
	// Bootstraps marks a resource that goes first, since it delivers the others, perhaps patched.
	Bootstraps bool
	// WaveOf, unless it is nil, gives a resource that it delivers a place among the others.
	WaveOf func(delivered *manifest.Object) int
	// AwaitsWaves means that each of those starts only once those of the earlier waves are healthy. Install sets it.
	AwaitsWaves bool
}

// NewResource returns the resource that is written as an object.
func NewResource(object *manifest.Object, key Key, parent *Resource) *Resource {
	return &Resource{Object: object, Key: key, Locate: object.Locate, Parent: parent}
}

// Await notes that the resource reads an object which another may yet deliver.
func (r *Resource) Await(key Key) { r.WaitsFor = append(r.WaitsFor, key) }

// Identity is what findings call the resource.
func (r *Resource) Identity() finding.Object { return r.Key.Object() }

// Invalid refuses one of its fields.
func (r *Resource) Invalid(field, format string, args ...any) *Refusal {
	return Refuse(finding.InstallerSpecInvalid, r.Locate(field), format, args...)
}

// DecodeSpec refuses a spec that has a field of the wrong type.
func (r *Resource) DecodeSpec(into any) error {
	spec := gjson.GetBytes(r.JSON, "spec")
	if !spec.IsObject() {
		return r.Invalid("spec", "it has no spec")
	}
	// As for the API server, a key in another letter case is another key.
	err := utiljson.Unmarshal([]byte(spec.Raw), into)
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return err
	}
	field := "spec" + PathAt(gjson.Parse(spec.Raw), int(mismatch.Offset))
	got := strings.NewReplacer("bool", "boolean", "array", "list", "object", "mapping").Replace(strings.Fields(mismatch.Value)[0])
	if mismatch.Type.Kind().String() == "string" && got != "list" && got != "mapping" {
		return r.Invalid(field, "%s must be a string, not a %s: put it in quotes", field, got)
	}
	return r.Invalid(field, "%s cannot be a %s", field, got)
}
