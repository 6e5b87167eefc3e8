package argocd

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/willrun/willrun/internal/testenv/controlplane"
	"github.com/willrun/willrun/internal/testenv/installers"
)

const (
	// A sync is given up when it has waited so long for an object that is not ready.
	patience = 25 * time.Second
	timeout  = 15 * time.Minute
	refresh  = "argocd.argoproj.io/refresh"
)

func (a *argoCD) client(kind string) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: strings.ToLower(kind) + "s"}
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
	return wait.PollUntilContextTimeout(ctx, time.Second, limit, true, func(context.Context) (bool, error) { return done() })
}

func (a *argoCD) askForRefresh(ctx context.Context, name string) error {
	return a.patch(ctx, name, `{metadata: {annotations: {%s: normal}}}`, refresh)
}

// refresh returns the Application once Argo CD has compared it again. On a busy machine its first look at the cluster can time out.
func (a *argoCD) refresh(ctx context.Context, name string) (now gjson.Result, err error) {
	if err := a.askForRefresh(ctx, name); err != nil {
		return now, err
	}
	err = poll(ctx, timeout, func() (done bool, err error) {
		now, err = a.read(ctx, "Application", name)
		done = !now.Get("metadata.annotations." + gjson.Escape(refresh)).Exists()
		if done && strings.Contains(now.Get("status.conditions").Raw, "error synchronizing cache state") {
			return false, a.askForRefresh(ctx, name)
		}
		return done, err
	})
	return now, err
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
	err = poll(ctx, timeout, func() (bool, error) {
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
	return refusal, err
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
	} else if !hasBegun(now, id) {
		// An automated sync starts within a refresh, unless something holds it back.
		if now, err = app.refresh(ctx, name); err != nil || !hasBegun(now, id) {
			return "no sync starts " + now.Get("status.conditions.#.message").Raw, err
		}
	}
	last, since, prodded := "", time.Now(), time.Now()
	err = poll(ctx, timeout, func() (done bool, err error) {
		if now, err = app.read(ctx, "Application", name); err != nil {
			return false, err
		}
		operation := now.Get("status.operationState")
		phase, message := operation.Get("phase").Str, operation.Get("message").Str
		if message != last {
			last, since, prodded = message, time.Now(), time.Now()
		}
		inVain := app.waitsInVain(ctx, now, id)
		if !inVain {
			since = time.Now()
		}
		// Where no object changes, Argo CD looks at a waiting sync only every few minutes.
		if strings.HasPrefix(message, "waiting for") && time.Since(prodded) > 4*time.Second {
			prodded = time.Now()
			if err := app.askForRefresh(ctx, name); err != nil {
				return false, err
			}
		}
		ended := phase != "Running" && operation.Get("finishedAt").Exists() || strings.Contains(message, "blocked by sync window")
		done = strings.Contains(operation.Get("operation").Raw, id) && (ended || inVain && time.Since(since) > patience)
		if done && phase != "Succeeded" {
			refusal = phase + ": " + message
		}
		return done, nil
	})
	if err != nil {
		err = fmt.Errorf("%s is at %s: %w", name, now.Get("status.operationState.[phase,message]").Raw, err)
	}
	return refusal, err
}

func hasBegun(application gjson.Result, id string) bool {
	return strings.Contains(application.Get("[operation,status.operationState.operation]").Raw, id)
}

var waitingFor = regexp.MustCompile(`^waiting for (?:healthy state of|completion of hook) ([^/]*)/(\w+)/(\S+)`)

// waitsInVain reports whether a sync waits for an object that is not ready. If it is ready, Argo CD is only slow.
func (app *application) waitsInVain(ctx context.Context, application gjson.Result, id string) bool {
	awaited := waitingFor.FindStringSubmatch(application.Get("status.operationState.message").Str)
	if awaited == nil {
		return false
	}
	group, kind, name := awaited[1], awaited[2], awaited[3]
	if kind == "Application" {
		child, err := app.read(ctx, kind, name)
		failed := hasBegun(child, id) && child.Get("status.operationState.phase").Str == "Failed"
		stuck := slices.ContainsFunc(child.Get("status.resources").Array(), func(own gjson.Result) bool {
			return !app.isReady(ctx, own.Get("group").Str, own.Get("kind").Str, own.Get("name").Str)
		})
		return err == nil && app.awaitsChildren && (failed || stuck || failedCondition(child) != "")
	}
	return !app.isReady(ctx, group, kind, name)
}

// isReady is true also of what does not exist, and of a kind that is ready at once.
func (app *application) isReady(ctx context.Context, group, kind, name string) bool {
	resource := schema.GroupVersionResource{Group: group, Version: "v1", Resource: strings.ToLower(kind) + "s"}
	object, err := app.plane.Dynamic.Resource(resource).Namespace(app.Name).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return true
	}
	text, _ := object.MarshalJSON() // It was decoded from JSON.
	field := func(path string) gjson.Result { return gjson.GetBytes(text, path) }
	switch kind {
	case "Deployment", "StatefulSet":
		wanted := field("spec.replicas").Int()
		return field("status.readyReplicas").Int() == wanted && field("status.updatedReplicas").Int() == wanted
	case "DaemonSet":
		return field("status.numberReady").Int() == field("status.desiredNumberScheduled").Int()
	case "Job":
		return field("status.succeeded").Int() > 0
	case "PersistentVolumeClaim":
		return field("status.phase").Str == "Bound"
	}
	return true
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
	if err := poll(ctx, 8*time.Second, hasEnded); !wait.Interrupted(err) {
		return err
	}
	return a.patch(ctx, name, state, "Failed", ", operation: null")
}
