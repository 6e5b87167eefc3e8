package simulate

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules"
)

// reportRemovals lists what the install deletes, and finds the workloads that still need it.
func (s *Simulation) reportRemovals() {
	s.presumeRemovals()
	s.reportDataLoss()
	gone, listed := map[finding.Object]finding.Removal{}, map[cluster.ID]bool{}
	var namespaces []string
	for _, removed := range s.removals {
		if listed[removed.id] {
			continue
		}
		listed[removed.id] = true
		// A bare Pod is stored only when it is scheduled.
		removed.Recreated = removed.Cause == finding.Forced ||
			s.server.Existing(removed.id.GroupKind, removed.id.Namespace, removed.id.Name) != nil
		s.result.Removals = append(s.result.Removals, removed.Removal)
		if !removed.Recreated && slices.Contains(neededKinds, removed.id.GroupKind.String()) {
			gone[removed.Object], namespaces = removed.Removal, append(namespaces, removed.id.Namespace)
		}
	}
	if slices.Sort(namespaces); len(namespaces) > 0 && namespaces[0] == "" {
		namespaces = namespaces[:1]
	}
	for _, namespace := range slices.Compact(namespaces) {
		for _, user := range s.cluster.Readable(namespace, lastingKinds...) {
			for _, needed := range neededBy(user) {
				if removed, isGone := gone[needed]; isGone {
					s.reportUse(cluster.IDOf(user), removed)
				}
			}
		}
	}
}

var (
	neededKinds = []string{
		"ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim", "PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io",
	}
	// lastingKinds go on making pods.
	lastingKinds = []schema.GroupKind{
		cluster.KindFor[appsv1.Deployment](), cluster.KindFor[appsv1.DaemonSet](), cluster.KindFor[appsv1.StatefulSet](),
		cluster.KindFor[batchv1.CronJob](),
	}
)

// neededBy returns the objects without which a workload's next pod is not created or does not start.
func neededBy(workload kube.Object) (needed []finding.Object) {
	spec := kube.TemplateOf(workload).Spec
	need := func(kind, name string) {
		object := finding.Object{Kind: kind, Namespace: workload.GetNamespace(), Name: name}
		if !slices.Contains(needed, object) {
			needed = append(needed, object)
		}
	}
	// Kubernetes makes the default account again.
	if account := cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount); account != "default" {
		need("ServiceAccount", account)
	}
	needed = append(needed, finding.Object{Kind: "PriorityClass", Name: spec.PriorityClassName})
	if spec.RuntimeClassName != nil {
		needed = append(needed, finding.Object{Kind: "RuntimeClass", Name: *spec.RuntimeClassName})
	}
	document, _ := json.Marshal(spec) // It is one of Kubernetes' own types.
	const mounts = `[containers.#.volumeMounts.#.name,initContainers.#.volumeMounts.#.name].@flatten:{"deep":true}`
	mounted := gjson.GetBytes(document, mounts).Array()
	var search func(key, value gjson.Result) bool
	search = func(key, value gjson.Result) bool {
		isVolume := key.Type == gjson.Number &&
			(value.Get("configMap").Exists() || value.Get("secret").Exists() || value.Get("projected").Exists())
		isNamed := func(mount gjson.Result) bool { return mount.Str == value.Get("name").Str }
		switch name := cmp.Or(value.Get("name").Str, value.Get("secretName").Str); {
		case value.Get("optional").Bool(), key.Str == "csi", isVolume && name != "" && !slices.ContainsFunc(mounted, isNamed):
		case key.Str == "configMap" || key.Str == "configMapRef" || key.Str == "configMapKeyRef":
			need("ConfigMap", name)
		case key.Str == "secret" || key.Str == "secretRef" || key.Str == "secretKeyRef":
			need("Secret", name)
		case key.Str == "persistentVolumeClaim":
			need("PersistentVolumeClaim", value.Get("claimName").Str)
		case value.IsObject() || value.IsArray():
			value.ForEach(search)
		}
		return true
	}
	gjson.ParseBytes(document).ForEach(search)
	return needed
}

// reportUse says that a workload needs what is deleted. If the workload is the input's, its own check has missed the object already.
func (s *Simulation) reportUse(user cluster.ID, removed finding.Removal) {
	deleter := cmp.Or(removed.Application, "the install")
	isSaid := false
	for i := range s.result.Findings {
		if found := &s.result.Findings[i]; found.Object == user.Object() && found.Missing.Object == removed.Object && found.IsError() {
			found.Message += ": " + deleter + " deletes it"
			found.Advice, isSaid = adviceOf(finding.Finding{Code: finding.DeletedInUse}), true
		}
	}
	if isSaid {
		return
	}
	found := finding.Finding{
		Code: finding.DeletedInUse, Severity: finding.Error, Stage: finding.Apply, Object: user.Object(), Application: removed.Application,
		Missing: finding.Reference{Object: removed.Object},
		Message: deleter + " deletes " + removed.Object.String() + ", and no new pod of this workload can run without it",
	}
	isInput := slices.ContainsFunc(s.result.Workloads, func(w finding.Workload) bool { return w.Object == user.Object() })
	if maker := s.possibleMaker(removed.Object); maker != "" && isInput {
		return // The workload's own check has weighed that.
	} else if maker != "" {
		found.Severity, found.Message = finding.Warning, found.Message+", unless "+maker+" makes it again"
	}
	// This takes the place of a warning that its pods would not start again.
	s.result.Findings = slices.DeleteFunc(s.result.Findings, func(said finding.Finding) bool {
		isSame := said.Object == found.Object && said.Missing.Object == removed.Object
		if isSame {
			found.Field, found.Location = said.Field, said.Location
		}
		return isSame
	})
	s.result.Findings = append(s.result.Findings, found)
	for i, w := range s.result.Workloads {
		if w.Object == found.Object && found.IsError() {
			s.result.Workloads[i].Verdict = finding.Blocked
		}
	}
}

// possibleMaker names a part of the input that may bring a deleted object back, or returns "".
func (s *Simulation) possibleMaker(removed finding.Object) string {
	mention := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(removed.Name) + `($|[^\w.-])`)
	for _, sent := range s.input() {
		if cmp.Or(sent.ID.Namespace, removed.Namespace) != removed.Namespace {
			continue
		}
		isCustom := !kube.IsBuiltInGroup(sent.ID.Group) && removed.Kind == "Secret"
		if isCustom && mention.Match(sent.Written.JSON) || rules.Finishes(sent.ID) && mention.MatchString(sent.Commands()) {
			return sent.Name().String()
		}
	}
	if s.plan.MayBring("", schema.GroupKind{Kind: removed.Kind}, removed.Namespace, removed.Name) != "" {
		return "a part that was not rendered"
	}
	return ""
}
