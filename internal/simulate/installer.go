package simulate

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/render/install"
)

const hookAdvice = "Delete it, or add before-hook-creation to its helm.sh/hook-delete-policy."

// resolveExisting does what the installer does about an object that may exist, and reports whether it is still sent.
func (s *Simulation) resolveExisting(a *attempt, wanted kube.Object, step install.Step, chosen choice) bool {
	report := func(severity finding.Severity, code finding.Code, advice, format string, args ...any) {
		message := fmt.Sprintf(format, args...)
		a.Findings = append(a.Findings, finding.Finding{Code: code, Severity: severity, Advice: advice, Message: message})
	}
	switch {
	case step.IfExists == install.Skip && a.Old == nil:
		if a.ID.GroupKind == definitionKind && s.cluster.Unlisted(definitionKind, "") == "" {
			report(finding.Warning, finding.CRDNotUpgraded, "",
				"the cluster lacks this CRD, and Helm installs crds/ only on a first install")
		}
		return false
	case a.Old == nil:
	case step.IfExists == install.Keep && step.Helm != 0 && a.ID.GroupKind == definitionKind && chosen.how.Method == install.ServerSide:
		// On a first install, Helm applies its crds folder over what exists.
		if chosen.open != settled && definitionsDiffer(a.Old, wanted) {
			report(finding.Warning, finding.CRDNotUpgraded, "",
				"the cluster's CRD differs from the chart's: Helm 4 applies over it on a first install, and Helm 3 does not upgrade crds/")
		}
	case step.IfExists == install.Keep || step.IfExists == install.Skip:
		if definitionsDiffer(a.Old, wanted) {
			report(finding.Warning, finding.CRDNotUpgraded, "",
				"the cluster's CRD differs from the chart's, and Helm does not upgrade crds/")
		}
		return false
	case step.IfExists == install.Recreate && (step.Hook != "" || strings.HasPrefix(step.Application, profile.AddonPrefix)):
		s.remove(a.ID, step, "")
		a.Old = nil
	case step.IfExists == install.Recreate:
		s.remove(a.ID, step, finding.Forced)
		a.Old = nil
	case step.IfExists == install.Fail && chosen.how.Method != install.ServerSide:
		report(finding.Error, finding.OwnedByAnother, hookAdvice,
			"the hook exists already, and has no policy to delete it first: Helm's client-side apply stops there")
		s.remove(a.ID, step, "") // The rest is checked as if it had the policy.
		a.Old = nil
	case step.IfExists == install.Fail && chosen.open != settled:
		report(finding.Warning, finding.OwnedByAnother, hookAdvice+howToSay[chosen.open],
			"the hook exists already, and has no policy to delete it first: Helm 3 stops there, and Helm 4 applies over it")
	case s.isAnothers(a.Old, step) && s.cluster.Unlisted(a.ID.GroupKind, a.ID.Namespace) == "":
		owner := "no Helm release"
		if release := install.ReleaseOwning(a.Old); release.Name != "" {
			owner = "release " + release.Namespace + "/" + release.Name
		}
		report(finding.Error, finding.OwnedByAnother, "", "it exists already and belongs to %s, so release %s/%s cannot have it",
			owner, step.Release.Namespace, step.Release.Name)
	}
	return true
}

// isAnothers follows Helm's check of ownership, which spares the objects of the release's current revision.
func (s *Simulation) isAnothers(held kube.Object, step install.Step) bool {
	if held == nil || step.Release == nil || step.TakeOwnership || s.unowned[cluster.IDOf(held)] {
		return false
	}
	_, isReleased := s.recordOf(step.Application).objects[cluster.IDOf(held)]
	return !isReleased && install.ReleaseOwning(held) != *step.Release
}

var namespaceKind = cluster.KindFor[corev1.Namespace]()

// explainReleaseNamespace reports a missing release namespace that no object has run into:
// the chart has none there, or renders the Namespace itself.
func (s *Simulation) explainReleaseNamespace(step install.Step) {
	namespace := step.RecordedIn
	if s.cluster.Get(namespaceKind, "", namespace) != nil && s.server.Existing(namespaceKind, "", namespace) == nil {
		return
	}
	object := finding.Object{Kind: namespaceKind.Kind, Name: namespace}
	found, gaps := finding.Missing(finding.NamespaceMissing, object, s.cluster.MayAppear(namespaceKind, "", namespace))
	found.Stage, found.Object = finding.Apply, object
	found.Message += ", and Helm stores the release there before it sends anything"
	found.Advice = step.NamespaceAdvice
	s.result.Findings, s.result.Gaps = append(s.result.Findings, found), append(s.result.Gaps, gaps...)
}

func definitionsDiffer(a, b kube.Object) bool {
	first, isDefinition := a.(*apiextensionsv1.CustomResourceDefinition)
	second, bothAre := b.(*apiextensionsv1.CustomResourceDefinition)
	return isDefinition && bothAre && !equality.Semantic.DeepEqual(first.Spec.Versions, second.Spec.Versions)
}
