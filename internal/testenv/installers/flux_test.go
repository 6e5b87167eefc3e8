package installers_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/willrun/willrun/internal/testenv/controlplane"
	"github.com/willrun/willrun/internal/testenv/installers"
	"github.com/willrun/willrun/internal/testenv/rendertest"
)

func TestFlux(t *testing.T) { installers.Run(t, &realFlux{}, "0-5,1248") }

// realFlux is the source, kustomize and helm controllers, which read each scenario from a Git server of its own.
type realFlux struct {
	plane   *controlplane.ControlPlane
	started bool
}

func (f *realFlux) Start(_ *testing.T, plane *controlplane.ControlPlane) { *f = realFlux{plane: plane} }

// fluxApplication is a scenario as a repository, with the Flux resources that deploy it.
type fluxApplication struct {
	*realFlux
	*installers.Scenario
	server *rendertest.GitServer
	input  string
	// source and resources are the same in both commits, but for what a trait changes. The resources are applied in their order.
	source    [2]installers.Object
	resources [2]installers.Objects
	// files gives a commit's repository.
	files func(commit int) map[string]string
}

func (f *realFlux) Prepare(t *testing.T, s *installers.Scenario) installers.Application {
	// Every other fifty seeds, which share a control plane, are a cluster with tenants.
	hasTenants := s.Seed/50%2 == 1
	if !f.started && hasTenants {
		f.plane.StartFlux(t, "--no-cross-namespace-refs=true", "--default-service-account=deployer")
	} else if !f.started {
		f.plane.StartFlux(t)
	}
	f.started = true
	a := &fluxApplication{realFlux: f, Scenario: s, server: rendertest.NewGitServer(t), input: filepath.Join(t.TempDir(), "flux.yaml")}
	sourceNamespace := s.Name
	if s.Has("source in another namespace", 16) {
		sourceNamespace = "flux-system"
	}
	for commit := range a.source {
		a.source[commit] = installers.Parse(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: %s,
			namespace: %s},
			spec: {interval: 10h, url: %q, ref: {branch: commit%d}}}`, s.Name, sourceNamespace, a.server.Repository, commit)
	}
	account := s.Account
	switch {
	case hasTenants && account == "" && !s.Has("default account without rights", 16):
		account = "owner"
		s.Setup = append(s.Setup, installers.Parse(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding,
			metadata: {name: owner-of-%s}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
			subjects: [{kind: ServiceAccount, name: owner, namespace: %[1]s}]}`, s.Name))
	case hasTenants:
		account = ""
	}
	if s.Has("HelmRelease", 2) {
		a.asHelmRelease(account)
	} else {
		a.asKustomization(account)
	}
	if slices.ContainsFunc(s.Traits, func(trait string) bool { return slices.Contains(mayHang, trait) }) {
		for _, resource := range slices.Concat(a.resources[:]...) {
			if resource.GetKind() != "ConfigMap" {
				resource.Set("spec.timeout", "45s")
			}
		}
	}
	return a
}

// mayHang are the traits with which Flux may wait in vain. Other scenarios get all the time that a busy machine needs.
var mayHang = []string{"unused claim", "claim before its user", "paused", "health check", "used account dropped", "without get"}

func (a *fluxApplication) sourceRef() string {
	return fmt.Sprintf("{kind: GitRepository, name: %s, namespace: %s}", a.Name, a.source[0].GetNamespace())
}

// addResource puts an object among the resources of both commits, ahead of the others.
func (a *fluxApplication) addResource(object installers.Object) {
	object.SetNamespace(a.Name)
	for commit := range a.resources {
		a.resources[commit] = append(installers.Objects{object.Copy()}, a.resources[commit]...)
	}
}

// main is the resource of a commit that deploys the scenario's own objects.
func (a *fluxApplication) main(commit int) installers.Object {
	return a.resources[commit][len(a.resources[commit])-1]
}

// set changes the spec of the main resource in both commits.
func (a *fluxApplication) set(field, format string, args ...any) {
	for commit := range a.resources {
		a.main(commit).Set("spec."+field, format, args...)
	}
}

// story picks one of some traits, once in so many times, or returns "".
func (a *fluxApplication) story(oneIn int, choices ...string) string {
	if !a.Chance(oneIn) {
		return ""
	}
	a.Traits = append(a.Traits, installers.Pick(a.Scenario, choices...))
	return a.Traits[len(a.Traits)-1]
}

