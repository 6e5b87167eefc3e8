package nodepool

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	quota "k8s.io/apiserver/pkg/quota/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

const mebibyte = 1 << 20

var (
	oneNode = corev1.ResourceList{nodeCount: resource.MustParse("1")}
	// modest is what nearly any node has for pods, and ample what any cloud has on offer.
	modest = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1500m"), corev1.ResourceMemory: resource.MustParse("2Gi")}
	ample  = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("31"), corev1.ResourceMemory: resource.MustParse("56Gi")}
	// usual holds for any size: the kubelet's default number of pods, and what is left of a default disk.
	usual = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110"), corev1.ResourceEphemeralStorage: resource.MustParse("15Gi")}
)

// Sum adds lists of resources.
func Sum(lists ...corev1.ResourceList) corev1.ResourceList {
	total := corev1.ResourceList{}
	for _, list := range lists {
		total = quota.Add(total, list)
	}
	return total
}

// Requests returns what a pod takes of a node, its place among the node's pods included.
func Requests(pod *corev1.Pod) corev1.ResourceList {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	return Sum(quota.RemoveZeros(requests), corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")})
}

// Size is what is known of the room on a pool's nodes of one shape.
type Size struct {
	pool *Pool
	// assured is known to be on offer. No node has more than largest, or a capacity below smallest.
	assured, largest, smallest corev1.ResourceList
	// isCapacity is set if largest is a machine's, of which the system keeps a part.
	isCapacity bool
	// devices is set if nodes may have devices that nothing shows, and gpus if they are asked to have GPUs.
	devices, gpus, noGPUs bool
}

// Size goes by a template's allocatable resources, and else by the pool's requirements and the nodes that it has.
func (p *Pool) Size(shape Shape) Size {
	seen := corev1.ResourceList{}
	for _, node := range p.Nodes {
		if !slices.ContainsFunc(shape.required, func(r corev1.NodeSelectorRequirement) bool {
			value, labelled := node.Labels[r.Key]
			return labelled && !allows(r, value)
		}) {
			seen = quota.Max(seen, node.Status.Allocatable)
		}
	}
	switch {
	case len(p.Allocatable) > 0:
		return Size{pool: p, assured: overlay(modest, usual, p.Allocatable), largest: p.Allocatable}
	case p.Maker != Karpenter && len(seen) > 0:
		return Size{pool: p, assured: overlay(usual, seen), largest: seen}
	case p.Maker != Karpenter:
		return Size{pool: p, assured: overlay(modest, usual), devices: true}
	}
	size := Size{pool: p, assured: overlay(ample, usual), largest: corev1.ResourceList{}, isCapacity: true, devices: true}
	size.gpus, size.noGPUs = shape.required.gpus()
	cores, memory := shape.required.cores(), shape.required.mebibytes()
	size.smallest = corev1.ResourceList{
		corev1.ResourceCPU: millicores(max(cores.least, 1) * 1000), corev1.ResourceMemory: mebibytes(memory.least),
	}
	if shape.required.namesTypes() {
		size.assured = overlay(modest, usual)
	}
	// The system keeps up to a tenth of the cores and a fifth of the memory, of which a type has at least 2 GiB a core.
	if cores.most < unbounded {
		size.largest[corev1.ResourceCPU] = millicores(cores.most * 1000)
		size.assured[corev1.ResourceCPU] = millicores(min(cores.most, 96) * 900)
		size.assured[corev1.ResourceMemory] = mebibytes(min(cores.most, 96) * 2048 * 4 / 5)
	}
	if shape.required.tiny() {
		size.assured[corev1.ResourceMemory] = mebibytes(256)
	}
	if memory.most < unbounded {
		size.largest[corev1.ResourceMemory], size.assured[corev1.ResourceMemory] = mebibytes(memory.most), mebibytes(memory.most*4/5)
	}
	size.assured = quota.Max(size.assured, seen)
	return size
}

func millicores(count int64) resource.Quantity {
	return *resource.NewMilliQuantity(count, resource.DecimalSI)
}

func mebibytes(count int64) resource.Quantity {
	return *resource.NewQuantity(count*mebibyte, resource.BinarySI)
}

func overlay(lists ...corev1.ResourceList) corev1.ResourceList {
	total := corev1.ResourceList{}
	for _, list := range lists {
		maps.Copy(total, list)
	}
	return total
}

// Fit says what no node has room for, or else why it is not known that one has, when DaemonSets take their part too.
func (s Size) Fit(requests, daemons corev1.ResourceList) (short []string, doubt string) {
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		own, besides, assured := requests[name], daemons[name], s.assured[name]
		need := own.DeepCopy()
		need.Add(besides)
		asks := fmt.Sprintf("the pod asks for %s of %s", own.String(), name)
		if !besides.IsZero() {
			asks += fmt.Sprintf(" beside the DaemonSets' %s", besides.String())
		}
		largest, bounded := s.largest[name]
		isGPU := strings.HasSuffix(string(name), "/gpu")
		_, ordinary := overlay(modest, usual)[name]
		switch {
		case need.Cmp(assured) <= 0:
		case bounded && s.isCapacity && need.Cmp(largest) >= 0:
			short = append(short, asks+", and the pool's largest machine has "+largest.String()+", of which the system keeps a part")
		case bounded && need.Cmp(largest) > 0:
			short = append(short, fmt.Sprintf("%s, and the pool's nodes have %s", asks, largest.String()))
		case !ordinary && !s.devices || isGPU && s.noGPUs:
			short = append(short, fmt.Sprintf("the pool's nodes have no %s", name))
		case isGPU && s.gpus && need.CmpInt64(1) <= 0:
		default:
			doubt = fmt.Sprintf("%s, and nothing shows that %s has so large a node", asks, s.pool)
		}
	}
	return short, doubt
}

// Charge returns the least that a node which holds these requests counts against its pool's limits.
func (s Size) Charge(requests corev1.ResourceList) corev1.ResourceList {
	charge := quota.Max(Sum(requests, oneNode), s.smallest)
	// A machine has whole cores, and more than its pods ask for.
	charge[corev1.ResourceCPU] = millicores(max(requests.Cpu().MilliValue()/1000+1, s.smallest.Cpu().Value()) * 1000)
	return charge
}

// Exceeded says which of the pool's limits new nodes of that charge would pass, or "". It follows filterByRemainingResources.
func (p *Pool) Exceeded(charge corev1.ResourceList) string {
	total := Sum(p.used, charge)
	for _, name := range slices.Sorted(maps.Keys(p.limits)) {
		limit, used, wanted, more := p.limits[name], p.used[name], total[name], charge[name]
		switch {
		case used.Cmp(limit) > 0 || used.Cmp(limit) == 0 && (!more.IsZero() || name == corev1.ResourceMemory):
			return fmt.Sprintf("the pool is at its limit: it has %s of %s %s", used.String(), limit.String(), name)
		case wanted.Cmp(limit) > 0:
			return fmt.Sprintf("the pool would pass its limit of %s %s: it has %s, and the new pods need at least %s more",
				limit.String(), name, used.String(), more.String())
		}
	}
	return ""
}

// Limited reports whether the pool has limits.
func (p *Pool) Limited() bool { return len(p.limits) > 0 }
