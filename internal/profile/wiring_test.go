package profile

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestPaths(t *testing.T) {
	var content map[string]any
	const text = `{metadata: {name: db, labels: {a.io/x: one}},
  spec: {list: [{k: a}, {k: b}, {}], data: {user: 1, pass: 2}, gone: willrun-redacted}}`
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	for field, want := range map[Path]string{
		"spec.list.k": "spec.list[0].k=a spec.list[1].k=b ", "metadata.labels[a.io/*]": "metadata.labels[a.io/x]=one ",
		"spec.*.user": "spec.data.user=1 spec.gone=willrun-redacted ", "metadata.name.more": "", "spec.none.k": "",
	} {
		got := ""
		for _, match := range field.In(content) {
			got += fmt.Sprintf("%s=%s ", match.At, match.Text())
		}
		expect(t, string(field), got, want)
	}
	for pattern, want := range map[Pattern]string{
		"<spec.name|metadata.name>-app": "db-app", "<metadata.name>.<spec.list.k>": "db.a db.b",
		"<spec.data>": "pass user", "<spec.none>": "",
	} {
		expect(t, string(pattern), strings.Join(pattern.Fill(content), " "), want)
	}
}

func TestMistakesInWiringAreExplained(t *testing.T) {
	const head = "apiVersion: profile.willrun/v1\nkind: Operator\nname: a\nsummary: s\nsources: {s: x}\ndetect: {kinds: [Pod], image: a}\n"
	reference := func(rest string) string {
		return "group: a.example\nreferences: [{name: r, from: A, effect: e, source: s, " + rest + "}]"
	}
	for text, want := range map[string]string{
		reference("field: spec.b"):                               "exactly one of names, selects and selectedBy",
		reference("field: spec.b, names: B, selects: B"):         "exactly one of",
		reference("field: spec..b, names: B"):                    `"spec..b" is no path`,
		reference("field: spec.b, selectedBy: B, ports: spec.p"): "ports goes with names or selects",
		reference("field: spec.b, selects: B, required: true"):   "go with names",
		reference("field: spec.b, names: B, versions: new"):      "references[0].versions",
		reference("field: spec.b, names: B, severity: fatal"):    "must be one of error, warning",
		reference("names: B"):                                    "references[0].field is missing",
		"makes: [{from: Backup, name: a, source: s}]":            "write Backup as KIND.GROUP",
		"makes: [{name: <metadata.name>, source: s}]":            "so needs from",
		"controller: {kinds: Backup, source: s}":                 "give the profile a group",
		"controller: {kinds: A.a.example, others: (, source: s}": "controller.others",
		"controller: {kinds: A.a.example, source: nowhere}":      "sources has no key nowhere",
		"rights: [{name: r, for: A.a.example, account: spec.a, " +
			"verbs: get, resources: pods, effect: e, source: s}]": "needs a reference",
	} {
		if _, err := parse("a.yaml", []byte(head+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %s", text, err, want)
		}
	}
}
