package helmfile_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/testenv/plantest"
)

// site uses each way of giving values, and a chart that prints them all.
const site = `
-- chart/Chart.yaml --
{apiVersion: v2, name: echo, version: 1.0.0}
-- chart/templates/values.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data: {values: {{ toJson .Values | quote }}}
-- environments.yaml --
environments:
  default: {values: [{size: 1, extra: {enabled: false}}]}
  prod: {values: [prod.yaml]}
-- prod.yaml --
{size: 30000000, extra: {enabled: true}}
-- helmfile.yaml.gotmpl --
bases: [environments.yaml]
---
helmfiles:
  - {path: team/helmfile.yaml.gotmpl, values: [{colour: red}]}
templates:
  usual:
    chart: ./chart
    namespace: shop
    missingFileHandler: Warn
    values: ["values/{{ "{{ .Release.Name }}" }}.yaml", values/all.yaml.gotmpl]
releases:
  - name: web
    inherit: [{template: usual}]
    needs: [queue]
    labels: {tier: front}
    values:
      - {inline: {{ .Values.size }}, both: inline, gone: null, args: [cleanup]}
    set:
      - {name: both, value: "a,b{c}"}
      - {name: number, value: 7}
      - {name: list, values: [1, two]}
      - {name: text, file: values/text.txt}
      - {name: 'dotted\.key', value: true}
    setString:
      - {name: number, value: 8}
    hooks: [{events: [postsync], command: "false"}]
  - {name: queue, inherit: [{template: usual}], needs: [shop/db]}
  - {name: db, inherit: [{template: usual}]}
  - {name: extra, inherit: [{template: usual}], condition: extra.enabled}
  - {name: old, inherit: [{template: usual}], installed: false}
-- values/web.yaml --
{both: file, gone: here, nested: {a: 1, b: [yes, "on", 1.50, 010]}}
-- values/all.yaml.gotmpl --
nested: {a: {{ .Values.size }}, release: {{ .Release.Name }}, environment: {{ .Environment.Name }}}
-- values/text.txt --
two
lines
-- team/helmfile.yaml.gotmpl --
environments: {default: {}, prod: {}}
---
releases:
  - {name: team, namespace: team, chart: ../chart, values: [{colour: {{ .Values.colour }}}, own.yaml]}
-- team/own.yaml --
own: true
`

func helmfile(t *testing.T, args ...string) []byte {
	t.Helper()
	for _, program := range []string{"helmfile", "helm"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("it needs %s on PATH", program)
		}
	}
	command := exec.CommandContext(t.Context(), "helmfile", append([]string{"--skip-deps"}, args...)...)
	command.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull, "HELMFILE_UPGRADE_NOTICE_DISABLED=true")
	var log strings.Builder
	command.Stderr = &log
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("helmfile: %v\n%s", err, &log)
	}
	return printed
}

func configMaps(objects []*manifest.Object) (described []string) {
	for _, object := range objects {
		if object.GVK.Kind == "ConfigMap" {
			described = append(described, object.Namespace+"/"+object.Name+" "+gjson.GetBytes(object.JSON, "data.values").Str)
		}
	}
	return described
}

func objectsOf(plan *render.Plan) (objects []*manifest.Object) {
	for _, step := range plan.Steps {
		objects = append(objects, step.Objects...)
	}
	return objects
}

func TestTheReleasesTheirOrderAndTheirValuesAreHelmfiles(t *testing.T) {
	for _, flags := range [][]string{nil, {"-e", "prod", "--state-values-set", "size=4"}, {"-e", "prod", "-l", "tier=front"}} {
		t.Run(strings.Join(flags, " "), func(t *testing.T) {
			plantest.Tree(t, site)
			printed, err := manifest.Reader{}.Parse("helmfile", helmfile(t, append(flags, "template", "--concurrency=1")...))
			if err != nil {
				t.Fatal(err)
			}
			want := configMaps(printed)
			got := configMaps(objectsOf(plantest.MustRender(t, append(flags, "helmfile.yaml.gotmpl")...)))
			if len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("willrun:\n%s\nhelmfile:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}

func TestALockFileChoosesTheVersion(t *testing.T) {
	plantest.Tree(t, `
-- helmfile.yaml --
repositories: [{name: ours, url: "https://charts.invalid"}]
releases: [{name: web, chart: ours/web, version: ^1.0.0}]
-- helmfile.lock --
version: 1.0.0
dependencies: [{name: web, repository: "https://charts.invalid", version: 1.2.3}]
`)
	helmfile(t, "list", "--skip-charts")
	plantest.WantGap(t, plantest.MustRender(t, "helmfile.yaml", "--offline"), "chart web 1.2.3")
}

func TestAReleaseThatIsNotToBeInstalledIsUninstalledFirst(t *testing.T) {
	plantest.Tree(t, site)
	helmfile(t, "list", "--skip-charts")
	target := plantest.Target()
	target.Installed = func(release install.Release) bool { return release.Name == "old" }
	var order []string
	for _, step := range plantest.MustRenderOn(t, target, "helmfile.yaml.gotmpl").Steps {
		if step.Prune != nil || step.Release != nil {
			order = append(order, step.Application)
		}
	}
	if got := strings.Join(order, " "); !regexp.MustCompile(`shop/old .*shop/db`).MatchString(got) {
		t.Error(got)
	}
}

func TestNoHookRunsHoweverTheFileIsSaved(t *testing.T) {
	const text = "releases:\n  - name: web\n    chart: ./chart\n    hooks:\n      - events:\n          - prepare\n" +
		"        command: \"false\"\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
	for _, saved := range []string{strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), utf16} {
		plantest.Tree(t, site)
		helmfile(t, "list", "--skip-charts")
		if err := os.WriteFile("saved.yaml", []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		// The hook would fail the render.
		plantest.Planned(t, plantest.MustRender(t, "saved.yaml"), "ConfigMap/web")
	}
}
