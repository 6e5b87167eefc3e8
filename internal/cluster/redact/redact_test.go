package redact

import (
	"encoding/json"
	"fmt"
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

func TestCredentialsGoEvenIfRead(t *testing.T) {
	everything := Keep{Table: Compile(Read{Fields: []string{"*.*", ".*"}})}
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
		`{apiVersion: v1, kind: ConfigMap, data: {values.yaml: "db:\n  password: hunter2"}, binaryData: {password: hunter2=}}`,
		`{apiVersion: v1, kind: Service, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}}`,
		`{apiVersion: v1, kind: Service, metadata: {annotations: {kapp.k14s.io/original: hunter2, check: '{"password": "hunter2"}'}}}`,
		pod(`command: [redis-cli], args: [-a, hunter2]`),
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, mountOptions: [password=hunter2]}`,
		`{apiVersion: example.com/v1, kind: Database, spec: {password: {value: hunter2}, url: "https://hunter2hunter2@git.example/a"}}`,
		`{apiVersion: example.com/v1, kind: Database, spec: {objects: [{kind: Secret, data: {a: hunter2}, stringData: {b: hunter2}}]}}`,
		`{apiVersion: example.com/v1, kind: Database, spec: {env: [{name: TOKEN, value: hunter2}], extraArgs: [--token, hunter2]}}`,
		`{apiVersion: v1, kind: Event, message: "cannot reach redis://:hunter2@cache"}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, parameters: {restuserkey: hunter2}}`,
		`{apiVersion: example.com/v1, kind: Database, spec: {admin: {rootPassword: hunter2}}}`,
	} {
		if got := redacted(t, text, everything); strings.Contains(got, "hunter2") {
			t.Errorf("left in: %s", got)
		}
		// No digest may depend on the credential.
		if got, other := redacted(t, text, Keep{}), redacted(t, strings.ReplaceAll(text, "hunter2", "hunter3"), Keep{}); got != other {
			t.Errorf("a guess can be confirmed: %s", got)
		}
	}
}

func TestWhatIsReadStays(t *testing.T) {
	for _, text := range []string{
		pod(`args: [--operation=audit, --exempt-namespace, shop, --verbose, --enable-auth=true, -v]`),
		pod(`env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: password}}}, {name: EMPTY, value: ""}]`),
		pod(`image: "example.com/a@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"`),
		`{apiVersion: v1, kind: Pod, spec: {tolerations: [{key: token, value: gpu}], volumes: [{secret: {secretName: a}}]}}`,
		`{apiVersion: v1, kind: Secret, metadata: {annotations: {meta.helm.sh/release-name: a}}}`,
		`{apiVersion: v1, kind: Event, message: 'MountVolume.SetUp failed for volume "a" : secret "db" not found'}`,
		`{apiVersion: v1, kind: Event, message: "couldn't find key password in Secret shop/db"}`,
		`{apiVersion: karpenter.sh/v1, kind: NodePool, spec: {weight: 5,
			template: {metadata: {labels: {token: a}}, spec: {taints: [{key: gpu}]}}}}`,
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, spec: {url: "ssh://git@git.example/a", ref: {tag: v1}}}`,
	} {
		if got := redacted(t, text, Keep{}); !reflect.DeepEqual(parse(t, got), parse(t, text)) {
			t.Errorf("changed: %s", got)
		}
	}
}

