package simulate

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/apis/scheduling"
	"k8s.io/kubernetes/pkg/securitycontext"
	podsecurity "k8s.io/pod-security-admission/policy"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule"
)

// checkStart asks what a kubelet would, of the pods that are placed or would be.
func (c *conclusion) checkStart() error {
	findings, gaps := c.missingConfig()
	findings = append(findings, rootContainers(c.pod())...)
	driverFindings, driverGaps := c.missingDrivers()
	imageFindings, imageGaps := c.checkImages()
	findings = slices.Concat(findings, driverFindings, c.sharedVolumes(), unsafeSysctls(c.pod()), c.kubeletsPort(), imageFindings)
	platformFindings, platformGaps := c.platformStart()
	c.gaps = slices.Concat(c.gaps, platformGaps, imageGaps)
	c.someStart = !slices.ContainsFunc(slices.Concat(findings, platformFindings), c.stopsEveryPod)
	findings = append(findings, platformFindings...)
	if c.count(func(r *replica) bool { return r.existed && kube.IsReady(r.pod) }) == c.summary.Wanted && c.summary.Wanted > 0 {
		findings = asWarnings(findings, "its pods run, but would not start again: ")
		gaps, driverGaps = notBlocking(gaps), notBlocking(driverGaps)
	}
	c.add(finding.Start, findings, append(gaps, driverGaps...))
	stopsAll := finding.HasError(findings)

	c.add(finding.Run, WrongClusterDomain(c.cluster, &c.pod().Spec), nil)

	rejections, err := c.rejections()
	if len(rejections) > 0 {
		c.someStart = !stopsAll && len(rejections) < c.summary.Placed
		c.add(finding.Start, []finding.Finding{{
			Code: finding.NodeRejectsPod, Severity: finding.Error, Field: rejections[0].Reasons[0].Field, Nodes: nodesOf(rejections, ""),
			Message: "the node rejects or evicts it: " + describeRefusals(slices.CompactFunc(rejections, func(a, b schedule.Refusal) bool { return a.Node == b.Node }), ""),
		}}, nil)
	}
	return err
}

// stopsEveryPod allows for the errors of a platform or of an image's build, which stop only the pods on their nodes.
func (c *conclusion) stopsEveryPod(f finding.Finding) bool {
	switch {
	case f.Severity != finding.Error:
		return false
	case f.Code == finding.PlatformRule:
		return len(f.Nodes) >= len(c.summary.Nodes)
	case f.Code == finding.ImageWrongPlatform || f.Code == finding.ImageRunsAsRoot && len(f.Nodes) > 0:
		return !slices.ContainsFunc(c.summary.Nodes, func(node string) bool { return !slices.Contains(f.Nodes, node) })
	}
	return true
}

// eachContainer visits the init containers and the containers, with their field paths.
func eachContainer(pod *corev1.Pod, visit func(container *corev1.Container, path string)) {
	counts := map[podutil.ContainerType]int{}
	names := map[podutil.ContainerType]string{podutil.InitContainers: "initContainers", podutil.Containers: "containers"}
	for container, kind := range podutil.ContainerIter(&pod.Spec, podutil.InitContainers|podutil.Containers) {
		visit(container, fmt.Sprintf("spec.%s[%d]", names[kind], counts[kind]))
		counts[kind]++
	}
}

// rootContainers follows the kubelet's verifyRunAsNonRoot, as far as it does not need the image.
func rootContainers(pod *corev1.Pod) []finding.Finding {
	var findings []finding.Finding
	eachContainer(pod, func(container *corev1.Container, path string) {
		effective := securitycontext.DetermineEffectiveSecurityContext(pod, container)
		if !isSet(effective.RunAsNonRoot) || effective.RunAsUser == nil || *effective.RunAsUser != 0 {
			return
		}
		if container.SecurityContext == nil || container.SecurityContext.RunAsUser == nil {
			path = "spec"
		}
		findings = append(findings, finding.Finding{
			Code: finding.RootWithRunAsNonRoot, Severity: finding.Error, Field: path + ".securityContext.runAsUser",
			Message: fmt.Sprintf("container %s has runAsNonRoot: true and runAsUser: 0, so the kubelet refuses it", container.Name),
		})
	})
	return findings
}

