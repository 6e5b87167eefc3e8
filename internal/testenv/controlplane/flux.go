package controlplane

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const fluxNamespace = "flux-system"

// fluxReleases are those of tools/flux/go.mod.
var fluxReleases = map[string]string{"kustomize": "v1.9.6", "helm": "v1.6.4"}

// StartFlux runs Flux's source, kustomize and helm controllers until the control plane stops. The last two get the flags,
// and a Deployment without pods that shows them. The controllers fetch whatever URL a source names: give them only local ones.
func (c *ControlPlane) StartFlux(t testing.TB, flags ...string) {
	t.Helper()
	folder, err := Tool("flux/crds")
	must(t, err)
	files, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	must(t, err)
	texts := []string{fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", fluxNamespace)}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		texts = append(texts, string(text))
	}
	// Without the gate, a controller may act on a source that it has cached from before a change.
	flags = append(slices.Clip(flags), "--feature-gates=DirectSourceFetch=true", "--concurrent=10", "--requeue-dependency=1s")
	own := map[string][]string{"kustomize": append(slices.Clip(flags), "--no-remote-bases"), "helm": flags}
	for name, release := range fluxReleases {
		args, err := json.Marshal(own[name])
		must(t, err)
		texts = append(texts, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s-controller}, spec: {replicas: 0,
  selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}},
  spec: {containers: [{name: manager, image: "example.com/fluxcd/%[1]s-controller:%s", args: %s}]}}}}`, name, release, args))
	}
	objects, err := parseObjects("Flux", strings.Join(texts, "\n---\n"))
	must(t, err)
	for _, object := range objects {
		_, err := c.apply(fluxNamespace, object)
		must(t, err)
	}
	ports, err := freePorts(4)
	must(t, err)
	storage := loopback(ports[3])
	own["source"] = []string{"--storage-path", t.TempDir(), "--storage-addr", storage, "--storage-adv-addr", storage, "--concurrent=4"}
	var started []*process
	for i, name := range []string{"source", "kustomize", "helm"} {
		// By default they would listen on every interface.
		args := append([]string{"--health-addr", loopback(ports[i]), "--metrics-addr", "0", "--max-retry-delay", "5s"}, own[name]...)
		p, err := c.run("flux/"+name+"-controller", []string{"KUBECONFIG=" + c.Kubeconfig, "RUNTIME_NAMESPACE=" + fluxNamespace}, args...)
		must(t, err)
		t.Cleanup(p.kill)
		started = append(started, p)
	}
	for i, p := range started {
		must(t, p.await(answers("http://"+loopback(ports[i])+"/readyz")))
	}
}

// HelmControllerError returns the last error that helm-controller has logged for a namespace, or "".
func (c *ControlPlane) HelmControllerError(namespace string) (last string) {
	logs, _ := filepath.Glob(c.path("helm-controller-*.log"))
	for _, log := range logs {
		text, _ := os.ReadFile(log)
		for line := range strings.Lines(string(text)) {
			if entry := gjson.Parse(line); entry.Get("namespace").Str == namespace && entry.Get("msg").Str == "Reconciler error" {
				last = entry.Get("error").Str
			}
		}
	}
	return last
}
