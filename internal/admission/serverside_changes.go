package admission

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/willrun/willrun/internal/kube"
)

// Overwritten returns the fields of a live object to which an apply gives another value. Only those can conflict:
// a field that is added has no owner, and one that is left out stays with any other owner.
// Defaulted is the sent object as the API server stores it, so that 0.5 is no change from 500m.
func (m *FieldManager) Overwritten(live kube.Object, sent *unstructured.Unstructured, defaulted kube.Object) (*fieldpath.Set, error) {
	before, err := m.asServed(live)
	if err != nil {
		return nil, err
	}
	_, written, err := m.laidOver(before, sent)
	if err != nil {
		return nil, err
	}
	after, err := m.asServed(defaulted)
	if err != nil {
		return nil, err
	}
	stored, err := before.Compare(after)
	if err != nil {
		return nil, err
	}
	status := fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
	// A zero value that overwrites another is stored as none.
	return written.Modified.Intersection(stored.Modified.Union(stored.Removed)).RecursiveDifference(status), nil
}

// StillAsSent returns the fields that an earlier apply has set, and whose values the live object still has.
func (m *FieldManager) StillAsSent(live kube.Object, earlier *unstructured.Unstructured) (*fieldpath.Set, error) {
	before, err := m.asServed(live)
	if err != nil {
		return nil, err
	}
	fields, written, err := m.laidOver(before, earlier)
	if err != nil {
		return nil, err
	}
	return fields.Difference(written.Modified), nil
}

// laidOver returns the fields that are sent, and how they change an object.
func (m *FieldManager) laidOver(before *typed.TypedValue, sent *unstructured.Unstructured) (*fieldpath.Set, *typed.Comparison, error) {
	over, err := m.types.ObjectToTyped(sent)
	if err != nil {
		return nil, nil, err
	}
	fields, err := over.ToFieldSet()
	if err != nil {
		return nil, nil, err
	}
	merged, err := before.Merge(over)
	if err != nil {
		return nil, nil, err
	}
	changes, err := before.Compare(merged)
	return fields, changes, err
}

// asServed converts a built-in object as the API server does, which gives each claim template of a StatefulSet its kind.
func (m *FieldManager) asServed(object kube.Object) (*typed.TypedValue, error) {
	if kube.IsTyped(m.api.GroupVersionKind) {
		internal, err := kube.ToInternal(object)
		if err != nil {
			return nil, err
		}
		if object, err = kube.ToVersion(internal, m.api.GroupVersion()); err != nil {
			return nil, err
		}
	}
	return m.types.ObjectToTyped(object, typed.AllowDuplicates)
}
