package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/tidwall/gjson"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/helm"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/render/source"
)

type sourceSpec struct {
	RepoURL        string         `json:"repoURL"`
	Path           string         `json:"path"`
	Chart          string         `json:"chart"`
	TargetRevision string         `json:"targetRevision"`
	TagPrefix      string         `json:"tagPrefix"`
	Ref            string         `json:"ref"`
	Helm           *helmSpec      `json:"helm"`
	Kustomize      *kustomizeSpec `json:"kustomize"`
	Directory      *directorySpec `json:"directory"`
	Plugin         map[string]any `json:"plugin"`
}

// applicationSource is one of an Application's sources.
type applicationSource struct {
	sourceSpec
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

// locate finds a field of the source, such as helm.values, in the last file that sets it.
func (s *applicationSource) locate(path string) manifest.Source {
	keys := install.PathKeys(path)
	block := strings.Join(keys[:min(2, len(keys))], ".")
	for _, override := range slices.Backward(s.overrides) {
		if gjson.GetBytes(override.JSON, block).Exists() {
			return override.Locate(path)
		}
	}
	return s.app.Locate(s.field + "." + path)
}

func (s *applicationSource) render() ([]*manifest.Object, error) {
	none := []*manifest.Object{}
	switch {
	case s.RepoURL == "":
		return nil, s.app.Invalid(s.field, "%s has no repoURL", s.field)
	case s.Chart != "" && s.TargetRevision == "":
		return nil, s.app.Invalid(s.field, "%s names a chart, so it needs targetRevision", s.field)
	case s.Chart != "" && s.Plugin == nil:
		return s.renderRepositoryChart()
	case strings.HasPrefix(s.Path, "/"):
		const format = "Argo CD refuses the absolute path %s; write it from the repository's root, as .%[1]s"
		return nil, s.app.Invalid(s.field+".path", format, s.Path)
	case s.Path == "" && s.Ref != "":
		return none, nil
	case s.Path == "" && s.Chart == "":
		return nil, s.app.Invalid(s.field, "%s has neither path nor chart", s.field)
	}
	if s.Chart == "" {
		if err := s.open(); err != nil {
			return nil, err
		}
	}
	kinds := s.explicitKinds()
	switch {
	case len(kinds) > 1:
		return nil, s.app.Invalid(s.field, "%s has both %s, and may have one", s.field, strings.Join(kinds, " and "))
	case s.Plugin != nil:
		const why = "a config management plugin renders it, and willrun runs none"
		return nil, install.CannotCheck(finding.NotRendered, s.field+".plugin", why)
	case len(kinds) == 0:
		kinds = []string{s.discoveredKind()}
	}
	switch kinds[0] {
	case "helm":
		return s.renderFolderChart()
	case "kustomize":
		objects, err := s.renderKustomization()
		return append(none, objects...), err
	}
	objects, err := s.renderDirectory()
	return append(none, objects...), err
}

// discoveredKind goes by the last file of the folder that belongs to a tool. So a kustomization wins over a Chart.yaml.
func (s *applicationSource) discoveredKind() string {
	entries, _ := os.ReadDir(s.folder) // Reading it as a directory gives the error.
	for _, entry := range slices.Backward(entries) {
		switch {
		case entry.IsDir():
		case slices.Contains(konfig.RecognizedKustomizationFileNames(), entry.Name()):
			return "kustomize"
		case strings.HasSuffix(entry.Name(), helm.ChartFile):
			return "helm"
		}
	}
	return "directory"
}

// kubeVersion is what Argo CD tells Helm: the given version or else the cluster's, without a suffix such as -eks-1234.
func (s *applicationSource) kubeVersion(given, field string) (string, error) {
	written := cmp.Or(given, s.app.env.Cluster.Target.KubeVersion)
	parsed, err := version.ParseGeneric(written)
	if err == nil {
		return "v" + parsed.String(), nil
	} else if given == "" {
		return written, nil
	}
	return "", install.Refuse(finding.InstallerSpecInvalid, s.locate(field), "%s %q is no version; write it as 1.34.0", field, given)
}

// explicitKinds leaves out an empty directory or kustomize block, which Argo CD removes before it renders.
func (s *applicationSource) explicitKinds() []string {
	var kinds []string
	if isBlank(s.Helm) {
		s.Helm = nil
	} else {
		kinds = append(kinds, "helm")
	}
	if s.Kustomize.isBlank() {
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
	for name, field := range gjson.Parse(install.JSONOf(block)).Map() {
		unset := slices.Contains([]string{"null", "false", `""`, "[]", "{}"}, field.Raw)
		if !unset && (name != "jsonnet" || !isBlank(json.RawMessage(field.Raw))) {
			return false
		}
	}
	return true
}

// fetch returns the files of a Git repository or an OCI artifact.
func (s *applicationSource) fetch() (*source.Tree, error) {
	if strings.HasPrefix(s.RepoURL, "oci://") {
		return s.app.env.Files.FetchArtifact(source.ArtifactRef{URL: s.RepoURL, Version: s.TargetRevision})
	}
	revision := s.TargetRevision
	if _, err := semver.NewVersion(revision); err == nil {
		revision = s.TagPrefix + revision
	} else if s.TagPrefix != "" && s.app.env.Files.Fetcher.Overridden(s.RepoURL) == "" {
		const why = "willrun does not pick among the tags with a prefix; name the files with --source"
		return nil, install.CannotCheck(finding.SettingNotModelled, s.field+".tagPrefix", why)
	}
	return s.app.env.Files.GitTree(s.RepoURL, revision)
}

// open finds the source's folder, and applies the overrides that lie in it.
func (s *applicationSource) open() (err error) {
	if s.tree, err = s.fetch(); err != nil {
		return err
	}
	s.revision = s.tree.Revision
	if s.folder, err = install.FolderIn(s.tree, s.Path, s.locate("path")); err != nil {
		return err
	}
	// A chart's archive has a folder on top, which Argo CD strips.
	packed := filepath.Join(s.folder, filepath.Base(s.RepoURL))
	if strings.HasPrefix(s.RepoURL, "oci://") && install.IsFile(filepath.Join(packed, helm.ChartFile)) {
		s.folder = packed
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + s.app.instanceName() + ".yaml"} {
		if err := s.override(filepath.Join(s.folder, name)); err != nil {
			return err
		}
	}
	return nil
}

func (s *applicationSource) override(path string) error {
	if !install.IsFile(path) || !s.tree.Holds(path) {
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
		var patched sourceSpec
		if merged, err = jsonpatch.MergePatch([]byte(s.written), document.JSON); err == nil {
			err = utiljson.Unmarshal(merged, &patched)
		}
		s.written, s.overrides = string(merged), append(s.overrides, document)
		s.Helm, s.Kustomize, s.Directory, s.Plugin = patched.Helm, patched.Kustomize, patched.Directory, patched.Plugin
	}
	if err != nil {
		return install.Refuse(finding.ManifestUnreadable, document.Source, "%s is not a valid patch for the source", document.Source.File)
	}
	return nil
}

// expand replaces Argo CD's build variables. Any other becomes empty, and $$ is a dollar sign.
func (s *applicationSource) expand(text string) string {
	variables := map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   s.app.instanceName(),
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
