package argocd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/willrun/willrun/internal/testenv/controlplane"
	"github.com/willrun/willrun/internal/testenv/installers"
)

const (
	// A sync is given up when its state has not changed for patience, and Argo CD has looked again since half of that.
	patience = 16 * time.Second
	timeout  = 5 * time.Minute
	refresh  = "argocd.argoproj.io/refresh"
)

func (a *argoCD) client(kind string) dynamic.ResourceInterface {
	resource := installers.Parse(`{apiVersion: argoproj.io/v1alpha1, kind: %s}`, kind).GroupVersionKind().GroupVersion().
		WithResource(strings.ToLower(kind) + "s")
	return a.plane.Dynamic.Resource(resource).Namespace(controlplane.ArgoCDNamespace)
}

// read gives nothing for an object that does not exist.
func (a *argoCD) read(ctx context.Context, kind, name string) (gjson.Result, error) {
	object, err := a.client(kind).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return gjson.Result{}, nil
	} else if err != nil {
		return gjson.Result{}, err
	}
	text, err := object.MarshalJSON()
	return gjson.ParseBytes(text), err
}

func (a *argoCD) patch(ctx context.Context, name, format string, args ...any) error {
	text, err := installers.Parse(format, args...).MarshalJSON()
	if err == nil {
		_, err = a.client("Application").Patch(ctx, name, types.MergePatchType, text, metav1.PatchOptions{})
	}
	return err
}

func poll(ctx context.Context, limit time.Duration, done func() (bool, error)) error {
	return wait.PollUntilContextTimeout(ctx, 400*time.Millisecond, limit, true, func(context.Context) (bool, error) { return done() })
}

// refresh returns the Application once Argo CD has compared it again.
func (a *argoCD) refresh(ctx context.Context, name string) (now gjson.Result, err error) {
	if err := a.patch(ctx, name, `{metadata: {annotations: {%s: normal}}}`, refresh); err != nil {
		return now, err
	}
	return now, poll(ctx, timeout, func() (bool, error) {
		now, err = a.read(ctx, "Application", name)
		return !now.Get("metadata.annotations." + gjson.Escape(refresh)).Exists(), err
	})
}

func (app *application) Install(ctx context.Context, commit int) (refusal string, err error) {
	id := app.commits[commit]()
	for _, resource := range app.resources(commit) {
		options := metav1.ApplyOptions{FieldManager: "kubectl", Force: true}
		if _, err := app.client(resource.GetKind()).Apply(ctx, resource.GetName(), resource.Unstructured, options); err != nil {
			return "", err
		}
	}
	names := []string{app.Name}
	if app.child != nil {
		names = append(names, app.childName())
	}
	for _, name := range names {
		if refusal == "" && err == nil {
			refusal, err = app.sync(ctx, name, commit, id)
		}
	}
	for _, name := range names {
		err = errors.Join(err, app.terminate(ctx, name))
	}
	return refusal, err
}

// awaitSpec waits for an Application that a set or a parent makes.
func (app *application) awaitSpec(ctx context.Context, name string, commit int) (refusal string, err error) {
	began := time.Now()
	return refusal, poll(ctx, timeout, func() (bool, error) {
		now, err := app.read(ctx, "Application", name)
		if err != nil || strings.Contains(now.Get("spec").Raw, revision(commit)) {
			return true, err
		}
		set, err := app.read(ctx, "ApplicationSet", name)
		refusal = set.Get(`status.conditions.#(type=="ErrorOccurred")#|#(status=="True").message`).Str
		// The condition may be that of the commit before.
		if refusal != "" && time.Since(began) > patience {
			return true, err
		}
		refusal = ""
		return false, err
	})
}

func failedCondition(application gjson.Result) string {
	for _, condition := range application.Get("status.conditions").Array() {
		if slices.Contains([]string{"InvalidSpecError", "ComparisonError"}, condition.Get("type").Str) {
			return condition.Get("type").Str + ": " + condition.Get("message").Str
		}
	}
	return ""
}

func (app *application) sync(ctx context.Context, name string, commit int, id string) (refusal string, err error) {
	if refusal, err = app.awaitSpec(ctx, name, commit); refusal != "" || err != nil {
		return refusal, err
	}
	now, err := app.refresh(ctx, name)
	if refusal = failedCondition(now); refusal != "" || err != nil {
		return refusal, err
	}
	if !now.Get("spec.syncPolicy.automated").Exists() {
		const operation = `{operation: {sync: {syncOptions: %s}, retry: %s, info: [{name: commit, value: '%s'}]}}`
		options := now.Get("[spec.syncPolicy.syncOptions].@flatten").Raw
		if err := app.patch(ctx, name, operation, options, retry, id); err != nil {
			return "", err
		}
	}
	last, since, refreshed := "", time.Now(), false
	err = poll(ctx, timeout, func() (done bool, err error) {
		if now, err = app.read(ctx, "Application", name); err != nil {
			return false, err
		}
		operation := now.Get("status.operationState")
		phase, message := operation.Get("phase").Str, operation.Get("message").Str
		if strings.Contains(operation.Get("operation").Raw, id) && operation.Get("finishedAt").Exists() && phase != "Running" {
			if phase != "Succeeded" {
				refusal = phase + ": " + message
			}
			return true, nil
		}
		switch state := phase + message + app.progressOfChild(ctx, name); {
		case state != last:
			last, since, refreshed = state, time.Now(), false
		case time.Since(since) > patience/2 && !refreshed:
			_, err = app.refresh(ctx, name)
			since, refreshed = time.Now().Add(-patience/2), true
		case time.Since(since) > patience:
			refusal = fmt.Sprintf("it stays %s: %s %s", phase, message, now.Get("status.conditions.#.message").Raw)
			return true, nil
		}
		return false, err
	})
	return refusal, err
}

// progressOfChild counts as the parent's, which may be waiting for it.
func (app *application) progressOfChild(ctx context.Context, name string) string {
	if app.child == nil || name != app.Name {
		return ""
	}
	child, _ := app.read(ctx, "Application", app.childName()) // The parent's next read meets the same error.
	return child.Get("[status.operationState.message,status.health.status]").Raw
}

// terminate ends a sync that is stuck. One that a window blocks does not end when it is asked to.
func (a *argoCD) terminate(ctx context.Context, name string) error {
	hasEnded := func() (bool, error) {
		now, err := a.read(ctx, "Application", name)
		return !now.Get("operation").Exists(), err
	}
	if ended, err := hasEnded(); ended || err != nil {
		return err
	}
	const state = `{status: {operationState: {phase: %s, startedAt: '2030-01-01T00:00:00Z', operation: {}}}%s}`
	if err := a.patch(ctx, name, state, "Terminating", ""); err != nil {
		return err
	}
	if err := poll(ctx, patience/2, hasEnded); !wait.Interrupted(err) {
		return err
	}
	return a.patch(ctx, name, state, "Failed", ", operation: null")
}
