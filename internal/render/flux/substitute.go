package flux

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/tidwall/gjson"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

type postBuild struct {
	Substitute         map[string]string `json:"substitute"`
	SubstituteFrom     []dataReference   `json:"substituteFrom"`
	SubstituteStrategy string            `json:"substituteStrategy"`
}

type variable struct {
	value  string
	secret bool
	// unknownIn names the object whose value for it cannot be read, or is "".
	unknownIn string
}

// substitution is a Kustomization's variables. It follows SubstituteVariables of fluxcd/pkg/kustomize.
type substitution struct {
	*reconciler
	variables map[string]variable
	// unread names a referenced object that could not be seen, and so may define any variable, or is "".
	unread string
}

var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)

func (r *reconciler) substitute(spec *postBuild, objects []*manifest.Object) ([]*manifest.Object, error) {
	s := &substitution{reconciler: r, variables: map[string]variable{}}
	if err := s.load(spec); err != nil {
		return nil, err
	}
	if len(s.variables) == 0 && s.unread == "" && spec.SubstituteStrategy != "Always" {
		return objects, nil
	}
	var substituted []*manifest.Object
	for _, object := range objects {
		if !isMarked(object, kustomizationKind.Group+"/substitute", "disabled") && strings.Contains(string(object.JSON), "$") {
			var err error
			if object, err = s.apply(object); err != nil {
				return nil, err
			}
		}
		if object != nil {
			substituted = append(substituted, object)
		}
	}
	return substituted, nil
}

func (s *substitution) load(spec *postBuild) error {
	for i, ref := range spec.SubstituteFrom {
		object, err := s.referenced(install.Indexed("spec.postBuild.substituteFrom", i), ref)
		if refused := (*install.Refusal)(nil); errors.As(err, &refused) && refused.IsGap() {
			s.unread = refused.What
			s.env.Out.AddGap(finding.Gap{
				Code: refused.Code, Subject: install.CoreKey(ref.Kind, s.resource.Key.Namespace, ref.Name).Object(),
				What: "the variables in " + refused.What, Why: refused.Message, Blocking: !ref.Optional,
			})
			continue
		} else if err != nil {
			return err
		} else if object == nil {
			continue
		}
		for name, data := range install.DataOf(object) {
			value := variable{value: data.Text, secret: ref.Kind == "Secret"}
			if data.Hidden {
				value.unknownIn = object.String()
			}
			s.variables[name] = value
		}
	}
	for name, value := range spec.Substitute {
		s.variables[name] = variable{value: value}
	}
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		if !variableName.MatchString(name) {
			const format = "%q is not a valid name for a variable: it may hold letters, digits and underscores"
			return s.resource.Invalid("spec.postBuild", format, name)
		}
	}
	return nil
}

// apply returns nil for an object that cannot be judged without a value that is unknown.
func (s *substitution) apply(object *manifest.Object) (*manifest.Object, error) {
	text := string(install.AsYAML(object))
	undefined, unknown := map[string]bool{}, map[string]string{}
	output, err := envsubst.Eval(text, func(name string) (string, bool) {
		value, defined := s.variables[name]
		switch {
		case value.unknownIn != "" || !defined && s.unread != "":
			unknown[name] = value.unknownIn
			return install.StandIn, true
		case !defined:
			undefined[name] = true
		case value.secret:
			s.env.Scrubber.Lend(strings.ReplaceAll(value.value, "\n", ""))
		}
		return strings.ReplaceAll(value.value, "\n", ""), true
	})
	if err != nil {
		const format = "%s has a ${...} that Flux cannot parse; write $${...} if it is not meant for Flux"
		return nil, install.Refuse(finding.ManifestUnreadable, object.Source, format, object)
	}
	s.reportUndefined(object, text, undefined)
	var content map[string]any
	data, err := yaml.YAMLToJSON([]byte(output))
	if err == nil {
		err = utiljson.Unmarshal(data, &content)
	}
	if err != nil {
		const format = "%s is not valid YAML once its variables are filled in"
		return nil, install.Refuse(finding.ManifestUnreadable, object.Source, format, object)
	}
	if len(unknown) > 0 && !s.judgeable(object, data, unknown) {
		return nil, nil
	}
	return object.WithContent(content)
}

// judgeable reports the gap of unknown variables. The stand-in will do inside a longer string or as data, but a whole
// field might as well be a number or an address.
func (s *substitution) judgeable(object *manifest.Object, substituted []byte, unknown map[string]string) bool {
	names := slices.Sorted(maps.Keys(unknown))
	holdsData := object.GVK.Group == "" && (object.GVK.Kind == "ConfigMap" || object.GVK.Kind == "Secret")
	fillsField := strings.Contains(string(substituted), `"`+install.StandIn+`"`)
	breaksBase64 := object.GVK.Kind == "Secret" && strings.Contains(gjson.GetBytes(substituted, "data").Raw, install.StandIn)
	if !holdsData && fillsField || breaksBase64 {
		why := fmt.Sprintf("it needs the value of ${%s}, which is not known here", strings.Join(names, "}, ${"))
		s.env.AddUnrenderedObject(object, "", finding.Gap{Code: finding.ValueUnknown, What: object.String(), Why: why})
		return false
	}
	for _, name := range names {
		s.env.Out.AddStandIn(s.resource.Identity(), "${"+name+"}")
	}
	return true
}

func (s *substitution) reportUndefined(object *manifest.Object, text string, undefined map[string]bool) {
	for _, name := range slices.Sorted(maps.Keys(undefined)) {
		// Strict mode knows which forms, such as ${name:=default}, may do without a value.
		if _, err := envsubst.Eval(text, func(other string) (string, bool) { return "", other != name }); err == nil {
			continue
		}
		about, at := install.KeyOf(object, "").Object(), object.Locate(fieldHolding(object.JSON, "${"+name))
		message := fmt.Sprintf("%s does not define ${%s}", s.resource.Key, name)
		if s.isStrict() {
			s.env.Out.AddError(finding.FluxVariableUndefined, about, at, message+", so it fails")
		} else {
			const effect = ", which becomes empty, or from kustomize-controller 1.9 fails"
			s.env.Out.AddWarning(finding.FluxVariableUndefined, about, at, message+effect)
		}
	}
}

func fieldHolding(data []byte, text string) string {
	return strings.TrimPrefix(install.PathAt(gjson.ParseBytes(data), strings.Index(string(data), text)+1), ".")
}

// isStrict reads the version and the feature gates of the kustomize-controller, if it can be seen.
func (s *substitution) isStrict() bool {
	if on, isSet := s.controller.gate("StrictPostBuildSubstitutions"); isSet {
		return on
	}
	return s.controller.isAtLeast(1, 9)
}
