package profile_test

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

const podsOnlyTemplate = `
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: nohostpid}
spec:
  crd: {spec: {names: {kind: NoHostPID}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      rego: |
        package nohostpid
        violation[{"msg": "hostPID"}] { input.review.object.spec.hostPID }
`

const podsOnlyConstraint = `
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NoHostPID
metadata: {name: no-host-pid}
spec: {enforcementAction: dryrun, match: {kinds: [{apiGroups: [""], kinds: [Pod]}]}}
`

const auditDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: audit}
spec:
  selector: {matchLabels: {app: audit}}
  template:
    metadata: {labels: {app: audit}}
    spec:
      containers: [{name: manager, image: "gatekeeper:v3.23.1", args: [--operation=audit, %s], resources: {limits: {memory: 256Mi}}}]
`

// TestAuditEstimateHoldsTheRealPeak is the calibration of builtin/gatekeeper.yaml. With -v it prints its figures.
func TestAuditEstimateHoldsTheRealPeak(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads a process's memory from /proc")
	}
	plane := controlplane.New(t, controlplane.Options{APIServerOnly: true, Gatekeeper: true})
	ns := plane.Namespace(t)
	plane.Apply(t, "", podsOnlyTemplate)
	controlplane.Eventually(t, func(context.Context) error { return plane.TryApply(t, "", podsOnlyConstraint) })
	fill := func(prefix string, count int, data map[string]string) {
		for i := range count {
			configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s-%03d", prefix, i)}, Data: data}
			if _, err := plane.Client.CoreV1().ConfigMaps(ns).Create(t.Context(), configMap, metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
		}
	}
	compare := func(what, argument string) {
		plane.Apply(t, ns, fmt.Sprintf(auditDeployment, argument))
		low, high, message := estimate(t, plane)
		resident, anonymous := plane.AuditMemory(t, argument)
		t.Logf("%s, %s: %d MiB anonymous, %d MiB resident; %s", what, argument, anonymous>>20, resident>>20, message)
		if anonymous>>20 < low || resident>>20 > high {
			t.Errorf("%s, %s: the real peak is outside the estimate", what, argument)
		}
	}
	smallValues := map[string]string{}
	for i := range 2000 {
		smallValues["k"+strconv.Itoa(i)] = "v"
	}
	fill("fine", 100, smallValues)
	compare("100 ConfigMaps of 2,000 keys", "--audit-chunk-size=500")
	fill("bulk", 100, map[string]string{"text": strings.Repeat("x", 400<<10)})
	for _, argument := range []string{"--audit-chunk-size=500", "--audit-chunk-size=20", "--audit-match-kind-only=true"} {
		compare("and 100 of 400 KiB", argument)
	}
}

func estimate(t *testing.T, plane *controlplane.ControlPlane) (low, high int64, message string) {
	client, err := live.Connect(t.Context(), "test", plane.Config)
	if err != nil {
		t.Fatal(err)
	}
	c := client.Source(t.Context()).Cluster()
	pages, err := client.MeasurePages(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	instance := profile.BuiltIn().Measured(profile.NewView(c, pages))[0]
	for _, found := range instance.Check(profile.ForCheck) {
		if _, err := fmt.Sscanf(regexp.MustCompile(`\d+ to \d+ MiB`).FindString(found.Message), "%d to %d", &low, &high); err == nil {
			return low, high, found.Message
		}
	}
	t.Fatalf("there is no estimate; the gaps are %v", instance.Gaps)
	return 0, 0, ""
}
