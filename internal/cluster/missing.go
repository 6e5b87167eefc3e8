package cluster

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
)

// MayAppear says why an object that is not held may be there when it is needed, or "". The name "" stands for any.
func (c *Cluster) MayAppear(kind schema.GroupKind, namespace, name string) string {
	if why := c.Unlisted(kind, namespace); why != "" || c.Awaited == nil {
		return why
	}
	return c.Awaited(kind, namespace, name)
}

// Missing words a reference to an object that is not held. It is an error if all objects of the kind
// are held, and else a warning with a blocking gap.
func (c *Cluster) Missing(code finding.Code, kind schema.GroupKind, namespace, name string) (finding.Finding, []finding.Gap) {
	object := finding.Object{Kind: kind.Kind, Namespace: namespace, Name: name}
	found := finding.Finding{Code: code, Missing: finding.Reference{Object: object}}
	why := c.MayAppear(kind, namespace, name)
	if why == "" {
		found.Severity, found.Message = finding.Error, object.String()+" does not exist"
		return found, nil
	}
	found.Severity, found.Message = finding.Warning, object.String()+" is needed, and may not exist"
	return found, []finding.Gap{{Code: finding.NotRead, Subject: object, What: object.String(), Why: why, Blocking: true}}
}
