package cluster

import (
	"encoding/base64"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
)

// shortestConcealed is the length below which a value, such as "admin", would blot out ordinary words.
const shortestConcealed = 6

// Conceal notes that a Secret's values were handed to a template, which may put them anywhere.
func (c *Cluster) Conceal(secret *corev1.Secret) {
	for _, value := range secret.Data {
		if len(value) >= shortestConcealed {
			c.concealed = append(c.concealed, string(value), base64.StdEncoding.EncodeToString(value))
		}
	}
}

// HideConcealed takes those values out of a result.
func (c *Cluster) HideConcealed(result *finding.Cluster) {
	hide := c.Hider()
	for i := range result.Findings {
		found := &result.Findings[i]
		found.Message, found.Advice = hide(found.Message), hide(found.Advice)
		for _, nodes := range found.Reasons {
			for j, reason := range nodes.Reasons {
				nodes.Reasons[j] = hide(reason)
			}
		}
	}
	for i := range result.Gaps {
		result.Gaps[i].Why = hide(result.Gaps[i].Why)
	}
}

// Hider returns a function that takes those values out of a text.
func (c *Cluster) Hider() func(string) string {
	// The longest first, since one value may hold another.
	slices.SortFunc(c.concealed, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range c.concealed {
		pairs = append(pairs, value, "[redacted]")
	}
	return strings.NewReplacer(pairs...).Replace
}
