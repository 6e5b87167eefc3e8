package simulate

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/render/install"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// resolveExisting does what the installer does about an object that may exist, and reports whether it is still sent.
func (s *Simulation) resolveExisting(a *attempt, wanted kube.Object, step install.Step) bool {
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
	case step.IfExists == install.Keep || step.IfExists == install.Skip:
		if definitionsDiffer(a.Old, wanted) {
			report(finding.Warning, finding.CRDNotUpgraded, "",
				"the cluster's CRD differs from the chart's, and Helm does not upgrade crds/")
		}
		return false
	case step.IfExists == install.Recreate:
		s.uninstall(a.ID)
		a.Old = nil
	case step.IfExists == install.Fail:
		report(finding.Warning, finding.OwnedByAnother, "Delete it, or add before-hook-creation to its helm.sh/hook-delete-policy.",
			"the hook exists already, and has no policy to delete it first: Helm 3 stops there, and Helm 4 applies over it")
	case step.Release == nil || step.TakeOwnership || s.unowned[a.ID]:
	case install.ReleaseOwning(a.Old) != *step.Release && s.cluster.Unlisted(a.ID.GroupKind, a.ID.Namespace) == "":
		owner := "no Helm release"
		if release := install.ReleaseOwning(a.Old); release.Name != "" {
			owner = "release " + release.Namespace + "/" + release.Name
		}
		report(finding.Error, finding.OwnedByAnother, "", "it exists already and belongs to %s, so release %s/%s cannot have it",
			owner, step.Release.Namespace, step.Release.Name)
	}
	return true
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

// releasedKinds are those that show a release to be installed, and that hold room or ports until it removes them.
var releasedKinds = []schema.GroupKind{
	cluster.KindFor[appsv1.Deployment](), cluster.KindFor[appsv1.DaemonSet](), cluster.KindFor[appsv1.StatefulSet](),
	cluster.KindFor[batchv1.Job](), cluster.KindFor[batchv1.CronJob](), cluster.KindFor[corev1.Service](),
}

func releasedObjects(c *cluster.Cluster, release install.Release) []kube.Object {
	var objects []kube.Object
	for _, kind := range releasedKinds {
		objects = append(objects, c.List(kind, release.Namespace)...)
	}
	return slices.DeleteFunc(objects, func(object kube.Object) bool { return install.ReleaseOwning(object) != release })
}

// prune removes what an upgrade no longer renders, as Helm does after it has sent the rest.
func (s *Simulation) prune(step install.Step) {
	if step.Release == nil || step.Hook != "" {
		return
	}
	for _, object := range releasedObjects(s.cluster, *step.Release) {
		id := cluster.IDOf(object)
		if !s.server.Installing(id.GroupKind, id.Namespace, id.Name) && object.GetAnnotations()["helm.sh/resource-policy"] != "keep" {
			s.uninstall(id)
		}
	}
}

// uninstall deletes an object, and its pods as the garbage collector would.
func (s *Simulation) uninstall(id cluster.ID) {
	if object := s.server.Existing(id.GroupKind, id.Namespace, id.Name); object != nil {
		for _, pod := range workload.UnfinishedPodsOf(s.cluster, object) {
			s.cluster.Delete(podKind, pod.Namespace, pod.Name)
		}
		s.cluster.Delete(id.GroupKind, id.Namespace, id.Name)
	}
}
