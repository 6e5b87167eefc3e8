package finding

// The codes of gaps in what the inputs install.
var (
	SourceUnavailable = defineGap(Entry{
		Code:    "source-unavailable",
		Summary: "A chart, a repository, a revision or a file could not be fetched.",
		Explanation: `The server did not answer or refused the login, or --offline was given and the cache does not have it. ` +
			`willrun cannot know what this source would install.`,
		Advice: "Log in to the server, or give a local copy with --source URL=FOLDER.",
	})
	NotRendered = defineGap(Entry{
		Code:    "not-rendered",
		Summary: "willrun cannot work out what a part of the input installs.",
		Explanation: `That part needs a plugin, a tool or a setting that willrun does not run, or the input defines it in two ways. ` +
			`The rest of the input is still checked.`,
		Advice: "Render that part with its own tool, and pipe the output to `willrun check -`.",
	})
	Encrypted = defineGap(Entry{
		Code:    "encrypted",
		Summary: "A file is encrypted, and willrun decrypts nothing.",
		Explanation: `An encrypted Secret or ConfigMap still counts with its name and its keys. ` +
			`Any other encrypted object, or an encrypted values file, could change what is installed.`,
		Advice: "Decrypt a copy of the file, for example with `sops -d`, and check that copy.",
	})
	ValueUnknown = defineGap(Entry{
		Code:    "value-unknown",
		Summary: "A value that the render needs is not known here.",
		Explanation: `The value comes from a Secret, a ConfigMap, a chart's lookup or the last release, and willrun could not read it. ` +
			`Where a stand-in takes its place, the rest is still checked.`,
		Advice: "Check against the live cluster, or give the object that holds the value with --assume.",
	})
	ValuesNotChecked = defineGap(Entry{
		Code:    "values-not-checked",
		Summary: "A chart's values were not all checked.",
		Explanation: `The chart's schema could not be applied, or willrun could not test whether each value has an effect. The chart itself
was rendered.`,
		Advice: "Read the reason in the report, and compare your values with the chart's values.yaml.",
	})
	OtherCluster = defineGap(Entry{
		Code:        "other-cluster",
		Summary:     "An Application or a Flux resource deploys to a cluster that was not checked.",
		Explanation: `Its destination is not the cluster of this report, so its objects were not judged here.`,
		Advice:      "Check that cluster too, and say in .willrun.yaml which destination it is.",
	})
)

// The codes of gaps in what is known of the cluster.
var (
	ClusterUnavailable = defineGap(Entry{
		Code:    "cluster-unavailable",
		Summary: "A cluster could not be checked at all.",
		Explanation: `Its API server did not answer or refused the login, or its snapshot could not be read. The other clusters were
checked.`,
		Advice: "Mend the cause that the report names, and run the command again.",
	})
	NotRead = defineGap(Entry{
		Code:    "not-read",
		Summary: "Objects that matter could not be read from the cluster.",
		Explanation: `You may not list them, their API did not answer, or the snapshot was taken without them. ` +
			`willrun does not take them for absent.`,
		Advice: "Grant the rights of deploy/read.yaml, or take a snapshot that includes these kinds.",
	})
	Redacted = defineGap(Entry{
		Code:        "redacted",
		Summary:     "The answer depends on a value that the snapshot does not keep.",
		Explanation: `A snapshot keeps free text only where something is known to read it, and never keeps a Secret's values.`,
		Advice:      "Check against the live cluster. If the policy or the profile is new, a new snapshot may be enough.",
	})
	SchemaUnknown = defineGap(Entry{
		Code:    "schema-unknown",
		Summary: "An object was not validated, because its kind or its fields are not known.",
		Explanation: `Its CustomResourceDefinition was not read or may come from a part that was not rendered, an extension API server
serves it, or the cluster's Kubernetes release differs from willrun's in this field.`,
		Advice: "Give the CustomResourceDefinition with --assume, or check against the live cluster.",
	})
)

// The codes of gaps in admission.
var (
	WebhookNotCalled = defineGap(Entry{
		Code:    "webhook-not-called",
		Summary: "An admission webhook will see an object, and its answer is not known.",
		Explanation: `Only the API server can call a webhook. On a live cluster willrun asks for that with a dry run, ` +
			`which is not possible from a snapshot or before the namespace exists.`,
		Advice: "Check against the live cluster. If the webhook never refuses or changes your pods, list it under trustedWebhooks" +
			" in .willrun.yaml.",
	})
	PolicyNotEvaluated = defineGap(Entry{
		Code:    "policy-not-evaluated",
		Summary: "A policy applies to an object, and willrun could not evaluate it.",
		Explanation: `The policy needs a program or data that willrun does not have, such as the kyverno command, ` +
			`a Gatekeeper template, an external data provider or the user who sends the request.`,
		Advice: "Supply what the report says is missing, or check against the live cluster.",
	})
	DryRunInconclusive = defineGap(Entry{
		Code:    "dry-run-inconclusive",
		Summary: "A server-side dry run could not be made, or its answer may not hold for the install.",
		Explanation: `A dry run needs the right to create the object. It also sees the cluster as it is today, ` +
			`without the namespaces, accounts and policies that the input brings.`,
		Advice: "Grant the rights of a dry run, or create the namespace and the service account first.",
	})
	ProfileUndecided = defineGap(Entry{
		Code:        "profile-undecided",
		Summary:     "A rule of an add-on's or a platform's profile could not be decided.",
		Explanation: `The rule depends on something that no object shows, or its expression failed on these objects.`,
		Advice:      "Read the reason in the report. If the profile is your own, mend its expression.",
	})
)

// The codes of gaps about pods.
var (
	PodsUnknown = defineGap(Entry{
		Code:    "pods-unknown",
		Summary: "The pods that an object makes are not known.",
		Explanation: `Usually an operator makes the pods, and its resource does not say enough about them. You also get this gap ` +
			`for an add-on whose manifests are not public, and for pods that could not be read.`,
		Advice: "Run `willrun why` after the install, or write a profile for the operator.",
	})
	SchedulingUnknown = defineGap(Entry{
		Code:        "scheduling-unknown",
		Summary:     "willrun cannot tell whether a pod finds a node.",
		Explanation: `The pod names another scheduler, has scheduling gates or claims devices, or no Node is known.`,
		Advice:      "Run `willrun wait` with the install. If no Node is known, use a snapshot that has the nodes.",
	})
	NewNodeUnknown = defineGap(Entry{
		Code:    "new-node-unknown",
		Summary: "A pod needs a new node, and it is not certain that one will come.",
		Explanation: `An autoscaler may add a node, but nothing in the cluster shows that such a node would take this pod. willrun asks no
cloud.`,
		Advice: "Describe the pool under nodePools in .willrun.yaml, with the size of its nodes.",
	})
	ImageUnknown = defineGap(Entry{
		Code:        "image-unknown",
		Summary:     "A registry could not be asked about an image.",
		Explanation: `The registry did not answer, or it needs a login that the pod may have and willrun does not.`,
		Advice:      "Run `docker login` for that registry, or leave out --images.",
	})
	ResultUnknown = defineGap(Entry{
		Code:        "result-unknown",
		Summary:     "What a pod has done could not be read.",
		Explanation: `Its log, or the objects in which it reports its work, could not be read or matched to a node.`,
		Advice:      "Grant the right to read them, and run the command against the live cluster.",
	})
)
