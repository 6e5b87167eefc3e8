// Package draft writes a first profile from what an operator has made in a cluster.
package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile/compare"
)

const (
	ownName   = "<metadata.name>"
	ownNumber = "<number>"
)

// role is a workload that the operator makes for each resource.
type role struct {
	kind, name string
	// samples has one for each resource, the plainest first.
	samples []*sample
}

// sample is a resource with the workload that was made for it. In both, the resource's name is replaced by ownName.
type sample struct {
	resource map[string]any
	// shape is a compare.Shape.
	shape map[string]any
	// pods counts numbered Pods.
	pods int64
	size int
}

var trailingNumber = regexp.MustCompile(`-\d{1,3}$`)

// rolesOf sorts the workloads that some resources own by their kind and name.
func rolesOf(c *cluster.Cluster, resources []kube.Object) (roles []*role, err error) {
	owned := ownedBy(c, resources, compare.Workloads)
	for _, resource := range resources {
		seen := map[*role]*sample{}
		for _, workload := range owned[resource] {
			kind, own := kube.KindOf(workload).Kind, cmp.Or(strings.TrimSuffix(workload.GetGenerateName(), "-"), workload.GetName())
			names := []string{resource.GetName(), ownName}
			name := replaceWord(own, names[0], ownName)
			if kind == "Pod" && trailingNumber.MatchString(name) {
				name = trailingNumber.ReplaceAllLiteralString(name, "-"+ownNumber)
				names = []string{own, name, names[0], ownName}
			}
			at := slices.IndexFunc(roles, func(r *role) bool { return r.kind == kind && r.name == name })
			if at < 0 {
				at, roles = len(roles), append(roles, &role{kind: kind, name: name})
			}
			r := roles[at]
			if seen[r] == nil {
				if seen[r], err = newSample(c, resource, workload, names); err != nil {
					return nil, err
				}
				r.samples = append(r.samples, seen[r])
			}
			seen[r].pods++
		}
	}
	for _, r := range roles {
		r.putUsualFirst()
	}
	return roles, nil
}

// putUsualFirst sorts the samples by how much of their workloads most others do not share, and then by the size of the resource.
func (r *role) putUsualFirst() {
	holders, words, unusual := map[string]int{}, map[*sample][]string{}, map[*sample]int{}
	for _, s := range r.samples {
		words[s] = slices.Compact(slices.Sorted(slices.Values(strings.FieldsFunc(fmt.Sprint(s.shape), func(c rune) bool {
			return strings.ContainsRune(" []", c)
		}))))
		for _, word := range words[s] {
			holders[word]++
		}
	}
	for _, s := range r.samples {
		for _, word := range words[s] {
			unusual[s] += len(r.samples) - 2*holders[word]
		}
	}
	slices.SortStableFunc(r.samples, func(a, b *sample) int { return cmp.Or(unusual[a]-unusual[b], a.size-b.size) })
}

// ownedBy returns, for each resource, the objects of a list that it owns.
func ownedBy(c *cluster.Cluster, resources []kube.Object, list func(*cluster.Cluster, string) []kube.Object) map[kube.Object][]kube.Object {
	owned, byName, namespaces := map[kube.Object][]kube.Object{}, map[string]kube.Object{}, []string{}
	for _, resource := range resources {
		byName[cluster.ObjectOf(resource).String()], namespaces = resource, append(namespaces, resource.GetNamespace())
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		for _, object := range list(c, namespace) {
			for _, owner := range compare.Owners(c, object) {
				if resource := byName[owner.String()]; resource != nil {
					owned[resource] = append(owned[resource], object)
				}
			}
		}
	}
	return owned
}

// newSample takes names as pairs of a name and what stands for it.
func newSample(c *cluster.Cluster, resource, workload kube.Object, names []string) (*sample, error) {
	shape, s := compare.ShapeIn(c, workload), &sample{}
	pod := &shape.Template.Spec
	pod.Volumes = slices.DeleteFunc(pod.Volumes, compare.HoldsFiles)
	for i := range pod.Volumes {
		withoutOptions(&pod.Volumes[i].VolumeSource)
	}
	for i, claim := range shape.Claims {
		if kube.KindOf(workload).Kind != "StatefulSet" && compare.IsDefaultClass(c, claim.Spec.StorageClassName) &&
			!strings.Contains(fmt.Sprint(resource), *claim.Spec.StorageClassName) {
			shape.Claims[i].Spec.StorageClassName = nil
		}
	}
	if err := cmp.Or(kube.ConvertJSON(shape, &s.shape), kube.ConvertJSON(resource, &s.resource)); err != nil {
		return nil, err
	}
	metadata, _ := s.resource["metadata"].(map[string]any)
	s.resource = map[string]any{"spec": s.resource["spec"], "metadata": map[string]any{"labels": metadata["labels"]}}
	s.shape, _ = cleaned(s.shape, "", names).(map[string]any)
	s.resource, _ = cleaned(s.resource, "", names).(map[string]any)
	s.size = len(fmt.Sprint(s.resource))
	return s, nil
}

// withoutOptions drops the free text of a volume's driver, which may be a password.
func withoutOptions(source *corev1.VolumeSource) {
	if source.CSI != nil {
		source.CSI.VolumeAttributes = nil
	}
	if source.FlexVolume != nil {
		source.FlexVolume.Options = nil
	}
	if source.GitRepo != nil {
		source.GitRepo.Repository = "repository"
	}
	if source.Ephemeral != nil && source.Ephemeral.VolumeClaimTemplate != nil {
		source.Ephemeral.VolumeClaimTemplate.Annotations = nil
	}
}

// cleaned replaces names, and leaves out what is empty, hidden or like a credential.
func cleaned(value any, key string, names []string) any {
	switch value := value.(type) {
	case map[string]any:
		for inner, item := range value {
			if value[inner] = cleaned(item, inner, names); value[inner] == nil || credential.In(inner) {
				delete(value, inner)
			}
		}
		if len(value) == 0 && slices.Contains([]string{"resources", "securityContext", "metadata"}, key) {
			return nil
		}
	case []any:
		for i, item := range value {
			value[i] = cleaned(item, key, names)
		}
		return slices.DeleteFunc(value, func(item any) bool { return item == nil })
	case string:
		if redact.Is(value) || credential.In(value) || credential.Is(key, value) {
			return nil
		} else if key == "name" || strings.Contains(strings.ToLower(key), "image") {
			return value
		}
		for pair := range slices.Chunk(names, 2) {
			value = replaceWord(value, pair[0], pair[1])
		}
		return value
	}
	return value
}

// replaceWord replaces a name where it stands between dashes.
func replaceWord(text, name, with string) string {
	replaced := strings.Replace("-"+text+"-", "-"+name+"-", "-"+with+"-", 1)
	return replaced[1 : len(replaced)-1]
}
