package install

import "github.com/willrun/willrun/internal/kube"

// Release identifies a Helm release.
type Release struct {
	Name      string
	Namespace string
}

// The marks by which Helm knows a release's objects.
const (
	managedByLabel             = "app.kubernetes.io/managed-by"
	releaseNameAnnotation      = "meta.helm.sh/release-name"
	releaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// ReleaseNamedBy returns the release that an object's annotations name, if any. The object may be nil.
func ReleaseNamedBy(object kube.Object) Release {
	if object == nil {
		return Release{}
	}
	return Release{Name: object.GetAnnotations()[releaseNameAnnotation], Namespace: object.GetAnnotations()[releaseNamespaceAnnotation]}
}

// ReleaseOwning follows Helm's checkOwnership, which also asks for a label.
func ReleaseOwning(object kube.Object) Release {
	if object.GetLabels()[managedByLabel] != "Helm" {
		return Release{}
	}
	return ReleaseNamedBy(object)
}

// Marks are the labels and annotations by which Helm knows the release's objects.
func (r Release) Marks() (labels, annotations map[string]string) {
	labels = map[string]string{managedByLabel: "Helm"}
	return labels, map[string]string{releaseNameAnnotation: r.Name, releaseNamespaceAnnotation: r.Namespace}
}
