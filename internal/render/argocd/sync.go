package argocd

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

var syncPhases = []string{"PreSync", "Sync", "PostSync"}

const syncPhase = 1

// moment is a wave of a phase.
type moment struct{ phase, wave int }

func (m moment) compare(other moment) int {
	return cmp.Or(cmp.Compare(m.phase, other.phase), cmp.Compare(m.wave, other.wave))
}

// syncTask is one object in one phase.
type syncTask struct {
	object *manifest.Object
	moment
	hook     bool
	ifExists install.Existing
	// first is set for a Namespace or a CRD that a hook of its wave needs.
	first bool
	// deleted is set for a hook that is removed when the sync has succeeded.
	deleted bool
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
	return cmp.Or(a.compare(b.moment), cmp.Compare(a.orderInWave(), b.orderInWave()), cmp.Compare(a.ifExists, b.ifExists))
}

// groups splits sorted tasks where they stop being equal.
func groups(tasks []syncTask, compare func(a, b syncTask) int) (all [][]syncTask) {
	for start, i := 0, 1; i <= len(tasks); i++ {
		if i == len(tasks) || compare(tasks[start], tasks[i]) != 0 {
			all, start = append(all, tasks[start:i]), i
		}
	}
	return all
}

// sync returns the steps of an Application's objects.
func (app *application) sync(rendered []*manifest.Object) ([]install.Step, error) {
	objects, err := app.tracked(app.withoutExcluded(rendered))
	if err != nil {
		return nil, err
	}
	sender := app.newSender()
	tasks, err := app.tasksOf(objects, sender)
	if err != nil {
		return nil, err
	}
	steps, err := app.createNamespace(objects)
	if err != nil {
		return nil, err
	}
	hoistDefinitions(tasks, app.spec.Destination.Namespace)
	slices.SortStableFunc(tasks, compareTasks)
	steps = append(steps, app.waveSteps(tasks, app.newPruner(objects, sender))...)
	if len(steps) == 0 {
		return nil, nil
	}
	var deleted []*manifest.Object
	for _, task := range tasks {
		if task.deleted && !slices.Contains(deleted, task.object) {
			deleted = append(deleted, task.object)
		}
	}
	steps[0].LookUp, steps[len(steps)-1].Delete = lookedUp(tasks, sender), deleted
	as := app.identity()
	for i := range steps {
		step := &steps[i]
		step.As, step.Override = as, sender.override
		if step.IfExists == install.Update {
			step.Amend = sender.amend
		}
	}
	return steps, nil
}

func (app *application) waveSteps(tasks []syncTask, pruner *pruner) (steps []install.Step) {
	waves := groups(tasks, func(a, b syncTask) int { return a.compare(b.moment) })
	pruned, later := false, app.indexTasks(tasks)
	for i, wave := range waves {
		at, start := wave[0].moment, len(steps)
		if at.phase > syncPhase && !pruned {
			steps, pruned = append(steps, pruner.lastSteps()...), true
			start = len(steps)
		}
		for _, group := range groups(wave, compareTasks) {
			step := install.Step{Namespace: cmp.Or(app.spec.Destination.Namespace, "default"), IfExists: group[0].ifExists}
			for _, task := range group {
				if step.Objects = append(step.Objects, task.object); task.hook {
					step.Hook = syncPhases[at.phase]
				}
			}
			steps = append(steps, step)
		}

		// Argo CD reports success as soon as it has sent its last wave, unless that has a hook to wait for.
		hasHook := slices.ContainsFunc(wave, func(task syncTask) bool { return task.hook })
		isLast := i == len(waves)-1 && !pruner.prunesAfter(at)
		if !isLast || hasHook && len(waves) > 1 || app.memory.awaited[app.Key] {
			steps = append(steps[:start], app.childrenFirst(steps[start:])...)
			app.await(steps[start:], at, isLast, later)
		}
		if at.phase == syncPhase {
			steps[start].Prune = pruner.before(at.wave)
		}
	}
	if !pruned {
		steps = append(steps, pruner.lastSteps()...)
	}
	return steps
}

// slowKinds take time to become healthy.
var slowKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "Pod", claimKind, "Service", "Ingress"}

// childrenFirst lets a wave's child Applications sync while the wave waits for its own workloads, which may need what they bring.
// The wave's other objects go with them, since the children may need those.
func (app *application) childrenFirst(wave []install.Step) []install.Step {
	isChild := func(object *manifest.Object) bool {
		return app.env.Installers.Role(object.GVK.GroupKind()) == install.Deploys
	}
	at := slices.IndexFunc(wave, func(step install.Step) bool { return step.Hook == "" && slices.ContainsFunc(step.Objects, isChild) })
	if at < 0 {
		return wave
	}
	isWaitedFor := func(object *manifest.Object) bool { return slices.Contains(slowKinds, object.GVK.Kind) }
	early, late := wave[at], wave[at]
	early.Objects, early.Yields = slices.DeleteFunc(slices.Clone(early.Objects), isWaitedFor), true
	late.Objects = slices.DeleteFunc(slices.Clone(late.Objects), func(object *manifest.Object) bool { return !isWaitedFor(object) })
	if len(late.Objects) == 0 {
		return wave
	}
	return slices.Concat(wave[:at], []install.Step{early, late}, wave[at+1:])
}

