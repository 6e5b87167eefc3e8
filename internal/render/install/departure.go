package install

import (
	"github.com/willrun/willrun/internal/finding"
	"github.com/willrun/willrun/internal/kube"
	"github.com/willrun/willrun/internal/manifest"
)

// Pruner is an installer that tells from a resource's spec alone what it deletes.
type Pruner interface {
	Prunes(resource *Resource, object kube.Object, why Leaving) bool
}

// Leaving is why an object may be deleted.
type Leaving int

const (
	// LeftSource means that the resource no longer has the object, and SourceEmptied that it has no object at all.
	LeftSource Leaving = iota
	SourceEmptied
	// ResourceDeleted means that the resource itself is deleted.
	ResourceDeleted
)

// KeptByHelm reports whether Helm leaves an object when it has left its release.
func KeptByHelm(object kube.Object) bool {
	return object.GetAnnotations()["helm.sh/resource-policy"] == "keep"
}

// Earlier is an object that an earlier revision of the inputs installs, whether or not the cluster shows it.
type Earlier struct {
	Object      *manifest.Object
	Key         Key
	Application string
	// Cause is set if the installer deletes it.
	Cause finding.RemovalCause
	// MovedTo is the application that has it now, if the one that had it would delete it.
	MovedTo string
}
