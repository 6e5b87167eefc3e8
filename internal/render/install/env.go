package install

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/scrub"
)

// Env is what an installer works with. Code that needs only one of its parts takes that part.
type Env struct {
	Files   *Files
	Cluster *Cluster
	Out     *Output
	// Scrubber, unless it is nil, is shown each object and value that is read or rendered.
	Scrubber   *scrub.Scrubber
	Installers Installers
}

// RequireNamespaces reports the objects that an installer with no default namespace cannot apply.
func (e Env) RequireNamespaces(one *Resource, objects []*manifest.Object) {
	for _, object := range objects {
		if object.Namespace == "" && e.isNamespaced(object.GVK, objects) {
			e.Out.AddError(finding.NamespaceNotSpecified, KeyOf(object, "").Object(), object.Locate("metadata"),
				fmt.Sprintf("it names no namespace, and %s gives it none", one.Key))
		}
	}
}

// isNamespaced is false for a kind that nothing defines. Its CRD may be among some objects that are not yet planned.
func (e Env) isNamespaced(kind schema.GroupVersionKind, objects []*manifest.Object) bool {
	if builtIn, found := kube.LookupBuiltIn(kind); found || e.Installers.Own(kind.GroupKind()) {
		return builtIn.Namespaced || !found
	}
	if scopeOf := e.Cluster.Target.Scope; scopeOf != nil {
		if scope := scopeOf(kind.GroupVersion().String(), kind.Kind); scope != "" {
			return scope == apiextensionsv1.NamespaceScoped
		}
	}
	for _, all := range []iter.Seq[*manifest.Object]{slices.Values(objects), maps.Values(e.Cluster.Planned)} {
		for object := range all {
			if IsCRD(object) && strings.HasSuffix(object.Name, "."+kind.Group) && DefinedKind(object) == kind.GroupKind() {
				return gjson.GetBytes(object.JSON, "spec.scope").Str == string(apiextensionsv1.NamespaceScoped)
			}
		}
	}
	return false
}

// LearnWritten shows the scrubber objects whose names are as the user wrote them. One with no line is a template's.
func (e Env) LearnWritten(objects []*manifest.Object) {
	for _, object := range objects {
		e.Scrubber.Learn(object.JSON)
		e.Scrubber.Public(object.Source.File)
		if object.Source.Line > 0 {
			e.Scrubber.PublicNames(object.JSON)
		}
	}
}

// ParseManifests gives a gap, and no objects, for a file that is wholly encrypted.
func (e Env) ParseManifests(reader manifest.Reader, name string, text []byte) ([]*manifest.Object, error) {
	if IsWhollyEncrypted(text) {
		e.Out.AddEncryptedFile(name)
		return nil, nil
	}
	objects, err := reader.Parse(name, text)

	e.LearnWritten(objects)
	return objects, err
}

// ParseLeniently allows a repeated key, as installers do, at the price of the file's line numbers.
func (e Env) ParseLeniently(reader manifest.Reader, name string, text []byte) ([]*manifest.Object, error) {
	objects, err := e.ParseManifests(reader, name, text)
	if err == nil || limit.IsExceeded(err) {
		return objects, err
	}
	reader.Generated = true
	if objects, lenient := reader.Parse(name, text); lenient == nil {
		return objects, nil
	}
	return nil, err
}
