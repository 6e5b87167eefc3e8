package finding

// The ways in which Argo CD's own rules stop a sync, or leave a part out.
var (
	ArgoCDNotPermitted = Define(Entry{
		Code:    "argocd-not-permitted",
		Summary: "The Application's project does not allow it",
		Explanation: "An AppProject lists the repositories, destinations and kinds that its Applications may use. For example, a " +
			"project with no clusterResourceWhitelist allows no ClusterRole. Argo CD applies nothing of an Application " +
			"that breaks one of these rules, or whose project does not exist.",
		Advice: "Add what the message names to the AppProject, or choose another project.",
	})
	ArgoCDDestinationUnknown = Define(Entry{
		Code:    "argocd-destination-unknown",
		Summary: "Argo CD does not know the Application's destination",
		Explanation: "Argo CD deploys to its own cluster, and to those that have a cluster Secret in its namespace. It compares " +
			"the name or the server letter for letter.",
		Advice: "Correct the destination, or register it with `argocd cluster add`. If the checked cluster is that destination, " +
			"say so with --destination.",
	})
	ArgoCDSyncHeld = Define(Entry{
		Code:    "argocd-sync-held",
		Summary: "Argo CD does not start or finish the sync by itself",
		Explanation: "The project's sync windows never open, the Application has the annotation skip-reconcile, or a deletion waits " +
			"for a confirmation. It is an error if a manual sync is blocked too.",
		Advice: "Change the setting that the message names, or sync by hand.",
	})
	ArgoCDDeploysNothing = Define(Entry{
		Code:    "argocd-deploys-nothing",
		Summary: "An Application or an ApplicationSet finds nothing to deploy",
		Explanation: "Argo CD reports success for a folder without manifests, and for a git generator whose paths match nothing. " +
			"For example, it does not read subfolders without directory.recurse, and a generator's path cannot have {a,b}.",
		Advice: "Correct the path. If it is meant to be empty, ignore this finding.",
	})
	ArgoCDResourceExcluded = Define(Entry{
		Code:    "argocd-resource-excluded",
		Summary: "Argo CD is set to leave out objects of this kind",
		Explanation: "Argo CD does not apply a kind that resource.exclusions in argocd-cm lists, or that resource.inclusions lacks. " +
			"The sync still succeeds. Argo CD 3 ships with exclusions for Endpoints and EndpointSlice, and it always leaves out a Lease.",
		Advice: "Change the list in argocd-cm, or remove the object.",
	})
)
