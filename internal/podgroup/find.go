// Package podgroup reads from a custom resource and its CRD which pods an operator will make of it, where no profile says so.
package podgroup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/yamledit"
)

// Resource is what a custom resource says of its pods.
type Resource struct {
	Groups []*Group
	// Unread are the fields that shape pods in a way that is not followed.
	Unread []yamledit.Path
	// SaysNothing is set if its kind has pods, and it leaves all about them to the operator or to other resources.
	SaysNothing bool

	object *unstructured.Unstructured
	root   *part
	// isPassive is set if the CRD has no status, so that perhaps no controller acts on the kind.
	isPassive bool
	// canTolerate is set if the CRD has a field for tolerations or a pod template, near the top of the spec.
	canTolerate bool
	// texts counts the strings in its spec. It is made when first needed.
	texts map[string]int
}

// Read returns nil for a resource that makes no pods. The definition may be nil.
func Read(object *unstructured.Unstructured, definition *apiextensionsv1.CustomResourceDefinition) *Resource {
	kind := object.GroupVersionKind()
	if !MayMakePods(kind.GroupKind()) {
		return nil
	}
	r, whole := &Resource{object: object}, node{value: object.Object}
	if definition != nil {
		if validation, _ := apihelpers.GetSchemaForVersion(definition, kind.Version); validation != nil {
			whole.schema = unlessOpen(validation.OpenAPIV3Schema)
		}
		subresources, _ := apihelpers.GetSubresourcesForVersion(definition, kind.Version)
		r.isPassive = whole.declares("spec") && !whole.declares("status") && subresources == nil
	}
	spec := whole.child("spec")
	if !spec.isSet() && whole.declares("spec") {
		spec.value = map[string]any{}
	}
	if !spec.isSet() || !spec.isA("object") || isAboutOthers(spec) {
		return nil
	}
	r.root = newPart(spec, kind.Kind, nil)
	if r.canTolerate = declaresPods(spec.schema, 4); !r.canTolerate && !anyPart(r.root, (*part).describesPods) {
		// One of these alone is too little to judge, and too much to pass over.
		anyPart(r.root, func(p *part) bool {
			for _, n := range slices.Concat(p.found[tolerations], p.found[nodeAffinity], p.found[containers]) {
				if n.isWritten() {
					r.Unread = append(r.Unread, n.path)
				}
			}
			return false
		})
		if r.Unread == nil {
			return nil
		}
		return r
	}
	r.addGroups(r.root)
	r.SaysNothing = !slices.ContainsFunc(r.Groups, func(g *Group) bool { return !g.IsMinor })
	return r
}

// declaresPods looks so many keys deep.
func declaresPods(schema *apiextensionsv1.JSONSchemaProps, depth int) bool {
	switch {
	case schema == nil || depth == 0:
		return false
	case schema.Items != nil:
		return declaresPods(schema.Items.Schema, depth)
	case schema.AdditionalProperties != nil:
		return declaresPods(schema.AdditionalProperties.Schema, depth)
	}
	for key, property := range schema.Properties {
		if key == "tolerations" || strings.HasPrefix(key, "podTemplate") && property.Type != "string" || declaresPods(&property, depth-1) {
			return true
		}
	}
	return false
}

func anyPart(p *part, holds func(*part) bool) bool {
	return holds(p) || slices.ContainsFunc(p.children, func(child *part) bool { return anyPart(child, holds) })
}

func (r *Resource) addGroups(p *part) {
	isRoot := p.parent == nil
	hasPods := p.describesPods() && !p.isShared() && (p.shapesPods() || isRoot && borrowedFrom(p) == "")
	if hasPods || p.setsResources() || len(p.claims) > 0 && !p.isShared() || len(p.claims) > 0 && isRoot {
		g := newGroup(r, p, !hasPods)
		g.Doubt = r.doubtOf(p, g)
		r.Groups = append(r.Groups, g)
	}
	for _, child := range p.children {
		r.addGroups(child)
	}
	for _, n := range p.unread {
		if !slices.ContainsFunc(r.Unread, func(path yamledit.Path) bool { return slices.Equal(path, n.path) }) {
			r.Unread = append(r.Unread, n.path)
		}
	}
}

