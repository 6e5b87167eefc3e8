package snapshot

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

var plane = controlplane.Shared{Options: controlplane.Options{APIServerOnly: true}}

func TestMain(m *testing.M) {
	defer plane.Stop()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// frozen was written by the first willrun with this format, for a user with rights in the namespace shop.
// It is never regenerated: every later willrun must read it.
func frozen(t *testing.T) []byte {
	text, err := os.ReadFile("testdata/v1.yaml")
	must(t, err)
	return text
}

func TestFrozenSample(t *testing.T) {
	c, around, err := Load("-", bytes.NewReader(frozen(t)))
	must(t, err)
	if c.Name != "test" || c.Version.String() != "1.36.8" ||
		!strings.Contains(around.Notes[0], " old: it was taken of test at 2026-12-25") {
		t.Errorf("got %s, %s, %v", c.Name, c.Version, around.Notes)
	}
	if release, err := helmstore.Latest(c, "shop", "app"); err != nil || release.Status != "deployed" ||
		release.Objects[0].Name != "app" || !release.HasValues {
		t.Errorf("the release is %+v, %v", release, err)
	}
	mode := func() string {
		return cluster.Get[appsv1.Deployment](c, "shop", "app").Spec.Template.Spec.Containers[0].Env[0].Value
	}
	before := mode()
	same, err := manifest.Reader{}.Parse("input", []byte("{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, "+
		"spec: {template: {spec: {containers: [{env: [{name: MODE, value: fast}]}]}}}}"))
	must(t, err)
	if c.Reveal(same[0], "shop", nil); !redact.Is(before) || mode() != "fast" {
		t.Errorf("the digest %s became %s", before, mode())
	}
	if why := c.Unlisted(schema.GroupKind{Kind: "Node"}, ""); why != "no permission to get and list nodes across the cluster" {
		t.Errorf("of nodes it says %q", why)
	}
	if why := c.Unlisted(schema.GroupKind{Kind: "Pod"}, "shop"); why != "" {
		t.Errorf("of pods in shop it says %q", why)
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	text := frozen(t)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(text)
	must(t, packer.Close())
	for _, whole := range [][]byte{bytes.TrimSpace(text), packed.Bytes()} {
		for length := range len(whole) {
			if atEdge := length < 100 || length > len(whole)-100 || bytes.ContainsRune(whole[length-2:length+2], '\n'); !atEdge &&
				length%97 != 0 {
				continue
			}
			if _, _, err := Load("-", bytes.NewReader(whole[:length])); err == nil {
				t.Fatalf("the first %d of %d bytes were accepted", length, len(whole))
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	text := string(frozen(t))
	documents := strings.SplitAfter(text, "}\n")
	for damaged, want := range map[string]string{
		strings.Join(documents[:3], ""):            "cut off: its end mark is missing",
		strings.Join(documents[1:], ""):            "an end mark but no header",
		text[:len(documents[0])+50]:                "the snapshot is cut off",
		strings.Replace(text, documents[2], "", 1): "but its header says",
		text + text: "follows the end of a snapshot",
		strings.ReplaceAll(text, "snapshot.willrun/v1", "snapshot.willrun/v2"): "format v2, and this willrun reads v1",
		strings.Replace(text, `"serverVersion":"v1.`, `"serverVersion":"x`, 1): "header is damaged",
	} {
		if _, _, err := Load("-", strings.NewReader(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAge(t *testing.T) {
	header := Header{Time: time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)}
	for age, want := range map[time.Duration]string{-time.Hour: "less than an hour", 90 * time.Minute: "an hour",
		47 * time.Hour: "47 hours", 100 * time.Hour: "4 days"} {
		if note := header.Note(header.Time.Add(age)); !strings.Contains(note, "is "+want+" old") {
			t.Errorf("after %s: %s", age, note)
		}
	}
}

func capture(t *testing.T, options Options) *Snapshot {
	client, err := live.Connect(t.Context(), "test", controlplane.RESTConfig(t, plane.Get(t).Kubeconfig))
	must(t, err)
	taken, err := Capture(t.Context(), client, options)
	must(t, err)
	return taken
}

func TestFileIsPrivateAndWholeOrUntouched(t *testing.T) {
	taken, folder := capture(t, Options{}), t.TempDir()
	path := filepath.Join(folder, "prod.yaml.gz")
	must(t, os.WriteFile(path, []byte("old"), 0o644))
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	err := taken.WriteFile(interrupted, path)
	old, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(folder); err == nil || string(old) != "old" || len(entries) != 1 {
		t.Errorf("an interrupted write gave %v, and left %q among %v", err, old, entries)
	}
	must(t, taken.WriteFile(t.Context(), path))
	written, _ := os.ReadFile(path)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 || !bytes.HasPrefix(written, []byte{0x1f, 0x8b}) {
		t.Errorf("the file has mode %s, and starts with %q", info.Mode(), written[:2])
	}
	_, _, err = Load(path, nil)
	must(t, err)
}

func TestWhatIsNeededIsKept(t *testing.T) {
	namespace := plane.Get(t).Namespace(t)
	plane.Get(t).Apply(t, namespace, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: helmreleases.helm.toolkit.fluxcd.io}
spec:
  group: helm.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: HelmRelease, plural: helmreleases}
  versions: [{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app}
spec: {valuesFrom: [{kind: ConfigMap, name: values}], values: {replicas: gone-setting, admin: {password: gone-inline}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: kept-for-flux, other: gone-other-key}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: operator-settings}, data: {mode: kept-for-profile, password: gone-password}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: operator}
template: {spec: {containers: [{name: a, image: a, env: [{name: OPERATOR_MODE, value: kept-variable}, {name: MODE,
  value: gone-variable}]}]}}
`)
	vanished := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "kept-vanished"}}
	vanished.Spec.Containers = []corev1.Container{{Name: "a", Args: []string{"--token=gone-argument"}}}
	ended := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: "login failed with gone-message"}}
	vanished.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "a", LastTerminationState: ended}}
	needs := Needs{Reads: []redact.Read{
		{Fields: []string{"EnvVar.value[OPERATOR_*]"}}, {Object: "*/operator-*", Fields: []string{"ConfigMap.data"}},
	}}
	var text strings.Builder
	controlplane.Eventually(t, func(ctx context.Context) error {
		text.Reset()
		must(t, capture(t, Options{Needs: needs, Seen: []kube.Object{vanished}}).Write(ctx, &text))
		if !strings.Contains(text.String(), `"valuesFrom"`) {
			return errors.New("the HelmRelease is not served yet")
		}
		return nil
	})
	for _, want := range []string{"kept-for-flux", "kept-for-profile", "kept-variable", "kept-vanished"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%s was not kept", want)
		}
	}
	if _, after, found := strings.Cut(text.String(), "gone-"); found {
		t.Errorf("gone-%.20s was kept", after)
	}
	_, _, err := Load("-", strings.NewReader(text.String()))
	must(t, err)
}
