package render

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/values"
)

type helmReleaseSpec struct {
	fluxSpec
	Chart *struct {
		Spec helmChartSpec `json:"spec"`
	} `json:"chart"`
	ChartRef           *sourceReference `json:"chartRef"`
	ReleaseName        string           `json:"releaseName"`
	StorageNamespace   string           `json:"storageNamespace"`
	Install            helmAction       `json:"install"`
	Upgrade            helmAction       `json:"upgrade"`
	Values             map[string]any   `json:"values"`
	ValuesFrom         []dataReference  `json:"valuesFrom"`
	PostRenderStrategy string           `json:"postRenderStrategy"`
	PostRenderers      []struct {
		Kustomize fluxEdits `json:"kustomize"`
	} `json:"postRenderers"`
}

type helmAction struct {
	CreateNamespace         bool   `json:"createNamespace"`
	CRDs                    string `json:"crds"`
	SkipCRDs                bool   `json:"skipCRDs"`
	DisableHooks            bool   `json:"disableHooks"`
	DisableSchemaValidation bool   `json:"disableSchemaValidation"`
	DisableTakeOwnership    bool   `json:"disableTakeOwnership"`
}

func (r *renderer) reconcileHelmRelease(one *installer) error {
	var spec helmReleaseSpec
	if err := one.decodeSpec(&spec); err != nil {
		return err
	}
	if (spec.Chart == nil) == (spec.ChartRef == nil) {
		return one.invalid("spec", "it must have either chart or chartRef")
	}
	if err := r.admit(one, spec.fluxSpec); err != nil {
		return err
	}
	chart, err := r.releaseChart(one, spec)
	if err != nil || r.survey != nil {
		return err
	}
	r.part.chart = &chartContent{chart: chart.Chart}
	layers, err := r.releaseLayers(one, spec)
	if err != nil {
		return err
	}
	name := spec.releaseName(one.Name)
	job := r.releaseJob(chart, install.Release{Name: name, Namespace: cmp.Or(spec.StorageNamespace, one.key.namespace)}, layers)
	job.release.Namespace = cmp.Or(spec.TargetNamespace, one.key.namespace)
	job.owner, job.ownerAt, job.inline = one.owner(), one.Source, homeIn(InField, one.Object, "spec.values")

	action, crds := spec.Install, cmp.Or(spec.Install.CRDs, "Create")
	if job.upgrade {
		action, crds = spec.Upgrade, cmp.Or(spec.Upgrade.CRDs, "Skip")
	}
	job.skipSchema, job.skipCRDs = action.DisableSchemaValidation, !job.upgrade && (action.SkipCRDs || crds == "Skip")
	rendered := r.renderChart(job)
	if rendered == nil {
		return nil
	}
	if err := r.postRender(one, spec, rendered); err != nil {
		return err
	}
	return r.addRelease(job, rendered, helmInstall{
		createNamespace: action.CreateNamespace, noHooks: action.DisableHooks, takeOwnership: !action.DisableTakeOwnership,
		crds: map[string]install.Existing{"Create": install.Keep, "CreateReplace": install.Update, "Skip": install.Skip}[crds],
	})
}

// releaseName is helm-controller's GetReleaseName and ShortenName.
func (s helmReleaseSpec) releaseName(name string) string {
	if s.TargetNamespace != "" {
		name = s.TargetNamespace + "-" + name
	}
	if name = cmp.Or(s.ReleaseName, name); len(name) > maxReleaseName {
		return fmt.Sprintf("%.40s-%.6x", name, sha256.Sum256([]byte(name)))
	}
	return name
}

// releaseLayers follows ChartValuesFromReferences. A targetPath is set on top of the inline values, in place, so it
// wins where it lies below one of their keys, and loses to an inline key at the top.
func (r *renderer) releaseLayers(one *installer, spec helmReleaseSpec) ([]valueLayer, error) {
	var below, above []valueLayer
	for i, ref := range spec.ValuesFrom {
		layer, err := r.referencedLayer(one, indexed("spec.valuesFrom", i), ref)
		if err != nil {
			return nil, err
		} else if layer == nil {
			continue
		}
		top := pathKeys(ref.TargetPath)
		if len(top) > 1 && spec.Values[top[0]] != nil {
			above = append(above, *layer)
		} else {
			below = append(below, *layer)
		}
	}
	if len(spec.Values) > 0 {
		below = append(below, fieldLayer("spec.values", "spec.values", one.locate, spec.Values).at(homeIn(InField, one.Object, "spec.values")))
	}
	return append(below, above...), nil
}

// referencedLayer returns nil for an optional reference to nothing.
func (r *renderer) referencedLayer(one *installer, field string, ref dataReference) (*valueLayer, error) {
	object, err := r.referenced(one, field, ref)
	if err != nil || object == nil {
		return nil, err
	}
	key := cmp.Or(ref.ValuesKey, "values.yaml")
	name := fmt.Sprintf("key %s of %s", key, object)
	data, found := dataOf(object)[key]
	switch {
	case !found && ref.Optional:
		return nil, nil
	case !found:
		return nil, refuse(finding.FluxReferenceMissing, one.locate(field), "%s has no key %s", object, key)
	case data.hidden && ref.TargetPath == "":
		return nil, cannotCheck("the values in "+name, "they are encrypted, or not in the snapshot")
	case data.hidden:
		r.plan.Gaps = append(r.plan.Gaps, finding.Gap{What: name, Why: "its value is not known here, and " + standIn + " stands for it"})
		data.text = standIn
		r.plan.unknownValues = append(r.plan.unknownValues, unknownValue{one.owner(), ref.TargetPath})
	}
	var layer valueLayer
	switch file := r.dataFiles[object.Source][key]; {
	case ref.TargetPath != "":
		layer = targetPathLayer(ref, data.text)
		layer.origin = valueOrigin{name: name, locate: fixedPlace(one.locate(field))}
	case file != "":
		layer, err = textLayer(file, []byte(data.text), manifest.Source{File: file, Line: 1})
		layer.origin.home = Home{Form: InFile, File: file}
	case object.Source.File == "" || data.field == "data" && ref.Kind == "Secret":
		// No line of a file shows these values.
		layer, err = inlineLayer(name, []byte(data.text), manifest.Source{File: name})
		layer.origin.locate = fixedPlace(one.locate(field))
	default:
		layer, err = inlineLayer(name, []byte(data.text), object.Locate(data.field+"["+key+"]"))
		layer.origin.home = Home{Form: InText, Holder: object, Field: values.PathOf(data.field, key)}
	}
	if err != nil {
		return nil, asRefusal(err, finding.ManifestUnreadable, one.locate(field))
	}
	if layer.origin.secret = ref.Kind == "Secret"; layer.origin.secret && !data.hidden {
		own, _ := layer.over(map[string]any{})
		r.options.Scrubber.Lend(own)
	}
	return &layer, nil
}

// targetPathLayer is ReplacePathValue: --set with no escaping, or --set-string for a value in quotes.
func targetPathLayer(ref dataReference, value string) valueLayer {
	syntax := setTyped
	switch {
	case ref.Literal:
		syntax, value = setString, strings.NewReplacer(`\`, `\\`, `,`, `\,`, `{`, `\{`).Replace(value)
	case value != "" && strings.ContainsAny(value[:1], `'"`) && strings.HasSuffix(value, value[:1]):
		syntax, value = setString, strings.Trim(value, `'"`)
	}
	return valueLayer{syntax: syntax, assignment: ref.TargetPath + "=" + value}
}
