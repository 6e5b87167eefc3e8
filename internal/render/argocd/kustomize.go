package argocd

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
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
	ForceCommonLabels         bool              `json:"forceCommonLabels"`
	ForceCommonAnnotations    bool              `json:"forceCommonAnnotations"`
	KubeVersion               string            `json:"kubeVersion"`
	APIVersions               []string          `json:"apiVersions"`
	Patches                   []types.Patch     `json:"patches"`
	Components                []string          `json:"components"`
	IgnoreMissingComponents   bool              `json:"ignoreMissingComponents"`
}

// isBlank leaves out the switches that only qualify another field.
func (k *kustomizeSpec) isBlank() bool {
	if k == nil {
		return true
	}
	rest := *k
	rest.ForceCommonLabels, rest.ForceCommonAnnotations, rest.CommonAnnotationsEnvsubst = false, false, false
	rest.LabelWithoutSelector, rest.LabelIncludeTemplates = false, false
	return isBlank(rest)
}

func (s *applicationSource) renderKustomization() ([]*manifest.Object, error) {
	if kustomize.FileIn(s.folder) == "" {
		return nil, install.Refuse(finding.SourcePathMissing, s.locate("path"), "%s has no kustomization file", s.tree.Show(s.folder))
	}
	s.app.tools = append(s.app.tools, "kustomize")
	wanted, options := cmp.Or(s.Kustomize, &kustomizeSpec{}), s.app.settings.buildOptions
	if err := s.checkKustomizeVersion(wanted.Version); err != nil {
		return nil, err
	}
	env, cluster := s.app.env, *s.app.env.Cluster
	var err error
	if cluster.Target.KubeVersion, err = s.kubeVersion(wanted.KubeVersion, "kustomize.kubeVersion"); err != nil {
		return nil, err
	}
	if env.Cluster = &cluster; len(wanted.APIVersions) > 0 {
		cluster.Target.APIVersions = wanted.APIVersions
	}
	build := &kustomize.Build{
		Env: env, Owner: s.app.Identity(), Folder: s.folder, Tree: s.tree,
		Unrestricted: slices.Contains(options, types.LoadRestrictionsNone.String()), OnCharts: s.allowCharts,
	}
	var refused error
	build.Edit = func(k *types.Kustomization) { refused = cmp.Or(refused, s.editKustomization(k, wanted)) }
	objects, err := build.Run()
	if refused != nil && !limit.IsExceeded(err) {
		return nil, refused
	}
	return objects, err
}

func (s *applicationSource) checkKustomizeVersion(version string) error {
	settings := s.app.settings
	_, byPath := settings.data["kustomize.path."+version]
	_, byVersion := settings.data["kustomize.version."+version]
	switch {
	case version == "":
	case settings.known && !byPath && !byVersion:
		const format = "argocd-cm has no kustomize.path.%s, so Argo CD cannot build it with that version"
		return install.Refuse(finding.InstallerSpecInvalid, s.locate("kustomize.version"), format, version)
	default:
		s.app.addUnmodelled(s.field+".kustomize.version", "Kustomize "+version+" of "+s.app.Key.String(),
			"it is built here with the Kustomize that willrun has")
	}
	return nil
}

// allowCharts is asked before a kustomization's helmCharts are rendered.
func (s *applicationSource) allowCharts(at manifest.Source) error {
	switch settings := s.app.settings; {
	case slices.Contains(settings.buildOptions, "--enable-helm"):
	case settings.knowsBuildOptions:
		return install.Refuse(finding.KustomizeBuildFailed, at, "helmCharts needs --enable-helm in kustomize.buildOptions of argocd-cm")
	default:
		s.app.addUnmodelled(s.field, "whether Argo CD renders the helmCharts of "+s.app.Key.String(),
			"that needs --enable-helm in kustomize.buildOptions of argocd-cm, which is not known here")
	}
	return nil
}

