package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/kube"
)

type storageDice struct{ *rand.Rand }

func (d storageDice) pick(words ...string) string { return words[d.IntN(len(words))] }

func (d storageDice) size() corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(d.pick("1Gi", "1Gi", "2Gi"))}
}

func (d storageDice) modes() []corev1.PersistentVolumeAccessMode {
	return []corev1.PersistentVolumeAccessMode{corev1.PersistentVolumeAccessMode(d.pick("ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany"))}
}

func (d storageDice) volume() *corev1.PersistentVolume {
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("disk-", d.IntN(30)), Labels: map[string]string{"tier": d.pick("fast", "slow")}},
		Spec:       corev1.PersistentVolumeSpec{StorageClassName: d.pick("a", "a", "b"), Capacity: d.size(), AccessModes: d.modes()},
	}
	volume.Status.Phase = corev1.PersistentVolumePhase(d.pick("Available", "Available", "Available", "Released"))
	if key := d.pick(corev1.LabelHostname, corev1.LabelHostname, "rack", ""); key != "" {
		values := []string{d.pick("n0", "n1", "n2"), "n3"}[:1+d.IntN(6)/5]
		needs := []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}}
		terms := []corev1.NodeSelectorTerm{{MatchExpressions: needs}}
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
	}
	if d.IntN(12) == 0 {
		volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "shop", Name: d.pick("claim-0", "other")}
	}
	return volume
}

func (d storageDice) claim(name string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
	claim.Spec.StorageClassName, claim.Spec.AccessModes, claim.Spec.Resources.Requests = new(d.pick("a", "a", "b")), d.modes(), d.size()
	if d.IntN(5) == 0 {
		claim.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "fast"}}
	}
	return claim
}

// bindsAll is the plugin's findMatchingVolumes, on every volume.
func bindsAll(claims []*corev1.PersistentVolumeClaim, volumes []*corev1.PersistentVolume, node *corev1.Node) bool {
	claims, chosen := slices.Clone(claims), map[string]*corev1.PersistentVolume{}
	slices.SortStableFunc(claims, func(a, b *corev1.PersistentVolumeClaim) int {
		return a.Spec.Resources.Requests.Storage().Cmp(*b.Spec.Resources.Requests.Storage())
	})
	for _, claim := range claims {
		ofClass := slices.DeleteFunc(slices.Clone(volumes), func(volume *corev1.PersistentVolume) bool {
			return volume.Spec.StorageClassName != *claim.Spec.StorageClassName
		})
		volume, _ := storagehelpers.FindMatchingVolume(claim, ofClass, node, chosen, true, true)
		if volume == nil {
			return false
		}
		chosen[volume.Name] = volume
	}
	return true
}

func TestTheCandidatesGiveWhatAllVolumesGive(t *testing.T) {
	d, c := storageDice{rand.New(rand.NewPCG(1, 1))}, cluster.New("test")
	c.Version = version.MustParse("1.34.0")
	for _, name := range []string{"n0", "n1", "n2", "n3"} {
		c.Put(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, "rack": "n1"}}})
	}
	for _, name := range []string{"a", "b"} {
		c.Put(&storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: storagehelpers.NotSupportedProvisioner,
			VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		})
	}
	s, err := New(t.Context(), c, nil)
	if err != nil {
		t.Fatal(err)
	}
	verdicts := map[bool]int{}
	for step := range 1000 {
		c.Put(d.volume())
		c.Delete(kube.KindOf(&corev1.PersistentVolume{}), "", d.volume().Name)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}}
		for i := range 1 + d.IntN(3) {
			volume := corev1.Volume{Name: fmt.Sprint("claim-", i)}
			volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: volume.Name}
			pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
			c.Put(d.claim(volume.Name))
		}
		all, claims := cluster.List[corev1.PersistentVolume](c, ""), s.claimsOf(pod)
		refusals, err := s.Explain(t.Context(), pod, nil, []string{names.VolumeBinding})
		if err != nil {
			t.Fatal(err)
		}
		for _, node := range append(cluster.List[corev1.Node](c, ""), nil) {
			for _, waits := range []bool{true, false} {
				got := s.match(claims[0], s.volumes.candidates(claims[0], node, waits), node, waits)
				if want := s.match(claims[0], slices.Clone(all), node, waits); got != want {
					t.Fatalf("step %d: the match is %v, want %v", step, got, want)
				}
			}
			if node == nil {
				continue
			}
			fits := !slices.ContainsFunc(refusals, func(refusal Refusal) bool { return refusal.Node == node.Name })
			if verdicts[fits]++; fits != bindsAll(claims, all, node) {
				t.Fatalf("step %d: the plugin says that the pod fits %s: %t", step, node.Name, fits)
			}
		}
	}
	if verdicts[true] < 500 || verdicts[false] < 500 {
		t.Errorf("the cases are one-sided: %v", verdicts)
	}
}
