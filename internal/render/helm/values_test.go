package helm_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/values"
	. "github.com/willrun/willrun/internal/testenv/plantest"
)

const agentChart = `
-- agent/Chart.yaml --
apiVersion: v2
name: agent
version: 1.0.0
dependencies: [{name: cache, alias: store, version: 1.0.0, condition: store.enabled}]
-- agent/values.yaml --
replicas: 1
image: {repository: agent, tag: "1.0"}
nodeSelector: {}
tolerations: []
podAnnotations: {}
extraEnv: []
resources: {limits: {cpu: 200m}}
user: 1000
logLevel: info
hostNetwork: false
serviceAccount: {create: true}
service: {type: ClusterIP, nodePort: 0}
ingress: {enabled: false, host: ""}
serviceMonitor: {enabled: false}
operator: {server: false}
storage: {size: 1Gi}
scan: {tolerations: []}
migration: {image: migrate}
greeting: hello
password: ""
days: 30
store: {enabled: true}
-- agent/templates/NOTES.txt --
{{ .Values.greeting }}
-- agent/templates/agent.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Values.name | default "agent" }}}
spec:
  replicas: {{ .Values.replicas }}
  template:
    metadata:
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      hostNetwork: {{ if .Values.hostNetwork }}true{{ else }}false{{ end }}
      securityContext: {runAsUser: {{ .Values.user | default 1000 }}}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: agent
          image: {{ .Values.image.repository }}:{{ required "a tag is needed" .Values.image.tag }}
          {{- if not (has .Values.logLevel (list "info" "debug")) }}{{ fail "bad level" }}{{ end }}
          args: [{{ .Values.logLevel }}, {{ .Values.format | default "json" | sha1sum | quote }}]
          resources: {{ toJson .Values.resources }}
          env:
            {{- if kindIs "string" .Values.extraEnv }}{{ tpl .Values.extraEnv . | nindent 12 }}
            {{- else }}{{ toYaml .Values.extraEnv | nindent 12 }}{{ end }}
---
apiVersion: v1
kind: Service
metadata: {name: agent}
spec:
  type: {{ .Values.service.type }}
  {{- if eq .Values.service.type "NodePort" }}
  ports: [{nodePort: {{ .Values.service.nodePort }}}]
  {{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: agent}
data: {password: {{ b64enc .Values.password | quote }}, ca: {{
  (genCAWithKey "ca" (int .Values.days) (genPrivateKey "ed25519")).Cert | b64enc }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: agent}
data: {tolerations: {{ toJson .Values.scan.tolerations | quote }}}
-- agent/templates/optional.yaml --
{{- if .Values.serviceAccount.create }}
{apiVersion: v1, kind: ServiceAccount, metadata: {name: agent}}
{{- end }}
{{- if .Values.ingress.enabled }}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: agent}, spec: {rules: [{host: {{ quote .Values.ingress.host }}}]}}
{{- end }}
{{- if and .Values.serviceMonitor.enabled (.Capabilities.APIVersions.Has "monitoring.example.com/v1") }}
---
{apiVersion: monitoring.example.com/v1, kind: ServiceMonitor, metadata: {name: agent}}
{{- end }}
{{- if .Values.operator.server }}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {resources: {requests: {storage: {{ .Values.storage.size }}}}}}
{{- end }}
{{- if .Release.IsUpgrade }}
---
{apiVersion: v1, kind: Pod, metadata: {name: migrate}, spec: {containers: [{image: {{ .Values.migration.image }}}]}}
{{- end }}
-- agent/charts/cache/Chart.yaml --
{apiVersion: v2, name: cache, version: 1.0.0}
-- agent/charts/cache/values.yaml --
evictionPolicy: lru
-- agent/charts/cache/templates/cache.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: cache}, data: {policy: {{ .Values.evictionPolicy }}}}
`

func renderAgent(t *testing.T, text string, args ...string) *render.Plan {
	t.Helper()
	Tree(t, agentChart, "-- mine.yaml --\n"+text+"\n")
	return MustRender(t, append([]string{"agent", "-f", "mine.yaml"}, args...)...)
}

