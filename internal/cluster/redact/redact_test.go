package redact

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	var content map[string]any
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func redacted(t *testing.T, text string, keep Keep) string {
	t.Helper()
	content := parse(t, text)
	(&Redactor{Salt: "salt"}).Object(content, keep)
	data, err := json.Marshal(content)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func pod(container string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, " + container + "}]}}"
}

func TestCredentialsGo(t *testing.T) {
	everything := func(string) bool { return true }
	for _, text := range []string{
		pod(`env: [{name: DB_PASSWORD, value: hunter2}]`),
		pod(`env: [{name: DB, value: "postgres://app:hunter2@db/shop"}]`),
		pod(`args: [--password=hunter2]`),
		pod(`args: [--api-key, hunter2]`),
		pod(`args: [--requirepass, hunter2]`),
		pod(`args: [-Dspring.datasource.password=hunter2]`),
		pod(`args: [--set=auth.token=hunter2]`),
		pod(`args: [--clientSecret=hunter2]`),
		pod(`args: ["--url=https://example.com/hook?token=hunter2"]`),
		pod(`args: ["app:hunter2@tcp(db:3306)/shop"]`),
		pod(`args: [aB3dE5hunter2Gh7Jk9LmN0pQ2rS4tU6]`),
		pod(`command: [mysql, -phunter2]`),
		pod(`command: [redis-cli, -a, hunter2]`),
		pod(`command: [curl, -u, "admin:hunter2"]`),
		pod(`command: [sh, -c, "export PGPASSWORD=hunter2; psql"]`),
		pod(`command: [sh, -c, "tool login --password hunter2"]`),
		pod(`command: [sh, -c, "curl -H 'Authorization: Basic hunter2' x"]`),
		pod(`livenessProbe: {exec: {command: [sh, -c, "mysqladmin ping -phunter2"]}}`),
		pod(`livenessProbe: {httpGet: {httpHeaders: [{name: Authorization, value: hunter2}]}}`),
		pod(`livenessProbe: {httpGet: {path: "/health?token=hunter2"}}`),
		`{apiVersion: v1, kind: Secret, data: {a: hunter2}, stringData: {b: hunter2}}`,
		`{apiVersion: v1, kind: Secret, metadata: {annotations: {openshift.io/token-secret.value: hunter2}}}`,
		`{apiVersion: v1, kind: ConfigMap, data: {values.yaml: "db:\n  password: hunter2"}, binaryData: {b: hunter2}}`,
		`{apiVersion: v1, kind: Service, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}}`,
		`{apiVersion: v1, kind: Service, metadata: {annotations: {kapp.k14s.io/original: hunter2, check: '{"password": "hunter2"}'}}}`,
		`{apiVersion: v1, kind: Event, message: "cannot reach redis://:hunter2@cache"}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, parameters: {restuserkey: hunter2}}`,
		`{apiVersion: example.com/v1, kind: Database, spec: {admin: {rootPassword: hunter2}}}`,
	} {
		if got := redacted(t, text, Keep{Env: everything, Data: everything}); strings.Contains(got, "hunter2") {
			t.Errorf("left in: %s", got)
		}
	}
}

func TestSettingsStay(t *testing.T) {
	for _, text := range []string{
		pod(`args: [--audit-chunk-size=500, --tls-key-file=/tls/a.key, --secret-name=webhook, --enable-auth=true, -p, "8080"]`),
		pod(`args: ["--password=$(PASSWORD)", --token, "$(TOKEN)", "--url=https://example.com:8443/a"]`),
		pod(`env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: password}}}, {name: EMPTY, value: ""}]`),
		pod(`image: "example.com/a@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"`),
		`{apiVersion: v1, kind: Pod, spec: {tolerations: [{key: token, value: gpu}], volumes: [{secret: {secretName: a}}]}}`,
		`{apiVersion: v1, kind: Secret, metadata: {annotations: {meta.helm.sh/release-name: a}}}`,
		`{apiVersion: v1, kind: Event, message: 'MountVolume.SetUp failed for volume "a" : secret "db" not found'}`,
		`{apiVersion: v1, kind: Event, message: "couldn't find key password in Secret shop/db"}`,
		`{apiVersion: example.com/v1, kind: Pool, spec: {taints: [{key: gpu, effect: NoSchedule}], selector: {matchLabels: {token: a}}, topologyKey: zone}}`,
	} {
		if got := redacted(t, text, Keep{}); !reflect.DeepEqual(parse(t, got), parse(t, text)) {
			t.Errorf("changed: %s", got)
		}
	}
}

func TestOnlyTheSameValueIsRestored(t *testing.T) {
	old := pod(`env: [{name: A, value: one}, {name: B, value: two}], args: [--token=three]`)
	stored := parse(t, redacted(t, old, Keep{}))
	Restore(stored, (&Redactor{Salt: "salt"}).Originals(parse(t, strings.Replace(old, "two", "other", 1))))
	got, _ := json.Marshal(stored)
	for want, count := range map[string]int{`"one"`: 1, "--token=three": 1, "two": 0, "other": 0, Marker: 1} {
		if strings.Count(string(got), want) != count {
			t.Errorf("want %d of %s in %s", count, want, got)
		}
	}
	if Restore(parse(t, redacted(t, old, Keep{})), New().Originals(parse(t, old))) {
		t.Error("another salt gave the same digests")
	}
}

func TestPolicyNeeds(t *testing.T) {
	withEnv, secret := pod(`env: [{name: A, value: one}]`), `{apiVersion: v1, kind: Secret, data: {a: eA==}}`
	for _, test := range []struct{ policy, object, want string }{
		{`container.env[_].value == "debug"`, withEnv, "spec.containers.env.value"},
		{`container.env[_].name == "DEBUG"`, withEnv, ""},
		{`container.env[_].value == "debug"`, pod(`image: a`), ""},
		{`walk(input.review.object, [_, found])`, withEnv, "spec.containers.env.value"},
		{`object.data.size() > 0`, secret, "data"},
		{`object.?data.orValue({})`, secret, "data"},
		{`import data.lib.exempt; input.review.object.metadata.name`, secret, ""},
	} {
		if got := Reads(test.policy).Needs([]byte(redacted(t, test.object, Keep{}))); got != test.want {
			t.Errorf("%s: got %q, want %q", test.policy, got, test.want)
		}
	}
}
