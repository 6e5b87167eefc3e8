package render

import "k8s.io/apimachinery/pkg/runtime/schema"

const (
	otherNamespaces     = " Any other namespace must be created first."
	helmNamespaceAdvice = "Give Helm --create-namespace, for the release's own namespace." + otherNamespaces
)

// namespaceAdvice has the installers that can be made to create a namespace.
var namespaceAdvice = map[schema.GroupKind]string{
	applicationKind: "Add CreateNamespace=true to the Application's syncOptions, for its destination's namespace." + otherNamespaces,
	helmReleaseKind: "Set install.createNamespace in the HelmRelease, for its targetNamespace." + otherNamespaces,
}
