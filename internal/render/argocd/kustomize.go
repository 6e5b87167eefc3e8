package argocd

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/kustomize"
)

type kustomizeSpec struct {
	NamePrefix string   `json:"namePrefix"`
	NameSuffix string   `json:"nameSuffix"`
	Namespace  string   `json:"namespace"`
	Version    string   `json:"version"`
	Images     []string `json:"images"`
	Replicas   []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`
	CommonLabels              map[string]string `json:"commonLabels"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates"`
	CommonAnnotations         map[string]string `json:"commonAnnotations"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst"`
	Patches                   []types.Patch     `json:"patches"`
	Components                []string          `json:"components"`
	IgnoreMissingComponents   bool              `json:"ignoreMissingComponents"`
}

func (s *applicationSource) renderKustomization() ([]*manifest.Object, error) {
	if kustomize.FileIn(s.folder) == "" {
		return nil, install.Refuse(finding.SourcePathMissing, s.locate("path"), "%s has no kustomization file", s.tree.Show(s.folder))
	}
	build := &kustomize.Build{Env: s.app.env, Owner: s.app.Identity(), Folder: s.folder, Tree: s.tree}
	if s.Kustomize != nil {
		build.Edit = s.editKustomization
	}
	return build.Run()
}

// editKustomization makes the changes for which Argo CD runs `kustomize edit`.
func (s *applicationSource) editKustomization(k *types.Kustomization) {
	wanted := s.Kustomize
	k.NamePrefix, k.NameSuffix = cmp.Or(wanted.NamePrefix, k.NamePrefix), cmp.Or(wanted.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(wanted.Namespace, k.Namespace)
	for _, image := range wanted.Images {
		kustomize.SetImage(k, kustomize.ParseImage(s.expand(image)))
	}
	for _, replicas := range wanted.Replicas {
		k.Replicas = slices.DeleteFunc(k.Replicas, func(existing types.Replica) bool { return existing.Name == replicas.Name })
		k.Replicas = append(k.Replicas, types.Replica{Name: replicas.Name, Count: int64(replicas.Count.IntValue())})
	}
	if len(wanted.CommonLabels) > 0 {
		labels := types.Label{
			Pairs:            s.expandAll(wanted.CommonLabels),
			IncludeSelectors: !wanted.LabelWithoutSelector,
			IncludeTemplates: wanted.LabelIncludeTemplates,
		}
		k.Labels = append(k.Labels, labels)
		// Kustomize applies commonLabels last, and the Application's must win.
		isSet := func(key, _ string) bool { return labels.Pairs[key] != "" }
		maps.DeleteFunc(k.CommonLabels, isSet) //nolint:staticcheck // deprecated, and still in use
	}
	annotations := wanted.CommonAnnotations
	if wanted.CommonAnnotationsEnvsubst {
		annotations = s.expandAll(annotations)
	}
	k.CommonAnnotations = install.MergedStrings(k.CommonAnnotations, annotations)
	k.Patches = append(k.Patches, wanted.Patches...)
	kustomize.AddComponents(k, s.folder, wanted.Components, wanted.IgnoreMissingComponents)
}

func (s *applicationSource) expandAll(texts map[string]string) map[string]string {
	expanded := map[string]string{}
	for key, text := range texts {
		expanded[key] = s.expand(text)
	}
	return expanded
}