// unsafeSysctls goes by Pod Security's list of safe sysctls, which is the kubelet's.
func unsafeSysctls(pod *corev1.Pod) []finding.Finding {
	revisions := podsecurity.CheckSysctls().Versions
	result := revisions[len(revisions)-1].CheckPod(&pod.ObjectMeta, &pod.Spec)
	if result.Allowed {
		return nil
	}
	return []finding.Finding{{
		Code: finding.NodeRejectsPod, Severity: finding.Warning, Field: "spec.securityContext.sysctls",
		Message: "a kubelet rejects these sysctls unless it was told to allow them: " + result.ForbiddenDetail,
		Advice:  "Remove them, or add them to the kubelets' allowedUnsafeSysctls.",
	}}
}

// rejections returns an entry for each new pod that its node's kubelet would reject.
func (c *conclusion) rejections() ([]schedule.Refusal, error) {
	placed := slices.DeleteFunc(slices.Clone(c.replicas), func(r *replica) bool { return !r.placed() || r.existed })
	if c.pod().Spec.NodeName == "" {
		return c.wrongSystem(placed), nil
	}
	var rejections []schedule.Refusal
	// The kubelet admits them one by one, so they all leave the node first.
	for _, r := range placed {
		c.deletePod(r.pod)
	}
	for _, r := range placed {
		reasons, err := c.kubeletReasons(r.pod)
		if err != nil {
			return nil, err
		}
		if len(reasons) > 0 {
			rejections = append(rejections, schedule.Refusal{Node: r.pod.Spec.NodeName, Reasons: reasons})
		} else {
			c.cluster.Put(r.pod)
		}
	}
	if len(rejections) == 0 {
		rejections = c.wrongSystem(placed)
	}
	return rejections, nil
}

// kubeletReasons follows the kubelet's predicateAdmitHandler, for a pod that no scheduler has seen.
func (c *conclusion) kubeletReasons(pod *corev1.Pod) ([]schedule.Reason, error) {
	node := cluster.Get[corev1.Node](c.cluster, "", pod.Spec.NodeName)
	if c.result.NodeCount == 0 {
		c.gaps = append(c.gaps, noNodes)
		return nil, nil
	} else if node == nil {
		return []schedule.Reason{{Field: "spec.nodeName", Text: "there is no such node"}}, nil
	}
	reasons := schedule.UntoleratedTaints(pod, node, corev1.TaintEffectNoExecute)
	refusals, err := c.scheduler.Explain(c.ctx, withoutDevices(pod), []string{node.Name}, schedule.KubeletFilters)
	if err != nil && !c.supposing {
		return nil, err
	}
	for _, refusal := range refusals {
		reasons = append(reasons, refusal.Reasons...)
	}
	// The kubelet evicts others to make room for a critical pod.
	return slices.DeleteFunc(reasons, func(reason schedule.Reason) bool {
		lacksRoom := reason.Code == finding.InsufficientResources || reason.Code == finding.TooManyPods
		return lacksRoom && c.priority() >= scheduling.SystemCriticalPriority
	}), nil
}

// wrongSystem finds pods on nodes of another operating system than spec.os names, which the scheduler does not read.
func (c *conclusion) wrongSystem(placed []*replica) []schedule.Refusal {
	system := c.pod().Spec.OS
	if system == nil {
		return nil
	}
	var rejections []schedule.Refusal
	anyMatches := slices.ContainsFunc(cluster.List[corev1.Node](c.cluster, ""), func(node *corev1.Node) bool {
		return node.Labels[corev1.LabelOSStable] == string(system.Name)
	})
	for _, r := range placed {
		node := cluster.Get[corev1.Node](c.cluster, "", r.pod.Spec.NodeName)
		if node == nil || node.Labels[corev1.LabelOSStable] == "" || node.Labels[corev1.LabelOSStable] == string(system.Name) {
			continue
		}
		text := fmt.Sprintf("the pod is for %s, and the node runs %s", system.Name, node.Labels[corev1.LabelOSStable])
		rejections = append(rejections, schedule.Refusal{Node: node.Name, Reasons: []schedule.Reason{{Field: "spec.os", Text: text}}})
	}
	if _, isDaemon := c.controller.(*daemonSet); len(rejections) == 0 || isDaemon || !anyMatches || c.pod().Spec.NodeName != "" {
		return rejections
	}
	// Where the scheduler has a choice, this is only a risk.
	c.add(finding.Start, []finding.Finding{{
		Code: finding.NodeRejectsPod, Severity: finding.Warning, Field: "spec.os", Nodes: nodesOf(rejections, ""),
		Message: "it may land on a node that rejects it: " + describeRefusals(rejections[:1], ""),
		Advice:  fmt.Sprintf("Add the node selector %s: %s.", corev1.LabelOSStable, system.Name),
	}}, nil)
	return nil
}
