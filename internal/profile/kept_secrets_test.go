package profile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

func contentOfText(t *testing.T, text string) (content map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(text, err)
	}
	return content
}

func workloadWith(image, fields string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a, namespace: a},
		spec: {template: {spec: {containers: [{image: %q, %s}]}}}}`, image, fields)
}

func clusterWith(t *testing.T, contents []map[string]any) (c *cluster.Cluster, objects []kube.Object) {
	t.Helper()
	c = cluster.New("a")
	for _, content := range contents {
		written, err := manifest.FromContent(content, manifest.Source{File: "a"})
		if err != nil {
			t.Fatal(err)
		}
		object, err := cluster.Decode(written)
		if err != nil {
			t.Fatal(err)
		}
		c.Put(object)
		objects = append(objects, object)
	}
	return c, objects
}

// snapshotted returns objects as a snapshot has them.
func snapshotted(t *testing.T, table redact.Table, texts ...string) (contents []map[string]any) {
	t.Helper()
	for _, text := range texts {
		contents = append(contents, contentOfText(t, text))
	}
	c, objects := clusterWith(t, contents)
	reads, annotations := BuiltIn().KeptOf(c)
	for i, text := range texts {
		contents[i] = contentOfText(t, text)
		redact.New().Object(contents[i], redact.Keep{Table: slices.Concat(table, redact.Compile(reads...))})
		if added := annotations[cluster.ObjectOf(objects[i])]; added != nil {
			notes := map[string]any{}
			for key, note := range added {
				notes[key] = note
			}
			contents[i]["metadata"].(map[string]any)["annotations"] = notes
		}
	}
	return contents
}

func TestNoBuiltInProfileKeepsEveryArgumentOrAScript(t *testing.T) {
	_, reads, _ := BuiltIn().Kept()
	for _, read := range reads {
		words := []any{"plum", "--other=plum", "-xplum"}
		for _, field := range read.Fields {
			if name, isArgument := strings.CutPrefix(field, "Container.args["); isArgument {
				name = strings.NewReplacer("*", "", "]", "").Replace(name)
				words = append(words, "tell plum; run --"+name, "tell plum; "+name+" now")
			}
		}
		read.Image, read.Kinds, read.Object = "", nil, ""
		pod := map[string]any{"apiVersion": "v1", "kind": "Pod", "spec": map[string]any{"containers": []any{map[string]any{"args": words}}}}
		redact.New().Object(pod, redact.Keep{Table: redact.Compile(read)})
		if got := fmt.Sprint(pod); strings.Contains(got, "plum") {
			t.Errorf("%s keeps %s", read.By, got)
		}
	}
}

func TestSnapshotKeepsNoSecretForAnAddOn(t *testing.T) {
	_, reads, _ := BuiltIn().Kept()
	table := redact.Compile(reads...)
	const script = `name: a, command: [sh, -c, "tell plum; minio server --console-address :1"], args: [plum, --other=plum]`
	const variables = `name: a, env: [{name: ES_JAVA_OPTS, value: -Da=plum}, {name: OPENSEARCH_JAVA_OPTS, value: -Da=plum},
		{name: MINIO_ROOT_USER, value: plum}, {name: POSTGRES_USER, value: plum}, {name: WATCH_URL, value: plum}]`
	texts := []string{
		workloadWith("thanos:v0.39.0", `name: a, args: [store, "--objstore.config=bucket: plum",
			--selector.relabel-config, plum, --label=plum]`),
		workloadWith("traefik:v3.7.1", `name: a, args: [--tracing.jaeger.a=plum, --pilot.a=plum, --metrics.influxdb.address=plum]`),
		workloadWith("falco:0.40.0", `name: a, args: [-k, plum, --k8s-api=plum]`),
		workloadWith("redis:7", `name: a, args: [-c, "tell plum; /opt/bitnami/scripts/start-scripts/start-node.sh"]`),
		workloadWith("opentelemetry-collector:0.120.0", `name: a, args: ["--config=yaml:a::b: plum", --config, "https://a.example/plum"]`),
		workloadWith("promtail:3.0.0", `name: a, args: [-config.file=/etc/a/a.yaml], volumeMounts: [{name: a, mountPath: /etc/a}]}],
			volumes: [{name: a, configMap: {name: logs}`),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: logs, namespace: a}, data: {a.yaml:
			"{clients: [{url: 'https://a.example/plum'}], scrape_configs: [{relabel_configs: [{replacement: plum}]}]}"}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-rbac-cm, namespace: a}, data: {policy.csv: "g, plum, role:a"}}`,
		`{apiVersion: v1, kind: PersistentVolume, metadata: {name: a}, spec: {csi: {driver: a.example, volumeHandle: plum}}}`,
		`{apiVersion: v1, kind: Node, metadata: {name: a, annotations: {rke2.io/node-args: '["--a","plum","--profile","cis"]'}}}`,
		`{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: a, namespace: a, annotations: {cnpg.io/podPatch: plum}}}`,
		`{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {name: a, namespace: a},
			spec: {config: {exporters: {otlp: {endpoint: plum, headers: {a: plum}}}}}}`,
		`{apiVersion: external-secrets.io/v1, kind: SecretStore, metadata: {name: a, namespace: a},
			spec: {provider: {fake: {data: [{value: plum}]}, webhook: {url: plum, headers: {a: plum}},
				vault: {auth: {appRole: {roleId: plum}}}}}}`,
		`{apiVersion: kafka.strimzi.io/v1, kind: Kafka, metadata: {name: a, namespace: a}, spec: {kafka: {config: {a.b: plum}}}}`,
		`{apiVersion: velero.io/v1, kind: BackupStorageLocation, metadata: {name: a, namespace: a}, spec: {config: {s3Url: plum}}}`,
		`{apiVersion: grafana.integreatly.org/v1beta1, kind: Grafana, metadata: {name: a, namespace: a}, spec: {config: {a: {b: plum}}}}`,
		`{apiVersion: monitoring.coreos.com/v1alpha1, kind: AlertmanagerConfig, metadata: {name: a, namespace: a},
			spec: {receivers: [{webhookConfigs: [{url: plum}]}]}}`,
	}
	for _, image := range []string{"argocd", "elasticsearch", "opensearch", "falco", "minio", "postgres", "vault", "other"} {
		texts = append(texts, workloadWith(image, script), workloadWith(image, variables))
	}
	for i := range texts {
		texts[i] = strings.Replace(texts[i], "metadata: {name: a,", fmt.Sprintf("metadata: {name: a%d,", i), 1)
	}
	for _, content := range snapshotted(t, table, texts...) {
		if got, _ := json.Marshal(content); strings.Contains(string(got), "plum") {
			t.Errorf("a snapshot has %s", got)
		}
	}
}

