package appset

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/render/source"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

const repository = `
-- apps/web/config.yaml --
{team: shop, size: {cpu: 2}}
-- apps/Old_DB/config.yaml --
[{team: data}, {team: backup}]
-- apps/web/deep/config.yaml --
{team: deep}
-- apps/.hidden/a --
-- broken/config.yaml --
text
`

func testEnvironment(t *testing.T) Environment {
	t.Helper()
	dir := t.TempDir()
	rendertest.Write(t, dir, repository)
	return Environment{
		Repository: func(string, string) (*source.Tree, error) { return source.LocalTree(dir), nil },
		Clusters: func() []Cluster {
			return []Cluster{
				{Name: "East_1", Server: "https://east", Labels: map[string]string{"tier": "gold"},
					Annotations: map[string]string{"zone": "a"}},
				{Name: "west", Server: "https://west", Project: "shop", Labels: map[string]string{"tier": "iron"}},
			}
		},
	}
}

// generate runs the one generator of a spec.
func generate(t *testing.T, environment Environment, generator, rest string) ([]map[string]any, error) {
	t.Helper()
	var spec Spec
	if err := yaml.Unmarshal([]byte("generators:\n- "+generator+"\n"+rest), &spec); err != nil {
		t.Fatal(err)
	}
	return spec.Applications(spec.Generators[0], environment)
}

// row is a generator, a text for its parameters to fill, and the texts that come of it. An error is "! " and a part of its message.
type row struct {
	name, generator, text string
	want                  []string
}

func wantRows(t *testing.T, settings string, rows ...row) {
	t.Helper()
	environment := testEnvironment(t)
	for _, test := range rows {
		applications, err := generate(t, environment, test.generator, "template: {text: '"+test.text+"'}\n"+settings)
		var got []string
		for _, application := range applications {
			got = append(got, application["text"].(string))
		}
		if len(test.want) == 1 && strings.HasPrefix(test.want[0], "! ") {
			if err == nil || !strings.Contains(err.Error(), test.want[0][2:]) {
				t.Errorf("%s: got %q and the error %v, want %q", test.name, got, err, test.want)
			}
		} else if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q and the error %v, want %q", test.name, got, err, test.want)
		}
	}
}

const (
	plain      = ""
	goTemplate = "goTemplate: true\n"
)

func gives(texts ...string) []string { return texts }

func fails(message string) []string { return []string{"! " + message} }

func TestListGenerator(t *testing.T) {
	wantRows(t, plain,
		row{"elements", "list: {elements: [{a: one}, {a: two}]}", "{{a}}", gives("one", "two")},
		row{"none", "list: {elements: []}", "{{a}}", nil},
		row{"values", "list: {elements: [{values: {a: one}}]}", "{{values.a}}", gives("one")},
		row{"YAML comes last", "list: {elements: [{a: one}], elementsYaml: '[{a: two}]'}", "{{a}}", gives("one", "two")},
		row{"a number", "list: {elements: [{a: 1}]}", "{{a}}", fails("a must be a string")},
		row{"YAML of no list", "list: {elementsYaml: 'a: b'}", "", fails("elementsYaml")},
		row{"elements of no list", "list: {elements: a}", "", fails("elements cannot be of type string")},
	)
	wantRows(t, goTemplate, row{"nested", "list: {elements: [{a: {b: 1}}]}", "{{.a.b}}", gives("1")})
}

func TestSelector(t *testing.T) {
	list := func(selector string) string {
		return "{list: {elements: [{id: a, url: 'https://a'}, {id: b, url: 'https://b'}, {id: c}]}, selector: " + selector + "}"
	}
	expression := func(rule string) string { return list("{matchExpressions: [{key: url, " + rule + "}]}") }
	wantRows(t, plain,
		row{"a value that is no label", list("{matchLabels: {url: 'https://b'}}"), "{{id}}", gives("b")},
		row{"an empty value is not an absent one", list("{matchLabels: {url: ''}}"), "{{id}}", nil},
		row{"In", expression("operator: In, values: ['https://a']"), "{{id}}", gives("a")},
		row{"NotIn", expression("operator: NotIn, values: ['https://a']"), "{{id}}", gives("b", "c")},
		row{"Exists", expression("operator: Exists"), "{{id}}", gives("a", "b")},
		row{"DoesNotExist", expression("operator: DoesNotExist"), "{{id}}", gives("c")},
	)
	const nested = "{list: {elements: [{a: {b: one}}, {a: {b: two}}]}, selector: {matchLabels: {a.b: two}}}"
	wantRows(t, goTemplate, row{"a nested key", nested, "{{.a.b}}", gives("two")})
}

