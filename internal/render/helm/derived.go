package helm

import (
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// derivation names a piece of work on a render, or on one of its objects.
type derivation struct {
	object *manifest.Object
	how    any
}

// Derive does some work on a render's object once, if revisions share the render. How must hold all else that the result depends on.
func Derive[T any](c *Rendered, object *manifest.Object, how any, work func() (T, error)) (T, error) {
	key := derivation{object, how}
	if known, isKnown := c.derived[key].(T); isKnown {
		return known, nil
	}
	result, err := work()
	if err == nil && c.derived != nil {
		c.derived[key] = result
	}
	return result, err
}

// WithMetadata is install.WithMetadata for objects of the render.
func (c *Rendered) WithMetadata(objects []*manifest.Object, labels, annotations map[string]string) ([]*manifest.Object, error) {
	how, all := install.JSONOf(install.Metadata{Labels: labels, Annotations: annotations}), make([]*manifest.Object, 0, len(objects))
	for _, object := range objects {
		if c.IsRough && install.IsCRD(object) {
			all = append(all, object) // It is large, and its labels place no pod.
			continue
		}
		marked, err := Derive(c, object, how, func() ([]*manifest.Object, error) {
			return install.WithMetadata([]*manifest.Object{object}, labels, annotations)
		})
		if err != nil {
			return nil, err
		}
		all = append(all, marked...)
	}
	return all, nil
}
