package podgroup

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
)

// Before returns the group of the stored resource that a group takes the place of, or nil.
func (g *Group) Before(stored *Resource) *Group {
	at := slices.IndexFunc(stored.Groups, func(old *Group) bool { return old.part.identity() == g.part.identity() })
	if at < 0 {
		return nil
	}
	return stored.Groups[at]
}

// Changes reports whether a group asks for other pods than an earlier one.
func (g *Group) Changes(old *Group) bool {
	return g.Count != old.Count || !equality.Semantic.DeepEqual(g.claimTemplates(), old.claimTemplates()) ||
		!equality.Semantic.DeepEqual(convert[corev1.PodTemplateSpec](g.template), convert[corev1.PodTemplateSpec](old.template))
}

// IsRedacted reports whether a snapshot hides where the group's pods were told to run.
func (g *Group) IsRedacted() bool {
	return redact.Is(fmt.Sprint(g.get("spec", "tolerations"), g.get("spec", "nodeSelector"), g.get("spec", "affinity")))
}

// Update is what becomes of a group's installed pods.
type Update struct {
	// Workload is judged. Old is the installed one that it updates, or nil if the pods are made anew.
	Workload, Old kube.Object
	// Claims are those of the old pods, under the names that the new pods use. They take the place of Replaced.
	Claims, Replaced []*corev1.PersistentVolumeClaim
}

// Over lays what has changed since an earlier group over that one's pods.
func (g *Group) Over(old *Group, installed *Installed, c *cluster.Cluster) (Update, error) {
	template, err := g.overlay(old, installed.template)
	if err != nil {
		return Update{}, err
	}
	if g.Basis != finding.OnTemplate {
		g.Basis = finding.OnInstalledPods
	}
	first := installed.Workloads[0]
	count, claims := installed.Wanted, g.newClaims(old)
	if g.Count != old.Count {
		count = g.Count * max(installed.Wanted/max(old.Count, 1), 1) // An operator may make that many for each shard.
	}
	if len(claims) > 0 {
		template.Annotations = kube.Merged(template.Annotations, map[string]string{standInLabel: "claims"})
	}
	if len(installed.Workloads) == 1 {
		switch updated := first.DeepCopyObject().(type) {
		case *appsv1.Deployment:
			if len(claims) == 0 {
				updated.Spec.Template, updated.Spec.Replicas = template, new(int32(count))
				return Update{Workload: updated, Old: first}, nil
			}
		case *appsv1.DaemonSet:
			updated.Spec.Template = template
			return Update{Workload: updated, Old: first}, nil
		case *appsv1.StatefulSet:
			updated.Spec.Template, updated.Spec.Replicas = template, new(int32(count))
			updated.Spec.VolumeClaimTemplates, g.updates = append(updated.Spec.VolumeClaimTemplates, claims...), updated.Name
			return Update{Workload: updated, Old: first}, nil
		}
	}
	name := g.Name(first.GetNamespace())
	update, kept := moveClaims(c, installed.Pods, &template, name.Name)
	if claims = append(kept, claims...); len(claims) > 0 {
		name.Kind = "StatefulSet"
	}
	forgetPlace(&template)
	update.Workload = newWorkload(name, count, template, claims)
	return update, nil
}

// newClaims returns those of a class that the group did not ask for before.
func (g *Group) newClaims(old *Group) (claims []corev1.PersistentVolumeClaim) {
	for i, template := range g.claimTemplates() {
		class := g.claims[i].class.text()
		if class != "" && !slices.ContainsFunc(old.claims, func(c claim) bool { return c.class.text() == class }) {
			g.claims[i].name = fmt.Sprintf("changed%d", i)
			template.Name = g.claimName(i)
			claims = append(claims, template)
		}
	}
	return claims
}