func TestClustersGenerator(t *testing.T) {
	const gold = "selector: {matchLabels: {tier: gold}}"
	wantRows(t, plain,
		row{"all, with Argo CD's own", "clusters: {}", "{{nameNormalized}}", gives("east-1", "west", InClusterName)},
		row{"a selector leaves its own out", "clusters: {" + gold + "}", "{{name}} {{server}}", gives("East_1 https://east")},
		row{"metadata", "clusters: {" + gold + "}", "{{metadata.labels.tier}} {{metadata.annotations.zone}}", gives("gold a")},
		row{"values", "clusters: {values: {a: 'at {{name}}'}, " + gold + "}", "{{values.a}}", gives("at East_1")},
	)
	wantRows(t, goTemplate, row{"one list", "clusters: {flatList: true}", "{{range .clusters}}{{.project}},{{end}}", gives(",shop,,")})
}

func TestClusterSecretsThatChangeTheList(t *testing.T) {
	with := func(cluster Cluster) Environment {
		return Environment{Clusters: func() []Cluster { return []Cluster{cluster} }}
	}
	const template = "template: {text: '{{name}}'}"
	got, err := generate(t, with(Cluster{Name: "hub", Server: InClusterServer}), "clusters: {}", template)
	if err != nil || len(got) != 1 || got[0]["text"] != "hub" {
		t.Errorf("a Secret for Argo CD's own cluster gives %v, %v", got, err)
	}
	hidden := with(Cluster{Name: "east", Hidden: "zone"})
	_, err = generate(t, hidden, "clusters: {}", template)
	if cause, isHidden := errors.AsType[*HiddenError](err); !isHidden || *cause != (HiddenError{"east", "zone"}) {
		t.Errorf("a hidden annotation gives %v", err)
	}
	if _, err = generate(t, hidden, "clusters: {selector: {matchLabels: {a: b}}}", template); err != nil {
		t.Errorf("a hidden annotation of a cluster that is not selected gives %v", err)
	}
}

func TestGitGenerator(t *testing.T) {
	const web = "git: {directories: [{path: apps/web}]"
	wantRows(t, plain,
		row{"folders, but no hidden one", "git: {directories: [{path: 'apps/*'}]}", "{{path}}", gives("apps/Old_DB", "apps/web")},
		row{"an exclusion wins", "git: {directories: [{path: apps/web, exclude: true}, {path: 'apps/*'}]}", "{{path}}",
			gives("apps/Old_DB")},
		row{"parts of a path", "git: {directories: [{path: 'apps/O*'}]}", "{{path[0]}} {{path.basenameNormalized}}", gives("apps old-db")},
		row{"a prefix", web + ", pathParamPrefix: app}", "{{app.path}} {{app.path.basename}}", gives("apps/web web")},
		row{"values", web + ", values: {a: 'in {{path}}'}}", "{{values.a}}", gives("in apps/web")},
		row{"a star crosses folders", "git: {files: [{path: 'apps/*/config.yaml'}]}", "{{team}}", gives("data", "backup", "shop", "deep")},
		row{"a file's content", "git: {files: [{path: apps/web/config.yaml}]}", "{{size.cpu}} {{path.filename}}", gives("2 config.yaml")},
		row{"a file of text", "git: {files: [{path: 'broken/*'}]}", "", fails("neither a mapping nor a list")},
		row{"no rule", "git: {}", "", fails("directories or files")},
	)
	wantRows(t, goTemplate,
		row{"segments", web + "}", "{{.path.path}} {{index .path.segments 1}}", gives("apps/web web")},
		row{"a nested prefix", web + ", pathParamPrefix: app}", "{{.app.path.basename}}", gives("web")},
	)
}

func TestMatrixGenerator(t *testing.T) {
	matrix := func(generators ...string) string {
		return "matrix: {generators: [{" + strings.Join(generators, "}, {") + "}]}"
	}
	const letters, same = "list: {elements: [{a: p}, {a: q}]}", "list: {elements: [{a: p}]}"
	const folder = "list: {elements: [{app: web}]}"
	wantRows(t, plain,
		row{"the product", matrix(letters, "list: {elements: [{b: r}, {b: s}]}"), "{{a}}{{b}}", gives("pr", "ps", "qr", "qs")},
		row{"the second reads the first", matrix(folder, "git: {files: [{path: 'apps/{{app}}/config.yaml'}]}"), "{{team}}", gives("shop")},
		row{"an empty side", matrix(letters, "list: {elements: []}"), "", nil},
		row{"one value twice", matrix(same, same), "{{a}}", gives("p")},
		row{"two values", matrix(letters, same), "", fails("the parameter a, with different values")},
		row{"three generators", matrix(same, same, same), "", fails("two generators, not 3")},
	)
	const both = "git: {directories: [{path: apps/web}], values: {first: '{{.app}}', own: '{{.path.path}}'}}"
	wantRows(t, goTemplate,
		row{"the first wins", matrix(letters, same), "{{.a}}", gives("p", "q")},
		row{"values read both", matrix(folder, both), "{{.values.first}} {{.values.own}}", gives("web apps/web")},
	)
}

