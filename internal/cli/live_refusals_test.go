package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/finding"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

// TestRefusalsOfTheServerItself holds check, live and from a snapshot, against what the real API server and etcd then do.
func TestRefusalsOfTheServerItself(t *testing.T) {
	plane := controlplane.New(t, controlplane.Options{})
	const namespace = "default"
	plane.Apply(t, "", definition("blobs", "Blob", 1, 0))
	blob := func(kibibytes int) string {
		return fmt.Sprintf(`{"apiVersion": "example.com/v1", "kind": "Blob", "metadata": {"name": "b%d"}, "data": %q}`, kibibytes,
			filler(kibibytes))
	}
	// JSON spells each of these characters with six bytes, and protobuf with one.
	escaped := func(kibibytes int) string {
		data, _ := json.Marshal(strings.Repeat("\x01", kibibytes<<10))
		return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c%d"}, "data": {"a": %s}}`, kibibytes, data)
	}
	service := func(spec string) string {
		return `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s"}, "spec": ` + spec + `}`
	}
	plane.Apply(t, namespace, blob(1))
	saved := t.TempDir() + "/saved.yaml"
	if out, err := willrunOn(t, plane.Kubeconfig, "snapshot", saved).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	const runs, blocked, unknown = finding.Runs, finding.Blocked, finding.Unknown
	for _, test := range []struct {
		name, object  string
		live, offline finding.Verdict
		code          finding.Code
	}{
		{"just within etcd's limit", blob(1530), runs, runs, ""},
		{"just above etcd's limit", blob(1537), blocked, blocked, "object-too-large"},
		{"above the request's limit", blob(3100), blocked, blocked, "object-too-large"},
		{"large only as JSON", escaped(500), runs, runs, ""},
		{"too large only as JSON", escaped(520), blocked, blocked, "object-too-large"},
		{"a CRD whose versions share a schema", definition("pairs", "Pair", 2, 1000), runs, runs, ""},
		{"a CRD above etcd's limit", definition("giants", "Giant", 1, 1540), blocked, blocked, "object-too-large"},
		// A dry run does not look at the range.
		{"a node port out of range", service(`{"type": "NodePort", "ports": [{"port": 80, "nodePort": 8080}]}`), unknown, unknown, ""},
		{"a node port that is no port", service(`{"type": "NodePort", "ports": [{"port": 80, "nodePort": 70000}]}`), blocked, blocked, ""},
		{"a cluster IP out of range", service(`{"clusterIP": "192.0.2.1", "ports": [{"port": 80}]}`), blocked, blocked, ""},
		{"a node port in range", service(`{"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]}`), runs, runs, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			file := tempFile(t, test.object)
			live := checkJSON(t, plane.Kubeconfig, file, "-n", namespace)
			offline := checkJSON(t, os.DevNull, file, "-n", namespace, "--snapshot", saved)
			if err := plane.TryApply(t, namespace, test.object); (err == nil) != (test.live == runs) {
				t.Errorf("the real server answers %v", err)
			}
			if live.Verdict != test.live || offline.Verdict != test.offline {
				t.Errorf("live %s, offline %s; want %s and %s\n%+v\n%+v", live.Verdict, offline.Verdict, test.live, test.offline,
					live.Findings, live.Gaps)
			}
			if test.code != "" && !slices.ContainsFunc(offline.Findings, func(f reportv1.Finding) bool { return f.Code == test.code }) {
				t.Errorf("no %s among %+v", test.code, offline.Findings)
			}
		})
	}
}

func filler(kibibytes int) string { return strings.Repeat("x", kibibytes<<10) }

func definition(plural, kind string, versions, kibibytes int) string {
	var served []string
	for i := range versions {
		schema := fmt.Sprintf(`{"type": "object", "description": %q, "properties": {"data": {"type": "string"}}}`, filler(kibibytes))
		served = append(served, fmt.Sprintf(`{"name": "v%d", "served": true, "storage": %t, "schema": {"openAPIV3Schema": %s}}`, i+1,
			i == 0, schema))
	}
	return fmt.Sprintf(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
  "metadata": {"name": "%s.example.com"},
"spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": %q, "plural": %[1]q}, "versions": [%[3]s]}}`,
		plural, kind, strings.Join(served, ","))
}
