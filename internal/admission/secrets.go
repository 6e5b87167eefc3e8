package admission

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/willrun/willrun/internal/kube"
)

// shortestSecret is the length below which a value, such as "1" or "yes", would blot out ordinary words.
const shortestSecret = 4

// hideSecretValues removes a Secret's values from what is said about it: a policy's message may quote anything.
func (r *review) hideSecretValues() {
	var values []string
	for _, object := range []kube.Object{r.object, r.old} {
		if secret, ok := object.(*core.Secret); ok {
			for _, value := range secret.Data {
				if len(value) >= shortestSecret {
					values = append(values, string(value), base64.StdEncoding.EncodeToString(value))
				}
			}
		}
	}
	// The longest first, since one value may hold another.
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	for _, value := range values {
		for i := range r.Findings {
			r.Findings[i].Message = strings.ReplaceAll(r.Findings[i].Message, value, "[redacted]")
		}
		for i := range r.Gaps {
			r.Gaps[i].Why = strings.ReplaceAll(r.Gaps[i].Why, value, "[redacted]")
		}
	}
}
