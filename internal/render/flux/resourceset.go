package flux

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/tidwall/gjson"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
)

// resourceSetSpec is that of Flux Operator's ResourceSet, which fills templates with each of its inputs.
type resourceSetSpec struct {
	commonSpec
	setStep
	setInputs
	Steps []setStep `json:"steps"`
	Wait  bool      `json:"wait"`
}

type setStep struct {
	Name              string            `json:"name"`
	Resources         []json.RawMessage `json:"resources"`
	ResourcesTemplate string            `json:"resourcesTemplate"`
}

func (r *reconciler) reconcileResourceSet() ([]install.Step, error) {
	var spec resourceSetSpec
	if err := r.resource.DecodeSpec(&spec); err != nil {
		return nil, err
	}
	written, fieldOf := []setStep{spec.setStep}, func(int) string { return "spec" }
	if len(spec.Steps) > 0 {
		if len(spec.Resources) > 0 || spec.ResourcesTemplate != "" {
			return nil, r.resource.Invalid("spec.steps", "it cannot have both steps and resources")
		}
		written, fieldOf = spec.Steps, func(i int) string { return install.Indexed("spec.steps", i) }
	}
	r.awaitDependencies()
	inputs, err := r.combineInputs(spec.setInputs)
	if err != nil || len(inputs) == 0 && len(spec.InputsFrom) > 0 {
		return nil, err
	}
	group, before := resourceSetKind.Group, r.env.Out.Mark()
	sender := newApplier(group, r.controller, r.identity(spec.ServiceAccountName), isMarked(r.resource.Object, group+"/force", "enabled"))
	sender.earlyKinds = map[schema.GroupKind]struct{}{{Group: rbacv1.GroupName, Kind: "Role"}: {}}
	var steps []install.Step
	var all []*manifest.Object
	stepOf := map[install.Key]int{}
	for i, one := range written {
		objects, err := r.buildSetStep(one, fieldOf(i), inputs)
		if err == nil {
			objects, err = install.WithMetadata(objects, spec.labels(r.resource), spec.CommonMetadata.Annotations)
		}
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if earlier, isTaken := stepOf[install.KeyOf(object, "")]; isTaken {
				return nil, r.resource.Invalid(fieldOf(i), "%s is also made by step %s", object, written[earlier].Name)
			}
			stepOf[install.KeyOf(object, "")] = i
		}
		stages := r.stages(sender, objects)
		if last := &stages[len(stages)-1]; i < len(written)-1 {
			last.Health, last.Wait = r.health("step "+one.Name, "Or move it to a later step."), true
		} else if spec.Wait {
			last.Health = r.health("spec.wait", "Or set wait to false.")
		}
		steps, all = append(steps, stages...), append(all, objects...)
	}
	steps[len(steps)-1].Prune = r.prune(all, before)
	return steps, nil
}

// awaitDependencies sees to the entries of dependsOn that are no Flux resources, and that an operator may make.
func (r *reconciler) awaitDependencies() {
	for i, key := range namedKeys(gjson.GetBytes(r.resource.JSON, "spec.dependsOn"), "") {
		// Flux is taken to be installed, also where the cluster does not show its CRDs.
		isOwnCRD := key.Kind == install.CRDKind && strings.HasSuffix(key.Name, ".toolkit.fluxcd.io")
		if r.Role(key.GroupKind) != install.Deploys && !isOwnCRD && !r.env.Cluster.Has(key) {
			r.resource.Await(key)
			r.env.Out.AddWarning(finding.FluxDependencyUnmet, r.resource.Identity(),
				r.resource.Locate(install.Indexed("spec.dependsOn", i)),
				fmt.Sprintf("it waits for %s, which is neither among the inputs nor known in the cluster", key))
		}
	}
}

