package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// describe lists all that the plugins can learn of the nodes' pods.
func describe(lister fwk.SharedLister) (lines []string) {
	nodes, _ := lister.NodeInfos().List()
	for _, node := range nodes {
		var pods []string
		for _, pod := range node.GetPods() {
			pods = append(pods, fmt.Sprint(pod.GetPod().UID, pod.GetRequiredAntiAffinityTerms(), pod.GetRequiredAffinityTerms()))
		}
		slices.Sort(pods)
		lines = append(lines, fmt.Sprint(node.Node().Name, node.Node().Labels, node.GetRequested(), node.GetNonZeroRequested(),
			node.GetUsedPorts(), node.GetPVCRefCounts(), pods))
	}
	attracting, _ := lister.NodeInfos().HavePodsWithAffinityList()
	repelling, _ := lister.NodeInfos().HavePodsWithRequiredAntiAffinityList()
	for i, list := range [][]fwk.NodeInfo{attracting, repelling} {
		for _, node := range list {
			lines = append(lines, fmt.Sprint("list ", i, " has ", node.Node().Name))
		}
	}
	return append(lines, fmt.Sprint(lister.StorageInfos().IsPVCUsedByPods("a/data")))
}

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

// podEdits each change one thing that a pod's weight may depend on.
var podEdits = []func(*rand.Rand, *corev1.Pod){
	func(d *rand.Rand, p *corev1.Pod) { p.Namespace = pick(d, "a", "b") },
	func(d *rand.Rand, p *corev1.Pod) {
		p.Spec.Containers[0].Resources.Requests = pick(d, nil, cpu("1"), cpu("2"))
	},
	func(d *rand.Rand, p *corev1.Pod) {
		p.Spec.InitContainers[0].Resources.Requests = pick(d, nil, cpu("3"))
	},
	func(d *rand.Rand, p *corev1.Pod) {
		p.Spec.InitContainers[0].RestartPolicy = pick(d, nil, new(corev1.ContainerRestartPolicyAlways))
	},
	func(d *rand.Rand, p *corev1.Pod) { p.Spec.Overhead = pick(d, nil, cpu("250m")) },
	func(d *rand.Rand, p *corev1.Pod) {
		p.Spec.Resources = pick(d, nil, nil, nil, &corev1.ResourceRequirements{Requests: cpu("9")})
	},
	func(d *rand.Rand, p *corev1.Pod) {
		status := pick(d, &p.Status.ContainerStatuses[0], &p.Status.InitContainerStatuses[0])
		status.Resources = pick(d, nil, &corev1.ResourceRequirements{Requests: pick(d, cpu("500m"), cpu("5"))})
	},
	func(d *rand.Rand, p *corev1.Pod) {
		p.Status.ContainerStatuses[0].AllocatedResources = pick(d, nil, cpu("6"))
	},
	func(d *rand.Rand, p *corev1.Pod) {
		p.Status.Conditions = pick(d, nil, nil, []corev1.PodCondition{{Type: corev1.PodResizePending, Reason: corev1.PodReasonInfeasible}})
	},
	func(d *rand.Rand, p *corev1.Pod) {
		terms := []corev1.PodAffinityTerm{{TopologyKey: "zone", LabelSelector: metav1.SetAsLabelSelector(p.Labels)}}
		p.Spec.Affinity = pick(d, nil, nil,
			&corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}},
			&corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}})
	},
	func(d *rand.Rand, p *corev1.Pod) {
		claim := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}
		p.Spec.Volumes = pick(d, nil, nil, nil, []corev1.Volume{{VolumeSource: claim}})
	},
	func(d *rand.Rand, p *corev1.Pod) {
	},
}

func TestNodeInfosAgreeWithTheSchedulersCache(t *testing.T) {
	metrics.Register()
	for seed := range uint64(40) {
		dice, ours := rand.New(rand.NewPCG(seed, 2)), newNodeInfos(t.Context())
		theirs, snapshot, logger := cache.New(t.Context(), nil, false), cache.NewEmptySnapshot(), ours.logger
		nodes, pod := map[string]*corev1.Node{}, podOf("x")
		pod.Spec.InitContainers = []corev1.Container{{Name: "first"}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main"}}
		pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "first"}}
		var pods []*corev1.Pod
		for step := range 150 {
			name := fmt.Sprint("node-", dice.IntN(4))
			old, node := nodes[name], &corev1.Node{}
			node.Name, node.Labels = name, map[string]string{"at": fmt.Sprint(step)}
			switch roll := dice.IntN(10); {
			case roll < 2 && old == nil:
				theirs.AddNode(logger, node)
				ours.changeNode(nil, node)
				nodes[name] = node
			case roll == 0:
				theirs.UpdateNode(logger, old, node)
				ours.changeNode(old, node)
				nodes[name] = node
			case roll == 1:
				_ = theirs.RemoveNode(logger, old)
				ours.changeNode(old, nil)
				delete(nodes, name)
			case roll < 5 && len(pods) > 0:
				i := dice.IntN(len(pods))
				if err := theirs.RemovePod(logger, pods[i]); err != nil || !ours.removePod(pods[i]) {
					t.Fatalf("seed %d, step %d: the pod was not removed: %v", seed, step, err)
				}
				pods = slices.Delete(pods, i, i+1)
			default:
				affinity := pod.Spec.Affinity
				pod = pod.DeepCopy()
				pod.UID, pod.Spec.NodeName, pod.Spec.Affinity = types.UID(fmt.Sprint(step)), name, affinity
				pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: int32(step)}}
				pick(dice, podEdits...)(dice, pod)
				_ = theirs.AddPod(logger, pod)
				ours.addPod(pod)
				pods = append(pods, pod)
			}
			if dice.IntN(3) > 0 {
				continue
			}
			if ourErr, theirErr := ours.update(), theirs.UpdateSnapshot(logger, snapshot); ourErr != nil || theirErr != nil {
				t.Fatal(ourErr, theirErr)
			}
			if diff := cmp.Diff(describe(snapshot), describe(ours)); diff != "" {
				t.Fatalf("seed %d, step %d:\n%s", seed, step, diff)
			}
		}
	}
}
