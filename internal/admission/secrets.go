package admission

import (
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

// shortestSecret is the length below which a value, such as "1" or "yes", would blot out ordinary words.
const shortestSecret = 4

// hideSecretValues removes a Secret's values from what is said about it: a policy's message may quote anything.
func (r *review) hideSecretValues() {
	var values []string
	for _, object := range []kube.Object{r.object, r.old} {
		if secret, ok := object.(*core.Secret); ok {
			values = append(values, redact.DataForms(secret.Data, shortestSecret)...)
		}
	}
	for i := range r.Findings {
		r.Findings[i].Message = redact.Hide(r.Findings[i].Message, redact.Blank, values)
	}
	for i := range r.Gaps {
		r.Gaps[i].Why = redact.Hide(r.Gaps[i].Why, redact.Blank, values)
	}
}
