package finding

// Changes is how the working tree differs from an earlier revision, for one cluster. What it deletes is among the Removals.
type Changes struct {
	// Since is the revision as the user named it, and Commit its merge base.
	Since, Commit string
	// Applications are those that the change reaches, by name. Unchanged counts the others.
	Applications []ApplicationChange
	Unchanged    int
	// Orphans have left the source, and stay in the cluster.
	Orphans []Object
	// Settings are the configuration, snapshot, assumptions and profiles that differ, by path.
	Settings []string
}

// ApplicationChange is what a change does to one application.
type ApplicationChange struct {
	Name   string
	Action Action
	// Objects are those that are added or changed.
	Objects        []Object
	Charts, Images []VersionChange
	// Restarts are the workloads whose pods are replaced.
	Restarts []Object
}

// Action says how a change reaches an application.
type Action string

const (
	Added   Action = "added"
	Changed Action = "changed"
	Removed Action = "removed"
	// Affected means that its own objects are the same, and that it has a new finding through the cluster.
	Affected Action = "affected"
)

// VersionChange is a chart or an image. From is empty for a new one, and To for one that is no longer used.
type VersionChange struct {
	Name, From, To string
}

// DataDeleted is given by the simulation, and worded in its own way by the reports.
var DataDeleted = Define(Entry{
	Code:    "data-deleted",
	Summary: "The install deletes a claim, a namespace or a CRD, and the data goes with it.",
	Explanation: `An installer deletes what has left its source. With a force option, it also deletes an object in order to change an
immutable field. A deleted claim takes its volume along, unless the reclaim policy is Retain. A deleted namespace takes all that is in it,
and a deleted CRD takes all objects of its kind. A revert does not bring the data back. The finding is an error if a volume is lost, if a
CRD's objects are lost, or if the inputs still need the namespace. Otherwise it is a warning.`,
	Advice: "Keep the object in the source, or mark it to be kept. If you mean to delete the data, add an ignore to .willrun.yaml.",
})
