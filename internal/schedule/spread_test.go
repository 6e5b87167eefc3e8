package schedule

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

func schedulerOf(t *testing.T, nodes int, edit func(int, *corev1.Node)) *Scheduler {
	t.Helper()
	c := cluster.New("test")
	c.Version = kube.Embedded
	for i := range nodes {
		name := fmt.Sprint("node-", i)
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		node.Labels = map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: fmt.Sprint(i % 3)}
		node.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("4")}
		edit(i, node)
		c.Put(node)
	}
	s, err := New(t.Context(), c, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func podOf(app string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: app, Labels: map[string]string{"app": app}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}},
	}
}

func bind(s *Scheduler, template *corev1.Pod, index int, node string) *corev1.Pod {
	pod := *template
	pod.Name, pod.Spec.NodeName = fmt.Sprint(pod.Name, "-", index), node
	s.cluster.Put(&pod)
	return &pod
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func randomSpread(dice *rand.Rand) *corev1.Pod {
	pod := podOf("x")
	pod.Spec.NodeSelector = pick(dice, nil, map[string]string{"pool": "small"})
	for range dice.IntN(4) {
		pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			MaxSkew: 1 + dice.Int32N(2), MinDomains: pick(dice, nil, new(int32(3)), new(int32(5))),
			TopologyKey:       pick(dice, corev1.LabelHostname, corev1.LabelTopologyZone, "rack"),
			WhenUnsatisfiable: pick(dice, corev1.DoNotSchedule, corev1.DoNotSchedule, corev1.ScheduleAnyway),
			LabelSelector: pick(dice, nil, &metav1.LabelSelector{},
				metav1.SetAsLabelSelector(pod.Labels), metav1.SetAsLabelSelector(pod.Labels), metav1.SetAsLabelSelector(podOf("y").Labels)),
			MatchLabelKeys:     pick(dice, nil, []string{"app"}),
			NodeAffinityPolicy: pick(dice, nil, new(corev1.NodeInclusionPolicyIgnore)),
			NodeTaintsPolicy:   pick(dice, nil, new(corev1.NodeInclusionPolicyHonor)),
		})
	}
	return pod
}

type spreader interface {
	fwk.PreFilterPlugin
	fwk.FilterPlugin
	fwk.PreScorePlugin
	fwk.ScorePlugin
}

// opinions are a plugin's verdict and score for each node.
func opinions(t *testing.T, plugin spreader, pod *corev1.Pod, nodes []fwk.NodeInfo) (all []string, feasible []string) {
	ctx, state := t.Context(), framework.NewCycleState()
	_, prefiltered := plugin.PreFilter(ctx, state, pod, nodes)
	prescored := plugin.PreScore(ctx, state, pod, nodes)
	for _, node := range nodes {
		verdict, score := (*fwk.Status)(nil), int64(-1)
		if !prefiltered.IsSkip() {
			verdict = plugin.Filter(ctx, state, pod, node)
		}
		if !prescored.IsSkip() {
			score, _ = plugin.Score(ctx, state, pod, node)
		}
		if all = append(all, fmt.Sprint(node.Node().Name, " ", verdict.Code(), " ", score)); verdict.IsSuccess() {
			feasible = append(feasible, node.Node().Name)
		}
	}
	return all, feasible
}

func TestNarrowedSpreadAgreesWithThePlugin(t *testing.T) {
	for seed := range uint64(90) {
		dice, size := rand.New(rand.NewPCG(seed, 1)), enoughNodes+20
		if seed >= 60 {
			size = 12
		}
		s := schedulerOf(t, size, func(i int, node *corev1.Node) {
			if dice.IntN(10) > 0 {
				node.Labels["rack"] = fmt.Sprint(i % 4)
			}
			if dice.IntN(12) == 0 {
				node.Labels["pool"] = "small"
			}
			if i%4 == 0 && seed%2 == 0 || dice.IntN(5) == 0 {
				node.Spec.Taints = []corev1.Taint{{Key: "apart", Effect: corev1.TaintEffectNoSchedule}}
			}
		})
		pod, narrowed := randomSpread(dice), s.plugins[names.PodTopologySpread].(*spreadPlugin)
		s.cluster.Put(&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "x"}, Spec: corev1.ServiceSpec{Selector: pod.Labels},
		})
		var bound []*corev1.Pod
		for step := range 40 {
			nodes, err := s.nodes()
			if err != nil {
				t.Fatal(err)
			}
			got, _ := opinions(t, narrowed, pod, nodes)
			narrowed.shown.nodes = nodes
			want, feasible := opinions(t, narrowed.PodTopologySpread, pod, nodes)
			for i := range want {
				if got[i] != want[i] {
					t.Fatalf("seed %d, step %d: got %s, want %s", seed, step, got[i], want[i])
				}
			}
			switch roll := dice.IntN(20); {
			case roll == 0:
				pod = randomSpread(dice)
			case roll == 1:
				s.cluster.Delete(cluster.KindFor[corev1.Node](), "", fmt.Sprint("node-", dice.IntN(size)))
			case roll < 4 && len(bound) > 0:
				s.cluster.Delete(cluster.KindFor[corev1.Pod](), "a", pick(dice, bound...).Name)
			case roll < 8 || len(feasible) == 0:
				bound = append(bound, bind(s, podOf(pick(dice, "x", "y")), step, fmt.Sprint("node-", dice.IntN(size))))
			default:
				bound = append(bound, bind(s, pod, step, pick(dice, feasible...)))
			}
		}
	}
}

// placeAll places up to so many replicas, and calls placed with the node of each.
func placeAll(t *testing.T, s *Scheduler, pod *corev1.Pod, replicas int, placed func(*corev1.Node)) (count int) {
	t.Helper()
	for ; count < replicas; count++ {
		placement, err := s.Find(t.Context(), pod)
		if err != nil {
			t.Fatal(err)
		} else if placement.Node == "" {
			break
		}
		bind(s, pod, count, placement.Node)
		placed(cluster.Get[corev1.Node](s.cluster, "", placement.Node))
	}
	return count
}

func TestABatchFillsTheClusterWithinItsSkew(t *testing.T) {
	s, pod := schedulerOf(t, 150, func(int, *corev1.Node) {}), podOf("x")
	pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
		{
			MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: metav1.SetAsLabelSelector(pod.Labels),
		},
	}
	zones, batched := map[string]int{}, false
	count := placeAll(t, s, pod, 1000, func(node *corev1.Node) {
		zones[node.Labels[corev1.LabelTopologyZone]]++
		batched = batched || len(s.batch.spare) > 0
		if max(zones["0"], zones["1"], zones["2"])-min(zones["0"], zones["1"], zones["2"]) > 1 {
			t.Fatalf("the zones have %v", zones)
		}
	})
	if count != 150*4 || !batched {
		t.Errorf("%d pods were placed; batched: %v", count, batched)
	}
}

func TestABatchKeepsToPreferredNodes(t *testing.T) {
	s := schedulerOf(t, 200, func(i int, node *corev1.Node) {
		if node.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("110"); i%20 != 0 {
			node.Spec.Taints = []corev1.Taint{{Key: "rather-not", Effect: corev1.TaintEffectPreferNoSchedule}}
		}
	})
	placeAll(t, s, podOf("x"), 2*batchFrom, func(node *corev1.Node) {
		if len(node.Spec.Taints) > 0 {
			t.Fatalf("%s was taken though others were preferred", node.Name)
		}
	})
}