func TestValuesThatMiss(t *testing.T) {
	for name, test := range map[string]struct {
		text, want string
		words      []string
	}{
		"typo":             {"replicas: 2\ntoleration: [{key: a}]", "warning value-unused toleration:2", []string{"reads tolerations"}},
		"typo of a switch": {"ingress:\n  enable: true", "warning value-unused ingress.enable:2", []string{"reads ingress.enabled"}},
		"letter case":      {"hostnetwork: true", "warning value-unused hostnetwork:1", []string{"reads hostNetwork"}},
		"another chart's": {"controller:\n  nodeSelector: {a/b.c: d}", "warning value-unused controller.nodeSelector:2",
			[]string{"reads nodeSelector"}},
		"dotted":       {"image.tag: '2'", `warning value-unused image\.tag:1`, []string{"one key with dots"}},
		"a subchart's": {"evictionPolicy: lfu", "warning value-unused evictionPolicy:1", []string{"store.evictionPolicy"}},
		"not by its alias": {"cache: {evictionPolicy: lfu}", "warning value-unused cache.evictionPolicy:1",
			[]string{"store.evictionPolicy"}},
		"unknown":        {"zebra: {a: 1, b: true}", "warning value-unused zebra:1", []string{"zebra.a and zebra.b", "no such key"}},
		"unknown global": {"global: {zebra: 1}", "info value-unused global.zebra:1", nil},
		"far switch":     {"storage: {size: 5Gi}", "warning value-switched-off storage.size:1", []string{"operator.server is true"}},
		"own switch":     {"ingress: {host: a}", "warning value-switched-off ingress.host:1", []string{"ingress.enabled is true"}},
		"switched off": {"store: {enabled: false, evictionPolicy: lfu}", "info value-switched-off store.evictionPolicy:1",
			[]string{"store.enabled"}},
		"mode": {"service: {nodePort: 30080}", "warning value-switched-off service.nodePort:1",
			[]string{"service.type is NodePort"}},
		"API": {"serviceMonitor: {enabled: true}", "warning value-switched-off serviceMonitor.enabled:1",
			[]string{"serves monitoring.example.com/v1"}},
		"quoted false": {`serviceAccount: {create: "false"}`, "warning value-wrong-type serviceAccount.create:1",
			[]string{"is true"}},
		"its default quoted": {`hostNetwork: "false"`, "warning value-wrong-type hostNetwork:1", nil},
		"list as text": {`scan: {tolerations: '[{"key": "a"}]'}`, "warning value-wrong-type scan.tolerations:1",
			[]string{"expects a list"}},
		"null":      {"user: null", "warning value-not-removed user:1", []string{"securityContext.runAsUser"}},
		"empty map": {"resources: {}", "warning value-not-removed resources:1", []string{"limits.cpu"}},
		"breaks the chart": {"replicas: 2\nlogLevel: loud\nuser: 1", "error chart-template-failed logLevel:17",
			[]string{"bad level", "mine.yaml:2"}},
	} {
		t.Run(name, func(t *testing.T) {
			plan := renderAgent(t, test.text)
			if len(plan.Findings) != 1 {
				t.Fatalf("findings %+v", plan.Findings)
			}
			found := plan.Findings[0]
			if got := fmt.Sprintf("%s %s %s:%d", found.Severity, found.Code, found.Value, found.Location.Line); got != test.want ||
				!ContainsAll(found.Message, test.words) {
				t.Errorf("got %s %q, want %s %q", got, found.Message, test.want, test.words)
			}
		})
	}
}

