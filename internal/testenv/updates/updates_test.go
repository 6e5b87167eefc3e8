// Package updates_test holds the ways of applying against the real kubectl, Helm 3, Helm 4 and API server.
package updates_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/live"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/cluster/snapshot"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/testenv/controlplane"
)

var seeds = flag.String("seeds", "0-23", "the scenarios to run, as FIRST-LAST")

// world is a control plane with a folder for the clients' files.
type world struct {
	*controlplane.ControlPlane
	t    *testing.T
	home string
}

// TestUpdates predicts an install and an upgrade, live and from a snapshot, and compares the objects that the real client leaves.
func TestUpdates(t *testing.T) {
	var first, last int
	if _, err := fmt.Sscanf(*seeds, "%d-%d", &first, &last); err != nil {
		t.Fatal(err)
	}
	w := &world{controlplane.New(t, controlplane.Options{APIServerOnly: true}), t, t.TempDir()}
	w.Apply(t, "", widgetDefinition)
	controlplane.Eventually(t, func(context.Context) error {
		_, err := w.Client.Discovery().ServerResourcesForGroupVersion("example.com/v1")
		return err
	})
	var scenarios []*scenario
	for seed := first; seed <= last; seed++ {
		s := generate(seed)
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
		_, err := w.Client.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
		w.must(err)
		scenarios = append(scenarios, s)
	}
	for round, name := range []string{"installs", "upgrades"} {
		sources, agreed, tried := w.sources(), 0, len(scenarios)
		scenarios = slices.DeleteFunc(scenarios, func(s *scenario) bool {
			agrees, succeeded := w.compare(s, round, sources)
			if agrees {
				agreed++
			}
			if succeeded && round == 0 {
				w.edit(s)
			}
			return !succeeded
		})
		t.Logf("%d of %d %s agree, and the real clients refuse %d", agreed, tried, name, tried-len(scenarios))
	}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// sources returns the cluster live, and as a new snapshot has it.
func (w *world) sources() map[string]*cluster.Cluster {
	ctx, path := w.t.Context(), filepath.Join(w.t.TempDir(), "snapshot.yaml")
	client, err := live.Connect(ctx, "updates", w.Config)
	w.must(err)
	taken, err := snapshot.Capture(ctx, client, snapshot.Options{Include: []string{"widgets"}})
	w.must(err)
	w.must(taken.WriteFile(ctx, path))
	saved, _, err := snapshot.Load(path, nil)
	w.must(err)
	return map[string]*cluster.Cluster{"live": client.Source(ctx).Cluster(), "from a snapshot": saved}
}

// write returns the path of a scenario's manifest or chart.
func (w *world) write(s *scenario, round int) string {
	path := filepath.Join(w.home, s.namespace, fmt.Sprint(round))
	file := filepath.Join(path, "templates", "all.yaml")
	w.must(os.MkdirAll(filepath.Dir(file), 0o700))
	w.must(os.WriteFile(file, []byte(s.manifests[round]), 0o600))
	if s.clients[round].tool == "kubectl" {
		return file
	}
	w.must(os.WriteFile(filepath.Join(path, "Chart.yaml"), []byte("{apiVersion: v2, name: app, version: 1.0.0}"), 0o600))
	return path
}

func (w *world) run(s *scenario, c client, path string) (string, error) {
	arguments := append([]string{"upgrade", "--install", "app", path}, c.flags.OfHelm()...)
	if c.tool == "kubectl" {
		arguments = append([]string{"apply", "-f", path}, c.flags.OfKubectl()...)
	}
	tool, err := controlplane.Tool(c.tool)
	w.must(err)
	command := exec.CommandContext(w.t.Context(), tool, append(arguments, "-n", s.namespace)...)
	// A client's name is its field manager.
	command.Args[0], command.Env = strings.TrimSuffix(c.tool, "3"), []string{"HOME=" + w.home, "KUBECONFIG=" + w.Kubeconfig}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (s *scenario) groupVersionResource() schema.GroupVersionResource {
	resource, _ := schema.ParseResourceArg(s.resource)
	return *resource
}

// edit goes on past a refusal, such as that of an immutable ConfigMap.
func (w *world) edit(s *scenario) {
	for _, edit := range s.between {
		patchType, subresources := types.StrategicMergePatchType, []string(nil)
		if edit == "scale" {
			edit, subresources = `{"spec":{"replicas":3}}`, []string{"scale"}
		}
		if s.groupVersionResource().Group == "example.com" {
			patchType = types.MergePatchType
		}
		_, _ = w.Dynamic.Resource(s.groupVersionResource()).Namespace(s.namespace).
			Patch(w.t.Context(), s.name, patchType, []byte(edit), metav1.PatchOptions{FieldManager: "other"}, subresources...)
	}
}

var builtIn = &engine.Engine{Profiles: profile.BuiltIn()}

func (w *world) compare(s *scenario, round int, sources map[string]*cluster.Cluster) (agrees, succeeded bool) {
	path, checks := w.write(s, round), map[string]*engine.Check{}
	for name, source := range sources {
		options := render.Options{Namespace: s.namespace, Offline: true, Applying: s.clients[round].flags}
		request := engine.Request{Inputs: []string{path}, Options: options}
		check, err := builtIn.Check(w.t.Context(), &target.Target{Cluster: source.Clone()}, request)
		w.must(err)
		checks[name] = check
	}
	uid := w.uidOf(s)
	output, refusal := w.run(s, s.clients[round], path)
	var faults []string
	for name, check := range checks {
		errors := slices.DeleteFunc(slices.Clone(check.Result.Findings), func(f finding.Finding) bool {
			return !f.IsError() || f.Stage != finding.Apply
		})
		isUnknown := slices.ContainsFunc(check.Result.Gaps, func(g finding.Gap) bool { return g.Blocking && g.Subject.Name == s.name })
		switch {
		case isUnknown && name != "live" && strings.HasPrefix(s.resource, "secrets"):
			// A snapshot holds no Secret's value.
		case len(errors) > 0 && refusal == nil:
			faults = append(faults, fmt.Sprintf("%s, a false refusal: %s", name, errors[0].Message))
		case len(errors) == 0 && refusal != nil:
			faults = append(faults, fmt.Sprintf("%s, no refusal: %s", name, output))
		case isUnknown:
			faults = append(faults, fmt.Sprintf("%s, gaps: %v", name, check.Result.Gaps))
		case refusal == nil:
			for _, fault := range w.compareObjects(s, check, uid) {
				faults = append(faults, name+", "+fault)
			}
		}
	}
	if len(faults) > 0 {
		w.t.Errorf("round %d of %s%s", round, s, strings.Join(faults, "\n"))
	}
	return len(faults) == 0, refusal == nil
}

func (w *world) uidOf(s *scenario) types.UID {
	object, err := w.Dynamic.Resource(s.groupVersionResource()).Namespace(s.namespace).Get(w.t.Context(), s.name, metav1.GetOptions{})
	if err != nil {
		return ""
	}
	return object.GetUID()
}

func (w *world) compareObjects(s *scenario, check *engine.Check, oldUID types.UID) (faults []string) {
	stored, err := w.Dynamic.Resource(s.groupVersionResource()).Namespace(s.namespace).Get(w.t.Context(), s.name, metav1.GetOptions{})
	w.must(err)
	predicted, err := kube.ToUnstructured(check.Target.Cluster.Get(stored.GroupVersionKind().GroupKind(), s.namespace, s.name))
	w.must(err)
	var removed, predictedRemoved []string
	if oldUID != "" && stored.GetUID() != oldUID {
		removed = append(removed, s.name)
	}
	_, err = w.Client.CoreV1().ConfigMaps(s.namespace).Get(w.t.Context(), "left", metav1.GetOptions{})
	if err != nil && s.clients[0].tool != "kubectl" {
		removed = append(removed, "left")
	}
	for _, removal := range check.Result.Removals {
		predictedRemoved = append(predictedRemoved, removal.Object.Name)
	}
	if !slices.Equal(removed, predictedRemoved) {
		faults = append(faults, fmt.Sprintf("%v were deleted, not %v", removed, predictedRemoved))
	}
	return append(faults, differences("", meaning(stored), meaning(predicted))...)
}

// meaning is an object's content without the API server's records.
func meaning(object *unstructured.Unstructured) (content map[string]any) {
	annotations := object.GetAnnotations()
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	object.Object["metadata"] = map[string]any{"labels": object.GetLabels(), "annotations": annotations}
	delete(object.Object, "status")
	text, _ := json.Marshal(object.Object)
	_ = json.Unmarshal(text, &content)
	return content
}

// allocated are the fields that the API server fills in.
var allocated = []string{
	"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "nodePort", "healthCheckNodePort",
	"controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name",
}

// differences takes a redacted value for any, and an empty map for none.
func differences(path string, stored, predicted any) (faults []string) {
	if text, _ := predicted.(string); redact.Is(text) && stored != nil {
		return nil
	}
	storedFields, isMap := stored.(map[string]any)
	predictedFields, isAlsoMap := predicted.(map[string]any)
	storedItems, _ := stored.([]any)
	predictedItems, _ := predicted.([]any)
	switch {
	case isMap && (isAlsoMap || predicted == nil) || isAlsoMap && stored == nil:
		seen := map[string]bool{}
		for _, fields := range []map[string]any{storedFields, predictedFields} {
			for key := range fields {
				if !seen[key] && !slices.Contains(allocated, key) {
					seen[key], faults = true, append(faults, differences(path+"."+key, storedFields[key], predictedFields[key])...)
				}
			}
		}
	case len(storedItems) > 0 && len(storedItems) == len(predictedItems):
		for i := range storedItems {
			faults = append(faults, differences(fmt.Sprintf("%s[%d]", path, i), storedItems[i], predictedItems[i])...)
		}
	case fmt.Sprint(stored) != fmt.Sprint(predicted):
		faults = append(faults, fmt.Sprintf("%s is %v, not %v", path, stored, predicted))
	}
	return faults
}
