package finding

// Basis is what the verdict on a custom resource rests on, where no profile predicts its pods.
type Basis string

// The bases, the surest first.
const (
	// OnTemplate means that the resource holds a whole pod template.
	OnTemplate Basis = "template"
	// OnInstalledPods means the pods that the resource owns, with the change laid over them.
	OnInstalledPods Basis = "installed-pods"
	// OnFields means a stand-in pod, made of the fields that the resource sets.
	OnFields Basis = "fields"
)

// PodGroup is a set of like pods that one part of a custom resource describes.
type PodGroup struct {
	// Field is the path of that part.
	Field          string
	Basis          Basis
	Wanted, Placed int
}

// StandIn names the workload that was judged in the place of a custom resource, and the field at fault there.
type StandIn struct {
	Workload Object
	Field    string
}
