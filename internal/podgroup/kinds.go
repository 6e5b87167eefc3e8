package podgroup

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// podlessGroups speak of pods and make none here: policies, installers, and what runs in a cloud or in another cluster.
var podlessGroups = []string{
	"gatekeeper.sh", "kyverno.io", "kubewarden.io", "jspolicy.com", "fluxcd.io", "fluxcd.controlplane.io", "cattle.io", "carvel.dev",
	"operators.coreos.com", "cluster.x-k8s.io", "kueue.x-k8s.io", "autoscaling.k8s.io", "karpenter.sh", "karpenter.k8s.aws",
	"upbound.io", "cloud.google.com", "services.k8s.aws", "azure.com", "karmada.io", "open-cluster-management.io", "kro.run",
	"machine.openshift.io", "hive.openshift.io", "gardener.cloud", "kops.k8s.io", "chaos-mesh.org", "projectsveltos.io", "crossplane.io",
}

// podlessEndings end the names of kinds that are used by other resources, or that change the pods of others.
var podlessEndings = []string{
	"template", "templates", "class", "policy", "profile", "config", "parameters", "default", "defaults", "preset", "flavor", "runtime",
	"definition", "autoscaler", "spread", "constraint", "mutation", "patch", "override", "binding", "quota", "request", "revision",
	"release", "chart", "placement", "provisioner", "blueprint", "composition", "rule", "injector", "instrumentation", "version",
	"settings", "setting", "options",
}

// podlessKeys are in the spec of what makes machines or cloud resources, installs a chart, or is about pods that others make.
var podlessKeys = []string{
	"forProvider", "providerConfigRef", "infrastructureRef", "nodeClassRef", "taints", "chart", "chartRef", "scaleTargetRef", "targetRef",
	"targetRefs", "workloadSelector",
}

// MayMakePods reports whether the name of a kind leaves it open that its operator makes pods of it.
func MayMakePods(kind schema.GroupKind) bool {
	words := wordsOf(kind.Kind)
	switch {
	case kube.IsBuiltInGroup(kind.Group) || len(words) == 0,
		slices.ContainsFunc(podlessGroups, func(group string) bool { return strings.HasSuffix("."+kind.Group, "."+group) }),
		kind.Group == "argoproj.io" && strings.HasPrefix(kind.Kind, "App"):
		return false
	}
	last := words[len(words)-1]
	// OpenShift's DeploymentConfig is a workload, in spite of its name.
	return kind.Kind == "DeploymentConfig" || !slices.Contains(podlessEndings, last) && (last != "configuration" || len(words) == 1)
}

// isAboutOthers reports whether a spec points at pods or machines, and describes none of its own.
func isAboutOthers(spec node) bool {
	selects := spec.sets("selector", "podSelector", "namespaceSelector") && !spec.has("template", "podTemplate", "image") &&
		!spec.has(countKeys...)
	return selects || spec.sets(podlessKeys...) || spec.child("template", "spec").sets("infrastructureRef", "nodeClassRef", "taints")
}

// endsByItself reports whether the name of a kind says that its pods do a task and end.
func endsByItself(kind string) bool {
	return hasWord(kind, "job", "run", "workflow", "backup", "restore", "upgrade", "test", "task")
}