func (a *fluxApplication) Write(t *testing.T, commit int) installers.Check {
	rendertest.Git(t, a.server.Folder, "symbolic-ref", "HEAD", fmt.Sprint("refs/heads/commit", commit))
	if err := os.RemoveAll(filepath.Join(a.server.Folder, "apps")); err != nil {
		t.Fatal(err)
	}
	var archive strings.Builder
	for name, text := range a.files(commit) {
		fmt.Fprintf(&archive, "-- apps/%s --\n%s\n", name, text)
	}
	a.server.Commit(t, archive.String())
	if err := os.WriteFile(a.input, []byte(append(installers.Objects{a.source[commit]}, a.resources[commit]...).YAML()),
		0o644); err != nil {
		t.Fatal(err)
	}
	return installers.Check{Arguments: []string{a.input, "--offline", "--source", a.server.Repository + "=" + a.server.Folder}}
}

func (a *fluxApplication) Install(ctx context.Context, commit int) (refusal string, err error) {
	for _, object := range append(installers.Objects{a.source[commit]}, a.resources[commit]...) {
		if refusal, err = a.reconcile(ctx, object); refusal != "" || err != nil {
			break
		}
	}
	return refusal, err
}

func (a *fluxApplication) client(object installers.Object) dynamic.ResourceInterface {
	kind := object.GroupVersionKind()
	resource := strings.Replace(strings.ToLower(kind.Kind)+"s", "ys", "ies", 1)
	return a.plane.Dynamic.Resource(schema.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: resource}).
		Namespace(object.GetNamespace())
}

// reconcile applies an object, and waits for Flux's word on it. A resource is then suspended, until it is applied again.
func (a *fluxApplication) reconcile(ctx context.Context, object installers.Object) (refusal string, err error) {
	client, name, kind := a.client(object), object.GetName(), object.GetKind()
	options := metav1.ApplyOptions{FieldManager: "test", Force: true}
	if _, err := client.Apply(ctx, name, object.Unstructured, options); err != nil || kind == "ConfigMap" {
		return "", err
	}
	refusal, err = a.awaitReady(ctx, client, name, "")
	if err == nil && strings.HasPrefix(refusal, "ReconciliationFailed") {
		// Flux would try again, and what only came too early then succeeds.
		token := time.Now().Format(time.RFC3339Nano)
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": %q}}}`, token)
		if _, err = client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err == nil {
			refusal, err = a.awaitReady(ctx, client, name, token)
		}
	}
	if err == nil && kind != "GitRepository" {
		_, err = client.Apply(ctx, name, object.Copy().Set("spec.suspend", "true").Unstructured, options)
	}
	return refusal, err
}

// awaitReady returns the reason and the message of a failure. The token is that of a request to reconcile, or "".
func (a *fluxApplication) awaitReady(
	ctx context.Context, client dynamic.ResourceInterface, name, token string,
) (refusal string, err error) {
	var last *unstructured.Unstructured
	err = wait.PollUntilContextTimeout(ctx, 300*time.Millisecond, 10*time.Minute, false, func(ctx context.Context) (bool, error) {
		var err error
		if last, err = client.Get(ctx, name, metav1.GetOptions{}); err != nil {
			return false, err
		}
		text, err := last.MarshalJSON()
		status := gjson.GetBytes(text, "status")
		if last.GetKind() == "HelmRelease" && !status.Get("conditions").Exists() {
			// A HelmChart that it may not make is only in the controller's log.
			if logged := a.plane.HelmControllerError(a.Name); strings.Contains(logged, "not allowed") {
				refusal = logged
			}
			return refusal != "", err
		}
		ready := status.Get(`conditions.#(type=="Ready")`)
		// An action that fails before Helm has stored anything is tried again for ever, so Ready is seldom False.
		if released := status.Get(`conditions.#(type=="Released")`); released.Get("status").Str == "False" &&
			released.Get("observedGeneration").Int() == last.GetGeneration() {
			refusal = released.Get("reason").Str + ": " + released.Get("message").Str
			return true, err
		}
		reason := ready.Get("reason").Str
		isCurrent := ready.Get("observedGeneration").Int() == last.GetGeneration() &&
			(token == "" || status.Get("lastHandledReconcileAt").Str == token)
		isBusy := status.Get(`conditions.#(type=="Reconciling").reason`).Str == "Progressing"
		switch {
		case !isCurrent:
			return false, err
		case ready.Get("status").Str == "True":
			return !isBusy && status.Get("observedGeneration").Int() == last.GetGeneration(), err
		case ready.Get("status").Str != "False" || reason == "DependencyNotReady" || reason == "SourceNotReady":
			return false, err
		case reason == "UninstallSucceeded":
			return false, err // The release of the old name is gone, and that of the new one follows.
		}
		refusal = reason + ": " + ready.Get("message").Str
		return true, err
	})
	if err != nil && last != nil {
		return "", fmt.Errorf("%s %s, with status %v: %w", last.GetKind(), name, last.Object["status"], err)
	}
	return refusal, err
}
