package finding

// The ways in which Argo CD and Flux fail, or do other than was meant.
var (
	InstallerSpecInvalid = Define(Entry{
		Code:    "installer-spec-invalid",
		Summary: "An Application, an ApplicationSet or a Flux resource cannot be carried out",
		Explanation: "A field has the wrong type, a needed one is missing, two contradict each other, or a template fails. " +
			"Argo CD and Flux show this only in the resource's status, and deploy nothing of it.",
		Advice: "Correct the field that the message names.",
	})
	SourcePathMissing = Define(Entry{
		Code:    "source-path-missing",
		Summary: "A path is not in its repository",
		Explanation: "The repository or chart was found, but it lacks the folder, chart or values file that is asked for, " +
			"or the path leads out of it, which Argo CD and Flux refuse.",
		Advice: "Correct the path, or add the file. An Application's values files are relative to its chart, " +
			"and $NAME/ to the root of the source with that ref.",
	})
	ManifestUnreadable = Define(Entry{
		Code:    "manifest-unreadable",
		Summary: "A file that Argo CD or Flux would deploy does not parse",
		Explanation: "One file that is not valid YAML, JSON or Jsonnet stops the whole Application or Kustomization. " +
			"Flux also stops at a YAML file that is no Kubernetes object, in a folder without a kustomization.",
		Advice: "Correct the file, or exclude it: directory.exclude in Argo CD, .sourceignore in Flux.",
	})
	NamespaceNotSpecified = Define(Entry{
		Code:    "namespace-not-specified",
		Summary: "An object needs a namespace, and neither it nor its installer names one",
		Explanation: "Unlike kubectl, a Flux Kustomization and an Application without destination.namespace have no " +
			"namespace to fall back on, so they fail to apply the object.",
		Advice: "Set metadata.namespace, or the Kustomization's targetNamespace, or the Application's destination.namespace.",
	})
	AnnotationTooLong = Define(Entry{
		Code:    "annotation-too-long",
		Summary: "An object is too large for client-side apply",
		Explanation: "Client-side `kubectl apply`, which Argo CD also uses by default, keeps a copy of the whole object in an " +
			"annotation. The API server allows 256 KiB of annotations, which large CRDs and dashboards exceed.",
		Advice: "Add ServerSideApply=true to the Application's syncPolicy.syncOptions.",
	})
	ArgoCDValuesDropped = Define(Entry{
		Code:    "argocd-values-dropped",
		Summary: "Values in an Application never reach Helm",
		Explanation: "With valuesObject set, Argo CD drops the values string and does not merge it. A null in valuesObject is " +
			"removed when the Application is applied client-side, so it unsets nothing. A key under helm that Argo CD " +
			"does not know is dropped too.",
		Advice: "Keep all values in the values string, which reaches Helm as it is written.",
	})
	FluxReferenceMissing = Define(Entry{
		Code:    "flux-reference-missing",
		Summary: "A ConfigMap or Secret that Flux reads values from does not exist",
		Explanation: "valuesFrom and postBuild.substituteFrom are read from the resource's own namespace, and Flux deploys " +
			"nothing until each is there. A ConfigMap from a generator has a hash in its name, which Kustomize puts into " +
			"a HelmRelease only if a nameReference tells it to.",
		Advice: "Add the object or the key, correct the name, or mark the reference `optional: true`.",
	})
	FluxDependencyUnmet = Define(Entry{
		Code:    "flux-dependency-unmet",
		Summary: "A Flux resource depends on one that never becomes ready",
		Explanation: "Flux waits for everything in dependsOn. A cycle is an error, and so is a dependency that does not exist. " +
			"That is a warning where the cluster does not show all of Flux's resources, or a part of the input could not be rendered.",
		Advice: "Correct dependsOn, or check the cluster's whole folder.",
	})
	FluxVariableUndefined = Define(Entry{
		Code:    "flux-variable-undefined",
		Summary: "An object uses a ${variable} that postBuild does not define",
		Explanation: "Before kustomize-controller 1.9 an undefined variable becomes empty; from 1.9 it fails the " +
			"Kustomization. It is an error where the controller is known to be strict, and else a warning.",
		Advice: "Define it or give it a default, as in ${name:=value}. Write $${name} for text that is not meant for Flux.",
	})
)
