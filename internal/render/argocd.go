package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/tidwall/gjson"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/source"
)

// The Argo CD files follow its reposerver/repository and gitops-engine/pkg/sync, at 3.5. Its module cannot be
// imported without replace lines.

type applicationSpec struct {
	Project     string       `json:"project"`
	Source      *argoSource  `json:"source"`
	Sources     []argoSource `json:"sources"`
	Destination struct {
		Server    string `json:"server"`
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"destination"`
	SyncPolicy struct {
		SyncOptions              []string       `json:"syncOptions"`
		ManagedNamespaceMetadata commonMetadata `json:"managedNamespaceMetadata"`
	} `json:"syncPolicy"`
	SourceHydrator *struct {
		DrySource argoSource `json:"drySource"`
	} `json:"sourceHydrator"`
}

type commonMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

type argoSource struct {
	RepoURL        string         `json:"repoURL"`
	Path           string         `json:"path"`
	Chart          string         `json:"chart"`
	TargetRevision string         `json:"targetRevision"`
	Ref            string         `json:"ref"`
	Helm           *argoHelm      `json:"helm"`
	Kustomize      *argoKustomize `json:"kustomize"`
	Directory      *argoDirectory `json:"directory"`
	Plugin         map[string]any `json:"plugin"`
}

// application is an Application while it is rendered.
type application struct {
	*renderer
	*installer
	spec    applicationSpec
	sources []*applicationSource
}

// applicationSource is one of an Application's sources.
type applicationSource struct {
	argoSource
	app *application
	// field is where it stands in the Application, and written its JSON there.
	field, written string
	// overrides are the .argocd-source files that were laid over it.
	overrides []manifest.Document
	// tree is nil for a chart from a repository. folder is the source's path on disk.
	tree     *source.Tree
	folder   string
	revision string
}

func (r *renderer) syncApplication(one *installer) error {
	app := &application{renderer: r, installer: one}
	if err := one.decodeSpec(&app.spec); err != nil {
		return err
	}
	add := func(spec argoSource, field, path string) {
		app.sources = append(app.sources, &applicationSource{argoSource: spec, app: app, field: field, written: gjson.GetBytes(one.JSON, path).Raw})
	}
	for i, spec := range app.spec.Sources {
		add(spec, fmt.Sprintf("spec.sources[%d]", i), fmt.Sprintf("spec.sources.%d", i))
	}
	switch {
	case len(app.sources) > 0:
	case app.spec.Source != nil:
		add(*app.spec.Source, "spec.source", "spec.source")
	case app.spec.SourceHydrator != nil:
		add(app.spec.SourceHydrator.DrySource, "spec.sourceHydrator.drySource", "spec.sourceHydrator.drySource")
	default:
		return one.invalid("spec", "it has neither source nor sources")
	}
	if destination := app.spec.Destination; (destination.Server == "") == (destination.Name == "") {
		return one.invalid("spec.destination", "its destination must have either server or name")
	}
	app.warnOfStrayOptions()
	return app.syncToDestination()
}

// manifests renders every source. Of two objects with one identity, the later counts. It returns nil, with no error,
// if a chart has been reported already.
func (app *application) manifests() ([]*manifest.Object, error) {
	objects, positions := []*manifest.Object{}, map[objectKey]int{}
	for _, one := range app.sources {
		rendered, err := one.render()
		if err != nil || rendered == nil {
			return nil, err
		}
		for _, object := range rendered {
			key := keyOf(object, app.spec.Destination.Namespace)
			if position, repeated := positions[key]; repeated && key.name != "" {
				objects[position] = object
				continue
			}
			positions[key] = len(objects)
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// locate finds a field of the source, such as helm.values, in the last file that sets it.
func (s *applicationSource) locate(path string) manifest.Source {
	keys := pathKeys(path)
	block := strings.Join(keys[:min(2, len(keys))], ".")
	for _, override := range slices.Backward(s.overrides) {
		if gjson.GetBytes(override.JSON, block).Exists() {
			return override.Locate(path)
		}
	}
	return s.app.locate(s.field + "." + path)
}

func (s *applicationSource) render() ([]*manifest.Object, error) {
	none := []*manifest.Object{}
	switch {
	case s.RepoURL == "":
		return nil, s.app.invalid(s.field, "%s has no repoURL", s.field)
	case s.Chart != "" && s.TargetRevision == "":
		return nil, s.app.invalid(s.field, "%s names a chart, so it needs targetRevision", s.field)
	case s.Chart != "" && s.Plugin == nil:
		return s.renderRepositoryChart()
	case strings.HasPrefix(s.Path, "/"):
		return nil, s.app.invalid(s.field+".path", "Argo CD refuses the absolute path %s; write it from the repository's root, as .%[1]s", s.Path)
	case s.Path == "" && s.Ref != "":
		return none, nil
	case s.Path == "" && s.Chart == "" && len(s.app.sources) == 1:
		return nil, s.app.invalid(s.field, "%s has neither path nor chart", s.field)
	}
	if s.Chart == "" {
		if err := s.open(); err != nil {
			return nil, err
		}
	}
	kinds := s.explicitKinds()
	switch {
	case len(kinds) > 1:
		return nil, s.app.invalid(s.field, "%s has both %s, and may have one", s.field, strings.Join(kinds, " and "))
	case s.Plugin != nil:
		return nil, cannotCheck(s.field+".plugin", "a config management plugin renders it, and willrun runs none")
	case s.Helm != nil || len(kinds) == 0 && isFile(filepath.Join(s.folder, chartFile)):
		return s.renderFolderChart()
	case s.Kustomize != nil || len(kinds) == 0 && kustomizationIn(s.folder) != "":
		objects, err := s.renderKustomization()
		return append(none, objects...), err
	}
	objects, err := s.renderDirectory()
	return append(none, objects...), err
}

// explicitKinds leaves out an empty directory or kustomize block, which Argo CD removes before it renders.
func (s *applicationSource) explicitKinds() []string {
	var kinds []string
	if isBlank(s.Helm) {
		s.Helm = nil
	} else {
		kinds = append(kinds, "helm")
	}
	if isBlank(s.Kustomize) {
		s.Kustomize = nil
	} else {
		kinds = append(kinds, "kustomize")
	}
	if !isBlank(s.Directory) {
		kinds = append(kinds, "directory")
	}
	if s.Plugin != nil {
		kinds = append(kinds, "plugin")
	}
	return kinds
}

// isBlank reports whether a block sets none of its fields.
func isBlank(block any) bool {
	for name, field := range gjson.Parse(jsonOf(block)).Map() {
		unset := slices.Contains([]string{"null", "false", `""`, "[]", "{}"}, field.Raw)
		if !unset && (name != "jsonnet" || !isBlank(json.RawMessage(field.Raw))) {
			return false
		}
	}
	return true
}

// fetch returns the files of a Git repository or an OCI artifact.
func (s *applicationSource) fetch() (tree *source.Tree, err error) {
	r := s.app.renderer
	if !strings.HasPrefix(s.RepoURL, "oci://") {
		return r.gitTree(s.RepoURL, s.TargetRevision)
	}
	if tree, err = r.fetcher.Artifact(r.ctx, source.ArtifactRef{URL: s.RepoURL, Version: s.TargetRevision}); err != nil {
		return nil, cannotCheck("artifact "+source.Redact(s.RepoURL), "%v", err)
	}
	return tree, nil
}

func (r *renderer) gitTree(url, revision string) (*source.Tree, error) {
	if r.survey != nil {
		// The files of the working tree belong to the installer that deploys them, whichever revision it is at.
		if tree := r.fetcher.WorkingTree(r.ctx, url); tree != nil {
			return tree, nil
		}
	}
	tree, err := r.fetcher.Git(r.ctx, url, revision)
	if err != nil {
		return nil, cannotCheck("repository "+source.Redact(url), "%v", err)
	}
	return tree, nil
}

// open finds the source's folder, and applies the overrides that lie in it.
func (s *applicationSource) open() (err error) {
	if s.tree, err = s.fetch(); err != nil {
		return err
	}
	s.revision = s.tree.Revision
	if s.folder, err = folderIn(s.tree, s.Path, s.locate("path")); err != nil {
		return err
	}
	// A chart's archive has a folder on top, which Argo CD strips.
	if packed := filepath.Join(s.folder, filepath.Base(s.RepoURL)); strings.HasPrefix(s.RepoURL, "oci://") && isFile(filepath.Join(packed, chartFile)) {
		s.folder = packed
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + s.app.Name + ".yaml"} {
		if err := s.override(filepath.Join(s.folder, name)); err != nil {
			return err
		}
	}
	return nil
}

func folderIn(tree *source.Tree, path string, at manifest.Source) (string, error) {
	folder, err := tree.Path(path)
	if err != nil {
		return "", refuse(finding.SourcePathMissing, at, "%v", err)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", refuse(finding.SourcePathMissing, at, "there is no folder %s", tree.Show(folder))
	}
	return folder, nil
}

func (s *applicationSource) override(path string) error {
	if !isFile(path) || !s.tree.Holds(path) {
		return nil
	}
	text, err := manifest.ReadBytes(path)
	if err == nil {
		err = manifest.CheckAliases(s.tree.Show(path), text)
	}
	if limit.IsExceeded(err) {
		return err
	}
	document := manifest.Written(text, manifest.Source{File: s.tree.Show(path), Line: 1})
	if err == nil {
		document.JSON, err = yaml.YAMLToJSON(text)
	}
	var merged []byte
	if err == nil && string(document.JSON) != "null" {
		var patched argoSource
		if merged, err = jsonpatch.MergePatch([]byte(s.written), document.JSON); err == nil {
			err = utiljson.Unmarshal(merged, &patched)
		}
		s.written, s.overrides = string(merged), append(s.overrides, document)
		s.Helm, s.Kustomize, s.Directory, s.Plugin = patched.Helm, patched.Kustomize, patched.Directory, patched.Plugin
	}
	if err != nil {
		return refuse(finding.ManifestUnreadable, document.Source, "%s is not a valid patch for the source", document.Source.File)
	}
	return nil
}

// expand replaces Argo CD's build variables. Any other becomes empty, and $$ is a dollar sign.
func (s *applicationSource) expand(text string) string {
	variables := map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   s.app.Name,
		"ARGOCD_APP_NAMESPACE":              s.app.spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           cmp.Or(s.app.spec.Project, "default"),
		"ARGOCD_APP_REVISION":               s.revision,
		"ARGOCD_APP_REVISION_SHORT":         fmt.Sprintf("%.7s", s.revision),
		"ARGOCD_APP_REVISION_SHORT_8":       fmt.Sprintf("%.8s", s.revision),
		"ARGOCD_APP_SOURCE_REPO_URL":        source.Redact(s.RepoURL),
		"ARGOCD_APP_SOURCE_PATH":            s.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
	}
	return os.Expand(text, func(name string) string { return variables[name] })
}
