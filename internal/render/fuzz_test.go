package render_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/testenv/mangle"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

func TestDamagedInstallersAreRenderedOrRefusedByName(t *testing.T) {
	Tree(t, EchoChart, "-- plain/a.yaml --\n"+ConfigMap("a")+"data: {a: '${colour:=grey}'}\n",
		"-- base/kustomization.yaml --\nresources: [a.yaml]\n-- base/a.yaml --\n"+ConfigMap("a"),
		"-- teams/a/team.json --\n{\"team\": \"a\"}")
	const patches = `patches: [{target: {kind: ConfigMap}, patch: '[{"op": "add", "path": "/data", "value": {}}]'}]`
	generators := `- matrix: {generators: [{list: {elements: [{colour: red}]}}, ` +
		`{git: {repoURL: "` + ConfigURL + `", files: [{path: "teams/*/team.json"}]}}]}
- merge: {mergeKeys: [team], generators: [{list: {elements: [{team: b, colour: blue}]}}, {clusters: {values: {team: c}}}]}`
	mangle.Each(t, 400, []string{
		ApplicationText("demo", FromCharts+`  helm: {releaseName: a, values: "colour: red", valuesObject: {a: [1]},`+
			` valueFiles: [values.yaml], parameters: [{name: "a[0].b", value: "x,$ARGOCD_APP_NAME", forceString: true}]}`),
		ApplicationText("demo", FromConfig+"base\n  kustomize: {namePrefix: a-, images: ['a=b:1'], replicas: [], commonLabels: {a: b}, "+
			patches+"}"),
		ApplicationText("demo", FromConfig+
			"plain\n  directory: {recurse: true, include: '{*.yaml,*.json}'}\nsyncPolicy: {syncOptions: [CreateNamespace=true]}"),
		strings.TrimPrefix(ApplicationSet(generators, "{{ .team }}", "{{ .colour | upper }}", "  goTemplate: true\n"), "-- set.yaml --\n"),
		HelmRelease("web", "values: {colour: red}\nvaluesFrom: [{kind: ConfigMap, name: more, valuesKey: a, targetPath: 'a.b[0]'}]\n"+
			"postRenderers: [{kustomize: {"+patches+"}}]") +
			"---\n" + ConfigMap("more") + "  namespace: flux-system\ndata: {a: b}\n",
		FluxKustomization("apps", "./plain", "targetNamespace: shop\ndependsOn: [{name: a}]\npostBuild: {substitute: {colour: red}}\n") +
			FluxObject("source.toolkit", "GitRepository", "flux-system", "url: "+ConfigURL+"\nref: {branch: main}\nignore: '*.md'"),
	}, func(text string) error {
		if err := os.WriteFile("in.yaml", []byte(text), 0o600); err != nil {
			return err
		}
		// An object that is bound for another cluster is the command's mistake, and has no line.
		if _, err := RenderOn(t, FluxTarget(t, ""), "", LocalSources("in.yaml")...); err != nil &&
			!strings.Contains(err.Error(), "in.yaml") && !strings.Contains(err.Error(), "--destination") {
			return fmt.Errorf("the error does not name the file: %w", err)
		}
		return nil
	})
}

func TestDamagedValuesAreRenderedOrRefusedByName(t *testing.T) {
	Tree(t, EchoChart)
	mangle.Each(t, 150, []string{"colour: &c red\na: {b: [1, {c: *c}], d: null}\n---\n<<: {e: 'on'}\ncolour: {}\n",
		`{"a": {"b": 1.5}} {"a": {"c": "[1]"}}`}, func(text string) error {
		if err := os.WriteFile("own.yaml", []byte(text), 0o600); err != nil {
			return err
		}
		if _, err := RenderOn(t, Target(), "", "echo", "-f", "own.yaml"); err != nil && !strings.HasPrefix(err.Error(), "own.yaml") {
			return fmt.Errorf("the error does not name the file: %w", err)
		}
		return nil
	})
}
