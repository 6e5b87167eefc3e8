package argocd

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/testenv/controlplane"
	"github.com/willrun/willrun/internal/testenv/installers"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

var (
	foldersFlag = flag.String("folders", "", "a repository: each of its folders is rendered as an Application")
	rendersFlag = flag.Int("renders", 12, "how many generated sources are rendered")
)

const repository = "https://git.example.com/config.git"

var target = install.Target{KubeVersion: "v1.34.3-eks-1234", APIVersions: []string{"v1", "apps/v1", "apps/v1/Deployment"}}

// rendered holds objects by kind, namespace and name. It is nil if the render fails.
type rendered map[string]any

// add leaves out hooks, which a sync renames or passes over, and the kinds that it never sees.
func (r rendered) add(t *testing.T, object *manifest.Object) {
	isHook := object.Annotation("helm.sh/hook")+object.Annotation(hookAnnotation) != ""
	if isHook || object.GVK.Kind == "Lease" || object.GVK.Kind == "Event" {
		return
	}
	var content any
	if err := json.Unmarshal(object.JSON, &content); err != nil {
		t.Fatal(err)
	}
	r[install.KeyOf(object, "shop").String()] = content
}

// byArgoCD renders a copy of the repository, since Argo CD edits kustomizations in place.
func byArgoCD(t *testing.T, root string, application []byte) (objects rendered, failure string) {
	program, err := controlplane.Tool("argocd/argocd")
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	copied := filepath.Join(home, "repository")
	if err := os.CopyFS(copied, os.DirFS(root)); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(copied) }()
	command := exec.Command(program, "generate", copied, "--kube-version", target.KubeVersion,
		"--api-versions", strings.Join(target.APIVersions, ","))
	var stderr bytes.Buffer
	command.Env = []string{"PATH=" + controlplane.ArgoCDPath(t), "HOME=" + home, "ARGOCD_PLUGINSOCKFILEPATH=" + t.TempDir()}
	command.Stdin, command.Stderr = bytes.NewReader(application), &stderr
	output, err := command.Output()
	if err != nil {
		return nil, stderr.String()
	}
	objects = rendered{}
	for line := range bytes.Lines(output) {
		object, err := manifest.Document{JSON: line}.Object()
		if err != nil {
			return nil, err.Error() // The sync fails on an object with no apiVersion.
		}
		if objects.add(t, object); object.Name == "" && object.Annotation(hookAnnotation) == "" {
			return nil, "the sync fails on an object with no name"
		}
	}
	return objects, ""
}

func byWillrun(t *testing.T, root string, application []byte) (objects rendered, failure string, complete bool) {
	input := filepath.Join(t.TempDir(), "application.json")
	if err := os.WriteFile(input, application, 0o600); err != nil {
		t.Fatal(err)
	}
	plan, err := render.Render(t.Context(), []string{input}, render.Options{Offline: true,
		Sources: []string{repository + "=" + root}}, target)
	if err != nil {
		return nil, err.Error(), true
	}
	const own = "Application argocd/app"
	for _, found := range plan.Findings {
		if found.IsError() && found.Stage == finding.Render && found.Application == own {
			return nil, found.Message, true
		}
	}
	objects = rendered{}
	for _, step := range plan.Steps {
		for _, object := range slices.Concat(step.Objects, step.Unserved) {
			if step.Application == own {
				objects.add(t, object)
			}
		}
	}
	return objects, "", !slices.ContainsFunc(plan.Gaps, func(gap finding.Gap) bool { return gap.Blocking && gap.Application == own })
}

// compareRenders returns the outcome, for the counts.
func compareRenders(t *testing.T, root, source string) string {
	application, _ := installers.Parse(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app, namespace: argocd},
		spec: {project: default, destination: {name: in-cluster, namespace: shop}, source: {repoURL: '%s', %s}}}`, repository,
		source).MarshalJSON()
	got, gotFailure, complete := byWillrun(t, root, application)
	if !complete {
		return "are a gap"
	}
	want, wantFailure := byArgoCD(t, root, application)
	switch {
	case want == nil && got == nil:
		return "fail in both"
	case want == nil || got == nil:
		t.Errorf("%s\nArgo CD: %s\nwillrun: %s", source, wantFailure, gotFailure)
		return "differ"
	}
	if !cmp.Equal(want, got) {
		// A chart may make up passwords and certificates.
		again, _ := byArgoCD(t, root, application)
		for name := range want {
			if got[name] != nil && !cmp.Equal(want[name], again[name]) {
				got[name] = want[name]
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: -Argo CD +willrun\n%s", source, diff)
		return "differ"
	}
	return "are the same"
}

const generatedRepository = `
-- base/kustomization.yaml --
resources: [web.yaml]
commonLabels: {team: a}
labels: [{pairs: {tier: front}}]
commonAnnotations: {owner: a}
images: [{name: web, newName: mirror/web, newTag: "2"}, {name: helper, digest: "sha256:1234"}]
replicas: [{name: web, count: 2}]
components: [../one]
-- base/Chart.yaml --
{apiVersion: v2, name: base, version: 1.0.0}
-- base/web.yaml --
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: 'web:1'}, {name: b, image: 'helper:1'}]}}}}
-- one/kustomization.yaml --
{kind: Component, apiVersion: kustomize.config.k8s.io/v1alpha1, configMapGenerator: [{name: one, literals: [a=b]}]}
-- other/kustomization.yaml --
{kind: Component, apiVersion: kustomize.config.k8s.io/v1alpha1, configMapGenerator: [{name: other, literals: [a=b]}]}
-- chart/Chart.yaml --
{apiVersion: v2, name: chart, version: 1.0.0}
-- chart/values.yaml --
{a: own, b: {c: own}}
-- chart/more.yaml --
{a: more, b: {d: more}}
-- chart/templates/echo.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {values: {{ toJson .Values | quote }},
  namespace: {{ .Release.Namespace }}, version: {{ .Capabilities.KubeVersion.Version }},
  has: "{{ .Capabilities.APIVersions.Has "a/v1" }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}" } }
