package argocd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/testenv/controlplane"
	. "github.com/willrun/willrun/internal/testenv/installers"
)

const (
	inCluster = "https://kubernetes.default.svc"
	// retry gives a sync the second chance that willrun grants it.
	retry = "{limit: 1, backoff: {duration: 1s, factor: 1}}"
)

// application is a scenario as Argo CD is given it.
type application struct {
	*argoCD
	*Scenario
	// specs are the Application of each commit, and project is its AppProject.
	specs   [2]Object
	project Object
	// tool is directory, kustomize, helm or sources.
	tool string
	// kustomization is added to the kustomization file, and extra to the repository, as txtar.
	kustomization, extra string
	// generator, unless it is "", makes the Application from a set.
	generator string
	// child, unless it is nil, picks the objects that a child Application of the wave childWave delivers.
	child     func(Object) bool
	childWave int
}

func (app *application) childName() string { return app.Name + "-child" }

func (app *application) source(commit int, folder string) string {
	return fmt.Sprintf(`{repoURL: '%s', targetRevision: %s, path: %s/%s}`, app.git.Repository, revision(commit), app.Name, folder)
}

func (app *application) newApplication(name string, commit int, folder string) Object {
	return Parse(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, namespace: %s}, spec: {project: %s,
		destination: {server: '%s', namespace: %[3]s}, source: %[5]s, syncPolicy: {retry: %s}}}`,
		name, controlplane.ArgoCDNamespace, app.Name, inCluster, app.source(commit, folder), retry)
}

// resources are what the user applies.
func (app *application) resources(commit int) Objects {
	resource := app.specs[commit].Copy()
	if app.generator != "" {
		generator := strings.NewReplacer("REPO", app.git.Repository, "REVISION", revision(commit), "NAME", app.Name).Replace(app.generator)
		spec := resource.Object["spec"]
		resource.SetKind("ApplicationSet")
		resource.Set("spec", "%s", generator).Set("spec.template.spec", "{}")
		resource.Object["spec"].(map[string]any)["template"].(map[string]any)["spec"] = spec
	}
	return Objects{app.project, resource}
}

func (app *application) files(commit int) string {
	own, text := app.Commits[commit], "-- settings/config.json --\n{\"name\": \""+app.Name+"\"}\n"+app.extra
	if app.child != nil {
		own = slices.DeleteFunc(slices.Clone(own), app.child)
		delivered := slices.DeleteFunc(slices.Clone(app.Commits[commit]), func(object Object) bool { return !app.child(object) })
		text += "-- child/all.yaml --\n" + delivered.YAML()
		own = append(own, inWave(app.newApplication(app.childName(), commit, "child"), app.childWave).
			Set("spec.syncPolicy.automated", "{prune: true}").Set("spec.syncPolicy.retry.limit", "8").Set("spec.project", "default"))
	}
	switch app.tool {
	case "kustomize":
		return text + "-- app/all.yaml --\n" + own.YAML() + "-- app/kustomization.yaml --\nresources: [all.yaml]\n" + app.kustomization
	case "helm":
		return text + "-- app/Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0}\n-- app/values.yaml --\nregistry: absent\n" +
			"-- app/templates/all.yaml --\n" + strings.ReplaceAll(own.YAML(), "image: example.com", "image: {{ .Values.registry }}")
	case "sources":
		return text + "-- app/all.yaml --\n" + own[:2].YAML() + "-- more/all.yaml --\n" + own[1:].YAML()
	}
	return text + "-- app/all.yaml --\n" + own.YAML()
}

func inWave(object Object, wave int) Object {
	return object.Annotate("argocd.argoproj.io/sync-wave", fmt.Sprint(wave))
}