// tasksOf gives no task for what a sync never applies, such as a test or a delete hook.
func (app *application) tasksOf(objects []*manifest.Object, sender *sender) (tasks []syncTask, err error) {
	for _, object := range objects {
		app.warnOfUnknownHooks(object)
		task, types := syncTask{object: object, moment: moment{wave: waveOf(object.Annotation)}}, []string{syncPhases[syncPhase]}
		if isHook(object.Annotation) {
			var beforeCreation bool
			task.hook, types = true, hookTypesOf(object.Annotation)
			if beforeCreation, task.deleted = deletePolicies(object); beforeCreation {
				task.ifExists = install.Recreate
			}
		}
		before := len(tasks)
		for phase, name := range syncPhases {
			if task.phase = phase; !slices.Contains(types, name) {
				continue
			}
			if task.hook {
				if task.object, err = app.namedHook(object, name); err != nil {
					return nil, err
				}
			}
			tasks = append(tasks, task)
		}
		if len(tasks) > before || slices.Contains(types, "SyncFail") {
			app.checkObject(object, objects)
		}
		if len(tasks) > before {
			app.checkOptions(object, sender)
			app.requireName(object, sender.applyWith(object, optionsOf(object)))
			if app.spec.Destination.Namespace == "" {
				app.env.RequireNamespaces(app.Resource, []*manifest.Object{object})
			}
		}
	}
	return tasks, nil
}

// lookedUp lists the objects whose kinds the cluster must serve before the sync starts, whatever their wave.
func lookedUp(tasks []syncTask, sender *sender) (objects []*manifest.Object) {
	defined := map[schema.GroupKind]bool{}
	for _, task := range tasks {
		if install.IsCRD(task.object) {
			defined[install.DefinedKind(task.object)] = true
		}
	}
	for _, task := range tasks {
		kind := task.object.GVK.GroupKind()
		if !kube.IsBuiltInGroup(kind.Group) && !defined[kind] && !sender.has(skipDryRun, optionsOf(task.object)) {
			objects = append(objects, task.object)
		}
	}
	return objects
}

// hoistDefinitions is adjustDeps: a Namespace or a CRD moves up to the first wave that needs it.
func hoistDefinitions(tasks []syncTask, namespace string) {
	type need struct {
		moment
		byHook bool
	}
	// A key with no name stands for a kind.
	earliest := map[install.Key]need{}
	for _, task := range tasks {
		key := install.KeyOf(task.object, namespace)
		for _, needed := range []install.Key{{GroupKind: key.GroupKind}, install.CoreKey("Namespace", "", key.Namespace)} {
			known, has := earliest[needed]
			if !has || task.compare(known.moment) < 0 {
				known = need{moment: task.moment}
			}
			known.byHook = known.byHook || task.moment == known.moment && task.orderInWave() == 0
			earliest[needed] = known
		}
	}
	for i := range tasks {
		definition := &tasks[i]
		key := install.KeyOf(definition.object, "")
		if install.IsCRD(definition.object) {
			key = install.Key{GroupKind: install.DefinedKind(definition.object)}
		} else if key != install.CoreKey("Namespace", "", key.Name) {
			continue
		}
		if first, isNeeded := earliest[key]; isNeeded && first.compare(definition.moment) <= 0 {
			definition.moment, definition.first = first.moment, first.byHook
		}
	}
}

// createNamespace sets the managed metadata on a namespace that exists too. The Application's own Namespace wins.
func (app *application) createNamespace(objects []*manifest.Object) ([]install.Step, error) {
	name, metadata := app.spec.Destination.Namespace, app.spec.SyncPolicy.ManagedNamespaceMetadata
	key := install.CoreKey("Namespace", "", name)
	own := slices.ContainsFunc(objects, func(object *manifest.Object) bool { return install.KeyOf(object, "") == key })
	if name == "" || own || !app.hasOption(createNamespace) {
		return nil, nil
	}
	step, at := install.Step{IfExists: install.Keep}, app.Locate("spec.destination.namespace")
	var labels, annotations map[string]string
	if metadata != nil {
		step.IfExists, at = install.Update, app.Locate("spec.syncPolicy.managedNamespaceMetadata")
		labels, annotations = metadata.Labels, install.MergedStrings(metadata.Annotations, map[string]string{optionsAnnotation: serverSide})
	}
	namespace, err := install.NewNamespace(name, labels, annotations, at)
	if err != nil {
		return nil, err
	}
	if app.project != nil && !app.project.permitsKind(key.GroupKind, name, false) && (metadata != nil || !app.env.Cluster.Has(key)) {
		// Another Application may make it.
		app.Await(key)
		app.refuse(at, "%s makes it apply Namespace %s, which the clusterResourceWhitelist or clusterResourceBlacklist of "+
			"project %s does not allow", createNamespace, name, app.projectName())
	}
	step.Objects = []*manifest.Object{namespace}
	return []install.Step{step}, nil
}
