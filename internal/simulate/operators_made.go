package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
)

// makeAccount creates the service account of a predicted workload, if a profile says that its operator does.
func (s *Simulation) makeAccount(workload kube.Object, namespace string) {
	template := kube.TemplateOf(workload)
	if template == nil || template.Spec.ServiceAccountName == "" {
		return
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: template.Spec.ServiceAccountName}}
	id := cluster.IDOf(account)
	if s.cluster.Get(id.GroupKind, id.Namespace, id.Name) == nil && len(s.manager.Wiring().Makers(id, false, nil)) > 0 {
		s.cluster.Put(account)
	}
}

// causes are those that were reported of the numbered workloads of each resource.
type causes map[cause]bool

type cause struct {
	owner     finding.Object
	code      finding.Code
	rule      string
	isAnError bool
}

// sift leaves out the findings that an earlier workload of the same resource has. It reports whether the workload had only such
// errors. Its operator then never gets as far as making it.
func (seen causes) sift(p *profile.Prediction, findings []finding.Finding) (news []finding.Finding, isRepeat bool) {
	if !p.Numbered {
		return findings, false
	}
	causeOf := func(found finding.Finding) cause { return cause{p.Owner, found.Code, found.Rule, found.IsError()} }
	news = slices.DeleteFunc(slices.Clone(findings), func(found finding.Finding) bool { return seen[causeOf(found)] })
	for _, found := range news {
		seen[causeOf(found)] = true
	}
	return news, slices.ContainsFunc(findings, finding.Finding.IsError) && !slices.ContainsFunc(news, finding.Finding.IsError)
}
