package podgroup

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

// Owners says what each custom resource of a namespace owns, at any depth.
type Owners struct {
	cluster   *cluster.Cluster
	namespace string
	// children are by their owner's kind and name.
	children map[owner][]kube.Object
	// podNames has each run of words, but for the last, in the names of the pods that have a node.
	podNames map[string]bool
}

type owner struct {
	kind schema.GroupKind
	name string
}

func ownerOf(reference metav1.OwnerReference) owner {
	return owner{schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind(), reference.Name}
}

// NewOwners reads a namespace's workloads, and the custom kinds that own them. What cannot be read is no gap.
func NewOwners(c *cluster.Cluster, namespace string) *Owners {
	o := &Owners{cluster: c, namespace: namespace, children: map[owner][]kube.Object{}, podNames: map[string]bool{}}
	kinds := []schema.GroupKind{
		cluster.KindFor[appsv1.Deployment](), cluster.KindFor[appsv1.StatefulSet](), cluster.KindFor[appsv1.DaemonSet](),
		cluster.KindFor[appsv1.ReplicaSet](), cluster.KindFor[corev1.Pod](),
		{Group: "batch", Kind: "Job"}, {Group: "batch", Kind: "CronJob"},
	}
	for read := 0; read < len(kinds); {
		objects := c.Readable(namespace, kinds[read:]...)
		read = len(kinds)
		for _, object := range objects {
			o.noteName(object)
			for _, reference := range object.GetOwnerReferences() {
				parent := ownerOf(reference)
				o.children[parent] = append(o.children[parent], object)
				if !kube.IsBuiltInGroup(parent.kind.Group) && !slices.Contains(kinds, parent.kind) {
					kinds = append(kinds, parent.kind)
				}
			}
		}
	}
	return o
}

func (o *Owners) noteName(object kube.Object) {
	if pod, isPod := object.(*corev1.Pod); isPod && pod.Spec.NodeName != "" {
		words := strings.Split(pod.Name, "-")
		for first := range words {
			for end := first + 1; end < len(words); end++ {
				o.podNames[strings.Join(words[first:end], "-")] = true
			}
		}
	}
}

// Workloads returns the built-in workloads and the pods that a resource owns, itself or through other custom resources.
func (o *Owners) Workloads(resource kube.Object) (workloads []kube.Object) {
	seen := map[kube.Object]bool{}
	for queue := []kube.Object{resource}; len(queue) > 0; queue = queue[1:] {
		for _, child := range o.children[owner{kube.KindOf(queue[0]), queue[0].GetName()}] {
			if seen[child] || child.GetDeletionTimestamp() != nil {
				continue
			}
			if seen[child] = true; kube.TemplateOf(child) != nil {
				workloads = append(workloads, child)
			} else {
				queue = append(queue, child)
			}
		}
	}
	return workloads
}

// Installed are the like pods that a resource owns.
type Installed struct {
	// Workloads make them. A pod that the operator makes itself is its own.
	Workloads []kube.Object
	Pods      []*corev1.Pod
	Wanted    int
	template  *corev1.PodTemplateSpec
}

// sets returns one Installed for each workload that lasts.
func (o *Owners) sets(resource kube.Object) (sets []*Installed) {
	for _, workload := range o.Workloads(resource) {
		set := &Installed{Workloads: []kube.Object{workload}, template: kube.TemplateOf(workload), Wanted: 1}
		set.Pods = slices.DeleteFunc(cluster.PodsOf(o.cluster, workload), podutil.IsPodTerminal)
		switch workload := workload.(type) {
		case *appsv1.Deployment:
			set.Wanted = int(*workload.Spec.Replicas)
		case *appsv1.StatefulSet:
			set.Wanted = int(*workload.Spec.Replicas)
		case *appsv1.ReplicaSet:
			set.Wanted = int(*workload.Spec.Replicas)
		case *appsv1.DaemonSet, *corev1.Pod:
			set.Wanted = len(set.Pods)
		default:
			continue
		}
		if set.Wanted+len(set.Pods) > 0 {
			sets = append(sets, set)
		}
	}
	return sets
}

// Match gives each group of a stored resource the pods that it has made. The rest belongs to no group that is known.
func (o *Owners) Match(stored *Resource) (matched map[*Group]*Installed, rest []*Installed) {
	groups := slices.DeleteFunc(slices.Clone(stored.Groups), func(g *Group) bool { return g.IsMinor })
	matched, scores := map[*Group]*Installed{}, map[*Group]int{}
	for _, set := range o.sets(stored.object) {
		if len(groups) == 0 {
			rest = append(rest, set)
			continue
		}
		best := slices.MaxFunc(groups, func(a, b *Group) int { return a.likeness(set) - b.likeness(set) })
		score, held := best.likeness(set), matched[best]
		switch {
		case score <= 0 && best.part.parent != nil && len(groups) > 1:
			rest = append(rest, set)
		case held != nil && namesOf(held.template) == namesOf(set.template):
			held.Workloads, held.Pods = append(held.Workloads, set.Workloads...), append(held.Pods, set.Pods...)
			held.Wanted += set.Wanted
		case held == nil || cmp.Or(score-scores[best], set.Wanted-held.Wanted) > 0:
			if matched[best], scores[best] = set, score; held != nil {
				rest = append(rest, held)
			}
		default:
			rest = append(rest, set)
		}
	}
	return matched, rest
}

func namesOf(template *corev1.PodTemplateSpec) (names string) {
	for _, container := range template.Spec.Containers {
		names += container.Name + " "
	}
	return names
}

// likeness counts the signs that some pods were made from the group.
func (g *Group) likeness(set *Installed) (score int) {
	own := convert[corev1.PodTemplateSpec](g.template)
	name := strings.Replace(set.Workloads[0].GetName(), g.resource.object.GetName(), "", 1)
	if g.part.parent != nil {
		if given := g.part.name(); given != "" && strings.Contains("-"+name+"-", "-"+given+"-") {
			score += 8 + len(given)
		} else if words := wordsOf(g.part.key()); len(words) > 0 && strings.Contains(name, strings.TrimSuffix(words[0], "s")) {
			score += 4
		} else if len(words) > 1 && strings.Contains(name, words[len(words)-1]) {
			score += 4
		}
	} else if strings.Trim(name, "-0123456789") == "" {
		score += 4
	}
	for _, container := range own.Spec.Containers {
		if _, isAlike := counterpart(container, set.template.Spec.Containers); isAlike {
			score += 3
		}
	}
	if g.part.hasCount() && g.Count == set.Wanted {
		score++
	}
	return score
}

// MayRun reports whether the namespace has pods that are named after a resource. Some operators leave out the owner.
func (o *Owners) MayRun(stored *Resource) bool {
	if o.cluster.Unlisted(cluster.KindFor[corev1.Pod](), o.namespace) != "" {
		return true
	}
	return o.podNames[stored.object.GetName()]
}
