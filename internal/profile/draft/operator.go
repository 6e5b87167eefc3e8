package draft

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/cluster/access"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/profile"
	"github.com/willrun/willrun/internal/profile/compare"
	"github.com/willrun/willrun/internal/prose"
)

// kindNamed takes a kind or its plural, in any case, with or without its group.
func kindNamed(c *cluster.Cluster, name string) (kube.API, error) {
	word, group, _ := strings.Cut(name, ".")
	var found []kube.API
	var names []string
	for _, api := range c.APIs() {
		isNamed := (strings.EqualFold(word, api.Kind) || word == api.Resource) && (group == "" || group == api.Group)
		if isNamed && !kube.IsBuiltInGroup(api.Group) && !slices.Contains(names, api.GroupKind().String()) {
			found, names = append(found, api), append(names, api.GroupKind().String())
		}
	}
	switch len(found) {
	case 0:
		return kube.API{}, fmt.Errorf("the cluster has no custom resource of the kind %s", name)
	case 1:
		return found[0], nil
	}
	return kube.API{}, fmt.Errorf("%s can be %s; give the kind with its group", name, prose.And(names))
}

// operatorImage returns the last part of the image of the one workload that may write the resources' status. Where RBAC does not tell,
// the image must have a word of the API group.
func operatorImage(ctx context.Context, c *cluster.Cluster, api kube.API, namespace string) (string, error) {
	authorizer := &access.Authorizer{Cluster: c}
	var allowed, alike []string
	for _, workload := range compare.Workloads(c, "") {
		pod := kube.TemplateOf(workload).Spec
		if kind := kube.KindOf(workload).Kind; kind != "Deployment" && kind != "StatefulSet" || len(pod.Containers) == 0 {
			continue
		}
		may := func(group string) bool {
			return slices.ContainsFunc([]string{"update", "patch"}, func(verb string) bool {
				return authorizer.Allows(ctx, access.Request{
					User: access.ServiceAccount(workload.GetNamespace(), cmp.Or(pod.ServiceAccountName, "default")),
					Verb: verb, Namespace: namespace, APIGroup: group, Resource: api.Resource, Subresource: "status",
				})
			})
		}
		// Installers such as Argo CD may do everything.
		isAllowed := may(api.Group) && !may("any-other.example.com")
		for _, container := range pod.Containers {
			if name := profile.ImageName(container.Image); strings.HasSuffix(name, "rbac-proxy") {
				continue
			} else if isAllowed {
				allowed = append(allowed, name)
				break
			} else if strings.Contains(container.Image, groupWord(api.Group)) && len(compare.Owners(c, workload)) == 0 {
				alike = append(alike, name)
			}
		}
	}
	if allowed == nil {
		allowed = alike
	}
	if slices.Sort(allowed); len(slices.Compact(slices.Clone(allowed))) == 1 {
		return allowed[0], nil
	}
	return "", fmt.Errorf("the cluster does not show which workload is the operator of %s; name its image with --image", api.Kind)
}

// groupWord is the word of an API group that names its project, as cnpg in postgresql.cnpg.io.
func groupWord(group string) string {
	words := strings.Split(group, ".")
	return words[max(0, len(words)-2)]
}
