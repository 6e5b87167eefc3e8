package flux

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// namedKeys reads a list of references to objects of any kind.
func namedKeys(list gjson.Result, namespace string) (keys []install.Key) {
	for _, entry := range list.Array() {
		// A health check without an apiVersion means apps/v1.
		kind := schema.FromAPIVersionAndKind(cmp.Or(entry.Get("apiVersion").Str, "apps/v1"), entry.Get("kind").Str)
		keys = append(keys, install.NewKey(kind.GroupKind(), cmp.Or(entry.Get("namespace").Str, namespace), entry.Get("name").Str))
	}
	return keys
}

func (r *reconciler) health(setting, advice string) *install.Health {
	return &install.Health{IsHealthy: install.KStatus, Polls: true, Owner: r.resource.Identity(), Setting: setting, Advice: advice}
}

// kustomizationHealth is nil for one that is ready as soon as its objects are applied.
func (r *reconciler) kustomizationHealth() *install.Health {
	spec := gjson.GetBytes(r.resource.JSON, "spec")
	if spec.Get("wait").Bool() {
		return r.health("spec.wait", "Or set wait to false, and name what to wait for in healthChecks.")
	}
	health := r.health("spec.healthChecks", "Or take it out of healthChecks.")
	health.Awaits = func(*manifest.Object) bool { return false }
	// The controller gives an entry no namespace of its own.
	for i, key := range namedKeys(spec.Get("healthChecks"), "") {
		if key != r.resource.Key {
			health.Named = append(health.Named, install.NamedObject{Key: key,
				At: r.resource.Locate(install.Indexed("spec.healthChecks", i))})
		}
	}
	if len(health.Named) == 0 {
		return nil
	}
	return health
}

// releaseHealth follows helm-controller's waiter, or with legacy, Helm 3's ReadyChecker.
func (r *reconciler) releaseHealth(action helmAction, field string, legacy bool) *install.Health {
	if action.DisableWait {
		return nil
	}
	health := r.health("Helm's wait", "Or set "+field+".disableWait.")
	health.Awaits = func(object *manifest.Object) bool {
		isPaused := object.GVK.Kind == "Deployment" && gjson.GetBytes(object.JSON, "spec.paused").Bool()
		return !isPaused && (object.GVK.Kind != "Job" || !action.DisableWaitForJobs)
	}
	if legacy {
		health.IsHealthy = func(object kube.Object) bool {
			kind := kube.KindOf(object).Kind
			return kind != "PersistentVolumeClaim" && kind != "Service" && kind != "Job"
		}
	}
	return health
}

var celParser = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv(cel.OptionalTypes()) })

// checkExpression reports CEL that does not parse, on which a controller gives up at once.
func (r *reconciler) checkExpression(field, expression string) {
	parser, err := celParser()
	if err != nil || expression == "" {
		return
	}
	if _, issues := parser.Parse(expression); issues.Err() != nil {
		message := fmt.Sprintf("%s is not valid CEL: %s", field, issues.Errors()[0].Message)
		r.env.Out.AddError(finding.InstallerSpecInvalid, r.resource.Identity(), r.resource.Locate(field), message)
	}
}

// checkDependencies reports what the queue cannot see: dependencies that exist, and that are not going to be ready.
func (r *reconciler) checkDependencies() {
	out, cluster, spec := r.env.Out, r.env.Cluster, gjson.GetBytes(r.resource.JSON, "spec")
	for i, entry := range spec.Get("healthCheckExprs").Array() {
		for _, name := range []string{"current", "inProgress", "failed"} {
			r.checkExpression(install.Indexed("spec.healthCheckExprs", i)+"."+name, entry.Get(name).Str)
		}
	}
	hasExpression := false
	for i, entry := range spec.Get("dependsOn").Array() {
		hasExpression = hasExpression || entry.Get("readyExpr").Exists()
		r.checkExpression(install.Indexed("spec.dependsOn", i)+".readyExpr", entry.Get("readyExpr").Str)
	}
	if hasExpression || len(r.resource.Declared.DependsOn) == 0 {
		return
	}
	at := r.resource.Locate("spec.dependsOn")
	// One that is ready already counts as healthy until it has seen the change.
	if path := out.Deadlock(r.resource); path != nil && cluster.Live(r.resource.Key) == nil {
		out.AddError(finding.FluxDependencyUnmet, r.resource.Identity(), at,
			fmt.Sprintf("it waits for %s, which waits until this one is ready", strings.Join(path, ", which waits for ")))
		out.LastFinding().Advice = "Remove the entry from dependsOn, or turn wait off in " + path[len(path)-1] + "."
	}
	for _, key := range r.resource.Declared.DependsOn {
		planned := cluster.Planned[key]
		if planned != nil && gjson.GetBytes(planned.JSON, "spec.suspend").Bool() && r.runsFlux() && cluster.Live(key) == nil {
			out.AddWarning(finding.FluxDependencyUnmet, r.resource.Identity(), at,
				fmt.Sprintf("it waits for %s, which is suspended and has never been ready", key))
		} else if planned == nil && isFailing(cluster.Live(key)) {
			out.AddWarning(finding.FluxDependencyUnmet, r.resource.Identity(), at,
				fmt.Sprintf("it waits for %s, which is not ready now", key))
		}
	}
}

func isFailing(live *manifest.Object) bool {
	return live != nil && gjson.GetBytes(live.JSON, `status.conditions.#(type=="Ready").status`).Str == "False"
}