func TestMergeGenerator(t *testing.T) {
	merge := func(lists ...string) string {
		return "merge: {mergeKeys: [id], generators: [{list: {elements: [" + strings.Join(lists, "]}}, {list: {elements: [") + "]}}]}"
	}
	const base = "{id: a, size: s}, {id: b, size: s}"
	wantRows(t, plain,
		row{"the same key", merge(base, "{id: b, size: m}"), "{{id}}{{size}}", gives("as", "bm")},
		row{"the last wins", merge(base, "{id: a, size: m}", "{id: a, size: l}"), "{{id}}{{size}}", gives("al", "bs")},
		row{"only the first adds", merge(base, "{id: c, size: m}"), "{{id}}", gives("a", "b")},
		row{"a key twice", merge(base, "{id: a}, {id: a}"), "", fails(`mergeKeys ["a"] twice`)},
		row{"one generator", merge(base), "", fails("at least two generators")},
	)
	wantRows(t, goTemplate, row{"maps merge", merge("{id: a, m: {p: 1}}", "{id: a, m: {q: 2}}"), "{{.m.p}}{{.m.q}}", gives("12")})
}

func TestGeneratorsThatCannotRun(t *testing.T) {
	for _, kind := range []string{"scmProvider", "pullRequest", "clusterDecisionResource", "plugin"} {
		_, err := generate(t, Environment{}, "matrix: {generators: [{list: {elements: [{}]}}, {"+kind+": {}}]}", "")
		if cause, unsupported := errors.AsType[*UnsupportedError](err); !unsupported || cause.Generator != kind {
			t.Errorf("%s gives %v", kind, err)
		}
	}
	wantRows(t, plain, row{"a misspelt kind", "lists: {}", "", fails(`"lists" is no kind of generator`)})
}

func TestTemplateSyntax(t *testing.T) {
	const list = "list: {elements: [{a: My_App}]}"
	wantRows(t, plain,
		row{"spaces", list, "{{ a }}", gives("My_App")},
		row{"what is unknown stays", list, "{{b}} {{.a}}", gives("{{b}} {{.a}}")},
	)
	wantRows(t, goTemplate,
		row{"functions", list, "{{.a | upper}} {{normalize .a}} {{slugify 2 false .a}}", gives("MY_APP my-app my")},
		row{"YAML", list, `{{(fromYaml "b: [1]").b | toYaml}}`, gives("- 1")},
		row{"a missing key", list, "{{.b}}", gives("<no value>")},
		row{"the environment", list, `{{env "HOME"}}`, fails(`"env" not defined`)},
	)
	wantRows(t, goTemplate+"goTemplateOptions: [missingkey=error]", row{"strict", list, "{{.b}}", fails(`no entry for key "b"`)})
	wantRows(t, goTemplate+"goTemplateOptions: [strict]", row{"no such option", list, "{{.a}}", fails(`"strict" is no option`)})
}

func TestTemplatesAndTheirPatch(t *testing.T) {
	const template = "goTemplate: true\ntemplate: {spec: {project: p, '{{.a}}': 1, list: [a]}}\n"
	for _, test := range []struct{ name, own, patch, want string }{
		{"keys are filled", "{}", "", `{"key":1,"list":["a"],"project":"p"}`},
		{"the generator's own wins", "{spec: {project: q}}", "", `{"key":1,"list":["a"],"project":"q"}`},
		{"its blanks do not", "{spec: {project: ''}}", "", `{"key":1,"list":["a"],"project":"p"}`},
		{"a patch replaces lists", "{}", "spec: {list: [{{.a}}]}", `{"key":1,"list":["key"],"project":"p"}`},
		{"a patch gives any type", "{}", "spec: {key: {{eq .a `key`}} }", `{"key":true,"list":["a"],"project":"p"}`},
		{"a null removes", "{}", "spec: {list: null}", `{"key":1,"project":"p"}`},
		{"a patch that is left empty", "{}", "{{if false}}spec: {key: 2}{{end}}", `{"key":1,"list":["a"],"project":"p"}`},
		{"a patch of text", "{}", "text", "templatePatch does not give a YAML mapping"},
	} {
		generator := "list: {elements: [{a: key}], template: " + test.own + "}"
		applications, err := generate(t, Environment{}, generator, template+"templatePatch: '"+test.patch+"'")
		var got []byte
		if err == nil {
			got, err = json.Marshal(applications[0]["spec"])
		}
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}
