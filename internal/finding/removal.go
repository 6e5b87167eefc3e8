package finding

// Removal is an object of the cluster that an install deletes. Hooks are left out, since they come and go each time.
type Removal struct {
	Object Object
	// Application names the one of the cluster's Applications that deletes it. It is empty for plain objects.
	Application string
	Cause       RemovalCause
	// Recreated means that a new object of the same name takes its place.
	Recreated bool
	// With is the Namespace or the CRD that it goes with.
	With Object
	// Presumed means that the cluster does not show the object, and that an earlier revision installs it.
	Presumed bool
}

// RemovalCause says why an object is deleted.
type RemovalCause string

const (
	// Pruned means that it has left the source.
	Pruned RemovalCause = "pruned"
	// Forced means that the installer deletes it in order to change it.
	Forced RemovalCause = "forced"
	// Contained means that its Namespace or its CRD is deleted.
	Contained RemovalCause = "contained"
)
