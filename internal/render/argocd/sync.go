package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

var syncPhases = []string{"PreSync", "Sync", "PostSync"}

const (
	syncPhase         = 1
	optionsAnnotation = "argocd.argoproj.io/sync-options"
)

// helmPhases turns the events of Helm's hooks into phases.
var helmPhases = strings.NewReplacer(
	"pre-install", "PreSync", "pre-upgrade", "PreSync", "post-install", "PostSync", "post-upgrade", "PostSync",
)

// syncTask is one object in one phase.
type syncTask struct {
	object      *manifest.Object
	phase, wave int
	hook        bool
	ifExists    install.Existing
	// first is set for a Namespace or a CRD that a hook of its wave needs.
	first bool
	// deleted is set for a hook that is removed when the sync has succeeded.
	deleted bool
}

func (t syncTask) compareWave(other syncTask) int {
	return cmp.Or(cmp.Compare(t.phase, other.phase), cmp.Compare(t.wave, other.wave))
}

// orderInWave orders a wave's steps. Argo CD sends them all before it waits, so the hooks that run come last.
func (t syncTask) orderInWave() int {
	switch {
	case t.first:
		return -1
	case !t.hook:
		return 1
	case t.object.GVK.Kind == "Job" || t.object.GVK.Kind == "Pod":
		return 2
	}
	return 0
}

// compareTasks orders a sync. Tasks that it finds equal are one step.
func compareTasks(a, b syncTask) int {
	return cmp.Or(a.compareWave(b), cmp.Compare(a.orderInWave(), b.orderInWave()), cmp.Compare(a.ifExists, b.ifExists))
}

func commaList(object *manifest.Object, annotation string) []string {
	return strings.FieldsFunc(object.Annotation(annotation), func(c rune) bool { return c == ',' || c == ' ' })
}

// sync returns the steps of an Application's objects.
func (app *application) sync(objects []*manifest.Object) ([]install.Step, error) {
	namespace := app.spec.Destination.Namespace
	var tasks []syncTask
	for _, object := range objects {
		app.warnOfUnknownHooks(object)
		own := app.tasksOf(object)
		tasks = append(tasks, own...)
		if len(own) > 0 {
			app.checkSize(object)
			app.requireName(object, own[0].hook)
			if namespace == "" {
				app.env.RequireNamespaces(app.Resource, []*manifest.Object{object})
			}
		}
	}
	created, err := app.createNamespace(objects)
	if err != nil {
		return nil, err
	}
	hoistDefinitions(tasks, namespace)
	slices.SortStableFunc(tasks, compareTasks)
	var steps []install.Step
	var deleted []*manifest.Object
	for i, task := range tasks {
		if i == 0 || compareTasks(task, tasks[i-1]) != 0 {
			steps = append(steps, install.Step{Namespace: cmp.Or(namespace, "default"), IfExists: task.ifExists})
		}
		step := &steps[len(steps)-1]
		step.Objects = append(step.Objects, task.object)
		if task.hook {
			step.Hook = syncPhases[task.phase]
		} else {
			step.Wait = task.compareWave(tasks[len(tasks)-1]) < 0
		}
		if task.deleted && !slices.Contains(deleted, task.object) {
			deleted = append(deleted, task.object)
		}
	}
	if len(steps) > 0 {
		steps[len(steps)-1].Delete = deleted
	}
	return append(created, steps...), nil
}

