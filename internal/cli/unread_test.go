package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	reportv1 "github.com/willrun/willrun/internal/report/v1"
)

// willrunOn is the command as a process of its own.
func willrunOn(t *testing.T, kubeconfig string, args ...string) *exec.Cmd {
	command := exec.Command("willrun", args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "HOME="+t.TempDir())
	return command
}

func checkJSON(t *testing.T, kubeconfig string, args ...string) *reportv1.Cluster {
	t.Helper()
	command := willrunOn(t, kubeconfig, append([]string{"check", "-o", "json"}, args...)...)
	var stderr strings.Builder
	command.Stderr = &stderr
	out, _ := command.Output() // The exit code follows from the verdict.
	var report reportv1.Report
	if err := json.Unmarshal(out, &report); err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	return &report.Clusters[0]
}

func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "objects.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func documentsFile(t *testing.T, documents []any) string {
	var text strings.Builder
	for _, document := range documents {
		line, _ := json.Marshal(document)
		text.WriteString("---\n" + string(line) + "\n")
	}
	return tempFile(t, text.String())
}

// TestUnreadKinds takes each kind in turn out of a cluster on which the input runs only because of those objects.
func TestUnreadKinds(t *testing.T) {
	const input = "testdata/unread/input.yaml"
	text, err := os.ReadFile("testdata/unread/cluster.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var objects []unstructured.Unstructured
	var kinds []string
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		var object unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(document), &object.Object); err != nil {
			t.Fatal(err)
		}
		object.SetResourceVersion("1")
		objects, kinds = append(objects, object), append(kinds, object.GetKind())
	}
	// Without these the scheduler asks for less, and the input runs as far as anything shows.
	harmless := []string{"CSIDriver"}
	// A dump cannot show that there are none of these, and many clusters have none.
	optional := []string{"ResourceQuota", "ValidatingAdmissionPolicy"}
	for form, write := range map[string]func([]unstructured.Unstructured, string) []any{"forbidden": asSnapshot, "dump": asDump} {
		for _, kind := range slices.Compact(slices.Sorted(slices.Values(append(kinds, "")))) {
			t.Run(form+"/"+kind, func(t *testing.T) {
				result := checkJSON(t, os.DevNull, input, "--snapshot", documentsFile(t, write(objects, kind)))
				want := finding.Unknown
				if kind == "" || slices.Contains(harmless, kind) || form == "dump" && slices.Contains(optional, kind) {
					want = finding.Runs
				}
				if result.Verdict != want {
					t.Errorf("the verdict is %s, want %s\n%+v\n%+v", result.Verdict, want, result.Findings, result.Gaps)
				}
			})
		}
	}
	t.Run("the default account is always there", func(t *testing.T) {
		plain := `{apiVersion: v1, kind: Pod, metadata: {name: plain, namespace: shop}, spec: {runtimeClassName: sandbox,
  containers: [{name: c, image: c, resources: {requests: {cpu: 1m}}}]}}`
		result := checkJSON(t, os.DevNull, tempFile(t, "---\n"+plain), "--snapshot",
			documentsFile(t, asSnapshot(objects, "ServiceAccount")))
		if result.Verdict != finding.Runs || len(result.Findings) > 0 {
			t.Errorf("the verdict is %s, with %+v", result.Verdict, result.Findings)
		}
	})
}

func asDump(objects []unstructured.Unstructured, without string) (documents []any) {
	for _, object := range objects {
		if object.GetKind() != without {
			documents = append(documents, object.Object)
		}
	}
	return documents
}

func asSnapshot(objects []unstructured.Unstructured, forbidden string) []any {
	const format = "snapshot.willrun/v1"
	header := snapshot.Header{APIVersion: format, Kind: "Snapshot", Time: time.Now(), ServerVersion: kube.Embedded.String(), Salt: "salt"}
	widgets := kube.API{Resource: "widgets", Namespaced: true}
	widgets.Group, widgets.Version, widgets.Kind = "example.com", "v1", "Widget"
	for _, api := range append(kube.DefaultAPIs(kube.Embedded), widgets) {
		served := snapshot.API{APIVersion: api.GroupVersion().String(), Kind: api.Kind, Resource: api.Resource, Namespaced: api.Namespaced}
		header.APIs = append(header.APIs, served)
		if slices.ContainsFunc(header.Kinds, func(record snapshot.Record) bool { return record.GroupKind() == api.GroupKind() }) {
			continue
		}
		record := snapshot.Record{Group: api.Group, Kind: api.Kind, Resource: api.Resource, State: snapshot.Forbidden}
		if api.Kind != forbidden {
			record.State, record.Count = snapshot.Captured, len(objects)-len(asDump(objects, api.Kind))
		}
		header.Kinds = append(header.Kinds, record)
	}
	return slices.Concat([]any{header}, asDump(objects, forbidden), []any{map[string]string{"apiVersion": format, "kind": "SnapshotEnd"}})
}
