package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheIndexesGiveWhatANewClusterGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(names ...string) string { return names[random.IntN(len(names))] }
	meta := func(name, kind, owner string) metav1.ObjectMeta {
		made := metav1.ObjectMeta{Namespace: "shop", Name: name}
		if owner != "" {
			made.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: owner, Controller: new(true)}}
		}
		return made
	}
	sets := []string{"web-1", "web-2", "web-api-1", "legacy"}
	web := &appsv1.Deployment{ObjectMeta: meta("web", "", "")}
	c, found := New("test"), 0
	for step := range 2000 {
		switch pod := fmt.Sprint("pod-", random.IntN(12)); random.IntN(6) {
		case 0:
			c.Delete(KindFor[corev1.Pod](), "shop", pod)
		case 1:
			c.Delete(KindFor[appsv1.ReplicaSet](), "shop", pick(sets...))
		case 2:
			c.Put(&appsv1.ReplicaSet{ObjectMeta: meta(pick(sets...), "Deployment", pick("web", "web-api", ""))})
		default:
			c.Put(&corev1.Pod{ObjectMeta: meta(pod, "ReplicaSet", pick(append(sets, "")...))})
		}
		all := List[corev1.Pod](c.Clone(), "shop")
		want := slices.DeleteFunc(slices.Clone(all), func(pod *corev1.Pod) bool {
			by := controllerOf(pod)
			return by.name == "" || !controls(c, web, KindFor[appsv1.ReplicaSet](), by.name)
		})
		if !slices.Equal(List[corev1.Pod](c, ""), all) || !slices.Equal(PodsOf(c, web), want) {
			t.Fatalf("step %d: got %d of %d pods, want %d", step, len(PodsOf(c, web)), len(all), len(want))
		}
		found += len(want)
	}
	if found == 0 {
		t.Error("the Deployment never had a pod")
	}
}