// tasksOf gives no task for what a sync never applies, such as a test or a delete hook.
func (app *application) tasksOf(object *manifest.Object) []syncTask {
	task := syncTask{object: object, phase: syncPhase}
	var err error
	if task.wave, err = strconv.Atoi(object.Annotation("argocd.argoproj.io/sync-wave")); err != nil {
		task.wave, _ = strconv.Atoi(object.Annotation("helm.sh/hook-weight"))
	}
	forced := app.hasOption(object, "Force=true") && app.hasOption(object, "Replace=true")
	if forced && !install.IsCRD(object) && object.GVK.Kind != "Namespace" {
		task.ifExists = install.Recreate
	}
	events := commaList(object, hookAnnotation)
	if len(events) == 0 {
		for _, event := range commaList(object, "helm.sh/hook") {
			events = append(events, helmPhases.Replace(event))
		}
	}
	if len(events) == 0 || slices.Equal(events, []string{"crd-install"}) {
		return []syncTask{task}
	}
	policies := slices.Concat(commaList(object, "argocd.argoproj.io/hook-delete-policy"), commaList(object, "helm.sh/hook-delete-policy"))
	task.hook, task.deleted = true, slices.Contains(policies, "HookSucceeded") || slices.Contains(policies, "hook-succeeded")
	if len(policies) == 0 || slices.Contains(policies, "BeforeHookCreation") || slices.Contains(policies, "before-hook-creation") {
		task.ifExists = install.Recreate
	}
	var tasks []syncTask
	for phase, name := range syncPhases {
		if task.phase = phase; slices.Contains(events, name) {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// hoistDefinitions is adjustDeps: a Namespace or a CRD moves up to the first wave that needs it.
func hoistDefinitions(tasks []syncTask, namespace string) {
	for i := range tasks {
		definition := &tasks[i]
		var needs func(*manifest.Object) bool
		switch object := definition.object; {
		case install.IsCRD(object):
			kind := install.DefinedKind(object)
			needs = func(other *manifest.Object) bool { return other.GVK.GroupKind() == kind }
		case object.GVK.Kind == "Namespace" && object.GVK.Group == "":
			needs = func(other *manifest.Object) bool { return install.KeyOf(other, namespace).Namespace == object.Name }
		default:
			continue
		}
		first := false
		for _, other := range tasks {
			if other.compareWave(*definition) <= 0 && needs(other.object) {
				definition.phase, definition.wave = other.phase, other.wave
				first = first || other.orderInWave() == 0
			}
		}
		definition.first = first
	}
}

func (app *application) hasOption(object *manifest.Object, option string) bool {
	return slices.Contains(app.spec.SyncPolicy.SyncOptions, option) || slices.Contains(commaList(object, optionsAnnotation), option)
}

// createNamespace sets the managed metadata on a namespace that exists too. The Application's own Namespace wins.
func (app *application) createNamespace(objects []*manifest.Object) ([]install.Step, error) {
	name, metadata := app.spec.Destination.Namespace, app.spec.SyncPolicy.ManagedNamespaceMetadata
	own := slices.ContainsFunc(objects, func(object *manifest.Object) bool {
		return install.KeyOf(object, "") == install.CoreKey("Namespace", "", name)
	})
	if name == "" || own || !slices.Contains(app.spec.SyncPolicy.SyncOptions, "CreateNamespace=true") {
		return nil, nil
	}
	step, at := install.Step{IfExists: install.Keep}, app.Locate("spec.destination.namespace")
	labels, annotations := metadata.Labels, metadata.Annotations
	if len(labels)+len(annotations) > 0 {
		step.IfExists, at = install.Update, app.Locate("spec.syncPolicy.managedNamespaceMetadata")
		if existing := app.env.Cluster.Find(install.CoreKey("Namespace", "", name)); existing != nil {
			var held struct{ Metadata install.Metadata }
			_ = json.Unmarshal(existing.JSON, &held)
			labels = install.MergedStrings(held.Metadata.Labels, labels)
			annotations = install.MergedStrings(held.Metadata.Annotations, annotations)
		}
	}
	namespace, err := install.NewNamespace(name, labels, annotations, at)
	if err != nil {
		return nil, err
	}
	step.Objects = []*manifest.Object{namespace}
	return []install.Step{step}, nil
}

// checkSize weighs the copy of the object that client-side apply keeps in an annotation.
func (app *application) checkSize(object *manifest.Object) {
	optedOut := slices.Contains(commaList(object, optionsAnnotation), "ServerSideApply=false")
	serverSide := app.hasOption(object, "ServerSideApply=true") && !optedOut
	if serverSide || app.hasOption(object, "Replace=true") || len(object.JSON) < apivalidation.TotalAnnotationSizeLimitB/8 {
		return
	}
	size := len(corev1.LastAppliedConfigAnnotation) + len(install.JSONOf(json.RawMessage(object.JSON)))
	for key, value := range gjson.GetBytes(object.JSON, "metadata.annotations").Map() {
		size += len(key) + len(value.Str)
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		app.env.Out.Findings = append(app.env.Out.Findings, finding.Finding{
			Code: finding.AnnotationTooLong, Severity: finding.Error, Stage: finding.Apply,
			Object: install.KeyOf(object, app.spec.Destination.Namespace).Object(), Location: finding.Location(object.Source),
			Message: fmt.Sprintf("%s applies it client-side, which makes metadata.annotations %d bytes long; the limit is %d",
				app.Key, size, apivalidation.TotalAnnotationSizeLimitB),
		})
	}
}