func TestRulesOnRedactedArguments(t *testing.T) {
	_, reads, _ := BuiltIn().Kept()
	table := redact.Compile(reads...)
	for _, c := range []struct {
		rule, workload string
		holds          bool
	}{
		{
			"falco/option-gone",
			strings.Replace(workloadWith("falco:0.40.0", `name: a, args: [-k, plum]`), "StatefulSet", "DaemonSet", 1), true,
		},
		{
			"minio/image-too-old",
			workloadWith("minio/minio:RELEASE.2020-01-03T19-12-21Z", `name: a, args: ["minio --console-address :1"]`), false,
		},
	} {
		stored, objects := clusterWith(t, snapshotted(t, table, c.workload))
		judge := BuiltIn().Judge(NewView(stored, nil))
		holds := slices.ContainsFunc(judge.Installed(objects), func(r Ruling) bool { return r.Rule == c.rule })
		if holds != c.holds || !c.holds && judge.Gaps != nil {
			t.Errorf("%s: it holds: %v, with the gaps %v", c.rule, holds, judge.Gaps)
		}
	}

	stored, _ := clusterWith(t, snapshotted(t, table,
		workloadWith("vault:1.20.1", `name: vault, command: [/bin/sh, -ec], args: ["tell plum; vault server"]`)))
	if BuiltIn().Judge(NewView(stored, nil)).instances(BuiltIn().Lookup("vault").(*Operator), mainComponent) == nil {
		t.Error("Vault is not recognised without its script")
	}

	stored, _ = clusterWith(t, snapshotted(t, table, workloadWith("thanos:v0.39.0", `name: a, args: [compact, -data-dir=plum]`)))
	judge, thanos := BuiltIn().Judge(NewView(stored, nil)), BuiltIn().Lookup("thanos").(*Operator)
	tried := &trial{Judge: judge, operator: thanos, instance: judge.instances(thanos, mainComponent)[0]}
	if given, absent := tried.flag("data-dir"), tried.flag("wait"); len(given.values) != 1 || absent.values != nil || absent.open != nil {
		t.Errorf("of the flags with one dash, the one that is given is %v, and another %v", given, absent)
	}
}
