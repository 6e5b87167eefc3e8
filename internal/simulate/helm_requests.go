package simulate

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/helmstore"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
)

// checkHelmRequests judges the requests that Helm makes whether or not an object exists.
func (s *Simulation) checkHelmRequests(step install.Step) {
	if step.Helm == 0 || step.As.User == "" || step.IfExists == install.Skip {
		return
	}
	for _, written := range step.Objects {
		id := s.originOf(written, step.Namespace).ID
		if step.IfExists == install.Recreate {
			s.authorizeOn(id, step.As, ", which Helm does before it creates a hook", "delete")
		}
		if step.Hook != "" && (id.Kind == "Job" || id.GroupKind == podKind) {
			s.authorizeOn(id, step.As, ", which Helm does to wait for a hook", "list", "watch")
		}
		if step.IfExists == install.Keep && s.server.Existing(id.GroupKind, id.Namespace, id.Name) != nil {
			const why = ", which Helm tries although this one exists"
			if s.applyOf(written, step).Method != install.ServerSide {
				s.authorizeOn(id, step.As, why, "create")
			} else if id.GroupKind == namespaceKind { // A CRD is really sent, and judged then.
				s.authorizeOn(id, step.As, why, "patch")
			}
		}
	}
}

// checkGeneratedName refuses an object without a name, unless all that Helm does with it is a plain create.
func (s *Simulation) checkGeneratedName(a *attempt, step install.Step) {
	if step.Helm == 0 || a.Written.Name != "" {
		return
	}
	deletesIt := func(other *install.Step) bool { return slices.Contains(other.Delete, a.Written) }
	var why string
	switch {
	case s.applyOf(a.Written, step).Method == install.ServerSide:
		why = "Helm's server-side apply cannot generate one"
	case step.IfExists == install.Recreate:
		why = "Helm deletes a hook by its name before it creates it"
	case slices.ContainsFunc(s.stepsOf(step.Application), deletesIt):
		why = "Helm deletes a hook by its name once it has succeeded"
	case step.Release == nil:
		return
	case step.Helm == 3 || s.recordOf(step.Application).current != nil:
		why = "Helm reads each object by its name before it sends it"
	default:
		return
	}
	a.Findings = append(a.Findings, finding.Finding{
		Code: finding.NameNotGenerated, Severity: finding.Error, Field: "metadata.generateName", Message: "it has no name, and " + why,
	})
}

var secretKind = cluster.KindFor[corev1.Secret]()

// storeRecord does what Helm does before it sends a release: it reads the history, trims it, and creates the new revision's Secret.
func (s *Simulation) storeRecord(step install.Step, about finding.Object) error {
	namespace, name := storageOf(step), step.Release.Name
	history := helmstore.History(s.cluster, namespace, name)
	if len(history) > 0 && kube.KindOf(history[0]) != secretKind {
		return nil // It has another storage driver, which no flag here stands for.
	}
	record := &corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, Type: "helm.sh/release.v1",
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace},
	}
	revision := helmstore.NextRevision(history)
	record.Name = fmt.Sprintf("sh.helm.release.v1.%s.v%d", name, revision)
	record.Labels = map[string]string{"owner": "helm", "name": name, "status": "pending-install", "version": fmt.Sprint(revision)}
	surplus := helmstore.Surplus(history, step.Record.MaxHistory)
	builtIn, _ := kube.LookupBuiltIn(record.GroupVersionKind())
	response, err := s.admitRecord(admission.Request{API: builtIn.API, Object: record, User: userOf(step)}, surplus)
	if err != nil {
		return fmt.Errorf("%s: %w", about, err)
	}
	if size := step.Record.Size; size > corev1.MaxSecretSize {
		response.Findings = append(response.Findings, finding.Finding{
			Code: finding.ReleaseTooLarge, Severity: finding.Error,
			Message: fmt.Sprintf("Helm's record of it takes about %d KiB, and a Secret holds at most 1024 KiB", (size+1023)/1024),
		})
	}
	if step.As.User != "" {
		records := need{
			API: builtIn.API, ID: cluster.ID{GroupKind: secretKind, Namespace: namespace},
			verbs: []string{"list", "create", "update"}, why: ", where Helm keeps its records",
		}
		if len(surplus) > 0 {
			records.verbs = append(records.verbs, "delete")
		}
		response.Merge(s.require(step.As, records))
		response.Merge(s.authorizeLookups(step))
	}
	s.reportOn(about, response)
	return nil
}

// admitRecord tells only of sure refusals. What is left open for this Secret is as open for the release's own objects.
func (s *Simulation) admitRecord(request admission.Request, surplus []kube.Object) (refusals admission.Response, err error) {
	namespace := request.Object.GetNamespace()
	if s.server.Existing(namespaceKind, "", namespace) == nil {
		return refusals, nil // explainReleaseNamespace tells of that.
	}
	response, err := s.server.Admit(s.ctx, request)
	if err != nil {
		return refusals, err
	}
	if len(cluster.List[corev1.ResourceQuota](s.cluster, namespace)) > 0 {
		for _, old := range surplus {
			s.cluster.Delete(secretKind, namespace, old.GetName())
		}
		if response.Merge(s.server.CheckQuota(response.Object, nil)); !response.Refused() {
			// It counts from now on. Without its labels, it is not taken for the release's history.
			response.Object.SetLabels(nil)
			s.cluster.Put(response.Object)
		}
	}
	for _, found := range response.Findings {
		if found.IsError() {
			found.Field, found.Message = "", "Helm cannot store its record in Secret "+request.Object.GetName()+": "+found.Message
			refusals.Findings = append(refusals.Findings, found)
		}
	}
	return refusals, nil
}

func (s *Simulation) authorizeLookups(step install.Step) (response admission.Response) {
	for _, asked := range step.Record.Lookups {
		api, served := s.server.API(asked.GroupVersionKind)
		if !served {
			continue
		}
		namespace := scopeOf(s.cluster, asked.GroupVersionKind, asked.Namespace)
		id := cluster.ID{GroupKind: api.GroupKind(), Namespace: namespace, Name: asked.Name}
		verb := "get"
		if asked.Name == "" {
			verb = "list"
		}
		response.Merge(s.require(step.As, need{API: api, ID: id, verbs: []string{verb}, why: ", which a lookup in the chart does"}))
	}
	return response
}
