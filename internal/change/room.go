package change

import (
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
	"github.com/willrun/willrun/internal/render/install"
)

// DropUnusedSchemas is for a trial of room. It empties the schema of each CRD whose kind neither the plan nor the cluster has.
// Such a schema decides nothing, and its validation is slow.
func DropUnusedSchemas(plan *render.Plan, on *cluster.Cluster) {
	used := sets.New(on.Kinds()...)
	for _, step := range plan.Steps {
		for _, object := range slices.Concat(step.Objects, step.Unserved) {
			used.Insert(object.GVK.GroupKind())
		}
	}
	for _, step := range plan.Steps {
		for i, object := range step.Objects {
			if install.IsCRD(object) && !used.Has(install.DefinedKind(object)) {
				step.Objects[i] = withoutSchemas(object)
			}
		}
	}
}

func withoutSchemas(crd *manifest.Object) *manifest.Object {
	const anything = `{"type":"object","x-kubernetes-preserve-unknown-fields":true}`
	short, end := *crd, 0
	short.JSON = nil
	for _, written := range gjson.GetBytes(crd.JSON, "spec.versions.#.schema.openAPIV3Schema").Array() {
		short.JSON, end = slices.Concat(short.JSON, crd.JSON[end:written.Index], []byte(anything)), written.Index+len(written.Raw)
	}
	short.JSON = append(short.JSON, crd.JSON[end:]...)
	return &short
}

// ShowsRoom reports whether a trial has surely made and placed every pod.
func ShowsRoom(trial *finding.Cluster) bool {
	isShort := func(workload finding.Workload) bool { return workload.Placed < workload.Wanted }
	mayStopPod := func(found finding.Finding) bool {
		isAboutRoom := found.Stage == finding.Create || found.Stage == finding.Schedule
		return found.IsError() || isAboutRoom && found.Severity != finding.Info
	}
	return !slices.ContainsFunc(trial.Workloads, isShort) && !slices.ContainsFunc(trial.Findings, mayStopPod) &&
		!finding.HasBlocking(trial.Gaps)
}
