package render

import "strings"

// NamespaceAdvice says how the step's installer is made to create a namespace. It is empty if it has no way.
func (s Step) NamespaceAdvice() string {
	const otherwise = " Any other namespace must be created first."
	switch kind, _, _ := strings.Cut(s.Application, " "); kind {
	case "release":
		return "Give Helm --create-namespace, for the release's own namespace." + otherwise
	case "Application":
		return "Add CreateNamespace=true to the Application's syncOptions, for its destination's namespace." + otherwise
	case "HelmRelease":
		return "Set install.createNamespace in the HelmRelease, for its targetNamespace." + otherwise
	default:
		return ""
	}
}