// overlay applies the difference between two groups to a template that the operator has made of the first.
func (g *Group) overlay(old *Group, installed *corev1.PodTemplateSpec) (result corev1.PodTemplateSpec, err error) {
	before, after := convert[corev1.PodTemplateSpec](old.template), convert[corev1.PodTemplateSpec](g.template)
	main := 0
	if old.main >= 0 {
		main, _ = counterpart(before.Spec.Containers[old.main], installed.Spec.Containers)
	}
	for _, template := range []*corev1.PodTemplateSpec{&before, &after} {
		for i := range template.Spec.Containers {
			container := &template.Spec.Containers[i]
			if container.Name == "" || container.Name == mainContainer && g.Basis != finding.OnTemplate {
				container.Name = installed.Spec.Containers[main].Name
			}
			if !strings.ContainsAny(container.Image, ":@") && g.Basis != finding.OnTemplate {
				container.Image = ""
			}
		}
	}
	// The list of tolerations has no merge key, and the operator's own must stay.
	own := slices.DeleteFunc(slices.Clone(installed.Spec.Tolerations), func(t corev1.Toleration) bool {
		return slices.ContainsFunc(before.Spec.Tolerations, func(was corev1.Toleration) bool { return was.MatchToleration(&t) })
	})
	tolerated := slices.Concat(after.Spec.Tolerations, own)
	if reflect.DeepEqual(before.Spec.Tolerations, after.Spec.Tolerations) {
		tolerated = installed.Spec.Tolerations
	}
	var texts [3][]byte
	for i, template := range []*corev1.PodTemplateSpec{&before, &after, installed} {
		texts[i], _ = json.Marshal(template) // It is one of Kubernetes' types.
	}
	patch, err := strategicpatch.CreateTwoWayMergePatch(texts[0], texts[1], result)
	if err == nil {
		patch, err = strategicpatch.StrategicMergePatch(texts[2], patch, result)
	}
	if err == nil {
		err = json.Unmarshal(patch, &result)
	}
	result.Spec.Tolerations = tolerated
	g.complete(&result, nil)
	result.Spec.Volumes = slices.DeleteFunc(result.Spec.Volumes, func(volume corev1.Volume) bool {
		isOld := func(other corev1.Volume) bool { return other.Name == volume.Name }
		return volume.EmptyDir != nil && mounts(installed, volume.Name) && !slices.ContainsFunc(installed.Spec.Volumes, isOld)
	})
	defaulted := &corev1.PodTemplate{Template: result}
	kube.Scheme.Default(defaulted)
	return defaulted.Template, err
}

func mounts(template *corev1.PodTemplateSpec, volume string) bool {
	return slices.ContainsFunc(slices.Concat(template.Spec.InitContainers, template.Spec.Containers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume })
	})
}

// counterpart returns the installed container that was made of one of the resource's, or else the first.
func counterpart(own corev1.Container, installed []corev1.Container) (index int, isAlike bool) {
	amounts := len(own.Resources.Requests)+len(own.Resources.Limits) > 0
	index = slices.IndexFunc(installed, func(other corev1.Container) bool {
		return own.Image != "" && own.Image == other.Image && !amounts ||
			amounts && equality.Semantic.DeepDerivative(own.Resources, other.Resources)
	})
	return max(index, 0), index >= 0
}

// moveClaims turns the claims that each pod has to itself into a StatefulSet's, so that the new pods stay with the old volumes.
func moveClaims(c *cluster.Cluster, pods []*corev1.Pod, template *corev1.PodTemplateSpec, set string) (
	update Update, templates []corev1.PersistentVolumeClaim,
) {
	claimOf := func(pod *corev1.Pod, name string) *corev1.PersistentVolumeClaim {
		at := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name && v.PersistentVolumeClaim != nil })
		if at < 0 {
			return nil
		}
		return cluster.Get[corev1.PersistentVolumeClaim](c, pod.Namespace, pod.Spec.Volumes[at].PersistentVolumeClaim.ClaimName)
	}
	if len(pods) == 0 {
		return update, nil
	}
	for _, volume := range pods[0].Spec.Volumes {
		first := claimOf(pods[0], volume.Name)
		isShared := first != nil && (len(pods) > 1 && first == claimOf(pods[1], volume.Name) ||
			slices.Contains(first.Spec.AccessModes, corev1.ReadWriteMany))
		if first == nil || isShared {
			continue
		}
		fresh := corev1.PersistentVolumeClaim{Spec: *first.Spec.DeepCopy()}
		fresh.Name, fresh.Spec.VolumeName, fresh.Spec.DataSource, fresh.Spec.DataSourceRef = volume.Name, "", nil, nil
		templates = append(templates, fresh)
		template.Spec.Volumes = slices.DeleteFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name })
		for ordinal, pod := range pods {
			if held := claimOf(pod, volume.Name); held != nil {
				moved := held.DeepCopy()
				moved.Name = fmt.Sprintf("%s-%s-%d", volume.Name, set, ordinal)
				update.Claims, update.Replaced = append(update.Claims, moved), append(update.Replaced, held)
			}
		}
	}
	return update, templates
}

// forgetPlace takes out of a pod what admission and the scheduler have put in, and would refuse in a new one.
func forgetPlace(template *corev1.PodTemplateSpec) {
	spec := &template.Spec
	spec.NodeName, spec.Priority, spec.PreemptionPolicy, spec.Overhead, spec.EphemeralContainers = "", nil, nil, nil, nil
}
