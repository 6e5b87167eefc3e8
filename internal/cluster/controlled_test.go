package cluster

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPodsAreFoundByTheirControllerAsTheyChange(t *testing.T) {
	put := func(c *Cluster, name, job string) {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
		if job != "" {
			pod.OwnerReferences = []metav1.OwnerReference{{Kind: "Job", Name: job, Controller: new(true)}}
		}
		c.Put(pod)
	}
	want := func(c *Cluster, ofJob, orphans int, jobs ...string) {
		t.Helper()
		named := slices.Sorted(slices.Values(c.PodControllers("Job", "shop")))
		if a, b := len(c.PodsControlledBy("Job", "shop", "one")), len(c.PodsControlledBy("", "shop", "")); a != ofJob ||
			b != orphans || !slices.Equal(named, jobs) {
			t.Errorf("%d pods of the Job, %d orphans, and the Jobs %v", a, b, named)
		}
	}
	c := New("test")
	put(c, "a", "one")
	put(c, "b", "")
	want(c, 1, 1, "one")

	clone := c.Clone()
	put(c, "b", "two")
	put(c, "c", "one")
	want(c, 2, 0, "one", "two")
	c.Delete(KindFor[corev1.Pod](), "shop", "b")
	want(c, 2, 0, "one")
	want(clone, 1, 1, "one")
}
