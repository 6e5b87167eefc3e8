package profile

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
)

var updateDocs = flag.Bool("update-docs", false, "write docs/profile.schema.json")

const sampleCluster = `
{apiVersion: v1, kind: Node, metadata: {name: done, labels: {backed-up: "yes"}}}
---
{apiVersion: v1, kind: Node, metadata: {name: skipped}, status: {nodeInfo: {osImage: Acme 3, kubeletVersion: v1.36.0+acme}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: backup, namespace: default}, data: {tolerations: '[{"Key": "a", "unknown": 1}]'}}
---
{apiVersion: v1, kind: Secret, metadata: {name: backup, namespace: default, annotations: {copy: hunter2}}, stringData: {password: hunter2}}
---
{apiVersion: example.com/v1, kind: Vault, metadata: {name: later, namespace: default}, spec: {}}
---
{apiVersion: example.com/v1, kind: Vault, metadata: {name: "off", namespace: default}, spec: {}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: backup, namespace: default}
spec:
  template:
    spec:
      containers:
        - name: main
          image: registry.example:5000/team/backup-operator:latest
          args: [--level, "3", --tag=a, --tag=b, --quiet, --home=$(HOME), --key=$(KEY)]
          env:
            - {name: BACKUP_VERSION, value: v1.4.0-rc1}
            - {name: HOME, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: KEY, valueFrom: {secretKeyRef: {name: backup, key: password}}}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(t *testing.T) (*Set, *View, *Instance) {
	t.Helper()
	set, w := must(Load([]string{"testdata/v1"}, nil)), NewView(must(cluster.Load("-", strings.NewReader(sampleCluster))), nil)
	instances := set.Recognise(w, cluster.Get[appsv1.Deployment](w.cluster, "default", "backup"))
	if len(instances) != 1 {
		t.Fatalf("%d instances, want 1", len(instances))
	}
	return set, w, instances[0]
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestVersionOneKeepsItsMeaning(t *testing.T) {
	set, w, instance := sample(t)
	predictions := instance.Predict()
	if len(predictions) != 2 || len(instance.Gaps) > 0 {
		t.Fatalf("%d predictions and the gaps %v", len(predictions), instance.Gaps)
	}
	agent, vault := predictions[0], predictions[1]
	expect(t, "the agent", string(agent.Object.JSON), `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"agent","namespace":"default"},`+
		`"spec":{"containers":[{"args":["${literal}"],"image":"agent:1.4.0","name":"agent"}],"tolerations":[{"key":"a"}]}}`)
	expect(t, "its nodes", string(agent.Pin)+" "+strings.Join(agent.Nodes, ","), "nodeName done")
	expect(t, "its driver", agent.DriversOf(finding.Finding{Field: "spec.tolerations[0].key"})[0], Driver{
		Field: "tolerations", Value: "agent.tolerations", Syntax: "a list",
	})
	expect(t, "the vault", vault.Object.Name+", "+vault.Owner.String()+", "+vault.Doubt,
		"vault-later, Vault default/later, it is made on demand")
	expect(t, "the vault's selector", bytes.Contains(vault.Object.JSON, []byte("nodeSelector")), false)

	expect(t, "the findings of check", len(instance.Check(ForCheck)), 0)
	found := instance.Check(ForWhy)[0]
	expect(t, "the finding", strings.Join([]string{string(found.Code), found.Rule, found.Message, found.Value, found.Nodes[0]}, "|"),
		"addon-coverage|backup/skipped|it skips skipped|agent.skip|skipped")
	expect(t, "that it stops the outcome", instance.StopsOutcome(found), true)
	progress := instance.Progress()
	expect(t, "the progress", progress.Total == 2 && slices.Equal(progress.Missing, []string{"skipped"}), true)

	refusals, _ := set.Sites(w).Admit(cluster.Get[appsv1.Deployment](w.cluster, "default", "backup"), nil)
	expect(t, "the refusal", refusals[0].Message,
		"registry.example:5000/team/backup-operator:latest has no fixed tag (platform rule acme/tags)")
	expect(t, "the named platforms", len(must(Load([]string{"testdata/v1"}, []string{"acme"})).Sites(w)), 2)
	expect(t, "the add-on's object", must(must(set.Addon("addon:vendor.agent")).Manifests())[0].String(), "Pod agent")
}

func TestExpressions(t *testing.T) {
	_, _, instance := sample(t)
	instance.scope.define(map[string]Template{"circle": {parts: must(splitParts("${circle}", 1))}})
	for text, want := range map[string]string{
		`${[flags.level, flags.tag, flags.quiet, flags.home]}`:          `["3","a,b","true","default"]`,
		`${{'a': '}'}.a} and ${null}.`:                                  `"} and ."`,
		`${merge({'a': {'b': 1, 'c': 2}}, {'a': {'c': 3}, 'd': null})}`: `{"a":{"b":1,"c":3}}`,
		`${few(range(9))}`: `"0, 1, 2, 3, 4 and 4 more"`,

		`${['/var/log/', '/var/logs', '/var/log/../x'].map(p, p.under('/var/log'))}`: `[true,false,false]`,

		`${['1.9.0', '1.10.0', ''].map(v, v.atLeast('1.10'))}`: `[false,true,true]`,

		`${amount('1Ki') + fromYAML('a: 1').a}`: `1025`,

		`${patchContainers([{'name': 'a', 'image': 'x', 'env': [{'name': 'A'}]}], ` +
			`[{'name': 'b'}, {'name': 'a', 'image': 'y'}])}`: `[{"env":[{"name":"A"}],"image":"y","name":"a"},{"name":"b"}]`,

		`${toJSON(cluster.list('Secret', '')).matches('hunter2|aHVudGVyMg')}`: `false`,

		`${cluster.data('Secret', ns, 'backup').get('password', '')}`: `is in a Secret`,

		`${flags.get('key', '')}`: `is in a Secret`,
		`${circle}`:               `depends on itself`,
		`${few(1)}`:               `few cannot take a int`,
		`${cluster}`:              `cannot be a result`,
		`${range(5000)}`:          `range goes up to`,

		`${cel.bind(s, range(1000).map(i, 'abcdefghij').join(''), ` +
			`range(1000).all(a, range(1000).all(b, s + s != '')))}`: `cost limit exceeded`,
	} {
		value, err := instance.scope.value(Template{parts: must(splitParts(text, 1))})
		if got := must(toJSON(value)); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %s and %v, want %s", text, got, err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	text := string(must(os.ReadFile("testdata/v1/operator.yaml")))
	for _, c := range []struct{ old, changed, want string }{
		{"willrun/v1", "willrun/v2", "upgrade willrun"},
		{"apiVersion: profile.willrun/v1", "", "not a profile"},
		{"kind: Operator", "kind: Thing", "kind must be"},
		{"name: backup", "name: Backup", "lower-case"},
		{"versions:", "verions:", "p.yaml:13: there is no field verions"},
		{">=1.2 <2", "new", "versions:"},
		{"(-operator)?", "(", "detect.image"},
		{"[Deployment]", "[Service]", "detect.kinds must be one of"},
		{"[Deployment]", "Deployment", "p.yaml:9: a value of the wrong type"},
		{"backup, source: code", "backup, source: memory", "sources has no key memory"},
		{"  missing: nodes have no backup\n", "", "outcome.missing is missing"},
		{"${name != 'off'}", "name != 'off'", "p.yaml:33: workloads[1].when must be of the type boolean"},
		{"${name != 'off'}", "${name !=}", "p.yaml:33: Syntax error"},
		{"${name != 'off'}", "${namex != 'off'}", "p.yaml:33: there is no variable or function 'namex'"},
		{"${name != 'off'}", "${name", "p.yaml:33: ${ is never closed"},
		{"  config:", "  nodes:", "nodes cannot be a variable's name"},
		{"  advice: Wait.\n", "  advice: Wait.\n---\na: b\n", "a file holds one profile"},
	} {
		path := filepath.Join(t.TempDir(), "p.yaml")
		if err := os.WriteFile(path, []byte(strings.Replace(text, c.old, c.changed, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load([]string{path}, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in the place of %q: got %v, want %s", c.changed, c.old, err, c.want)
		}
	}
}

func TestProfilesCompileAndFitThePublishedSchema(t *testing.T) {
	const path = "../../docs/profile.schema.json"
	if *updateDocs {
		if err := os.WriteFile(path, Schema(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(must(os.ReadFile(path)), Schema()) {
		t.Error("docs/profile.schema.json is out of date: run `make docs`")
	}
	schema := must(jsonschema.NewCompiler().Compile(path))
	for _, p := range must(Load([]string{"testdata/v1"}, nil)).All() {
		if err := verify(p); err != nil {
			t.Errorf("%s: %v", p.About().File, err)
		}
		content := must(fromYAML(string(p.About().Text))).(map[string]any)
		if err := schema.Validate(content); err != nil {
			t.Errorf("%s: %v", p.About().File, err)
		}
		if content["surplus"] = true; schema.Validate(content) == nil {
			t.Errorf("%s: the schema takes an unknown field", p.About().File)
		}
	}
}

func TestVersionOneInjectorKeepsItsMeaning(t *testing.T) {
	set, w, _ := sample(t)
	mesh := &Mesh{Injector: set.Lookup("tracer").(*Injector), view: w}
	expect(t, "that it answers", mesh.Answers("pods.tracer.example.com"), true)
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}
	expect(t, "a pod that does not ask", string(mesh.Inject(Call{Pod: pod}).Pod), "")

	pod.Labels = map[string]string{"traced": "yes"}
	settings := &corev1.ConfigMap{Data: map[string]string{"settings": redact.Marker}}
	settings.Namespace, settings.Name = "default", "tracer"
	w.cluster.Put(settings)
	expect(t, "hidden settings",
		strings.HasPrefix(mesh.Inject(Call{Pod: pod}).Doubt, "the snapshot hides settings in ConfigMap default/tracer"), true)
	_, _, excerpts := set.Kept()
	settings.Annotations = map[string]string{
		redact.ExcerptAnnotation + "settings": redact.Excerpt("{image: agent:2, token: hunter2}", excerpts["tracer/settings"]),
	}
	expect(t, "the injected container", bytes.Contains(mesh.Inject(Call{Pod: pod}).Pod, []byte(`{"image":"agent:2","name":"agent"}`)), true)
	expect(t, "an excerpt with a credential", redact.Excerpt("{token: hunter2}", []string{"token"}), "")
	expect(t, "the cure", must(toJSON(mesh.Guide(pod, nil).Finish)), `{"labels":{"traced":"no"}}`)
}
