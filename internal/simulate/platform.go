package simulate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	psa "k8s.io/pod-security-admission/api"

	"github.com/willrun/willrun/internal/admission"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/schedule"
)

// follow brings the profiles in: the platforms' rules now, and the operators' once the input is installed.
func (s *simulation) follow(profiles *profile.Set) {
	s.profiles, s.world = profiles, profile.NewWorld(s.cluster)
	s.world.Gives = func(about finding.Object, path string) bool {
		value, _ := s.plan.FindValue(about, path)
		return value.Given
	}
	s.world.PodsOf = func(workload kube.Object) []*corev1.Pod { return unfinishedPodsOf(s.cluster, workload) }
	s.server.Meshes = profiles.Meshes(s.world)
	if s.sites = profiles.Sites(s.world); len(s.sites) > 0 {
		s.server.Platform.Admit, s.server.Platform.Default = s.sites.Admit, s.sites.Default
	}
	for _, site := range s.sites {
		if defaults := site.PodSecurity; defaults != nil {
			s.server.Platform.PodSecurity = admission.PodSecurityDefaults{
				Enforce: psa.Level(defaults.Enforce), Exempt: defaults.Exempt, Title: site.Title, Rule: site.Name + "/pod-security",
			}
		}
	}
}

// pinsEachPod reports whether each of its pods is made for one node.
func (w *workload) pinsEachPod() bool {
	_, isDaemon := w.controller.(*daemonSet)
	return isDaemon || w.prediction != nil && w.prediction.Pin != "" && w.prediction.Pin != profile.Unpinned
}

// barred returns why the platform keeps a pod that is made for a node off it.
func (w *workload) barred(node string) []schedule.Refusal {
	if len(w.sites) == 0 || w.admitted == nil {
		return nil
	}
	if w.bars == nil {
		var gaps []finding.Gap
		w.bars, gaps = w.sites.Bars(w.pod())
		w.result.Gaps = append(w.result.Gaps, gaps...)
	}
	var reasons []schedule.Reason
	for _, found := range w.bars(node) {
		reasons = append(reasons, schedule.Reason{Code: found.Code, Text: found.Message, Field: found.Field, Advice: found.Advice})
	}
	if reasons == nil {
		return nil
	}
	return []schedule.Refusal{{Node: node, Reasons: reasons}}
}

// leftToPlatform softens what the scheduler says where the platform may make a node for the pod.
func (c *conclusion) leftToPlatform(findings []finding.Finding) []finding.Finding {
	i := slices.IndexFunc(c.sites, func(site *profile.Site) bool { return site.AddsNodes != "" })
	if i < 0 || c.pinsEachPod() || c.pod().Spec.NodeName != "" {
		return findings
	}
	c.gaps = append(c.gaps, finding.Gap{What: "the scheduling of " + c.object().String(), Why: "it runs only if " + c.sites[i].AddsNodes, Blocking: true})
	return asWarnings(findings, "no node of today takes it: ")
}

// platformStart returns what the platforms' nodes have against the pods.
func (c *conclusion) platformStart() ([]finding.Finding, []finding.Gap) {
	if !c.pinsEachPod() {
		return c.sites.Start(c.pod(), nil)
	}
	nodes := []string{}
	for _, r := range c.replicas {
		if r.placed() {
			nodes = append(nodes, r.pod.Spec.NodeName)
		}
	}
	slices.Sort(nodes)
	// A DaemonSet's pod has lost its template's node affinity to the pin.
	template := *c.pod()
	if daemons, isDaemon := c.controller.(*daemonSet); isDaemon {
		template.Spec.Affinity = daemons.set.Spec.Template.Spec.Affinity
	}
	findings, gaps := c.sites.Start(&template, nodes)
	if c.prediction != nil && c.prediction.Pin != "" {
		// The operator chose these nodes, so the lack of a selector says nothing.
		findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Field == "spec.nodeSelector" })
	}
	return findings, gaps
}
