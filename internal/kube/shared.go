package kube

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// SharingDecoder is Decode for the pods, nodes and CRDs of a whole cluster. What is written alike in several of them,
// such as a replica's labels, probes and resources, is decoded once and shared. So the objects must never be
// changed, nor be read on another goroutine until the last is decoded. The zero value is ready for use.
type SharingDecoder struct {
	roots map[schema.GroupVersionKind]*place
	scan  scan
}

var sharingKinds = map[schema.GroupVersionKind]reflect.Type{
	corev1.SchemeGroupVersion.WithKind("Pod"):  reflect.TypeFor[corev1.Pod](),
	corev1.SchemeGroupVersion.WithKind("Node"): reflect.TypeFor[corev1.Node](),

	apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"): reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](),
}

// Decode takes valid JSON, and returns what the package's Decode would, without managedFields. It returns nil for any
// other kind and for anything unusual, which includes every error, and an unknown field of an object with no resourceVersion.
func (d *SharingDecoder) Decode(kind schema.GroupVersionKind, data []byte) Object {
	goType := sharingKinds[kind]
	if goType == nil {
		return nil
	}
	if d.roots == nil {
		d.roots = map[schema.GroupVersionKind]*place{}
	}
	if d.roots[kind] == nil {
		d.roots[kind] = newPlace(goType)
	}
	value := reflect.New(goType)
	object := value.Interface().(Object)
	d.scan.data, d.scan.at, d.scan.sawUnknown = data, 0, false
	if !d.scan.value(d.roots[kind], value.Elem()) || d.scan.sawUnknown && object.GetResourceVersion() == "" {
		return nil
	}
	// The defaults of a pod's own resources depend on its containers', before those are rounded.
	if pod, isPod := object.(*corev1.Pod); isPod && pod.Spec.Resources != nil {
		return nil
	}
	object.SetManagedFields(nil)
	// Defaults are written into shared values too. That is sound because each depends on nothing outside the value.
	Scheme.Default(object)
	return object
}

// place is one field of a kind, and says how its values are decoded.
type place struct {
	method method
	// index leads to the field from its struct, and bit tells it from the struct's other fields.
	index []int
	bit   uint64
	// key is the field's name in quotes.
	key string
	// fields are a struct's.
	fields map[string]*place
	// first is the field that the struct has last begun with, and next the one that has last followed this one.
	first, next *place
	// positions are the places of a list's items, and items is where they gather until their number is known.
	positions []*place
	items     reflect.Value
	// isShared marks a struct or a list that often is written as in the object before.
	isShared bool
	// isDropped marks a list that is only checked.
	isDropped bool
	// known holds recent values by their text. A value is most often written as the last one was, and is then only compared.
	known    map[string]knownValue
	last     knownValue
	lastText []byte
	// lastString is that of asString.
	lastString string
}

// mostPositions is where the items of a list begin to share a place.
const mostPositions = 8

func (p *place) position(index int) *place {
	if index = min(index, mostPositions-1); index == len(p.positions) {
		p.positions = append(p.positions, newPlace(p.items.Type().Elem()))
	}
	return p.positions[index]
}

type knownValue struct {
	value      reflect.Value
	hasUnknown bool
}

type method int

const (
	// asWhole has Kubernetes' decoder read each distinct text once.
	asWhole method = iota
	asString
	byField
	byItem
	// asSchema is for a CRD's schema, which Kubernetes' decoder would read again at each depth.
	asSchema
	unread
)

// ownItems are the items of the lists that each object has for itself. Replicas differ in them, by their token
// volume's name or by times and addresses. The default of a port depends on the pod's hostNetwork.
var ownItems = []reflect.Type{
	reflect.TypeFor[corev1.Container](), reflect.TypeFor[corev1.ContainerPort](), reflect.TypeFor[corev1.Volume](),
	reflect.TypeFor[corev1.VolumeMount](), reflect.TypeFor[corev1.ContainerStatus](), reflect.TypeFor[corev1.VolumeMountStatus](),
	reflect.TypeFor[corev1.PodCondition](), reflect.TypeFor[corev1.PodIP](), reflect.TypeFor[corev1.HostIP](),
	reflect.TypeFor[corev1.NodeCondition](), reflect.TypeFor[corev1.ContainerImage](), reflect.TypeFor[metav1.ManagedFieldsEntry](),
	reflect.TypeFor[apiextensionsv1.CustomResourceDefinitionVersion](),
}

// likeItems are those of ownItems whose whole list replicas share, if they have started in the same second or on the same node.
var likeItems = []reflect.Type{
	reflect.TypeFor[corev1.PodCondition](), reflect.TypeFor[corev1.HostIP](), reflect.TypeFor[corev1.ContainerImage](),
}

func newPlace(goType reflect.Type) *place {
	switch {
	case goType == reflect.TypeFor[*metav1.FieldsV1]():
		return &place{method: unread}
	case slices.Contains(schemaHolders, goType):
		return &place{method: asSchema}
	case goType == reflect.TypeFor[corev1.ResourceRequirements](): // Requests default to the limits beside them.
	case reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]()):
	case goType.Kind() == reflect.String:
		return &place{method: asString}
	case goType.Kind() == reflect.Slice && slices.Contains(ownItems, goType.Elem()):
		isDropped, isShared := goType == reflect.TypeFor[[]metav1.ManagedFieldsEntry](), slices.Contains(likeItems, goType.Elem())
		return &place{method: byItem, items: reflect.New(goType).Elem(), isDropped: isDropped, isShared: isShared}
	case goType.Kind() == reflect.Struct:
		isShared := goType == reflect.TypeFor[corev1.Volume]() || goType == reflect.TypeFor[corev1.VolumeMount]()
		p := &place{method: byField, fields: map[string]*place{}, isShared: isShared}
		p.addFields(goType, nil)
		return p
	}
	return &place{method: asWhole}
}

func (p *place) addFields(goType reflect.Type, index []int) {
	for field := range goType.Fields() {
		path := slices.Concat(index, field.Index)
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" {
			p.addFields(field.Type, path)
		} else {
			member := newPlace(field.Type)
			// Past 64 fields two share a bit, and an object with both is declined.
			member.index, member.bit, member.key = path, 1<<(len(p.fields)%64), `"`+name+`"`
			p.fields[name] = member
		}
	}
}
