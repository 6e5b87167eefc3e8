package workload

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/rules/start"
)

// checkStart asks what a kubelet would, of the pods that are placed or would be.
func (c *checker) checkStart() error {
	pod := c.startingPod()
	pass := start.Rules.Begin(c.ctx, c.cluster, c.manager.surroundings, c.manager.Input).WithWiring(c.manager.Wiring)
	said, err := pass.Check(finding.Start, pod)
	if err != nil {
		return err
	}
	platformFindings, platformGaps := c.platformStart()
	findings := slices.Concat(said.Findings, platformFindings)
	c.someStart = !slices.ContainsFunc(findings, c.stopsEveryPod)
	if c.summary.Wanted > 0 && c.count(func(r *replica) bool { return r.existed && kube.IsReady(r.pod) }) == c.summary.Wanted {
		findings = finding.AsWarnings(findings, "its pods run, but would not start again: ")
		for i, gap := range said.Gaps {
			// Pods that run show that the objects they need exist.
			said.Gaps[i].Blocking = gap.Blocking && gap.Code != finding.NotRead
		}
	}
	c.dropWarningsAbout(findings)
	c.add(finding.Start, findings, slices.Concat(platformGaps, said.Gaps))

	if said, err = start.Rules.Check(c.ctx, c.cluster, c.manager.surroundings, c.manager.Input, finding.Run, pod); err != nil {
		return err
	}
	c.add(finding.Run, said.Findings, said.Gaps)

	rejected, err := c.explainRejections()
	if rejected > 0 {
		c.someStart = !finding.HasError(findings) && rejected < c.summary.Placed
	}
	return err
}

// dropWarningsAbout leaves out the API server's warnings about a field of which a rule says more.
func (c *checker) dropWarningsAbout(findings []finding.Finding) {
	for _, found := range c.Attribute(finding.Start, c.templatePath, findings) {
		// A limit is also the request, unless that is set.
		request := strings.Replace(found.Field, ".limits.", ".requests.", 1)
		c.findings = slices.DeleteFunc(c.findings, func(warning finding.Finding) bool {
			isAbout := warning.Field == found.Field || warning.Field == request || strings.HasPrefix(warning.Field, found.Field+".")
			return (warning.Code == finding.APIServerWarns || warning.Code == finding.APIDeprecated) && isAbout && found.IsError()
		})
	}
}

func (c *checker) stopsEveryPod(found finding.Finding) bool {
	isSpared := func(node string) bool { return !slices.Contains(found.Nodes, node) }
	return found.IsError() && (len(found.Nodes) == 0 || !slices.ContainsFunc(c.summary.Nodes, isSpared))
}

func (c *checker) startingPod() *start.Pod {
	_, isDeployment := c.controller.(*deployment)
	pod := &start.Pod{
		Pod: c.pod(), Workload: c.ID, Nodes: c.summary.Nodes, Candidates: sync.OnceValue(c.candidates),
		PerNode: c.pinsEachPod(), Surges: isDeployment && c.overlapped && c.nodeCount > 1, Predicted: c.isOperators(),
	}
	for _, r := range c.replicas {
		pod.Replicas = append(pod.Replicas, r.pod)
		if r.placed() && !r.existed {
			pod.NewOn = append(pod.NewOn, r.pod.Spec.NodeName)
		}
	}
	pod.NewOn = slices.Compact(pod.NewOn)
	return pod
}

// isOperators reports whether an operator makes the pods, and may choose other images.
func (w *Workload) isOperators() bool { return w.Prediction != nil || w.StandIn != nil }

// unpinnedPod gives a DaemonSet's pod its template's node affinity back.
func (w *Workload) unpinnedPod() *corev1.Pod {
	pod := *w.pod()
	if daemons, isDaemon := w.controller.(*daemonSet); isDaemon {
		pod.Spec.Affinity = daemons.set.Spec.Template.Spec.Affinity
	}
	return &pod
}

// candidates returns where its pods may land, today or later.
func (w *Workload) candidates() (nodes []*corev1.Node) {
	if _, isDaemon := w.controller.(*daemonSet); isDaemon || !w.pinsEachPod() && w.pod().Spec.NodeName == "" {
		return w.scheduler.Candidates(w.unpinnedPod())
	}
	for _, r := range w.replicas {
		if node := nodeNamed(w.cluster, r.pod.Spec.NodeName); node != nil && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// prefetchImages asks the registries about all the workloads' images at once.
func (m *Manager) prefetchImages(workloads []*Workload) {
	if m.surroundings.Images == nil {
		return
	}
	var references []string
	for _, w := range workloads {
		if w.admitted != nil {
			references = append(references, start.Images(m.Input, &start.Pod{Pod: w.pod(), Predicted: w.isOperators()})...)
		}
	}
	m.surroundings.Images.Read(m.ctx, references...)
}