// borrowedFrom returns the field that names another object from which the pods take settings, or "".
func borrowedFrom(p *part) string {
	for _, key := range p.keys() {
		isReference := hasWord(key, "ref", "name") && hasWord(key, "workload", "template", "profile", "preset") ||
			key == "runtimeRef" || key == "useTemplates"
		if isReference && !manifest.IsEmpty(p.entries()[key]) {
			return p.path.To(key).String()
		}
	}
	return ""
}

// doubtOf says why the operator may make no such pods, or is "".
func (r *Resource) doubtOf(p *part, g *Group) string {
	hasCount := func(other *part) bool { return other.hasCount() && other.describesPods() }
	for above := p; above != nil; above = above.parent {
		if above.declares("enabled") && !above.child("enabled").isSet() {
			return above.path.To("enabled").String() + " is not set, so these pods may be switched off"
		}
	}
	switch {
	case borrowedFrom(r.root) != "":
		return "the pods also take settings from what " + borrowedFrom(r.root) + " names"
	case g.IsMinor:
		return "the CRD does not show which pods " + p.path.String() + " belongs to"
	case strings.HasSuffix(strings.ToLower(p.key()), "templates"):
		if !r.mentions(p.child("name").text(), 2) {
			return "nothing in the resource names " + p.path.String()
		}
	case p.hasCount() || p.isWhole():
	case r.isPassive:
		return "the CRD has no status, so the resource may only hold settings for others"
	case p.parent != nil && (!p.parent.isShared() || !slices.ContainsFunc(p.parent.children, hasCount)):
		return "the CRD does not show when the operator makes the pods of " + p.path.String()
	}
	return ""
}

// mentions reports whether the spec and the labels hold a text so many times.
func (r *Resource) mentions(text string, times int) bool {
	if r.texts == nil {
		r.texts = map[string]int{}
		var count func(any)
		count = func(value any) {
			switch value := value.(type) {
			case string:
				r.texts[value]++
			case []any:
				for _, item := range value {
					count(item)
				}
			case map[string]any:
				for _, item := range value {
					count(item)
				}
			}
		}
		count([]any{r.root.value, node{value: r.object.Object}.child("metadata", "labels").value})
	}
	return text != "" && r.texts[text] >= times
}

// IsTiedTo reports whether one of two resources of different kinds names the other, as a pool of brokers names its cluster.
func (r *Resource) IsTiedTo(other *Resource) bool {
	return r.object.GetKind() != other.object.GetKind() && (r.mentions(other.object.GetName(), 1) || other.mentions(r.object.GetName(), 1))
}

func (r *Resource) String() string { return cluster.ObjectOf(r.object).String() }

// Tolerates reports whether the resource sets any toleration.
func (r *Resource) Tolerates() bool {
	return anyPart(r.root, func(p *part) bool { return len(p.tolerations()) > 0 })
}

// tolerations returns those of all the part's fields.
func (p *part) tolerations() []any {
	all, _ := p.podSpec.child("tolerations").value.([]any)
	for _, n := range p.found[tolerations] {
		items, _ := n.value.([]any)
		all = slices.Concat(all, items)
	}
	return all
}

// identity is the same for a group before and after a change that moves it in its list.
func (p *part) identity() string {
	if p.parent == nil {
		return ""
	}
	return p.parent.identity() + "/" + p.key() + "/" + cmp.Or(p.name(), fmt.Sprint(p.path[len(p.path)-1]))
}

// name is what the user calls an item of a list.
func (p *part) name() string {
	return cmp.Or(p.child("name").text(), p.child("groupName").text(), p.child("component").text())
}
