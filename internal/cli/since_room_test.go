package cli_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func oneOf[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

// crowdedRepository has releases that the cluster lacks, on nodes that may just hold them. The switch `more` makes one larger.
func crowdedRepository(dice *rand.Rand) string {
	var cluster, fleet strings.Builder
	size := oneOf(dice, 2, 4, 4, 8, 64)
	for i := range 1 + dice.IntN(3) {
		fmt.Fprintf(&cluster, `---
{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {kubernetes.io/hostname: n%[1]d, zone: z%d}}, spec: {%s},
 status: {allocatable: {cpu: "%d", memory: 64Gi, pods: "%d"}, nodeInfo: {kubeletVersion: v1.36.2}}}
`, i, min(i, 1), strings.Repeat(oneOf(dice, "", "", "taints: [{key: apart, effect: NoSchedule}]", "unschedulable: true"), min(i, 1)),
			size, oneOf(dice, 8, 110, 110))
	}
	changed := dice.IntN(4)
	for i := range 4 {
		values := fmt.Sprintf("kind: %s, node: %q, port: %d, %s: {cpu: %dm}, replicas: %d",
			oneOf(dice, "Deployment", "Deployment", "StatefulSet", "DaemonSet"), oneOf(dice, "", "", "n0"), oneOf(dice, 0, 0, 0, 0, 80),
			oneOf(dice, "requests", "limits"), oneOf(dice, 100, 400, 900), 1+dice.IntN(2))
		if i == changed {
			values = fmt.Sprintf("kind: Deployment, port: %d, requests: {cpu: %dm}, replicas: [[if .more]]%d[[else]]1[[end]]",
				oneOf(dice, 0, 0, 0, 80), oneOf(dice, 100, 900), oneOf(dice, 2, 3, 5))
		}
		if !strings.Contains(values, "DaemonSet") {
			values += oneOf(dice, "", "", "", "", ", spreads: true", ", least: 3")
		}
		fmt.Fprintf(&fleet, `---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r%d, namespace: default}, spec: {interval: 1m,
 targetNamespace: team%[1]d, install: {createNamespace: true}, values: {%s},
 chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: fleet}}}}}
`, i, values)
	}
	return "-- prod.yaml --\n" + cluster.String() + "-- fleet/releases.yaml --\n" + fleet.String() + `
-- .willrun.yaml --
{version: 1, clusters: [{name: prod, snapshot: prod.yaml}], inputs: [{path: fleet}], sources: [{url: "https://git.example/f", path: .}]}
-- fleet/source.yaml --
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet}, spec: {interval: 1m, url: "https://git.example/f"}}
-- chart/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- chart/templates/all.yaml --
apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata: {name: app}
spec:
  {{ if ne .Values.kind "DaemonSet" }}replicas: {{ .Values.replicas }}{{ end }}
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      {{ with .Values.node }}nodeSelector: {kubernetes.io/hostname: {{ . }}}{{ end }}
      {{- if .Values.spreads }}
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: app}}}
      {{- end }}
      containers:
      - {name: main, image: "app:1", ports: [{containerPort: 80, hostPort: {{ .Values.port }}}],
         resources: {{ pick .Values "requests" "limits" | toJson }}}
{{- with .Values.least }}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: app},
 spec: {minReplicas: {{ . }}, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: {{ $.Values.kind }}, name: app}}}
{{- end }}
`
}

func TestSinceAgreesWithTwoWholeChecksOnRoom(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil || testing.Short() {
		t.Skip("it needs git, and runs many checks")
	}
	var failed, narrowed int
	for seed := range 4 * *sinceSeeds {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			files := txtar.Parse([]byte(crowdedRepository(rand.New(rand.NewPCG(uint64(seed), 1))))).Files
			result, fails := switchedRepository{t, t.TempDir(), files, nil}.compare(nil, map[string]bool{"more": true})
			if fails {
				failed++
			} else if slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, "does not reach") }) {
				narrowed++
			}
		})
	}
	t.Logf("%d changes fail, and %d pass without the other releases", failed, narrowed)
	if *sinceSeeds >= 8 && (failed == 0 || narrowed == 0) {
		t.Error("the seeds must show both")
	}
}