func TestValuesThatAreFine(t *testing.T) {
	for name, text := range map[string]string{
		"defaults":                  "replicas: 1\nlogLevel: info\ningress: {enabled: false, host: ''}\nstorage: {size: 1Gi}",
		"the template's default":    "format: json",
		"free-form":                 `podAnnotations: {a.b/c: "false"}`,
		"text that the chart takes": "extraEnv: |\n  - name: A\n    value: b",
		"used by another value":     "domain: a\nextraEnv: '- {name: A, value: {{ .Values.domain }} }'",
		"an anchor":                 "shared: &shared {a: b}\nnodeSelector: *shared",
		"a null that removes":       "resources: {limits: {cpu: null}}",
		"only on upgrade":           "migration: {image: other}",
		"only in a certificate":     "days: 90",
		"only in the notes":         "greeting: hi",
		"checked by the chart":      "logLevel: debug\nreplicas: 3",
	} {
		t.Run(name, func(t *testing.T) {
			if plan := renderAgent(t, text); len(plan.Findings)+len(plan.Gaps) > 0 {
				t.Errorf("findings %+v, gaps %+v", plan.Findings, plan.Gaps)
			}
		})
	}
}

func TestSoundValuesCostFewRenders(t *testing.T) {
	for text, most := range map[string]int{
		"{}":          0,
		"replicas: 1": 0,
		"{replicas: 3, password: x, image: {tag: '2'}, tolerations: [{key: a}], name: other}":              1,
		"{hostNetwork: true, ingress: {enabled: true, host: a}, serviceAccount: {create: false}, user: 5}": 4,
	} {
		plan := renderAgent(t, text)
		if renders := plan.Charts()[0].Lab.Renders(); renders > most || len(plan.Findings) > 0 {
			t.Errorf("%s: %d renders, want at most %d; findings %+v", text, renders, most, plan.Findings)
		}
	}
}

func TestDottedKeyExplainsARequiredValue(t *testing.T) {
	WantFinding(t, renderAgent(t, "image: {tag: ''}\nimage.tag: '2'"), finding.ValueUnused, "mine.yaml:2", "one key with dots")
}

func TestAFlagIsNamedWithoutItsText(t *testing.T) {
	plan := renderAgent(t, "{}", "--set", "pasword=hunter2")
	WantFinding(t, plan, finding.ValueUnused, "", "pasword (from --set)", "reads password")
	if strings.Contains(fmt.Sprint(plan.Findings), "hunter2") {
		t.Errorf("the value is shown: %+v", plan.Findings)
	}
}

func TestTraceValues(t *testing.T) {
	const pod = "spec.template.spec."
	plan := renderAgent(t, "hostNetwork: true\nreplicas: -1\nresources:\n  limit: {cpu: 1}\ntolerations:\n  - key: a\n  - key: a\n"+
		"    value: true",
		"--set", "nodeSelector.a\\.b/c=true")
	for field, want := range map[string]string{
		"spec.replicas":                       "replicas:2",
		pod + "containers[0].resources.limit": "resources.limit:4",
		pod + "tolerations[1].value":          "tolerations[1].value:8 quotes",
		pod + "tolerations[0].operator":       "tolerations[0]:6",
		pod + "nodeSelector[a.b/c]":           `nodeSelector.a\.b/c:0 --set-string`,
		pod + "containers[0].image":           ":0",
		pod + "nowhere.at.all":                ":0",
	} {
		result := &finding.Cluster{Findings: []finding.Finding{{
			Code: finding.WrongType, Severity: finding.Error, Field: field,
			Object: finding.Object{Kind: "Deployment", Namespace: "default", Name: "agent"},
		}}}
		plan.TraceValues(result)
		found := result.Findings[0]
		place, advice, _ := strings.Cut(want, " ")
		if got := fmt.Sprintf("%s:%d", found.Value, found.Location.Line); got != place || !strings.Contains(found.Advice, advice) {
			t.Errorf("%s: got %s %q, want %s", field, got, found.Advice, want)
		}
	}
}

