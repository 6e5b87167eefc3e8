package finding

import "slices"

// Gap is something that could not be checked.
type Gap struct {
	Code Code `json:"code"`
	// Subject is the object that the gap is about. What is no Kubernetes object has one of the kinds below.
	Subject Object `json:"subject"`
	// What names the gap for people. Ignores and released baselines match it, so it keeps its wording and holds no line number.
	What string `json:"what"`
	Why  string `json:"why"`
	// Blocking marks a gap that could refuse the pods. It makes the verdict unknown.
	Blocking bool     `json:"blocking"`
	Location Location `json:"location,omitzero"`
	// Application names one of the cluster's Applications. It is empty for what is about the cluster itself.
	Application string      `json:"application,omitempty"`
	Suppressed  Suppression `json:"suppressed,omitzero"`
}

// The kinds of subjects that are no Kubernetes objects.
const (
	// ClusterKind has the cluster's name, or no name within that cluster's own result.
	ClusterKind = "Cluster"
	// ResourceKind stands for all objects of some kinds or APIs.
	ResourceKind = "Resource"
	// SourceKind is a file, a chart, a repository or a URL.
	SourceKind  = "Source"
	ImageKind   = "Image"
	ProfileKind = "Profile"
	WebhookKind = "Webhook"
)

// HasBlocking reports whether any of the gaps could refuse the pods.
func HasBlocking(gaps []Gap) bool {
	return slices.ContainsFunc(gaps, func(gap Gap) bool { return gap.Blocking })
}
