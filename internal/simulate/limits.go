package simulate

import (
	"github.com/tidwall/gjson"

	"github.com/willrun/willrun/internal/limit"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render"
)

// checkReplicas refuses a workload that no cluster could hold, before any of its pods is made.
func checkReplicas(plan *render.Plan) error {
	for _, step := range plan.Steps {
		for _, object := range step.Objects {
			if field, pods := podsAtOnce(object); pods > limit.Replicas {
				return limit.Exceeded("%s: %s asks for %d pods, and the limit is %d, the most that Kubernetes supports in a cluster",
					object.Locate(field), object, pods, limit.Replicas)
			}
		}
	}
	return nil
}

func podsAtOnce(object *manifest.Object) (field string, pods int64) {
	job := "spec"
	switch object.GVK.GroupKind().String() {
	case "Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "ReplicationController":
		return "spec.replicas", int64(gjson.GetBytes(object.JSON, "spec.replicas").Num)
	case "CronJob.batch":
		job = "spec.jobTemplate.spec"
	case "Job.batch":
	default:
		return "", 0
	}
	spec := gjson.GetBytes(object.JSON, job)
	pods = int64(spec.Get("parallelism").Num)
	if completions := spec.Get("completions"); completions.Type == gjson.Number {
		pods = min(pods, completions.Int())
	}
	return job + ".parallelism", pods
}
