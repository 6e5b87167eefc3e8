package schedule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/schedule/nodepool"
)

// Provision is what pools would do for pods that no node of today takes.
type Provision struct {
	// Taken counts the pods that get a node, and Pools are where.
	Taken int
	Pools nodepool.Pools
	// Doubt says why some of them may not.
	Doubt string
	// Refusals tell, for the first pod that gets none, of every node and of every pool under its title.
	Refusals []Refusal
	// Charges are what the new nodes count against each pool's limits.
	Charges Charges
}

// Charges are by the name of a pool.
type Charges map[string]corev1.ResourceList

// mostProvisioned bounds the pods of one workload that are put on new nodes one by one.
const mostProvisioned = 300

// Provision puts pods on nodes that are starting and on new ones, after others have been charged for theirs. It changes nothing.
func (s *Scheduler) Provision(ctx context.Context, pods []*corev1.Pod, earlier Charges) (Provision, error) {
	trial := s.newTrial(earlier)
	if len(trial.pools) == 0 {
		return Provision{}, nil
	}
	defer trial.undo()
	trial.startNodes()
	for _, pod := range pods[:min(len(pods), mostProvisioned)] {
		if placed, err := trial.place(ctx, trial.amongWaiting(pod)); err != nil || !placed {
			return trial.Provision, err
		}
		trial.Taken++
	}
	if len(pods) > trial.Taken {
		trial.extrapolate(len(pods))
	}
	return trial.Provision, nil
}

// trial holds nodes and pods that only the scheduler's cache knows of, until it is undone.
type trial struct {
	*Scheduler
	Provision
	pools nodepool.Pools
	// starting are the nodes of today that have yet to shed their startup taints, and added the new ones.
	starting []*corev1.Node
	added    []*newNode
	undoing  []func()
}

type newNode struct {
	*corev1.Node
	pool *nodepool.Pool
	size nodepool.Size
	// daemons and requests are what DaemonSets' pods and the others take of it.
	daemons, requests corev1.ResourceList
}

func (s *Scheduler) newTrial(earlier Charges) *trial {
	t := &trial{Scheduler: s, pools: s.NodePools(), Provision: Provision{Charges: Charges{}}}
	maps.Copy(t.Charges, earlier)
	return t
}

func (t *trial) undo() { t.undoTo(0) }

func (t *trial) undoTo(mark int) {
	for _, undo := range slices.Backward(t.undoing[mark:]) {
		undo()
	}
	t.undoing = t.undoing[:mark]
}

func (t *trial) bind(pod *corev1.Pod, node string) {
	bound := *pod
	bound.UID, bound.Spec.NodeName, bound.Status = types.UID(fmt.Sprint("trial-", len(t.undoing))), node, corev1.PodStatus{}
	t.follow(nil, &bound)
	t.undoing = append(t.undoing, func() { t.follow(&bound, nil) })
}

func (t *trial) startNodes() {
	for _, node := range cluster.List[corev1.Node](t.cluster, "") {
		if started := t.pools.Started(node); started != node && t.pools.Owner(node) != nil && !kube.IsDeparting(node) {
			t.follow(node, started)
			t.starting, t.undoing = append(t.starting, started), append(t.undoing, func() { t.follow(started, node) })
		}
	}
}

// place follows Karpenter's Scheduler.add: a node that is on its way, and else a new one from the first pool that can make one.
func (t *trial) place(ctx context.Context, pod *corev1.Pod) (bool, error) {
	if placed, err := t.placeOnComing(ctx, pod); err != nil || placed {
		return placed, err
	}
	var refusals []Refusal
	// A doubtful shape comes last, so that it does not hide a sure one of another pool.
	for _, doubtful := range []bool{false, true} {
		refusals = nil
		for _, pool := range t.pools {
			placed, reasons, err := t.placeOnNew(ctx, pod, pool, doubtful)
			if err != nil || placed {
				return placed, err
			}
			refusals = append(refusals, Refusal{Node: pool.Title(), Reasons: reasons})
		}
	}
	today, err := t.Explain(ctx, pod, nil, nil)
	today = slices.DeleteFunc(today, func(r Refusal) bool { return strings.HasPrefix(r.Node, nodepool.Prefix) })
	t.Refusals = append(today, refusals...)
	return false, err
}

func (t *trial) placeOnComing(ctx context.Context, pod *corev1.Pod) (bool, error) {
	if _, err := t.nodes(); err != nil || len(t.starting)+len(t.added) == 0 {
		return false, err
	}
	state := framework.NewCycleState()
	if _, status, _ := t.framework.RunPreFilterPlugins(ctx, state, pod); !status.IsSuccess() {
		return false, nil
	}
	for _, node := range t.starting {
		if t.framework.RunFilterPlugins(ctx, state, pod, t.named([]string{node.Name})[0]).IsSuccess() {
			t.bind(pod, node.Name)
			t.use(t.pools.Owner(node), "")
			return true, nil
		}
	}
	state.SetSkipFilterPlugins(state.GetSkipFilterPlugins().Clone().Insert(names.NodeResourcesFit))
	asked := nodepool.Requests(pod)
	for _, node := range slices.Backward(t.added) {
		if !t.framework.RunFilterPlugins(ctx, state, pod, t.named([]string{node.Name})[0]).IsSuccess() {
			continue
		}
		requests := nodepool.Sum(node.requests, asked)
		short, doubt := node.size.Fit(requests, node.daemons)
		hasRoom := len(short) == 0 && node.pool.Exceeded(t.chargeWith(node, requests)) == ""
		if hasRoom && (doubt == "" || node.pool.Limited() && t.isLast(node)) {
			t.settle(pod, node, requests, doubt)
			return true, nil
		}
	}
	return false, nil
}