func TestWhatIsNotReadGoes(t *testing.T) {
	keep := Keep{
		Table:    Compile(Read{Kinds: []string{"Server.*"}, Fields: []string{".spec.{containers,volumes}"}}),
		Policies: []Reader{Reads(`object.spec.replicas < 3 && c.env.all(e, e.value != "")`)},
	}
	for _, text := range []string{
		pod(`command: [run, plum42, -xplum42, --mode=plum42, --mode, plum42], env: [{name: A, value: plum42}]`),
		`{apiVersion: v1, kind: Pod, spec: {fieldOfALaterRelease: {name: plum42}}}`,
		`{apiVersion: v1, kind: Event, message: 'Error: failed to create containerd task: invalid variable "A=plum42": timeout plum42'}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: kube-system},
  data: {Corefile: "etcd plum42\nkubernetes a.b"}}`,
		`{apiVersion: example.com/v1, kind: Tool, spec: {name: plum42, pin: 4242, apiKeys: {plum42: a},
			by: {"ftp://a:plum42@b": c}}, status: {name: plum42}}`,
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, spec: {url: "ssh://plum42@git.example/a"}}`,
		`{apiVersion: example.com/v1, kind: Server, spec: {volumes: [{csi: {volumeAttributes: {a: plum42}}}], containers: [{
			args: [plum42], env: [{name: A, value: plum42}], livenessProbe: {httpGet: {path: /plum42, httpHeaders: [{name: A,
			  value: plum42}]}}}]}}`,
	} {
		if got := redacted(t, text, keep); strings.Contains(got, "plum42") || strings.Contains(got, ":4242") {
			t.Errorf("left in: %s", got)
		}
	}
}

func TestOnlyTheSameValueIsRestored(t *testing.T) {
	old := pod(`env: [{name: A, value: one}, {name: B, value: two}], args: [--mode=three, -four, --token=five]`)
	stored, written := parse(t, redacted(t, old, Keep{})), parse(t, strings.Replace(old, "two", "other", 1))
	Restore(stored, (&Redactor{Salt: "salt"}).Originals(written), true)
	got, _ := json.Marshal(stored)
	for want, count := range map[string]int{`"one"`: 1, "--mode=three": 1, `"-four"`: 1, "two": 0, "other": 0, "five": 0, Marker: 2} {
		if strings.Count(string(got), want) != count {
			t.Errorf("want %d of %s in %s", count, want, got)
		}
	}
	paths := Assume(stored, written, func([]string, bool) bool { return false })
	got, _ = json.Marshal(stored)
	if len(paths) != 1 || !strings.Contains(string(got), "--token=five") || strings.Contains(string(got), "other") {
		t.Errorf("assuming %v gave %s", paths, got)
	}
	if Restore(parse(t, redacted(t, old, Keep{})), New().Originals(parse(t, old)), true) {
		t.Error("another salt gave the same digests")
	}
}

func TestAnnotationsNamed(t *testing.T) {
	for policy, want := range map[string]string{
		`object.metadata.annotations["owner"] != "" && has(object.metadata.annotations.tier)`:     "owner tier",
		`key := sprintf("example.com/%v", [name]); input.review.object.metadata.annotations[key]`: "example.com/*",
		`{"annotations":[{"key":"team"}]}`:        "team",
		`object.metadata.labels["example.com/a"]`: "",
	} {
		if got := strings.Join(AnnotationsNamed(policy), " "); got != want {
			t.Errorf("%s: got %q, want %q", policy, got, want)
		}
	}
	template := `{"a":"{{metadata.annotations.a.b/c}}",` +
		`"b":"{{ index .metadata.annotations \"d\" }}{{dig \"e\" \"\" .metadata.annotations}}"}`
	if got := strings.Join(AnnotationsInTemplate(template), " "); got != "a.b/c d e" {
		t.Errorf("the template names %s", got)
	}
}

func TestPolicyNeeds(t *testing.T) {
	withEnv, secret := pod(`env: [{name: A, value: one}]`), `{apiVersion: v1, kind: Secret, data: {a: eA==}}`
	noted := `{apiVersion: v1, kind: Pod, metadata: {annotations: {note: a}}}`
	probed, custom := pod(`livenessProbe: {httpGet: {path: /a}}`), `{apiVersion: example.com/v1, kind: Tool, spec: {limits: {a: 1}}}`
	for _, test := range []struct{ policy, object, want string }{
		{`container.env[_].value == "debug"`, withEnv, "spec.containers.env.value"},
		{`container.env[_].name == "DEBUG"`, withEnv, ""},
		{`container.env[_].value == "debug"`, pod(`image: a`), ""},
		{`walk(input.review.object, [_, found])`, withEnv, "spec.containers.env.value"},
		{`"owner" in object.metadata.annotations && object.metadata.annotations["owner"] != ""`, noted, ""},
		{`object.metadata.annotations["note"] != ""`, noted, "metadata.annotations"},
		{`regex.match("a", input.review.object.metadata.annotations[_])`, noted, "metadata.annotations"},
		{`volume.hostPath.path == "/"`, probed, ""},
		{`probe.httpGet.path == "/"`, probed, "spec.containers.livenessProbe.httpGet.path"},
		{`object.spec.limits.all(k, object.spec.limits[k] < 3)`, custom, "spec.limits.a"},
		{`object.data.size() > 0`, secret, "data"},
		{`object.?data.orValue({})`, secret, "data"},
		{`import data.lib.exempt; input.review.object.metadata.name`, secret, ""},
	} {
		if got := Reads(test.policy).Needs([]byte(redacted(t, test.object, Keep{}))); got != test.want {
			t.Errorf("%s: got %q, want %q", test.policy, got, test.want)
		}
	}
}

func TestAFileThatMayHoldACredentialGetsNoDigest(t *testing.T) {
	const file = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "%s"}}`
	read := Keep{Table: Compile(Read{Fields: []string{"ConfigMap.data"}})}
	for text, keep := range map[string]Keep{
		"requirepass hunter2":                    {},
		"machine db login bob password hunter2":  {},
		"seed: 9f86d081884c7d659a2feaa0c55ad015": read,
	} {
		if got := redacted(t, fmt.Sprintf(file, text), keep); !strings.Contains(got, `"a":"`+Marker+`"`) {
			t.Errorf("%s gives %s", text, got)
		}
	}
}
