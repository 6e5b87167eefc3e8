package flux

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// releaseLayers follows ChartValuesFromReferences. A targetPath is set on top of the inline values, in place, so it
// wins where it lies below one of their keys, and loses to an inline key at the top.
func (r *reconciler) releaseLayers(spec helmReleaseSpec) ([]helm.Layer, error) {
	var below, above []helm.Layer
	for i, ref := range spec.ValuesFrom {
		layer, err := r.referencedLayer(install.Indexed("spec.valuesFrom", i), ref)
		if err != nil {
			return nil, err
		} else if layer == nil {
			continue
		}
		top := install.PathKeys(ref.TargetPath)
		if len(top) > 1 && spec.Values[top[0]] != nil {
			above = append(above, *layer)
		} else {
			below = append(below, *layer)
		}
	}
	if len(spec.Values) > 0 {
		inline := helm.FieldLayer("spec.values", "spec.values", r.resource.Locate, spec.Values)
		below = append(below, inline.At(r.inlineLocation()))
	}
	return append(below, above...), nil
}

// referencedLayer returns nil for an optional reference to nothing.
func (r *reconciler) referencedLayer(field string, ref dataReference) (*helm.Layer, error) {
	object, err := r.referenced(field, ref)
	if err != nil || object == nil {
		return nil, err
	}
	key := cmp.Or(ref.ValuesKey, "values.yaml")
	name := fmt.Sprintf("key %s of %s", key, object)
	data, found := install.DataOf(object)[key]
	switch {
	case !found && ref.Optional:
		return nil, nil
	case !found:
		missing := finding.Reference{Object: install.KeyOf(object, r.resource.Key.Namespace).Object(), Key: key}
		return nil, r.refuseMissing(field, missing, fmt.Sprintf("%s has no key %s", object, key))
	case data.Hidden && ref.TargetPath == "":
		return nil, install.CannotCheck(finding.ValueUnknown, "the values in "+name, "they are encrypted, or not in the snapshot")
	case data.Hidden:
		r.env.Out.AddStandIn(install.KeyOf(object, r.resource.Key.Namespace).Object(), name)
		data.Text = install.StandIn
		r.env.Out.AddUnknownValue(r.resource.Identity(), ref.TargetPath)
	}
	var layer helm.Layer
	switch file := r.env.Files.GeneratedFrom[object.Source][key]; {
	case ref.TargetPath != "":
		layer = targetPathLayer(ref, data.Text)
		layer.Origin = helm.Origin{Name: name, Locate: helm.FixedSource(r.resource.Locate(field))}
	case file != "":
		layer, err = helm.TextLayer(file, []byte(data.Text), manifest.Source{File: file, Line: 1})
		layer.Origin.Location = helm.Location{Form: helm.InFile, File: file}
	case object.Source.File == "" || data.Field == "data" && ref.Kind == "Secret":
		// No line of a file shows these values.
		layer, err = helm.InlineLayer(name, []byte(data.Text), manifest.Source{File: name})
		layer.Origin.Locate = helm.FixedSource(r.resource.Locate(field))
	default:
		layer, err = helm.InlineLayer(name, []byte(data.Text), object.Locate(data.Field+"["+key+"]"))
		layer.Origin.Location = helm.Location{Form: helm.InText, Holder: object, Field: values.PathOf(data.Field, key)}
	}
	if err != nil {
		return nil, install.AsRefusal(err, finding.ManifestUnreadable, r.resource.Locate(field))
	}
	if layer.Origin.Secret = ref.Kind == "Secret"; layer.Origin.Secret && !data.Hidden {
		own, _ := layer.Over(map[string]any{})
		r.env.Scrubber.Lend(own)
	}
	return &layer, nil
}

// targetPathLayer is ReplacePathValue: --set with no escaping, or --set-string for a value in quotes.
func targetPathLayer(ref dataReference, value string) helm.Layer {
	syntax := helm.SetTyped
	switch {
	case ref.Literal:
		syntax, value = helm.SetString, strings.NewReplacer(`\`, `\\`, `,`, `\,`, `{`, `\{`).Replace(value)
	case value != "" && strings.ContainsAny(value[:1], `'"`) && strings.HasSuffix(value, value[:1]):
		syntax, value = helm.SetString, strings.Trim(value, `'"`)
	}
	return helm.Layer{Syntax: syntax, Assignment: ref.TargetPath + "=" + value}
}

func (r *reconciler) inlineLocation() helm.Location {
	return helm.LocationIn(helm.InField, r.resource.Object, "spec.values")
}
