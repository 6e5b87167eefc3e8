package profile

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster/redact"
)

func TestSnapshotKeepsWhatProfilesRead(t *testing.T) {
	set, err := Load(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, reads, _ := set.Kept()
	keep := redact.Keep{Table: redact.Compile(reads...)}
	for _, text := range []string{
		`{apiVersion: v1, kind: Pod, spec: {containers: [{image: "a.example/prometheus-operator:v0.80.0",
			args: [--namespaces, kept, --config-reloader-cpu-limit=kept, --other=gone]}]}}`,
		`{apiVersion: v1, kind: Pod, metadata: {annotations: {sidecar.istio.io/proxyCPU: kept, config.linkerd.io/proxy-cpu-limit: kept}},
			spec: {containers: [{image: other, args: [--namespaces=gone]}]}}`,
		`{apiVersion: v1, kind: Pod, spec: {containers: [{image: "traefik:v3.7.1",
			args: [--entryPoints.web.address=kept, --certificatesresolvers.a.acme.eab.hmacencoded=gone]}]}}`,
		`{apiVersion: v1, kind: Pod, spec: {containers: [{image: "a.example/external-dns:v0.22.0",
			args: [--provider=kept, --other=gone]}]}}`,
		`{apiVersion: v1, kind: Pod, spec: {containers: [{image: "opensearchproject/opensearch:2.19.1",
			env: [{name: OPENSEARCH_INITIAL_ADMIN_PASSWORD, value: gone}]}]}}`,
		`{apiVersion: v1, kind: Pod, spec: {containers: [{image: "gcr.io/datadoghq/agent:7.68.0",
			env: [{name: DD_API_KEY, value: gone}]}]}}`,
		`{apiVersion: v1, kind: Pod, spec: {containers: [{image: minio/minio,
			env: [{name: MINIO_ROOT_PASSWORD, value: gone}, {name: MINIO_SECRET_KEY, value: gone},
			{name: MINIO_ACCESS_KEY, value: gone}]}]}}`,
		`{apiVersion: v1, kind: Pod, spec: {containers: [{image: postgres, env: [{name: POSTGRES_PASSWORD, value: gone}]}]}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: a}, data: {dex.config: gone, repositories: gone}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: cilium-config, namespace: a}, data: {ipam: kept, other: gone}}`,
		`{apiVersion: longhorn.io/v1beta2, kind: Setting, metadata: {name: priority-class, namespace: a}, value: kept}`,
		`{apiVersion: longhorn.io/v1beta2, kind: Setting, metadata: {name: backup-target, namespace: a}, value: gone}`,
		`{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, spec: {secrets: [kept], externalUrl: gone, nodeSelector: {token: kept},
			volumes: [{name: kept, secret: {secretName: kept}}],
			containers: [{name: kept, env: [{name: kept, value: gone}, {name: B, valueFrom: {secretKeyRef: {name: kept, key: kept}}}],
				livenessProbe: {httpGet: {port: kept, path: gone, httpHeaders: [{name: kept, value: gone}]}}}]}}`,
		`{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, spec: {tls: {secretName: kept},
			routes: [{match: gone, services: [{name: kept, port: kept, healthCheck: {headers: {x: gone}}}]}]}}`,
		`{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, spec: {acme: {email: gone,
			solvers: [{http01: {ingress: {podTemplate: {spec: {priorityClassName: kept}}}}}]}}}`,
	} {
		var content map[string]any
		if err := yaml.Unmarshal([]byte(text), &content); err != nil {
			t.Fatal(err)
		}
		redact.New().Object(content, keep)
		got, _ := json.Marshal(content)
		if strings.Count(string(got), "kept") != strings.Count(text, "kept") || strings.Contains(string(got), "gone") {
			t.Errorf("%s\nbecomes %s", text, got)
		}
	}
}
