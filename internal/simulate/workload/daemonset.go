package workload

import (
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	kubecontroller "k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/daemon"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule"
	"github.com/willrun/willrun/internal/schedule/nodepool"
)

type daemonSet struct {
	*Workload
	set *appsv1.DaemonSet
	// lingers is set if a pod of this template goes on running on a node that would get no new one.
	lingers bool
	// ignoredNodes are nodes that do not count as missed.
	ignoredNodes map[string]bool
	// restarting is set where only what a restart of its pods changes is of interest.
	restarting bool
}

// coverage sorts the nodes that a DaemonSet selects, but for the departing ones that get no pod.
type coverage struct {
	// reached get a pod now, and starting once they have shed their startup taints.
	reached, starting []string
	// missed are those that taints keep it off.
	missed []schedule.Refusal
}

// nodePools allows for StatusOf, which has no scheduler to keep them.
func (d *daemonSet) nodePools() nodepool.Pools {
	if d.scheduler == nil {
		return nodepool.Of(d.cluster, d.settings.NodeTemplates)
	}
	return d.scheduler.NodePools()
}

func (d *daemonSet) coverage() (covered coverage) {
	pod, pools := daemon.NewPod(d.set, ""), d.nodePools()
	selects, pinned := schedule.Selects(pod), d.set.Spec.Template.Spec.NodeName
	for _, node := range cluster.List[corev1.Node](d.cluster, "") {
		if d.runsOn(node) {
			covered.reached = append(covered.reached, node.Name)
		} else if !selects(node) || d.ignoredNodes[node.Name] || pinned != "" && pinned != node.Name || kube.IsDeparting(node) {
			continue
		} else if started := pools.Started(node); d.runsOn(started) {
			covered.starting = append(covered.starting, node.Name)
		} else {
			taints := schedule.UntoleratedTaints(pod, started, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)
			if refused := d.platformRefusals(node.Name); len(refused) > 0 {
				taints = refused[0].Reasons
			}
			covered.missed = append(covered.missed, schedule.Refusal{Node: node.Name, Reasons: taints})
		}
	}
	return covered
}

func (d *daemonSet) runsOn(node *corev1.Node) bool {
	runs, _ := daemon.NodeShouldRunDaemonPod(klog.Background(), node, d.set)
	return runs
}

func (d *daemonSet) wanted() int { return len(d.coverage().reached) }

// children is the pod for the first node. The others differ from it only in the node that they are pinned to.
func (d *daemonSet) children() children {
	generation, _ := daemonutil.GetTemplateGeneration(d.set)
	hash := kubecontroller.ComputeHash(&d.set.Spec.Template, d.set.Status.CollisionCount)
	pod := podFor(daemonutil.CreatePodTemplate(d.set.Spec.Template, generation, hash), d.set)
	if reached := d.coverage().reached; len(reached) > 0 {
		pod.Spec.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(pod.Spec.Affinity, reached[0])
	}
	return children{pod: pod, podCreator: "daemon-set-controller"}
}

func (d *daemonSet) isCurrent(pod *corev1.Pod) bool {
	old := d.Old.(*appsv1.DaemonSet)
	generation, _ := daemonutil.GetTemplateGeneration(old)
	podGeneration, labelled := pod.Labels["pod-template-generation"]
	leftBehind := labelled && generation != nil && podGeneration != strconv.FormatInt(*generation, 10)
	return !leftBehind && sameTemplate(old.Spec.Template, d.set.Spec.Template)
}

func targetNode(pod *corev1.Pod) string {
	node, _ := daemonutil.GetTargetNodeName(pod)
	return node
}

// sync replaces the pod of each node: after the old one, or with maxSurge beside it. The nodes without a ready
// pod come first, and may use up maxUnavailable. Among the others a real rollout stops once that many have
// failed, in no fixed order; this one tries them all, so as to name each.
func (d *daemonSet) sync() error {
	reached := d.coverage().reached
	wants := map[string]bool{}
	for _, node := range reached {
		wants[node] = true
	}
	current := map[string]*replica{}
	d.replicas = slices.DeleteFunc(d.replicas, func(r *replica) bool {
		current[targetNode(r.pod)] = r
		if node := cluster.Get[corev1.Node](d.cluster, "", r.pod.Spec.NodeName); node != nil && !wants[node.Name] {
			_, stays := daemon.NodeShouldRunDaemonPod(klog.Background(), node, d.set)
			d.lingers = d.lingers || stays
		}
		return !wants[targetNode(r.pod)]
	})
	old := map[string]*corev1.Pod{}
	for _, pod := range slices.Clone(d.outdated) {
		if old[targetNode(pod)] = pod; !wants[targetNode(pod)] {
			d.deleteOutdated(pod)
		}
	}
	var down, serving []string
	for _, node := range reached {
		if current[node] == nil && old[node] != nil && kube.IsReady(old[node]) {
			serving = append(serving, node)
		} else {
			down = append(down, node)
		}
	}
	if err := d.replacePods(down, old, current); err != nil || d.creation.Refused() && !d.ignoresRefusals {
		return err
	}
	down = slices.DeleteFunc(down, func(node string) bool { return current[node] != nil && current[node].available() })
	if len(serving) > 0 && !d.ignoresRefusals && d.usesUpBudget(len(down), len(reached)) {
		d.stopRollout("spec.updateStrategy",
			fmt.Sprintf("its pod cannot run on %s, which uses up maxUnavailable, so the old pods stay on %s",
				schedule.Abridge(down, ", "), schedule.Abridge(serving, ", ")),
			fmt.Sprintf("Let its pod run there, keep the DaemonSet off those nodes, or raise maxUnavailable to %d.", len(down)+1))
		return nil
	}
	return d.replacePods(serving, old, current)
}

// usesUpBudget follows the controller's rollingUpdate.
func (d *daemonSet) usesUpBudget(down, wanted int) bool {
	if d.set.Spec.UpdateStrategy.Type != appsv1.RollingUpdateDaemonSetStrategyType || daemonutil.AllowsSurge(d.set) {
		return false
	}
	budget, err := daemonutil.UnavailableCount(d.set, wanted)
	return err == nil && down >= max(budget, 1)
}

func (d *daemonSet) replacePods(nodes []string, old map[string]*corev1.Pod, current map[string]*replica) error {
	for _, node := range nodes {
		if current[node] == nil {
			if old[node] != nil && (!daemonutil.AllowsSurge(d.set) || !kube.IsReady(old[node])) {
				d.deleteOutdated(old[node])
			}
			pod := d.anotherPod()
			pod.Spec.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(pod.Spec.Affinity.DeepCopy(), node)
			r, err := d.create(pod, *d.admitted)
			if r == nil || err != nil {
				return err
			}
			current[node] = r
		}
		if err := d.schedule(current[node]); err != nil {
			return err
		}
		if old[node] != nil && current[node].available() {
			d.deleteOutdated(old[node])
		}
	}
	return nil
}