-- plain/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
-- plain/values.yaml --
replicas: 3
-- plain/deep/b.json --
{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}]}
-- plain/bad/fragment.yml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
---
replicas: 3
-- plain/bad/kind.yaml --
kind: DaemonSet
-- plain/bad/package.json --
{"name": "a"}
`

// settingsByTool has the choices for each field.
var settingsByTool = []struct {
	path, tool string
	fields     [][]string
}{
	{"base", "kustomize", [][]string{
		{"namePrefix: a-", "nameSuffix: -z"}, {"namespace: other"},
		{"images: ['web:3']", "images: ['web=*:3']", "images: ['web=other']", "images: ['web=other:*', 'helper:2']", "images: [web]",
			"images: ['web@sha256:5678']", "images: ['mirror/web:$ARGOCD_APP_NAME']"},
		{"replicas: [{name: web, count: '3'}]", "replicas: [{name: absent, count: 1}]", "replicas: [{name: web, count: x}]"},
		{"commonLabels: {team: b}", "commonLabels: {tier: back}", "commonLabels: {app: $ARGOCD_APP_NAME}"},
		{"forceCommonLabels: true"}, {"labelWithoutSelector: true", "labelWithoutSelector: true, labelIncludeTemplates: true"},
		{"commonAnnotations: {owner: a}", `commonAnnotations: {note: '"$ARGOCD_APP_NAME"'}`}, {"forceCommonAnnotations: true"},
		{"commonAnnotationsEnvsubst: true"}, {"components: [../one]", "components: ['../o*']", "components: [../absent, ../other]"},
		{"ignoreMissingComponents: true"},
		{`patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}]`},
	}},
	{"chart", "helm", [][]string{
		{"releaseName: other"}, {"namespace: other"}, {"kubeVersion: '1.30'", "kubeVersion: v1.29.1+k3s1", "kubeVersion: new"},
		{"apiVersions: [a/v1]"}, {"valueFiles: [more.yaml]", "valueFiles: [absent.yaml, /chart/more.yaml]", "valueFiles: ['*e.yaml']"},
		{"ignoreMissingValueFiles: true"}, {"values: 'b: null'", "values: 'a: 010'"}, {"valuesObject: {b: {e: 20000000}}"},
		{"parameters: [{name: a, value: 'x,y'}]", "parameters: [{name: b.c, value: '1', forceString: true}]",
			"parameters: [{name: 'l[1]', value: '{a,b}'}]", "parameters: [{name: a, value: 'null'}]"},
		{"fileParameters: [{name: f, path: more.yaml}]"}, {"version: v3", "version: v3", "version: v2"},
	}},
	{"plain", "directory", [][]string{
		{"recurse: true"}, {"recurse: true"}, {"exclude: 'bad/*'", "exclude: '*.{yml,json}'", "exclude: '{*.yaml,*.yml}'"},
		{"include: '*.json'", "include: '{a.yaml,deep/*}'", "include: '*.yml'"},
	}},
}

func generatedSource(seed int) string {
	random := rand.New(rand.NewPCG(uint64(seed), 16))
	tool := settingsByTool[[]int{0, 1, 0, 2}[seed%4]]
	var fields []string
	for _, choices := range tool.fields {
		if choice := choices[random.IntN(len(choices))]; random.IntN(3) == 0 && !slices.Contains(fields, choice) {
			fields = append(fields, choice)
		}
	}
	return fmt.Sprintf("path: %s, %s: {%s}", tool.path, tool.tool, strings.Join(fields, ", "))
}

// TestArgoCDRender compares the objects of a source with those that the repo server's own code gives.
func TestArgoCDRender(t *testing.T) {
	if whySkipped != "" {
		t.Skip(whySkipped)
	}
	root, counts := *foldersFlag, map[string]int{}
	if root == "" {
		root = t.TempDir()
		rendertest.Write(t, root, generatedRepository)
		for seed := range *rendersFlag {
			counts[compareRenders(t, root, generatedSource(seed))]++
		}
		t.Log(counts)
		return
	}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if manifests, _ := filepath.Glob(filepath.Join(root, path, "*.[yj][ams]*")); len(manifests) > 0 {
			counts[compareRenders(t, root, fmt.Sprintf("path: %q", path))]++
		}
		if install.IsFile(filepath.Join(root, path, "Chart.yaml")) {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(counts)
}
