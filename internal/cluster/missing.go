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
	object := finding.Object{Kind: kind.Kind, Namespace: namespace, Name: name}.String()
	if why := c.MayAppear(kind, namespace, name); why != "" {
		return finding.Finding{Code: code, Severity: finding.Warning, Message: object + " is needed, and may not exist"},
			[]finding.Gap{{What: object, Why: why, Blocking: true}}
	}
	return finding.Finding{Code: code, Severity: finding.Error, Message: object + " does not exist"}, nil
}
