package finding

// The codes of resources that refer to others, and of the controllers that must act on them.
var (
	ReferenceMissing = Define(Entry{
		Code:    "reference-missing",
		Summary: "An object names another that does not exist.",
		Explanation: "The API server does not follow references, so it accepts a Certificate whose issuer does not exist. " +
			"The add-on then waits, and says so only in the object's status or in its own log.",
		Advice: "Correct the name, the kind or the namespace, or create the object.",
	})
	ReferenceUnusable = Define(Entry{
		Code:    "reference-unusable",
		Summary: "An object names another that it cannot use.",
		Explanation: "The other object exists, but it does not serve this namespace, or it lacks a setting that is needed. " +
			"For example, a ClusterSecretStore can have conditions that leave a namespace out.",
		Advice: "Change the object that is named, or name another.",
	})
	SelectorMatchesNothing = Define(Entry{
		Code:    "selector-matches-nothing",
		Summary: "The label selector of a custom resource matches no object.",
		Explanation: "A ServiceMonitor that selects no Service, or a dashboard that selects no Grafana, is accepted and does nothing. " +
			"Most selectors look only in their own namespace.",
		Advice: "Correct the selector or the labels, or let the selector look in the other namespace.",
	})
	SelectedPortMissing = Define(Entry{
		Code:    "selected-port-missing",
		Summary: "A monitor names a port that nothing it selects has.",
		Explanation: "A ServiceMonitor goes by the name of the Service's port, and a PodMonitor by the name of the container's. " +
			"With another name, or with a number, Prometheus drops the target without a word.",
		Advice: "Name one of the ports that the message lists.",
	})
	NotSelected = Define(Entry{
		Code:    "not-selected",
		Summary: "A resource works only if another selects it, and none does.",
		Explanation: "A Prometheus takes only the monitors and rules that its selectors match. By default, kube-prometheus-stack " +
			"takes only those with the label `release` of its own release.",
		Advice: "Give the resource the label that is selected, or widen the selector.",
	})
	ControllerMissing = Define(Entry{
		Code:    "controller-missing",
		Summary: "No controller acts on a custom resource.",
		Explanation: "A CRD only lets the API server store the resource. Its controller is not installed, has no replicas, " +
			"or does not watch this namespace. CRDs often stay behind when an operator is removed.",
		Advice: "Install the controller, or let it watch this namespace.",
	})
	ControllerDuplicated = Define(Entry{
		Code:    "controller-duplicated",
		Summary: "Two instances of a controller act on the same objects.",
		Explanation: "Each undoes or repeats what the other does. It often happens when a chart brings its own copy of an operator " +
			"that the cluster has already.",
		Advice: "Keep one of them, or give each its own namespaces or class.",
	})
	AddonRightMissing = Define(Entry{
		Code:    "addon-right-missing",
		Summary: "An add-on lacks a right that it needs.",
		Explanation: "Its pods run, and the API server refuses their requests. For example, Prometheus must list Services, pods and " +
			"endpoints in each namespace that it scrapes.",
		Advice: "Bind the service account to a role with these rights.",
	})
)
