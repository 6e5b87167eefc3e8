package simulate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	psa "k8s.io/pod-security-admission/api"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/schedule/nodepool"
	"github.com/willrun/willrun/internal/simulate/workload"
)

// follow brings the profiles in: the platforms' rules now, and the operators' once the input is installed.
func (s *Simulation) follow(profiles *profile.Set) {
	s.profiles, s.view = profiles, profile.NewView(s.cluster, s.surroundings.Pages)
	s.view.Gives = func(about finding.Object, path string) bool {
		value, _ := s.plan.FindValue(about, path)
		return value.Given
	}
	s.view.PodsOf = func(owner kube.Object) []*corev1.Pod { return workload.UnfinishedPodsOf(s.cluster, owner) }
	s.view.Values = func(about finding.Object, key string) (any, bool) { return s.plan.GivenValue(about, key) }
	s.view.Written = s.writtenContent
	s.view.Grows = func() bool { return nodepool.Of(s.cluster, s.surroundings.Settings.NodeTemplates) != nil }
	implied := s.server.Implied
	s.server.Implied = func(kind schema.GroupVersionKind) (kube.API, bool) {
		if api, isImplied := implied(kind); isImplied || kube.IsBuiltInGroup(kind.Group) {
			return api, isImplied
		}
		return s.registeredAPI(kind)
	}
	s.server.Meshes = profiles.Meshes(s.view)
	if s.sites = profiles.Sites(s.view); len(s.sites) > 0 {
		s.server.Platform.Admit, s.server.Platform.Default = s.sites.Admit, s.sites.Default
	}
	s.manager.Sites = s.sites
	for _, site := range s.sites {
		if site.SetsPodSecurity() {
			exempt, undecided := site.Exemptions()
			s.server.Platform.PodSecurity = admission.PodSecurityDefaults{
				Enforce: psa.Level(site.PodSecurity.Enforce), Exempt: exempt, MayBeExempt: undecided,
				Title: site.Title, Rule: site.PodSecurityRule(),
			}
		}
	}
}
