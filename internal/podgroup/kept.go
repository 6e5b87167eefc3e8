package podgroup

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/credential"
)

// plainName matches the name of an object, and a quantity.
var plainName = regexp.MustCompile(`^([a-z0-9][a-z0-9.-]{0,62}|[0-9.]+[A-Za-z]{0,2}|DaemonSet)?$`)

// Kept returns the fields of a resource that shape its pods, which a snapshot keeps as it keeps a pod's.
// It goes by the values alone, so that a capture needs no CRD.
func Kept(object *unstructured.Unstructured) map[string]redact.Part {
	spec, kind := node{value: object.Object}.child("spec"), object.GroupVersionKind()
	if !MayMakePods(kind.GroupKind()) || len(spec.entries()) == 0 || isAboutOthers(spec) {
		return nil
	}
	k := keeper{parts: map[string]redact.Part{}}
	anyPart(newPart(spec, kind.Kind, nil), func(p *part) bool {
		if p.shapesPods() {
			k.keepPart(p)
		}
		return false
	})
	for _, field := range k.refused {
		delete(k.parts, field)
	}
	return k.parts
}

type keeper struct {
	parts map[string]redact.Part
	// refused are the fields that hold something else in some item of a list.
	refused []string
}

func (k *keeper) keepPart(p *part) {
	k.keep(p.podSpec, "PodTemplateSpec.spec", podSpecType)
	k.keep(p.template.child("metadata", "labels"), "ObjectMeta.labels", nodeSelector.goType)
	for piece, fields := range p.found {
		for _, n := range fields {
			if piece.goType.Kind() != reflect.String {
				k.keep(n, "PodSpec."+keysOf(piece)[0], piece.goType)
			} else if piece != image {
				k.keepName(n)
			}
		}
	}
	for _, c := range p.claims {
		k.keep(c.spec, "PersistentVolumeClaim.spec", claimSpecType)
		k.keepName(c.class, c.size, c.at.child("type"))
	}
	k.keepName(p.flat.child("cpu"), p.flat.child("cores"), p.flat.child("coreRequest"), p.flat.child("memory"))
	if p.parent == nil && p.count.key() != "size" || p.describesPods() {
		k.keepName(p.count)
	}
	if p.parent != nil && p.describesPods() {
		k.keepName(p.child("name"), p.child("groupName"))
	}
	if p.perNode {
		k.keepName(p.child("mode"))
	}
}

func fieldName(n node) string {
	return "." + slices.DeleteFunc(slices.Clone(n.path), func(step any) bool { _, isIndex := step.(int); return isIndex }).String()
}

func (k *keeper) keep(n node, field string, goType reflect.Type) {
	if n.isSet() {
		k.parts[fieldName(n)] = redact.Part{Field: field, Type: goType}
	}
}

// keepName keeps names and amounts. A key such as serviceAccount can also hold a cloud's credential.
func (k *keeper) keepName(fields ...node) {
	for _, n := range fields {
		if text := fmt.Sprint(n.value); n.isSet() && (!plainName.MatchString(text) || credential.Is("", text)) {
			k.refused = append(k.refused, fieldName(n))
		} else {
			k.keep(n, "PodSpec.nodeName", reflect.TypeOf(n.value))
		}
	}
}
