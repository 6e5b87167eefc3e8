package install

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
	"github.com/willrun/willrun/internal/render/values"
)

// Installer is a program that sends objects to a cluster. It is told what to install by a file that the user names,
// as Helm is, or by resources in the cluster, as Argo CD is. It embeds NoResources or NoFiles for the way that it lacks.
//
// Either way it answers with steps, and those say how it applies objects: in which order, what becomes of one that
// exists, whether it forces a change, which are hooks, and how a namespace is created.
//
// A value serves one call of render.Render, and holds only the state that is its own.
type Installer interface {
	// Name is the product's name.
	Name() string
	// Read returns what a file on the command line installs, or nothing if the file is not this installer's.
	Read(env Env, path string) ([]Input, error)

	// Namespace is the one that its controllers usually run in, or "".
	Namespace() string
	// Role says what the objects of a kind are to it.
	Role(kind schema.GroupKind) Role
	// Declare says what the spec of a resource that Deploys tells before it is rendered.
	Declare(resource *Resource) Declared
	// Install returns the steps of a resource that Deploys. It may be called again, once others have been installed.
	Install(env Env, resource *Resource) ([]Step, error)
	// Rehearse goes as far as the render of a resource's chart, and changes nothing of its own. It is false if there is no chart.
	Rehearse(env Env, resource *Resource) bool
	// Finish ends a pass over the inputs, and makes the installer ready for the next. It may return ErrRenderAgain.
	Finish(env Env) error

	// Sources says how `fix` reaches what a resource or a file installs, or is nil. A file has finding.SourceKind.
	Sources(name finding.Object) *Sources
	// HasInstalled reports whether an object of the cluster has the marks that this installer leaves.
	HasInstalled(object kube.Object) bool
}

// ErrRenderAgain says that an installer has learnt late what would have changed its earlier steps.
var ErrRenderAgain = errors.New("the inputs must be rendered again")

// Role is what the objects of a kind are to an installer.
type Role int

const (
	// Foreign objects are not its own.
	Foreign Role = iota
	// Configures is the role of an AppProject or an Alert.
	Configures
	// Locates is the role of a GitRepository: it says where files are.
	Locates
	// Deploys is the role of an Application or a HelmRelease: it makes the installer send other objects.
	Deploys
)

// Input is what a file on the command line installs. It has one of Objects, Refused and Install.
type Input struct {
	// Path is the manifest, the kustomization file or the Chart.yaml.
	Path string
	// Objects are sent with the plain objects of all inputs, as by one `kubectl apply`.
	Objects []*manifest.Object
	// Refused says why there are no objects.
	Refused *Refusal
	// Install is for an input that is installed by itself, after those before it. Application is what reports call it.
	Install     func(Env) ([]Step, error)
	Application string
	// MayDeliver marks one whose steps may hold resources that deploy others, such as a chart of Applications.
	MayDeliver bool
}

// Sources says how `fix` changes what an installer renders, and how the user then has the change installed.
type Sources struct {
	// AddPatch says what to append to which list of the resource or the file, to add a Kustomize patch.
	// It is given the content as it is written. It is nil if the installer takes no patch.
	AddPatch func(written, patch any) (list values.Path, item any)
	// Generates is the kind of the resources that are written as a template at Template, or "".
	Generates string
	Template  values.Path
	// Command installs a change, and Advice introduces it. OnCluster means that it takes a namespace and a context.
	Advice    string
	Command   []string
	OnCluster bool
}

// NoFiles is embedded by an installer that only resources drive.
type NoFiles struct{}

func (NoFiles) Read(Env, string) ([]Input, error) { return nil, nil }

// NoResources is embedded by an installer that only the command line drives.
type NoResources struct{}

func (NoResources) Namespace() string                      { return "" }
func (NoResources) Role(schema.GroupKind) Role             { return Foreign }
func (NoResources) Declare(*Resource) Declared             { return Declared{} }
func (NoResources) Install(Env, *Resource) ([]Step, error) { return nil, nil }
func (NoResources) Rehearse(Env, *Resource) bool           { return false }
func (NoResources) Finish(Env) error                       { return nil }
