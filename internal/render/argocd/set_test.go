package argocd_test

import (
	"slices"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render/install"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

const generatorInputs = `
-- envs/dev/config.json --
{"env": {"size": 1}}
-- envs/Prod_EU/config.json --
[{"env": {"size": 9}}]
-- envs/old/deep/config.json --
{"env": {"size": 0}}
-- envs/.hidden/a --
-- secrets.yaml --
apiVersion: v1
kind: Secret
metadata: {name: east, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster, tier: gold}}
stringData: {name: East_1, server: "https://east.example.com"}
`

func TestGenerators(t *testing.T) {
	const git, goTemplate = "repoURL: '" + ConfigURL + "', revision: HEAD", "goTemplate: true\ngoTemplateOptions: [missingkey=error]\n"
	const list = "{list: {elements: [{name: a, c: red}, {name: b, c: blue}]}}"
	for title, test := range map[string]struct {
		generators, name, colour, more string
		want                           map[string]string
	}{
		"list": {"- list: {elements: [{name: a, values: {c: red}}], elementsYaml: '[{name: b}]'}", "{{name}}", "{{ values.c }}", "",
			map[string]string{"a": "red", "b": "{{ values.c }}"}},
		"selector": {"- list: {elements: [{name: a, url: 'https://a'}, {name: b}]}\n  selector: {matchLabels: {url: 'https://a'}}",
			"{{name}}", "", "",
			map[string]string{"a": ""}},
		"directories": {"- git: {" + git + ", directories: [{path: envs/old, exclude: true}, {path: envs/*}]}",
			"{{path.basenameNormalized}}", "{{path[0]}} {{path}}", "",
			map[string]string{"dev": "envs envs/dev", "prod-eu": "envs envs/Prod_EU"}},
		"files": {"- git: {" + git + ", files: [{path: 'envs/*/config.json'}], values: {v: 'size {{env.size}}'}}",
			"{{path.basenameNormalized}}", "{{values.v}}", "",
			map[string]string{"dev": "size 1", "prod-eu": "size 9", "deep": "size 0"}},
		"files in Go": {"- git: {" + git + ", pathParamPrefix: p, files: [{path: 'envs/**/config.json'}, {path: envs/old, exclude: true}]}",
			"{{ .p.path.basename | slugify 4 }}", "{{ .env.size }} {{ index .p.path.segments 0 }}", goTemplate,
			map[string]string{"dev": "1 envs", "prod": "9 envs"}},
		"clusters": {"- clusters: {}", "{{nameNormalized}}", "{{server}}", "",
			map[string]string{"east-1": "https://east.example.com", "in-cluster": "https://kubernetes.default.svc"}},
		"chosen clusters": {"- clusters: {selector: {matchExpressions: [{key: tier, operator: Exists}]}}", "{{.nameNormalized}}",
			"{{.metadata.labels.tier}}", goTemplate,
			map[string]string{"east-1": "gold"}},
		"matrix": {"- matrix:\n    generators:\n    - list: {elements: [{dir: dev}]}\n    - git: {" + git +
			", files: [{path: 'envs/{{.dir}}/*'}], values: {a: '{{.dir}}', b: '{{.env.size}}'}}",
			"{{.dir}}", "{{.values.a}} {{.values.b}}", goTemplate, map[string]string{"dev": "dev 1"}},
		"merge": {"- merge: {mergeKeys: [name], generators: [" + list + ", {list: {elements: [{name: b, c: green}, {name: z}]}}]}",
			"{{name}}", "{{c}}", "",
			map[string]string{"a": "red", "b": "green"}},
		"own template": {"- list: {elements: [{name: a}], template: {metadata: {name: 'own-{{name}}'}, spec: {source: {path: ''}}}}",
			"{{name}}", "x", "",
			map[string]string{"own-a": "x"}},
		"patch": {"- " + list, "{{.name}}", "x", goTemplate +
			`templatePatch: '{{ if eq .name "b" }}spec: {source: {helm: {parameters: [{name: colour, value: ={{.c}} }]}}}{{ end }}'`,
			map[string]string{"a": "x", "b": "blue"}},
	} {
		t.Run(title, func(t *testing.T) {
			Tree(t, EchoChart, generatorInputs, ApplicationSet(test.generators, test.name, test.colour, test.more))
			plan := RenderClean(t, LocalSources("set.yaml", "secrets.yaml")...)
			for name, colour := range test.want {
				WantField(t, plan, "ConfigMap/"+name, "data.values", `{"colour":"=`+colour+`"}`)
			}
			if charts := slices.DeleteFunc(plan.Steps,
				func(step install.Step) bool { return step.Namespace != "shop" }); len(charts) != len(test.want) {
				t.Errorf("%d Applications", len(charts))
			}
		})
	}
}

func TestGeneratorsThatFail(t *testing.T) {
	const one = "{list: {elements: [{name: a}]}}"
	for generators, want := range map[string]string{
		"- list: {elements: [{name: 1}]}":                                           "name must be a string",
		"- matrix: {generators: [" + one + "]}":                                     "two generators",
		"- matrix: {generators: [" + one + ", {list: {elements: [{name: b}]}}]}":    "parameter name",
		"- merge: {mergeKeys: [x], generators: [{list: {elements: [{}, {}]}}, {}]}": "twice",
		"- lists: {}": `"lists" is no kind of generator`,
	} {
		Tree(t, EchoChart, ApplicationSet(generators, "{{name}}", "", ""))
		WantFinding(t, RenderLocal(t, "set.yaml"), finding.InstallerSpecInvalid, "set.yaml:6", want)
	}
	Tree(t, EchoChart, ApplicationSet("- "+one, "{{.nam}}", "", "goTemplate: true\ngoTemplateOptions: [missingkey=error]"))
	WantFinding(t, RenderLocal(t, "set.yaml"), finding.InstallerSpecInvalid, "set.yaml:6", `no entry for key "nam"`)
	Tree(t, EchoChart, ApplicationSet("- "+one+"\n- "+one, "{{name}}", "", ""))
	WantFinding(t, RenderLocal(t, "set.yaml"), finding.InstallerSpecInvalid, "set.yaml:9", "Application a twice")
}

func TestGeneratorsThatAreGaps(t *testing.T) {
	Tree(t, EchoChart, ApplicationSet("- pullRequest: {}\n- list: {elements: [{name: a}]}", "{{name}}", "", ""))
	plan := RenderLocal(t, "set.yaml")
	WantGap(t, plan, "ApplicationSet argocd/set", "pullRequest generator")
	WantSteps(t, plan, "ConfigMap/a")
	Tree(t, ApplicationSet("- clusters: {selector: {matchLabels: {tier: gold}}}", "{{name}}", "", ""))
	plan = RenderLocal(t, "set.yaml")
	WantClean(t, plan)
	WantNote(t, plan, "matches no cluster")
	blind := Target()
	blind.Listed = func(_, _, _ string) bool { return false }
	WantGap(t, MustRenderOn(t, blind, LocalSources("set.yaml")...), "cluster Secrets were not read")
}
