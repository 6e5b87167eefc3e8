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

var secretKind = cluster.KindFor[corev1.Secret]()

// storeRecord does what Helm does around a release. It reads the history, trims it, and creates the new revision's Secret.
// Once all is sent, it updates that.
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
	request := admission.Request{API: builtIn.API, Object: record, User: userOf(step)}
	response, err := s.admitRecord(request, surplus)
	if err != nil {
		return fmt.Errorf("%s: %w", about, err)
	}
	if size := step.Record.Size; size > corev1.MaxSecretSize {
		response.Findings = append(response.Findings, finding.Finding{
			Code: finding.ReleaseTooLarge, Severity: finding.Error,
			Message: fmt.Sprintf("Helm's record of it takes about %d KiB, and a Secret holds at most 1024 KiB", (size+1023)/1024),
		})
	}
	rights, closing := s.authorizeRecord(step.As, request, len(surplus) > 0)
	if !response.Refused() && response.Object != nil {
		refusals, err := s.admitClosing(request, response.Object)
		if err != nil {
			return fmt.Errorf("%s: %w", about, err)
		}
		closing.Findings = append(closing.Findings, refusals...)
	}
	if response.Merge(rights); step.As.User != "" {
		response.Merge(s.authorizeLookups(step))
	}
	// Only the helm command's first install passes over a failed update. Flux's controller goes by the record.
	if step.Apply.Manager == helmManager && len(history) == 0 && !isInstalled(s.cluster, *step.Release) {
		const goesOn = "Helm exits 0 all the same, but the release stays pending-install, and every upgrade then fails: "
		closing.Findings = finding.AsWarnings(closing.Findings, goesOn)
	}
	response.Merge(closing)
	s.reportOn(about, response)
	return nil
}

// authorizeRecord judges the requests before the release is sent, and the closing update. If the first are refused, they name that too.
func (s *Simulation) authorizeRecord(as install.Identity, record admission.Request, trims bool) (opening, closing admission.Response) {
	if as.User == "" {
		return opening, closing
	}
	id, verbs := cluster.IDOf(record.Object), []string{"list", "create"}
	all := cluster.ID{GroupKind: id.GroupKind, Namespace: id.Namespace}
	require := func(on cluster.ID, verbs ...string) admission.Response {
		return s.require(as, need{API: record.API, ID: on, verbs: verbs, why: ", where Helm keeps its records"})
	}
	var trimming []string
	if trims {
		trimming = []string{"get", "delete"}
	}
	if opening = require(all, slices.Concat(verbs, trimming)...); opening.Refused() {
		return require(all, slices.Concat(verbs, []string{"update"}, trimming)...), closing
	}
	return opening, require(id, "update")
}

// admitClosing returns the sure refusals of the update that marks a stored record as deployed.
func (s *Simulation) admitClosing(request admission.Request, stored kube.Object) ([]finding.Finding, error) {
	request.Old, request.Object = stored.DeepCopyObject().(kube.Object), request.Object.DeepCopyObject().(kube.Object)
	request.Old.SetResourceVersion("1") // Validation wants one of every update.
	request.Object.SetLabels(kube.Merged(request.Object.GetLabels(), map[string]string{"status": "deployed"}))
	response, err := s.server.AdmitLocally(s.ctx, request)
	return refusalsOf(response, "Helm cannot update its record in Secret "+stored.GetName()+": "), err
}

func refusalsOf(response admission.Response, prefix string) (refusals []finding.Finding) {
	for _, found := range response.Findings {
		if found.IsError() {
			found.Field, found.Message = "", prefix+found.Message
			refusals = append(refusals, found)
		}
	}
	return refusals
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
			counted := response.Object.DeepCopyObject().(kube.Object)
			counted.SetLabels(nil)
			s.cluster.Put(counted)
		}
	}
	refusals.Object = response.Object
	refusals.Findings = refusalsOf(response, "Helm cannot store its record in Secret "+request.Object.GetName()+": ")
	return refusals, nil
}