// isLast reports whether the pool's limits leave no node after this one.
func (t *trial) isLast(node *newNode) bool {
	return node.pool.Exceeded(nodepool.Sum(t.Charges[node.pool.Name], node.size.Charge(node.daemons))) != ""
}

// chargeWith returns the charge of a node's pool, were the node to hold those requests.
func (t *trial) chargeWith(node *newNode, requests corev1.ResourceList) corev1.ResourceList {
	charge := nodepool.Sum(t.Charges[node.pool.Name], node.size.Charge(nodepool.Sum(node.daemons, requests)))
	if node.requests != nil {
		for name, before := range node.size.Charge(nodepool.Sum(node.daemons, node.requests)) {
			amount := charge[name].DeepCopy()
			amount.Sub(before)
			charge[name] = amount
		}
	}
	return charge
}

func (t *trial) settle(pod *corev1.Pod, node *newNode, requests corev1.ResourceList, doubt string) {
	t.Charges[node.pool.Name], node.requests = t.chargeWith(node, requests), requests
	t.bind(pod, node.Name)
	t.use(node.pool, doubt)
}

func (t *trial) use(pool *nodepool.Pool, doubt string) {
	if t.Doubt = cmp.Or(t.Doubt, doubt); !slices.Contains(t.Pools, pool) {
		t.Pools = append(t.Pools, pool)
	}
}

// placeOnNew returns, if no shape takes the pod, the reasons of the one that has the fewest.
func (t *trial) placeOnNew(
	ctx context.Context, pod *corev1.Pod, pool *nodepool.Pool, doubtful bool,
) (placed bool, fewest []Reason, err error) {
	shapes, conflicts := pool.Shapes(&pod.Spec, t.varyingLabels(pod))
	if ignored := t.ignores(pool.Maker, pod); ignored != nil {
		return false, []Reason{*ignored}, nil
	}
	for _, conflict := range conflicts {
		text := "not selected: it needs " + conflict
		fewest = append(fewest, Reason{Code: finding.NodeNotSelected, Field: selectorField(pod), Text: text})
	}
	if len(shapes) == 0 {
		node := pool.Node(pool.Title(), nodepool.Shape{})
		return false, append(fewest, UntoleratedTaints(pod, node, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)...), nil
	}
	for _, shape := range shapes {
		mark := len(t.undoing)
		node := t.add(pool, shape, "")
		reasons, doubt, err := t.judge(ctx, pod, node)
		if err != nil {
			return false, nil, err
		}
		requests := nodepool.Requests(pod)
		if full := cmp.Or(pool.Closed, pool.Exceeded(t.chargeWith(node, requests))); full != "" {
			reasons = append(reasons, Reason{Code: finding.PoolCannotGrow, Text: full})
		}
		if doubt = cmp.Or(shape.Doubt, doubt); len(reasons) == 0 && (doubt == "" || doubtful) {
			t.added = append(t.added, node)
			t.settle(pod, node, requests, doubt)
			return true, nil, nil
		}
		t.undoTo(mark)
		if fewest == nil || len(reasons) < len(fewest) {
			fewest = reasons
		}
	}
	return false, fewest, nil
}

func selectorField(pod *corev1.Pod) string {
	if len(pod.Spec.NodeSelector) > 0 {
		return "spec.nodeSelector"
	}
	return "spec.affinity.nodeAffinity"
}

// add brings a new node with the pods of every DaemonSet but one, which is given as NAMESPACE/NAME.
func (t *trial) add(pool *nodepool.Pool, shape nodepool.Shape, except string) *newNode {
	node := &newNode{Node: pool.Node(fmt.Sprint(pool.Title(), "/", len(t.added)), shape), pool: pool, size: pool.Size(shape)}
	t.follow(nil, node.Node)
	t.undoing = append(t.undoing, func() { t.follow(node.Node, nil) })
	for _, daemon := range t.daemonsFor(node, except) {
		t.bind(daemon, node.Name)
		node.daemons = nodepool.Sum(node.daemons, nodepool.Requests(daemon))
	}
	return node
}

// judge runs the scheduler's filters on a new node, but leaves room to its pool, which may choose among sizes.
func (t *trial) judge(ctx context.Context, pod *corev1.Pod, node *newNode) (reasons []Reason, doubt string, err error) {
	var filters []string
	for _, plugin := range t.framework.ListPlugins().Filter.Enabled {
		if plugin.Name != names.NodeResourcesFit {
			filters = append(filters, plugin.Name)
		}
	}
	refusals, err := t.Explain(ctx, pod, []string{node.Name}, filters)
	for _, refusal := range refusals {
		reasons = refusal.Reasons
	}
	short, doubt := node.size.Fit(nodepool.Requests(pod), node.daemons)
	for _, text := range short {
		reasons = append(reasons, Reason{Code: finding.InsufficientResources, Field: "spec.containers[0].resources", Text: text})
	}
	return reasons, doubt, err
}

// extrapolate takes the pods that were not tried to go the way of those that were.
func (t *trial) extrapolate(total int) {
	for _, pool := range t.Pools {
		charge := t.Charges[pool.Name]
		for name, amount := range charge {
			amount.SetMilli(int64(float64(amount.MilliValue()) * float64(total) / float64(t.Taken)))
			charge[name] = amount
		}
		if pool.Exceeded(charge) != "" {
			doubt := fmt.Sprintf("only %d of the %d pods were tried, and at that rate they pass the limits of %s", t.Taken, total, pool)
			t.Doubt = cmp.Or(t.Doubt, doubt)
		}
	}
	t.Taken = total
}
