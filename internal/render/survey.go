package render

import (
	"slices"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// withoutClaimed leaves out the inputs that a resource among the inputs deploys. A first, quick pass finds those.
//
// A folder that holds an Application often holds what the Application deploys too. Read on their own, those files
// would be checked a second time, without their namespace, values and variables.
func (q *queue) withoutClaimed(items []inputItem) ([]inputItem, error) {
	all := q.env.Installers
	deploys := func(object *manifest.Object) bool { return all.Role(object.GVK.GroupKind()) == install.Deploys }
	if !slices.ContainsFunc(items, func(item inputItem) bool { return slices.ContainsFunc(item.Objects, deploys) }) {
		return items, nil
	}
	env := q.env
	env.Files, env.Cluster, env.Out = env.Files.ForSurvey(), install.NewCluster(env.Cluster.Target), install.NewOutput()
	survey := newQueue(env)
	var sent delivery
	for _, item := range items {
		sent.steps = append(sent.steps, install.Step{Objects: item.Objects, Namespace: item.namespace()})
	}
	if err := survey.accept(sent); err != nil {
		return nil, err
	}
	if err := survey.installResources(); err != nil {
		return nil, err
	}

	var kept []inputItem
	var roots []*install.Resource
	for _, item := range items {
		if !env.Files.IsClaimed(item.Path) {
			kept = append(kept, item)
			continue
		}
		for _, object := range item.Objects {
			key := install.KeyOf(object, item.namespace())
			holdsVariables := key.Kind == "ConfigMap" && slices.Contains(all.Namespaces(), key.Namespace)
			switch {
			case survey.roots[key]:
				roots = append(roots, install.NewResource(object, key, nil))
			case all.Own(key.GroupKind) && !deploys(object), holdsVariables:
				// A root reads its source and its variables before it has delivered them.
				q.env.Cluster.Planned[key] = object
			}
		}
	}
	return kept, q.enqueue(roots)
}
