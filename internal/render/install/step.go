// Package install holds what all installers share: the Installer interface, the plan that they make, and what they read.
package install

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Step is a set of objects that are sent together. Controllers act on them before the next step.
type Step struct {
	Objects []*manifest.Object
	// Unserved are the installers' own objects whose CRDs the cluster lacks. Only its policies can judge them.
	Unserved []*manifest.Object
	// Application is the release or installer that sends them. It is empty for the inputs' plain objects.
	Application string
	// As is the user who sends and deletes them.
	As Identity
	// Namespace is given to namespaced objects that name none.
	Namespace string
	// NamespaceAdvice says how the installer is made to create a namespace. It is empty if it has no way.
	NamespaceAdvice string
	// Ordered means that the installer sends the objects once, in this order, and that their kinds must be
	// served before it starts. Otherwise they are judged by where they settle.
	Ordered bool
	// IfExists says what the installer does with an object that the cluster has already.
	IfExists Existing
	// Release is the Helm release that must own an object that exists already.
	Release *Release
	// Record goes with Release.
	Record Record
	// Helm is the major version of the Helm whose client sends the step, or 0 for another installer.
	Helm int
	// TakeOwnership lets the release adopt an object that exists already, whoever owns it.
	TakeOwnership bool
	// RecordedIn is the namespace in which the installer stores its record of the release, before it sends anything.
	// If it is empty, the record is looked for in the release's namespace.
	RecordedIn string
	// Hook names the event, such as pre-install, of a step whose Jobs and Pods must finish before the next step.
	Hook string
	// Wait means that the step's workloads must be healthy before the next step: an Argo CD wave.
	Wait bool
	// Health, unless it is nil, says what else the installer waits for, and how it tells.
	Health *Health
	// Yields means that the resources delivered so far start before the next step. That step waits for those in Awaited.
	Yields  bool
	Awaited []Key
	// DryRun means that the API server must accept each object in a dry run before any of them is sent.
	DryRun bool
	// LookUp lists objects, of this step or a later one, whose kinds must be served before this step starts.
	LookUp []*manifest.Object
	// Apply says how the objects are sent.
	Apply Apply
	// Override, unless it is nil, changes Apply for one object, as its annotations or its kind ask. It keeps no state.
	Override func(object *manifest.Object, how *Apply)
	// Amend, unless it is nil, comes after Override for an object that exists.
	Amend Amender
	// Prepare, unless it is nil, changes a copy of an object just before the API server merges it. Live may be nil.
	Prepare func(sent *unstructured.Unstructured, live kube.Object)
	// Prune, unless it is nil, deletes what has left the source. The step needs no objects.
	Prune *Prune
	// Delete lists objects that the installer removes once this step is done.
	Delete []*manifest.Object
}

// Existing is what an installer does with an object that exists already.
type Existing int

const (
	// Update changes it.
	Update Existing = iota
	// Keep leaves it as it is, without a word: Helm's --create-namespace, and its crds folder.
	Keep
	// Recreate deletes it first: a hook with the policy before-hook-creation.
	Recreate
	// Fail stops the install, unless Helm applies server-side: a hook without that policy.
	Fail
	// Skip sends nothing, whether the object exists or not, and only compares: the crds folder on an upgrade.
	Skip
)

// OtherNamespaces ends a NamespaceAdvice.
const OtherNamespaces = " Any other namespace must be created first."
