package argocd

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// pruner says what a sync deletes, and when. It is nil for a sync that does not prune. Like a sender, it outlives the render.
type pruner struct {
	*sender
	project *project
	// inSource also holds what is not sent, such as an object with the hook Skip.
	inSource map[install.Key]bool
	// left is what the Application's status lists and its source no longer has.
	left []install.Key
	// waves turns the waves of those objects round, since Argo CD prunes the last one first.
	waves    map[int]int
	lastWave int
	// cascades delete the objects of the Applications among them.
	cascades []install.Step
}

// newPruner takes a manual sync to be one without --prune, which is the default.
func (app *application) newPruner(objects []*manifest.Object, sender *sender) *pruner {
	policy := app.spec.SyncPolicy.Automated
	if !app.isAutomated() || !policy.Prune || len(objects) == 0 && !policy.AllowEmpty || app.isElsewhere {
		return nil
	}
	p := &pruner{sender: sender, project: app.project, inSource: map[install.Key]bool{}, waves: map[int]int{}, lastWave: math.MinInt}
	for _, object := range objects {
		// The scope of a custom kind is not known here, so both readings count.
		key := app.keyOf(object)
		if p.inSource[key] = true; !kube.IsBuiltInGroup(key.Group) && !app.env.Installers.Own(key.GroupKind) {
			p.inSource[install.NewKey(key.GroupKind, "", key.Name)] = true
		}
	}
	if !app.home.isHere {
		return p
	}
	for _, entry := range statusResources(app.stored(app.Key)) {
		key := keyIn(entry)
		if p.inSource[key] || entry.Get("hook").Bool() {
			continue
		}
		p.left, p.waves[int(entry.Get("syncWave").Int())] = append(p.left, key), 0
		if live := app.stored(key); live != nil {
			app.notePruned(p, key, live)
		}
	}
	waves := slices.Sorted(maps.Keys(p.waves))
	for i, wave := range waves {
		p.waves[wave], p.lastWave = waves[len(waves)-1-i], max(p.lastWave, wave)
	}
	return p
}

func (app *application) notePruned(p *pruner, key install.Key, live *manifest.Object) {
	object, err := live.Unstructured()
	if err != nil {
		return
	}
	// An object with Prune=false has its wave too, in which Argo CD then skips it.
	if isManaged(object, p.tracking) && p.has(pruneLast, liveOptions(object)) {
		p.lastWave = math.MaxInt
	}
	if !p.deletes(object) {
		return
	}
	if p.pruneOption(object) == "confirm" {
		app.env.Out.AddWarning(finding.ArgoCDSyncHeld, app.Identity(), app.Locate("spec.syncPolicy"),
			fmt.Sprintf("the sync waits until somebody confirms the deletion of %s, because of Prune=confirm", key))
	}
	if key.GroupKind == applicationKind {
		p.cascades = append(p.cascades, app.cascade(key, app.settings.tracking)...)
	}
}

func statusResources(object *manifest.Object) []gjson.Result {
	if object == nil {
		return nil
	}
	return gjson.GetBytes(object.JSON, "status.resources").Array()
}

func keyIn(entry gjson.Result) install.Key {
	kind := schema.GroupKind{Group: entry.Get("group").Str, Kind: entry.Get("kind").Str}
	return install.NewKey(kind, entry.Get("namespace").Str, entry.Get("name").Str)
}

// pruneOption is the value of Prune: the object's own, or else the Application's.
func (p *pruner) pruneOption(live kube.Object) string {
	for _, option := range slices.Concat(liveOptions(live), p.options) {
		if value, found := strings.CutPrefix(option, "Prune="); found {
			return value
		}
	}
	return ""
}

func annotationsOf(live kube.Object) annotations {
	all := live.GetAnnotations()
	return func(key string) string { return all[key] }
}

// isManaged is true of an object that an Application has applied, and that is no hook.
func isManaged(live kube.Object, tracking install.Tracking) bool {
	return ownerOf(live, tracking) == tracking.Name && len(live.GetOwnerReferences()) == 0 && !isHook(annotationsOf(live))
}

func (p *pruner) deletes(live kube.Object) bool {
	key := install.NewKey(kube.KindOf(live), live.GetNamespace(), live.GetName())
	return isManaged(live, p.tracking) && !p.inSource[key] && p.pruneOption(live) != "false" &&
		(p.project == nil || p.project.permitsKind(key.GroupKind, key.Name, key.Namespace != ""))
}

// before is what is deleted before the objects of a wave are sent.
func (p *pruner) before(wave int) *install.Prune {
	if p == nil || slices.Contains(p.options, pruneLast) {
		return nil
	}
	return &install.Prune{Inventory: p.left, Tracking: p.tracking, First: true, Deletes: func(live kube.Object) bool {
		own := waveOf(annotationsOf(live))
		if turned, known := p.waves[own]; known {
			own = turned
		}
		return own <= wave && !slices.Contains(liveOptions(live), pruneLast) && p.deletes(live)
	}}
}

// prunesAfter reports whether a deletion is known to make one more wave.
func (p *pruner) prunesAfter(at moment) bool {
	return p != nil && len(p.left) > 0 && (at.phase < syncPhase || at.phase == syncPhase && p.lastWave > at.wave)
}

// lastSteps delete the rest, at the end of the phase Sync.
func (p *pruner) lastSteps() []install.Step {
	if p == nil {
		return nil
	}
	rest := &install.Prune{Inventory: p.left, Tracking: p.tracking, Deletes: p.deletes}
	return append([]install.Step{{Namespace: p.namespace, Prune: rest}}, p.cascades...)
}

// cascade deletes the objects of an Application that is deleted, if it has the finalizer that asks for that.
func (c controller) cascade(key install.Key, tracking install.Tracking) []install.Step {
	stored := c.stored(key)
	if stored == nil || c.env.Cluster.Planned[key] != nil || !cascades(stored) {
		return nil
	}
	tracking.Name = key.Name
	keptByDefault := strings.Contains(gjson.GetBytes(stored.JSON, "spec.syncPolicy.syncOptions").Raw, `"Delete=false"`)
	prune := &install.Prune{Tracking: tracking, Deletes: func(live kube.Object) bool {
		return !keptByDefault && !outlivesApplication(live) && isManaged(live, tracking)
	}}
	for _, entry := range statusResources(stored) {
		prune.Inventory = append(prune.Inventory, keyIn(entry))
	}
	return []install.Step{{Prune: prune}}
}
