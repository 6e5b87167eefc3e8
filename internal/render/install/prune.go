package install

import "github.com/willrun/willrun/internal/kube"

// Prune says how an installer deletes what has left its source. A step with a Release needs none: Helm's record is read.
//
// An object is deleted if Inventory or Tracking names it, no step of the same application sends it other than as a hook,
// and Deletes agrees.
type Prune struct {
	// Inventory is the installer's record of what it applied last, in the order in which it deletes.
	Inventory []Key
	// Tracking finds more objects by their marks, among the kinds that a check reads anyway.
	Tracking Tracking
	// Deletes, unless it is nil, is asked about each such object as the cluster has it. It honours the keep and prune annotations.
	Deletes func(live kube.Object) bool
	// First means that they are deleted before the step's objects are sent, and not after.
	First bool
}

// Tracking is the mark by which an installer knows an application's objects. The zero value finds none.
type Tracking struct {
	// Annotation has the Name up to its first colon, and Label has it as its value. With both set, Annotation decides.
	Annotation, Label string
	Name              string
}
