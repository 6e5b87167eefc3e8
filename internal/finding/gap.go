package finding

import (
	"slices"
	"strings"
)

// Gap is something that could not be checked.
type Gap struct {
	Code Code
	// Subject is the object that the gap is about. What is no Kubernetes object has one of the kinds below.
	Subject Object
	// What names the gap for people. Ignores and released baselines match it, so it keeps its wording and holds no line number.
	What string
	Why  string
	// Blocking marks a gap that could refuse the pods. It makes the verdict unknown.
	Blocking bool
	Location Location
	// Application names one of the cluster's Applications. It is empty for what is about the cluster itself.
	Application string
	Suppressed  Suppression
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

// ResourcesNamed is the subject of a gap about all objects of some kinds or APIs.
func ResourcesNamed(names ...string) Object {
	return Object{Kind: ResourceKind, Name: strings.Join(names, ", ")}
}

// SourceNamed is the subject of a gap about a file, a chart, a repository or a URL.
func SourceNamed(name string) Object { return Object{Kind: SourceKind, Name: name} }

// ProfileNamed is the subject of a gap about a profile, or one of its rules.
func ProfileNamed(name string) Object { return Object{Kind: ProfileKind, Name: name} }

// WebhookNamed is the subject of a gap about a webhook.
func WebhookNamed(name string) Object { return Object{Kind: WebhookKind, Name: name} }

// GapIdentity is the same for the same open question about the same subject, in any run.
type GapIdentity struct {
	Code    Code
	Subject Object
}

// Identity is what baselines and proofs compare gaps by.
func (g Gap) Identity() GapIdentity { return GapIdentity{g.Code, g.Subject} }

// HasBlocking reports whether any of the gaps could refuse the pods.
func HasBlocking(gaps []Gap) bool {
	return slices.ContainsFunc(gaps, func(gap Gap) bool { return gap.Blocking })
}
