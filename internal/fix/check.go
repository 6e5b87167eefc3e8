package fix

import (
	"cmp"
	"context"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/engine"
	"github.com/willrun/willrun/internal/engine/target"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/fix/files"
	"github.com/willrun/willrun/internal/fix/propose"
	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/rules"
	"github.com/willrun/willrun/internal/simulate"
)

// checked is one check of a draft.
type checked struct {
	// target and its cluster are as the install leaves them.
	target    *target.Target
	cluster   *cluster.Cluster
	plan      *render.Plan
	result    *finding.Cluster
	predicted []simulate.Predicted
	// unpatched are the objects as they were before the patches under Out.
	unpatched map[finding.Object]*manifest.Object
	// recreated are the Jobs that must be deleted for the change to reach them.
	recreated []finding.Object
}

// clusterError is a failure to read the cluster, which no edit can have caused.
type clusterError struct{ error }

func (f *fixer) check(d *draft) (*checked, error) {
	trial := f.Target.Clone()
	last := &checked{target: trial, cluster: trial.Cluster, unpatched: map[finding.Object]*manifest.Object{}}
	err := f.run(d, last)
	if failure := trial.Cluster.Err(); failure != nil && limit.Runaway(err) == nil {
		return nil, clusterError{failure}
	}
	return last, err
}

func (f *fixer) run(d *draft, last *checked) error {
	if len(d.rules) > 0 {
		objects, documents, err := d.readRules()
		if err == nil {
			err = last.target.Assume(f.ctx, objects, documents)
		}
		if err != nil {
			return err
		}
	}
	request := engine.Request{Inputs: f.Inputs, Options: d.options, Steps: f.Steps, Gaps: f.Gaps, Review: f.Review}
	request.Options.ReadFile = func(path string) ([]byte, error) {
		if path == releaseValues && d.reused != nil {
			return d.reused, nil
		}
		return d.files.Read(path)
	}
	request.Amend = func(_ context.Context, check *engine.Check) error {
		last.plan = check.Plan
		if err := d.applyPatches(last); err != nil {
			return err
		}
		f.deleteChangedJobs(d, last)
		return nil
	}
	check, err := f.Engine.Check(f.ctx, last.target, request)
	if err != nil {
		return err
	}
	last.result, last.predicted = check.Result, check.Predicted
	return nil
}

// deleteChangedJobs does what the user will have to: a Job's pod template cannot be changed.
func (f *fixer) deleteChangedJobs(d *draft, last *checked) {
	for _, a := range d.applied {
		for _, name := range a.Objects {
			job := cluster.Get[batchv1.Job](last.cluster, name.Namespace, name.Name)
			if name.Kind != "Job" || a.Target == ToCluster || job == nil || sent(last.plan, name) == nil {
				continue
			}
			for _, pod := range cluster.PodsOf(last.cluster, job) {
				last.cluster.Delete(cluster.KindFor[corev1.Pod](), pod.Namespace, pod.Name)
			}
			last.cluster.Delete(cluster.KindFor[batchv1.Job](), name.Namespace, name.Name)
			asNewJob(last.plan, name)
			last.recreated = append(last.recreated, name)
		}
	}
}

func isNamed(object *manifest.Object, step install.Step, name finding.Object) bool {
	return object.GVK.Kind == name.Kind && cmp.Or(object.Name, textAt(object, "metadata.generateName")) == name.Name &&
		(name.Namespace == "" || cmp.Or(object.Namespace, step.Namespace, metav1.NamespaceDefault) == name.Namespace)
}

// sent returns the last object of a name that a plan sends, or nil.
func sent(plan *render.Plan, name finding.Object) *manifest.Object {
	for _, step := range slices.Backward(plan.Steps) {
		for _, object := range slices.Backward(step.Objects) {
			if isNamed(object, step, name) {
				return object
			}
		}
	}
	return nil
}

// alsoFixed are the codes of findings that are worth a fix whatever their severity: a refusal that is still to come,
// and a selector that misses.
var alsoFixed = []finding.Code{
	finding.GatekeeperDenies, finding.PodSecurityViolated, finding.NodeRejectsPod, finding.NoNodeSelected, finding.OOMKilled,
	finding.PlatformRule, finding.SidecarOutlivesJob, finding.ConstraintRefuses, finding.KyvernoDenies,
}

func inputOf(t *target.Target, plan *render.Plan, result *finding.Cluster, allNodes bool) propose.Input {
	input := propose.Input{Cluster: t.Cluster, Surroundings: t.Surroundings, Workloads: result.Workloads, AllNodes: allNodes}
	for _, found := range result.Findings {
		hasRemedy := found.Edit != nil || len(rules.RemediesFor(found.Code)) > 0
		isWorthFixing := slices.Contains(alsoFixed, found.Code) || found.Severity == finding.Warning && hasRemedy
		// What would stop the pods of a custom resource is a warning only because they are inferred.
		isInferred := found.StandIn.Workload.Name != "" && found.Severity == finding.Warning && found.Code != finding.NodesMissed
		if found.Severity == finding.Error || isWorthFixing || isInferred || allNodes && found.Code == finding.NodesMissed {
			input.Findings = append(input.Findings, found)
		}
	}
	input.Object = func(name finding.Object) *manifest.Object { return sent(plan, name) }
	input.IsManaged = func(name finding.Object) bool { return isManaged(input.Object(name)) }
	return input
}

// reveals reports whether the edits from one draft to the next write a value that an installer or a chart has read from
// a Secret, or what a snapshot has in the place of one.
func (last *checked) reveals(before, after *draft) bool {
	return slices.ContainsFunc(after.files.Changes(), func(change files.Change) bool {
		old, added := string(before.files.Text(change.Path)), ""
		for line := range strings.Lines(string(change.After)) {
			if !strings.Contains(old, strings.TrimSpace(line)) {
				added += line
			}
		}
		return last.target.Surroundings.Scrubber.HoldsLent(added) || strings.Contains(added, redact.Marker)
	})
}