// editKustomization makes the changes for which Argo CD runs `kustomize edit`, and fails where that does.
func (s *applicationSource) editKustomization(k *types.Kustomization, wanted *kustomizeSpec) error {
	k.NamePrefix, k.NameSuffix = cmp.Or(wanted.NamePrefix, k.NamePrefix), cmp.Or(wanted.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(wanted.Namespace, k.Namespace)
	k.Patches = append(k.Patches, wanted.Patches...)
	s.addComponents(k, wanted)
	annotations := wanted.CommonAnnotations
	if wanted.CommonAnnotationsEnvsubst {
		annotations = s.expandAll(annotations)
	}
	return cmp.Or(s.setImages(k, wanted.Images), s.setReplicas(k, wanted), s.addLabels(k, wanted),
		s.addPairs(&k.CommonAnnotations, annotations, "Annotations", wanted.ForceCommonAnnotations))
}

// setImages replaces the whole entry of an image. A part of the old one stays only where the new one has a star.
func (s *applicationSource) setImages(k *types.Kustomization, images []string) error {
	if len(images) == 0 {
		return nil
	}
	old, byName := map[string]types.Image{}, map[string]types.Image{}
	for _, image := range slices.Backward(k.Images) {
		old[image.Name], byName[image.Name] = image, image
	}
	for i, written := range images {
		image, valid := parseImage(s.expand(written))
		if !valid {
			const format = "the image %q changes nothing, which Kustomize refuses; write it as NAME:TAG or NAME=OTHER"
			return install.Refuse(finding.KustomizeBuildFailed, s.locate(install.Indexed("kustomize.images", i)), format, written)
		}
		keep := func(part *string, before string) {
			if *part == "*" {
				*part = before
			}
		}
		keep(&image.NewName, old[image.Name].NewName)
		keep(&image.NewTag, old[image.Name].NewTag)
		keep(&image.Digest, old[image.Name].Digest)
		byName[image.Name] = image
	}
	k.Images = slices.SortedFunc(maps.Values(byName), func(a, b types.Image) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

// parseImage reads [NAME=]IMAGE[:TAG][@DIGEST].
func parseImage(text string) (image types.Image, valid bool) {
	name, replacement, renames := strings.Cut(text, "=")
	if !renames {
		replacement = text
	}
	image.Name, image.Digest, _ = strings.Cut(replacement, "@")
	if colon := strings.LastIndex(image.Name, ":"); colon > strings.LastIndex(image.Name, "/") {
		image.Name, image.NewTag = image.Name[:colon], image.Name[colon+1:]
	}
	valid = image.Name != text && !strings.Contains(replacement, "=")
	if renames {
		image.Name, image.NewName = name, image.Name
	}
	return image, valid
}

func (s *applicationSource) setReplicas(k *types.Kustomization, wanted *kustomizeSpec) error {
	for i, replicas := range wanted.Replicas {
		count, err := strconv.ParseInt(replicas.Count.String(), 10, 64)
		if err != nil {
			at := s.locate(install.Indexed("kustomize.replicas", i))
			return install.Refuse(finding.InstallerSpecInvalid, at, "the count %q is not a whole number", replicas.Count.String())
		}
		k.Replicas = slices.DeleteFunc(k.Replicas, func(existing types.Replica) bool { return existing.Name == replicas.Name })
		k.Replicas = append(k.Replicas, types.Replica{Name: replicas.Name, Count: count})
	}
	return nil
}

//nolint:staticcheck // Kustomize's own command still writes the deprecated commonLabels.
func (s *applicationSource) addLabels(k *types.Kustomization, wanted *kustomizeSpec) error {
	var pairs *map[string]string
	switch {
	case len(wanted.CommonLabels) == 0:
		return nil
	case wanted.LabelWithoutSelector:
		isAlike := func(l types.Label) bool {
			return !l.IncludeSelectors && l.IncludeTemplates == wanted.LabelIncludeTemplates
		}
		if !slices.ContainsFunc(k.Labels, isAlike) {
			k.Labels = append(k.Labels, types.Label{IncludeTemplates: wanted.LabelIncludeTemplates})
		}
		pairs = &k.Labels[slices.IndexFunc(k.Labels, isAlike)].Pairs
	case wanted.LabelIncludeTemplates:
		at := s.locate("kustomize.labelIncludeTemplates")
		return install.Refuse(finding.KustomizeBuildFailed, at, "labelIncludeTemplates needs labelWithoutSelector: true")
	default:
		// It adds to commonLabels, which means the same as a last entry of labels, and makes Kustomize print a warning.
		k.Labels, k.CommonLabels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true}), nil
		pairs = &k.Labels[len(k.Labels)-1].Pairs
	}
	return s.addPairs(pairs, s.expandAll(wanted.CommonLabels), "Labels", wanted.ForceCommonLabels)
}

// addPairs adds Labels or Annotations. Without force, it refuses a key that is there, even with the same value.
func (s *applicationSource) addPairs(into *map[string]string, pairs map[string]string, what string, force bool) error {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if _, has := (*into)[key]; has && !force {
			const format = "common%s sets %s, which the kustomization sets too; remove one of them, or set forceCommon%[1]s: true"
			return install.Refuse(finding.KustomizeBuildFailed, s.locate("kustomize.common"+what), format, what, key)
		}
		value := pairs[key]
		if len(value) > 1 && strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`) {
			value = value[1 : len(value)-1]
		}
		*into = install.MergedStrings(*into, map[string]string{key: value})
	}
	return nil
}

// addComponents expands a pattern, and passes over a component that the kustomization has.
func (s *applicationSource) addComponents(k *types.Kustomization, wanted *kustomizeSpec) {
	for _, component := range wanted.Components {
		paths := []string{component}
		if _, err := os.Stat(filepath.Join(s.folder, component)); err != nil && wanted.IgnoreMissingComponents {
			continue
		} else if found, _ := filepath.Glob(filepath.Join(s.folder, component)); err != nil && len(found) > 0 {
			paths = found
			for i := range paths {
				paths[i], _ = filepath.Rel(s.folder, paths[i])
			}
		}
		for _, path := range paths {
			if !slices.Contains(k.Components, path) {
				k.Components = append(k.Components, path)
			}
		}
	}
}

func (s *applicationSource) expandAll(texts map[string]string) map[string]string {
	expanded := map[string]string{}
	for key, text := range texts {
		expanded[key] = s.expand(text)
	}
	return expanded
}
