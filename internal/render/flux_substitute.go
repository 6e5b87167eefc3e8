package render

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

type postBuild struct {
	Substitute         map[string]string `json:"substitute"`
	SubstituteFrom     []dataReference   `json:"substituteFrom"`
	SubstituteStrategy string            `json:"substituteStrategy"`
}

// standIn takes the place of a variable whose value is not known. It is valid in a name, a label and a host.
const standIn = "willrun-unknown"

type variable struct {
	value  string
	secret bool
	// unknownIn names the object whose value for it cannot be read, or is "".
	unknownIn string
}

// substitution is a Kustomization's variables. It follows SubstituteVariables of fluxcd/pkg/kustomize.
type substitution struct {
	*renderer
	owner     *installer
	variables map[string]variable
	// unread names a referenced object that could not be seen, and so may define any variable, or is "".
	unread string
}

var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alpha:][:digit:]]*$`)

func (r *renderer) substitute(one *installer, spec *postBuild, objects []*manifest.Object) ([]*manifest.Object, error) {
	s := &substitution{renderer: r, owner: one, variables: map[string]variable{}}
	if err := s.load(spec); err != nil {
		return nil, err
	}
	if len(s.variables) == 0 && s.unread == "" && spec.SubstituteStrategy != "Always" {
		return objects, nil
	}
	var substituted []*manifest.Object
	for _, object := range objects {
		if fluxMark(object, "substitute") != "disabled" && strings.Contains(string(object.JSON), "$") {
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
		object, err := s.referenced(s.owner, indexed("spec.postBuild.substituteFrom", i), ref)
		if refused := (*refusal)(nil); errors.As(err, &refused) && refused.code == "" {
			s.unread = refused.what
			s.plan.Gaps = append(s.plan.Gaps, finding.Gap{What: "the variables in " + refused.what, Why: refused.message, Blocking: !ref.Optional})
			continue
		} else if err != nil {
			return err
		} else if object == nil {
			continue
		}
		for name, data := range dataOf(object) {
			value := variable{value: data.text, secret: ref.Kind == "Secret"}
			if data.hidden {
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
			return s.owner.invalid("spec.postBuild", "%q is not a valid name for a variable: it may hold letters, digits and underscores", name)
		}
	}
	return nil
}

// apply returns nil for an object that cannot be judged without a value that is unknown.
func (s *substitution) apply(object *manifest.Object) (*manifest.Object, error) {
	text := string(asYAML(object))
	undefined, unknown := map[string]bool{}, map[string]string{}
	output, err := envsubst.Eval(text, func(name string) (string, bool) {
		value, defined := s.variables[name]
		switch {
		case value.unknownIn != "" || !defined && s.unread != "":
			unknown[name] = value.unknownIn
			return standIn, true
		case !defined:
			undefined[name] = true
		case value.secret:
			s.options.Scrubber.Lend(strings.ReplaceAll(value.value, "\n", ""))
		}
		return strings.ReplaceAll(value.value, "\n", ""), true
	})
	if err != nil {
		return nil, refuse(finding.ManifestUnreadable, object.Source, "%s has a ${...} that Flux cannot parse; write $${...} if it is not meant for Flux", object)
	}
	s.reportUndefined(object, text, undefined)
	var content map[string]any
	data, err := yaml.YAMLToJSON([]byte(output))
	if err == nil {
		err = utiljson.Unmarshal(data, &content)
	}
	if err != nil {
		return nil, refuse(finding.ManifestUnreadable, object.Source, "%s is not valid YAML once its variables are filled in", object)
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
	if !holdsData && strings.Contains(string(substituted), `"`+standIn+`"`) || object.GVK.Kind == "Secret" && strings.Contains(gjson.GetBytes(substituted, "data").Raw, standIn) {
		why := fmt.Sprintf("it needs the value of ${%s}, which is not known here", strings.Join(names, "}, ${"))
		s.addObjectGap(object, "", object.String(), why)
		return false
	}
	for _, name := range names {
		s.plan.Gaps = append(s.plan.Gaps, finding.Gap{What: "${" + name + "}", Why: "its value is not known here, and " + standIn + " stands for it"})
	}
	return true
}

func (s *substitution) reportUndefined(object *manifest.Object, text string, undefined map[string]bool) {
	for _, name := range slices.Sorted(maps.Keys(undefined)) {
		// Strict mode knows which forms, such as ${name:=default}, may do without a value.
		if _, err := envsubst.Eval(text, func(other string) (string, bool) { return "", other != name }); err == nil {
			continue
		}
		about, at := keyOf(object, "").object(), object.Locate(fieldHolding(object.JSON, "${"+name))
		message := fmt.Sprintf("%s does not define ${%s}", s.owner.key, name)
		if s.isStrict() {
			s.addError(finding.FluxVariableUndefined, about, at, message+", so it fails")
		} else {
			s.addWarning(finding.FluxVariableUndefined, about, at, message+", which becomes empty, or from kustomize-controller 1.9 fails")
		}
	}
}

func fieldHolding(data []byte, text string) string {
	return strings.TrimPrefix(pathAt(gjson.ParseBytes(data), strings.Index(string(data), text)+1), ".")
}

// isStrict reads the version and the feature gates of the kustomize-controller, if it can be seen.
func (s *substitution) isStrict() bool {
	controller := s.find(objectKey{schema.GroupKind{Group: "apps", Kind: "Deployment"}, fluxHome, "kustomize-controller"})
	if controller == nil {
		return false
	}
	container := gjson.GetBytes(controller.JSON, "spec.template.spec.containers.0")
	if _, setting, found := strings.Cut(container.Get("args").Raw, "StrictPostBuildSubstitutions="); found {
		return strings.HasPrefix(setting, "true")
	}
	release, err := version.ParseGeneric(parseImage(container.Get("image").Str).NewTag)
	return err == nil && release.AtLeast(version.MajorMinor(1, 9))
}
