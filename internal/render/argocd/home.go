package argocd

import (
	"slices"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/install"
)

// usualNamespaces are those that Argo CD's own manifests and OpenShift's operator install it in.
var usualNamespaces = []string{"argocd", "openshift-gitops"}

// memory is what one pass over the inputs has learnt of Argo CD's own objects.
type memory struct {
	// stored holds the cluster's answers, and used the first one that an Application has gone by.
	stored, used map[install.Key]*manifest.Object
	settings     map[*manifest.Object]*settings
	projects     map[*manifest.Object]*project
	// projectHomes gives the namespace of each of the cluster's projects. It is nil until it is needed.
	projectHomes map[string]string
	// awaited are the Applications whose parent waits until they are healthy.
	awaited map[install.Key]bool
	// scopes says of custom kinds whether they are namespaced.
	scopes map[schema.GroupKind]bool
	// closed holds the answers of neverOpen, by the windows' JSON.
	closed map[string]bool
	// late outlasts the pass. It holds the projects and settings that came after an Application had needed them.
	late map[install.Key]lateObject
}

type lateObject struct {
	object *manifest.Object
	// from is the name of the Application that delivers it, or "".
	from string
}

func newMemory(late map[install.Key]lateObject) *memory {
	return &memory{
		stored: map[install.Key]*manifest.Object{}, used: map[install.Key]*manifest.Object{},
		settings: map[*manifest.Object]*settings{}, projects: map[*manifest.Object]*project{},
		awaited: map[install.Key]bool{}, scopes: map[schema.GroupKind]bool{}, closed: map[string]bool{}, late: late,
	}
}

// learnLate reports whether the pass has delivered a project or settings that differ from those that it went by.
// Applications try again, so those are the ones that count.
func (m *memory) learnLate(env install.Env) (learnt bool) {
	content := func(object *manifest.Object) string { return gjson.GetBytes(object.JSON, "[spec,data]").Raw }
	for key, used := range m.used {
		planned := env.Cluster.Planned[key]
		if _, known := m.late[key]; known || planned == nil || used != nil && content(used) == content(planned) {
			continue
		}
		late := lateObject{object: planned}
		if installer := env.Out.RouteOf(planned).Installer; installer != nil && installer.GVK.GroupKind() == applicationKind {
			late.from = installer.Name
		}
		m.late[key], learnt = late, true
	}
	return learnt
}

// home is the Argo CD that an Application belongs to.
type home struct {
	namespace string
	// isHere means that it runs in the checked cluster, so that what is not found there does not exist.
	isHere bool
}

// runsHere reports whether the checked cluster shows an Argo CD. One that is written by hand need only have its namespace.
func (c controller) runsHere(namespace string) bool {
	cluster := c.env.Cluster
	return cluster.Target.Lookup != nil && (cluster.ServedVersion(applicationKind) != "" ||
		cluster.Target.HandWritten && c.stored(install.CoreKey("Namespace", "", namespace)) != nil)
}

func (c controller) stored(key install.Key) *manifest.Object {
	object, asked := c.memory.stored[key]
	if !asked {
		object = c.env.Cluster.Live(key)
		c.memory.stored[key] = object
	}
	return object
}

// configuration returns a project or the settings. An Application cannot go by those that only it delivers.
func (app *application) configuration(key install.Key) *manifest.Object {
	object := app.env.Cluster.Planned[key]
	if late := app.memory.late[key]; object == nil && late.from != app.Name {
		object = late.object
	}
	if object == nil && app.home.isHere {
		object = app.stored(key)
	}
	if _, asked := app.memory.used[key]; !asked {
		app.memory.used[key] = object
	}
	return object
}

// findHome looks for Argo CD in the Application's own namespace, and then wherever its project is.
func (app *application) findHome(mayBeHere bool) {
	app.home.isHere = mayBeHere && app.runsHere(app.Key.Namespace)
	app.home.namespace = app.Key.Namespace
	if slices.Contains(usualNamespaces, app.Key.Namespace) {
		return
	}
	for _, namespace := range slices.Concat([]string{app.Key.Namespace}, usualNamespaces) {
		project := install.NewKey(appProjectKind, namespace, app.projectName())
		if app.configuration(project) != nil || app.configuration(settingsKey(namespace)) != nil {
			app.home.namespace = namespace
			return
		}
	}
	if !app.home.isHere {
		return
	} else if app.env.Cluster.ServedVersion(applicationKind) == "" {
		app.home.isHere = false // A namespace of any other name is no sign of Argo CD.
		return
	}
	if app.memory.projectHomes == nil {
		app.memory.projectHomes = map[string]string{}
		for _, project := range app.env.Cluster.All(appProjectKind, "") {
			app.memory.projectHomes[project.Name] = project.Namespace
		}
	}
	if namespace := app.memory.projectHomes[app.projectName()]; namespace != "" {
		app.home.namespace = namespace
	}
}

// isGuest is true of an Application outside Argo CD's namespace. An input that names none is taken to be applied there.
func (app *application) isGuest() bool {
	written := app.Resource
	if parent := app.Parent; parent != nil && parent.Key.GroupKind == applicationSetKind {
		written = parent
	}
	return app.Key.Namespace != app.home.namespace && (written.Namespace != "" || written.Parent != nil)
}

// instanceName is the name by which Argo CD marks the Application's objects.
func (app *application) instanceName() string {
	if app.isGuest() {
		return app.Key.Namespace + "_" + app.Name
	}
	return app.Name
}
