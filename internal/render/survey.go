package render

import (
	"maps"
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
	delivers := func(item inputItem) bool { return item.MayDeliver || slices.ContainsFunc(item.Objects, q.deploys) }
	if !slices.ContainsFunc(items, delivers) {
		return items, nil
	}
	env := q.surveyEnv()
	survey, err := surveyOf(env, items)
	if err != nil {
		return nil, err
	}

	var kept []inputItem
	var roots []*install.Resource
	for i, item := range items {
		// A chart that installs Argo CD often manages itself. The user's values for it are still to be judged.
		if !env.Files.IsClaimed(item.Path) || item.MayDeliver && item.options.Helm.FlagForOneChart() != "" {
			kept = append(kept, item)
			continue
		}
		for _, object := range survey.given[i] {
			key := install.KeyOf(object, item.namespace())
			holdsVariables := key.Kind == "ConfigMap" && slices.Contains(all.Namespaces(), key.Namespace)
			switch {
			case survey.roots[key]:
				roots = append(roots, install.NewResource(object, key, nil))
			case all.Own(key.GroupKind) && !q.deploys(object), holdsVariables:
				// A root reads its source and its variables before it has delivered them.
				q.env.Cluster.Planned[key] = object
			}
		}
	}
	if len(roots) == 0 && !slices.ContainsFunc(kept, delivers) {
		return items, nil // They only claim each other, so none may be left out.
	}
	return kept, q.enqueue(roots)
}

func (q *queue) deploys(object *manifest.Object) bool {
	return q.env.Installers.Role(object.GVK.GroupKind()) == install.Deploys
}

// surveyEnv is for a pass whose steps and findings are thrown away.
func (q *queue) surveyEnv() install.Env {
	env := q.env
	env.Files, env.Cluster, env.Out = env.Files.ForSurvey(), install.NewCluster(env.Cluster.Target), install.NewOutput()
	maps.Copy(env.Cluster.Planned, q.env.Cluster.Planned)
	return env
}

// surveyed is a queue that has run. given holds the objects of each item, with those that a chart renders.
type surveyed struct {
	*queue
	given [][]*manifest.Object
}

func surveyOf(env install.Env, items []inputItem) (*surveyed, error) {
	survey := &surveyed{queue: newQueue(env)}
	var sent delivery
	for _, item := range items {
		objects := item.Objects
		if item.MayDeliver {
			// The real pass reports why a chart does not render.
			steps, _ := item.Install(env)
			for _, step := range steps {
				objects = append(objects, step.Objects...)
			}
		}
		survey.given = append(survey.given, objects)
		sent.steps = append(sent.steps, install.Step{Objects: objects, Namespace: item.namespace()})
	}
	if err := survey.accept(sent); err != nil {
		return nil, err
	}
	return survey, survey.installResources()
}
