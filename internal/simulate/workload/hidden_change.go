package workload

import (
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// doubtRollout softens the failure of a rollout that comes only if a credential has changed, which a snapshot cannot tell.
func (c *checker) doubtRollout() {
	if c.Revealed == nil || finding.HasError(c.Findings) || !finding.HasError(c.findings) {
		return
	}
	if template := kube.TemplateOf(c.Object); template == nil || !sameTemplate(*c.Revealed, *template) {
		return
	}
	c.findings = finding.AsWarnings(c.findings, "if a credential in its pods has changed: ")
	c.gaps = append(c.gaps, finding.Gap{
		Code: finding.Redacted, Subject: c.Name(), What: "whether " + c.Name().String() + " changes", Blocking: true,
		Why: "a snapshot does not keep the credentials that its pod template holds; run this on the live cluster",
	})
}
