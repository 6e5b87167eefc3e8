package render

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"helm.sh/helm/v4/pkg/strvals"

	"github.com/willrun/willrun/internal/testenv/mangle"
)

func TestAnEscapedParameterReachesTheChartWhole(t *testing.T) {
	mangle.Each(t, 2000, []string{`[{"key": "a", "operator": "Exists"}, {"key": "b"}]`, `a,b=c,,d`, `a\,b,c`, `{a,b}`}, func(value string) error {
		escaped := escapeCommas(value)
		if again := escapeCommas(escaped); again != escaped {
			return fmt.Errorf("%q is escaped again, to %q", escaped, again)
		}
		// Helm reads a list in braces, takes any other backslash away, and replaces what is no UTF-8.
		plain := strings.ReplaceAll(value, `\,`, ",")
		if strings.HasPrefix(value, "{") || strings.Contains(plain, `\`) || !utf8.ValidString(plain) {
			return nil
		}
		if parsed, err := strvals.ParseString("key=" + escaped); err != nil || parsed["key"] != plain || len(parsed) != 1 {
			return fmt.Errorf("the chart gets %q (%w)", parsed, err)
		}
		return nil
	})
}

func TestDamagedInstallersAreRenderedOrRefusedByName(t *testing.T) {
	tree(t, echoChart, "-- plain/a.yaml --\n"+configMap("a")+"data: {a: '${colour:=grey}'}\n",
		"-- base/kustomization.yaml --\nresources: [a.yaml]\n-- base/a.yaml --\n"+configMap("a"), "-- teams/a/team.json --\n{\"team\": \"a\"}")
	const patches = `patches: [{target: {kind: ConfigMap}, patch: '[{"op": "add", "path": "/data", "value": {}}]'}]`
	generators := `- matrix: {generators: [{list: {elements: [{colour: red}]}}, {git: {repoURL: "` + configURL + `", files: [{path: "teams/*/team.json"}]}}]}
- merge: {mergeKeys: [team], generators: [{list: {elements: [{team: b, colour: blue}]}}, {clusters: {values: {team: c}}}]}`
	mangle.Each(t, 400, []string{
		applicationText("demo", fromCharts+`  helm: {releaseName: a, values: "colour: red", valuesObject: {a: [1]}, valueFiles: [values.yaml], parameters: [{name: "a[0].b", value: "x,$ARGOCD_APP_NAME", forceString: true}]}`),
		applicationText("demo", fromConfig+"base\n  kustomize: {namePrefix: a-, images: ['a=b:1'], replicas: [], commonLabels: {a: b}, "+patches+"}"),
		applicationText("demo", fromConfig+"plain\n  directory: {recurse: true, include: '{*.yaml,*.json}'}\nsyncPolicy: {syncOptions: [CreateNamespace=true]}"),
		strings.TrimPrefix(applicationSet(generators, "{{ .team }}", "{{ .colour | upper }}", "  goTemplate: true\n"), "-- set.yaml --\n"),
		helmRelease("web", "values: {colour: red}\nvaluesFrom: [{kind: ConfigMap, name: more, valuesKey: a, targetPath: 'a.b[0]'}]\npostRenderers: [{kustomize: {"+patches+"}}]") +
			"---\n" + configMap("more") + "  namespace: flux-system\ndata: {a: b}\n",
		fluxKustomization("apps", "./plain", "targetNamespace: shop\ndependsOn: [{name: a}]\npostBuild: {substitute: {colour: red}}\n") +
			fluxObject("source.toolkit", "GitRepository", "flux-system", "url: "+configURL+"\nref: {branch: main}\nignore: '*.md'"),
	}, func(text string) error {
		if err := os.WriteFile("in.yaml", []byte(text), 0o600); err != nil {
			return err
		}
		// An object that is bound for another cluster is the command's mistake, and has no line.
		if _, err := renderOn(t, fluxTarget(t, ""), "", localSources("in.yaml")...); err != nil && !strings.Contains(err.Error(), "in.yaml") && !strings.Contains(err.Error(), "--destination") {
			return fmt.Errorf("the error does not name the file: %w", err)
		}
		return nil
	})
}

func TestDamagedValuesAreRenderedOrRefusedByName(t *testing.T) {
	tree(t, echoChart)
	mangle.Each(t, 150, []string{"colour: &c red\na: {b: [1, {c: *c}], d: null}\n---\n<<: {e: 'on'}\ncolour: {}\n", `{"a": {"b": 1.5}} {"a": {"c": "[1]"}}`}, func(text string) error {
		if err := os.WriteFile("own.yaml", []byte(text), 0o600); err != nil {
			return err
		}
		if _, err := renderOn(t, testTarget(), "", "echo", "-f", "own.yaml"); err != nil && !strings.HasPrefix(err.Error(), "own.yaml") {
			return fmt.Errorf("the error does not name the file: %w", err)
		}
		return nil
	})
}
