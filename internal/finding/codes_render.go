package finding

// The ways in which Helm refuses a chart before it sends anything.
var (
	ChartTemplateFailed = Define(Entry{
		Code:    "chart-template-failed",
		Summary: "A chart's template stops with these values, or gives something that is no manifest",
		Explanation: "Helm runs every template before it sends an object. A call of `required` or `fail`, a value of a shape " +
			"that the template does not expect, or output that is not valid YAML stops the install. Nothing that the chart " +
			"holds could be checked.",
		Advice: "Set the value that the message asks for, or read the template at the line given to see what it expects.",
	})
	ChartValuesInvalid = Define(Entry{
		Code:    "chart-values-invalid",
		Summary: "The values do not meet the chart's values.schema.json",
		Explanation: "Helm checks the merged values against the schema of the chart and of each enabled subchart, and " +
			"installs nothing if one of them fails.",
		Advice: "Correct the value; the chart's values.schema.json says what it may be.",
	})
	ChartKubeVersion = Define(Entry{
		Code:    "chart-kube-version",
		Summary: "The chart does not support the cluster's Kubernetes version",
		Explanation: "Chart.yaml's kubeVersion is a range, and Helm refuses a cluster outside it. The chart's objects are " +
			"still checked, to show what else stands in the way.",
		Advice: "Choose a version of the chart that supports this cluster, or upgrade the cluster.",
	})
	ChartDependencyMissing = Define(Entry{
		Code:    "chart-dependency-missing",
		Summary: "A dependency in Chart.yaml is not in the chart's charts folder",
		Explanation: "Helm wants every listed dependency in charts/, even one that a condition turns off. " +
			"Argo CD and Flux fetch missing dependencies themselves; `helm install` does not.",
		Advice: "Run `helm dependency build` in the chart's folder, or pass --dependency-update.",
	})
	ChartNotInstallable = Define(Entry{
		Code:        "chart-not-installable",
		Summary:     "The chart is a library",
		Explanation: "A chart of type library only lends templates to other charts, and Helm refuses to install it.",
		Advice:      "Check a chart that depends on this library.",
	})
	ReleaseNameInvalid = Define(Entry{
		Code:    "release-name-invalid",
		Summary: "Helm does not accept the release's name",
		Explanation: "A release's name has at most 53 characters, all lower-case letters, digits, dashes and dots, and " +
			"starts and ends with a letter or digit. Argo CD names the release after the Application unless told otherwise.",
		Advice: "Choose another name: --release, or releaseName in an Application or a HelmRelease.",
	})
	KustomizeBuildFailed = Define(Entry{
		Code:    "kustomize-build-failed",
		Summary: "A kustomization does not build",
		Explanation: "Kustomize stops at a missing file, a patch that matches no object, an object that is included twice, " +
			"or a file outside what it may read. Nothing of the kustomization is applied, and nothing of it could be checked.",
		Advice: "Correct what the message names; `kubectl kustomize` on the folder shows the same error.",
	})
)