func TestWhichValueReachesWhichField(t *testing.T) {
	plan, agent := renderAgent(t, "{}"), finding.Object{Kind: "Deployment", Name: "agent"}
	if got := plan.ValueOf(agent, "spec.template.spec.containers[0].resources.limits[cpu]"); got != "resources.limits.cpu" {
		t.Errorf("the limit comes from %q", got)
	}
	chart, _ := plan.ChartOf(agent)
	sample := []any{map[string]any{"key": "sample"}}
	var got []string
	for _, fields := range chart.Lab.Reach([]values.Setting{
		{Path: values.PathOf("tolerations"), Value: sample}, {Path: values.PathOf("scan", "tolerations"), Value: sample},
		{Path: values.PathOf("nothing"), Value: sample},
	}) {
		got = append(got, fmt.Sprint(fields))
	}
	if want := []string{"[spec.template.spec.tolerations[0].key of Deployment agent]", "[data.tolerations of ConfigMap agent]",
		"[]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExperimentsDoNotReadTheCluster(t *testing.T) {
	Tree(t, EchoChart)
	target, lookups := Target(), 0
	target.Lookup = func(_, _, _, _ string) (map[string]any, error) {
		lookups++
		return map[string]any{}, nil
	}
	if plan := MustRenderOn(t, target, "echo", "--set", "colour=red"); lookups != 1 || plan.Charts()[0].Lab.Renders() == 0 {
		t.Errorf("%d lookups in %d experiments", lookups, plan.Charts()[0].Lab.Renders())
	}
}

func TestNoteOfWhatHelmTemplateLeavesOut(t *testing.T) {
	Tree(t, agentChart)
	target := Target()
	target.APIVersions = append(target.APIVersions, "monitoring.example.com/v1")
	WantNote(t, MustRenderOn(t, target, "agent", "--set", "serviceMonitor.enabled=true"), "ServiceMonitor agent",
		"--api-versions monitoring.example.com/v1")
}

func TestWordsThatTheChartCompares(t *testing.T) {
	const chart = `
-- logs/Chart.yaml --
{apiVersion: v2, name: logs, version: 1.0.0}
-- logs/values.yaml --
{kind: DaemonSet, count: 1, keda: false, autoscaling: false}
-- logs/templates/settings.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: logs}}
-- logs/templates/workload.yaml --
{{- if eq .Values.kind "DaemonSet" }}
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: logs}}
{{- else if eq .Values.kind "Deployment" }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: logs, labels: {scaled: "{{ .Values.autoscaling }}"}}
{{- if eq .Values.autoscaling .Values.keda }}
spec: {replicas: {{ .Values.count }}}
{{- end }}
{{- end }}
`
	Tree(t, chart)
	WantFinding(t, MustRender(t, "logs", "--set", "kind=daemonset"), finding.ValueMiscased, "", `"DaemonSet"`)
	WantFinding(t, MustRender(t, "logs", "--set", "logs.kind=Deployment"), finding.ValueUnused, "", "which reads kind")
	WantFinding(t, MustRender(t, "logs", "--set", "kind=Deployment,autoscaling=true,count=2"), finding.ValueSwitchedOff, "",
		"unless autoscaling is false")
	if plan := MustRender(t, "logs", "--set", "kind=Deployment"); len(plan.Findings) > 0 {
		t.Errorf("findings %+v", plan.Findings)
	}
}

func TestALabelThatOneDefaultHasIsMeantForEverySelector(t *testing.T) {
	Tree(t, `
-- stack/Chart.yaml --
{apiVersion: v2, name: stack, version: 1.0.0}
-- stack/values.yaml --
{exporter: {nodeSelector: {kubernetes.io/os: linux}}, hook: {nodeSelector: {}}}
-- stack/templates/pods.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: exporter}, spec: {nodeSelector: {{ toJson .Values.exporter.nodeSelector }} }}
---
{apiVersion: v1, kind: Pod, metadata: {name: hook}, spec: {nodeSelector: {{ toJson .Values.hook.nodeSelector }} }}
`)
	plan := MustRender(t, "stack", "--set", `controller.nodeSelector.kubernetes\.io/os=linux`)
	WantFinding(t, plan, finding.ValueUnused, "", "exporter.nodeSelector", "hook.nodeSelector")
}
