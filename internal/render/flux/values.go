package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/chartutil"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

// releaseLayers puts the sources of values into the order that gives what ChartValuesFromReferences gives. That sets a
// targetPath in place, in a map that may share parts with the inline values. Where it does, the targetPath wins over them.
func (r *reconciler) releaseLayers(spec helmReleaseSpec) ([]helm.Layer, error) {
	inline := helm.FieldLayer("spec.values", "spec.values", r.resource.Locate, spec.Values).At(r.inlineLocation())
	shared, _ := inline.Over(map[string]any{})
	merged := map[string]any{}
	var below, above []helm.Layer
	for i, ref := range spec.ValuesFrom {
		field := install.Indexed("spec.valuesFrom", i)
		layer, err := r.referencedLayer(field, ref)
		if err != nil {
			return nil, err
		} else if layer == nil {
			continue
		}
		before := install.JSONOf(shared)
		if ref.TargetPath == "" {
			own, _ := layer.Over(map[string]any{})
			merged = chartutil.MergeMaps(merged, own)
		} else if merged, err = layer.Over(chartutil.MergeMaps(merged, shared)); err != nil {
			// The cause may quote a Secret's value.
			const format = "%s cannot be set at targetPath %s: Helm reads it as --set does, so look for a comma in it, " +
				"or for a value on that path that is no mapping"
			return nil, r.resource.Invalid(field, format, layer.Origin.Name, ref.TargetPath)
		}
		if install.JSONOf(shared) != before {
			above = append(above, *layer)
		} else {
			below = append(below, *layer)
		}
	}
	if len(spec.Values) > 0 {
		below = append(below, inline)
	}
	return append(below, above...), nil
}

// withPreservedValues puts the installed release's values below the others, as Helm's --reuse-values does.
func (r *reconciler) withPreservedValues(layers []helm.Layer, stored install.Release) []helm.Layer {
	const why = "Helm also keeps the defaults of the installed chart, and willrun takes those of the new one"
	r.addUnmodelled(r.resource.Object, r.resource.Key, "spec.upgrade.preserveValues", why)
	if r.env.Cluster.Target.StoredValues == nil {
		return layers
	}
	origin := helm.Origin{Name: "the installed release's values", Secret: true, ChartsOwn: true}
	return slices.Insert(layers, 0, helm.Layer{Document: r.env.Cluster.Target.StoredValues(stored), Origin: origin})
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
		syntax, value = helm.SetString, strings.NewReplacer(`\`, `\\`, `,`, `\,`, `{`, `\{`, `}`, `\}`, `[`, `\[`, `]`, `\]`).Replace(value)
	case value != "" && strings.ContainsAny(value[:1], `'"`) && strings.HasSuffix(value, value[:1]):
		syntax, value = helm.SetString, strings.Trim(value, `'"`)
	}
	return helm.Layer{Syntax: syntax, Assignment: ref.TargetPath + "=" + value}
}

func (r *reconciler) inlineLocation() helm.Location {
	return helm.LocationIn(helm.InField, r.resource.Object, "spec.values")
}
