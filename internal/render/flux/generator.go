package flux

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
)

var unknownField = regexp.MustCompile(`unknown field "([^"]*)"`)

// rewrite has Flux's own generator lay the resource's settings over a kustomization. The generator reads only the disk,
// so it is given a copy.
func (r *reconciler) rewrite(spec kustomizationSpec, artifact *artifactFiles, folder string, text []byte, shown string) ([]byte, error) {
	var err error
	if r.scratch == nil {
		if r.scratch, err = r.env.Files.Fetcher.NewTree("kustomization"); err != nil {
			return nil, err
		}
	}
	if err := r.scratch.Add(konfig.DefaultKustomizationFileName(), text, ""); err != nil {
		return nil, err
	}
	content, err := r.resource.Unstructured()
	if err != nil {
		return nil, err
	}
	// The controller's Go type leaves out what is empty.
	fields, _ := content.Object["spec"].(map[string]any)
	maps.DeleteFunc(fields, func(key string, value any) bool {
		return value == nil || value == "" || key == "ignoreMissingComponents"
	})
	components := slices.DeleteFunc(slices.Clone(spec.Components), func(component string) bool {
		_, err := os.Stat(filepath.Join(folder, component))
		isMissing := err != nil || artifact.leftOut(artifact.Relative(filepath.Join(folder, component))) != ""
		return spec.IgnoreMissingComponents && isMissing && fluxkustomize.IsLocalRelativePath(component)
	})
	if err := unstructured.SetNestedStringSlice(content.Object, components, "spec", "components"); err != nil {
		return nil, err
	}
	rewritten, _, _, err := fluxkustomize.NewGenerator("", *content).GenerateManifest(r.scratch.Dir)
	if err != nil {
		return nil, err
	}
	if strict := new(types.Kustomization).Unmarshal(text); strict != nil && unknownField.MatchString(strict.Error()) {
		field := unknownField.FindStringSubmatch(strict.Error())[1]
		r.env.Out.AddWarning(finding.InstallerSettingIgnored, r.resource.Identity(),
			manifest.Written(text, manifest.Source{File: shown, Line: 1}).Locate(field),
			fmt.Sprintf("a kustomization has no field %s; Flux drops it, and `kustomize build` fails on it", field))
	}
	return rewritten, nil
}
