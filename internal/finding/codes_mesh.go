package finding

// The codes of service meshes and of OpenShift.
var (
	SidecarOutlivesJob = Define(Entry{
		Code:    "sidecar-outlives-job",
		Summary: "A mesh's sidecar keeps a Job from finishing.",
		Explanation: "A pod ends only when all its containers have ended. An injected proxy keeps running after the work is done, " +
			"unless it is a native sidecar. In a hook this is an error, because Helm and Argo CD install nothing until the hook ends. " +
			"There is no finding if the pod's command or variables show that it stops the proxy.",
		Advice: "Make the sidecar native, or keep it out of this pod.",
	})
	ConstraintRefuses = Define(Entry{
		Code:    "scc-refuses",
		Summary: "None of the SecurityContextConstraints that the pod may use admits it.",
		Explanation: `OpenShift tries the constraints that the pod's service account, or its creator, may use, by priority and then from the
narrowest. The first that admits the pod fills in its user, groups and SELinux level from the namespace's ranges. A chart that pins one of
these IDs is refused. The workload is accepted, and its controller makes no pod.`,
		Advice: "Leave the IDs unset. If the pod needs more, grant its service account the narrowest constraint that admits it.",
	})
)