// buildSetStep keeps the first of the objects that several inputs make.
func (r *reconciler) buildSetStep(step setStep, field string, inputs []map[string]any) ([]*manifest.Object, error) {
	if len(inputs) == 0 {
		inputs = []map[string]any{nil}
	}
	var objects []*manifest.Object
	seen := map[install.Key]bool{}
	for i := range len(step.Resources) + 1 {
		text, at := step.ResourcesTemplate, field+".resourcesTemplate"
		if i < len(step.Resources) {
			written, _ := yaml.JSONToYAML(step.Resources[i]) // It was decoded from JSON.
			text, at = string(written), install.Indexed(field+".resources", i)
		}
		made, err := r.fillTemplate(text, at, inputs)
		if err != nil {
			return nil, err
		}
		for _, object := range made {
			key := install.KeyOf(object, "")
			if seen[key] || object.Annotation(resourceSetKind.Group+"/reconcile") == "disabled" {
				continue
			}
			seen[key] = true
			if object, err = r.withCopiedData(object, at); err != nil {
				return nil, err
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

var templatePosition = regexp.MustCompile(`^template: [\d:]* (?:executing "" )?`)

func (r *reconciler) fillTemplate(text, field string, inputs []map[string]any) (objects []*manifest.Object, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var current map[string]any
	var bounds helm.TemplateBounds
	funcs := sprig.HermeticTxtFuncMap()
	for name, bounded := range bounds.On(helm.TemplateFuncs(install.Target{})) {
		if funcs[name] != nil {
			funcs[name] = bounded
		}
	}
	funcs["inputs"] = func() any { return current }
	funcs["slugify"] = func(text string) string { return install.Slug(text, 63, true) }
	funcs["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return string(text), err
	}
	funcs["mustToYaml"] = funcs["toYaml"]
	at := r.resource.Locate(field)
	texts, err := limit.Run(&limit.Watch{What: at.String() + ": the template of " + r.resource.Key.String()}, func() ([]string, error) {
		parsed, err := template.New("").Delims("<<", ">>").Funcs(funcs).Option("missingkey=error").Parse(text)
		var texts []string
		for i := 0; err == nil && i < len(inputs); i++ {
			var filled strings.Builder
			current = inputs[i]
			err = parsed.Execute(&filled, nil)
			texts = append(texts, filled.String())
		}
		return texts, err
	})
	if limit.IsExceeded(err) {
		return nil, err
	} else if bounds.Exceeded != nil {
		return nil, fmt.Errorf("%s: %w", at, bounds.Exceeded)
	} else if err != nil {
		return nil, r.resource.Invalid(field, "%s fails: %s", field, templatePosition.ReplaceAllString(err.Error(), ""))
	}
	for _, filled := range texts {
		made, err := manifest.Reader{Generated: true}.Parse(at.File, []byte(filled))
		if err != nil {
			return nil, r.resource.Invalid(field, "%s does not give Kubernetes objects: %v", field, err)
		}
		for _, object := range made {
			object.Source = at
			r.env.Scrubber.Learn(object.JSON)
		}
		objects = append(objects, made...)
	}
	return objects, nil
}

// withCopiedData fills a ConfigMap or a Secret from the one that its annotation copyFrom names.
func (r *reconciler) withCopiedData(object *manifest.Object, field string) (*manifest.Object, error) {
	if object.Annotation(resourceSetKind.Group+"/convertKubeConfigFrom") != "" {
		r.addUnmodelled(r.resource.Object, r.resource.Key, field,
			"willrun does not convert a kubeconfig, so "+object.String()+" lacks its keys")
	}
	from := object.Annotation(resourceSetKind.Group + "/copyFrom")
	if from == "" || object.GVK.Group != "" || !slices.Contains([]string{"ConfigMap", "Secret"}, object.GVK.Kind) {
		return object, nil
	}
	namespace, name, isWhole := strings.Cut(from, "/")
	if !isWhole {
		return nil, r.resource.Invalid(field, "the annotation copyFrom of %s must be NAMESPACE/NAME", object)
	}
	original, err := r.referencedIn(namespace, field, dataReference{Kind: object.GVK.Kind, Name: name})
	if err != nil {
		return nil, err
	}
	copied, err := object.Unstructured()
	source, sourceErr := original.Unstructured()
	if err = cmp.Or(err, sourceErr); err != nil {
		return nil, err
	}
	for _, key := range []string{"data", "stringData", "binaryData", "type"} {
		if value := source.Object[key]; value != nil && (key != "type" || copied.Object[key] == nil) {
			copied.Object[key] = value
		}
	}
	return object.WithContent(copied.Object)
}
