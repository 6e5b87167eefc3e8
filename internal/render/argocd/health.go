package argocd

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

const claimKind = "PersistentVolumeClaim"

// isHealthy is Argo CD's health, for the states in which an object can stall. A wave also waits while one is Suspended.
func isHealthy(object kube.Object) bool {
	if object.GetDeletionTimestamp() != nil {
		return false
	}
	switch object := object.(type) {
	case *corev1.PersistentVolumeClaim:
		return object.Status.Phase == corev1.ClaimBound
	case *corev1.Service:
		return object.Spec.Type != corev1.ServiceTypeLoadBalancer || len(object.Status.LoadBalancer.Ingress) > 0
	case *networkingv1.Ingress:
		return len(object.Status.LoadBalancer.Ingress) > 0
	case *unstructured.Unstructured:
		return !install.ReportsReadiness(kube.KindOf(object)) || install.KStatus(object)
	case *appsv1.Deployment:
		return !object.Spec.Paused
	case *batchv1.Job:
		return slices.ContainsFunc(object.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobComplete })
	}
	return true
}

// hasHealth is false for a workload that Argo CD takes to be healthy as soon as it is applied.
func hasHealth(object *manifest.Object) bool {
	onDelete := object.GVK.Kind == "DaemonSet" && gjson.GetBytes(object.JSON, "spec.updateStrategy.type").Str == "OnDelete"
	return !onDelete && object.GVK.Kind != "ReplicationController"
}

func (m moment) String() string {
	if m.phase == syncPhase {
		return fmt.Sprint("sync wave ", m.wave)
	}
	return fmt.Sprintf("%s wave %d", syncPhases[m.phase], m.wave)
}

// await makes the steps of a wave wait for its objects. The claims come last, since a hook of the wave may be their first user.
func (app *application) await(steps []install.Step, at moment, isLast bool, moments map[install.Key]moment) {
	settings, end := app.settings, &steps[len(steps)-1]
	health := install.Health{
		IsHealthy: isHealthy, Owner: app.Identity(), Setting: at.String(),
		Advice: "Argo CD does not wait for an object of the last wave; see its annotation argocd.argoproj.io/sync-wave.",
	}
	if isLast {
		health.Advice = ""
	}
	var claims []install.NamedObject
	for i := range steps {
		step, own, isEnd := &steps[i], health, i == len(steps)-1
		for _, object := range step.Objects {
			key := app.keyOf(object)
			switch {
			case app.env.Installers.Role(key.GroupKind) == install.Deploys:
				app.awaitChild(end, key)
			case settings.hasOwnHealth(key.GroupKind) && kube.IsBuiltInGroup(key.Group):
				app.addUnmodelled("spec", "the health of each "+key.Kind+" that "+app.Key.String()+" waits for",
					"argocd-cm has a Lua script for it, and willrun runs none")
			case key.Kind == claimKind && !isEnd:
				claims = append(claims, install.NamedObject{Key: key, At: object.Source})
			case !settings.hasOwnHealth(key.GroupKind):
				app.checkHealthNeeds(object, at, moments)
			}
		}
		own.Awaits = func(object *manifest.Object) bool {
			return hasHealth(object) && !settings.hasOwnHealth(object.GVK.GroupKind()) && (isEnd || object.GVK.Kind != claimKind)
		}
		if isEnd {
			own.Named = claims
		}
		if isEnd || step.Hook == "" {
			step.Wait, step.Health = true, &own
		}
	}
}

// awaitChild lets what a wave delivers start before the next wave. An Application has no health unless argocd-cm gives
// it one, so by default the next wave does not wait for it. Flux's resources have one.
func (app *application) awaitChild(end *install.Step, child install.Key) {
	end.Yields = true
	if child.GroupKind == applicationSetKind || child.GroupKind == applicationKind && !app.settings.hasOwnHealth(applicationKind) {
		return
	}
	end.Awaited = append(end.Awaited, child)
	app.Declared.AwaitsWaves = app.Declared.AwaitsWaves || child.GroupKind == applicationKind
	app.memory.awaited[child] = true
}

func (app *application) indexTasks(tasks []syncTask) map[install.Key]moment {
	moments := make(map[install.Key]moment, len(tasks))
	for _, task := range slices.Backward(tasks) {
		key := app.keyOf(task.object)
		moments[key] = task.moment
	}
	return moments
}

// healthNeed is a field by which an object names another, without which its controller does not report it healthy.
type healthNeed struct {
	field string
	// group and kind are those of the other object where the field names none.
	group, kind string
}

var healthNeeds = map[schema.GroupKind]healthNeed{
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}: {"spec.scaleTargetRef", "apps", ""},
	{Group: "apiregistration.k8s.io", Kind: "APIService"}:   {"spec.service", "", "Service"},
}

// checkHealthNeeds refuses an object that needs one of a later wave to become healthy.
func (app *application) checkHealthNeeds(object *manifest.Object, at moment, moments map[install.Key]moment) {
	need, has := healthNeeds[object.GVK.GroupKind()]
	if !has {
		return
	}
	reference, own := gjson.GetBytes(object.JSON, need.field), app.keyOf(object)
	kind := schema.GroupKind{Group: need.group, Kind: cmp.Or(reference.Get("kind").Str, need.kind)}
	if apiVersion := reference.Get("apiVersion").Str; apiVersion != "" {
		kind = schema.FromAPIVersionAndKind(apiVersion, kind.Kind).GroupKind()
	}
	needed := install.NewKey(kind, cmp.Or(reference.Get("namespace").Str, own.Namespace), reference.Get("name").Str)
	comes, isSent := moments[needed]
	if !isSent || comes.compare(at) <= 0 || app.env.Cluster.Has(needed) {
		return
	}
	app.env.Out.AddError(finding.NeverHealthy, own.Object(), object.Locate(need.field),
		fmt.Sprintf("it is not healthy without %s, which comes in %s; %s waits for it (%s)", needed, comes, app.Key, at))
	found := app.env.Out.LastFinding()
	found.Stage, found.Advice = finding.Apply, "Put it in the same wave as "+needed.String()+", or in a later one."
	if !app.env.Cluster.Lists(app.env.Cluster.ServedVersion(kind), kind.Kind, needed.Namespace) {
		found.Severity, found.Message = finding.Warning, "unless that exists already, "+found.Message
	}
}
