package finding

// The codes of how an installer applies and deletes.
var (
	FieldConflict = Define(Entry{
		Code:    "field-conflict",
		Summary: "Server-side apply would change a field that another manager owns.",
		Explanation: `The API server records which program set each field. It refuses a server-side apply that gives another program's
field a different value, unless the apply is forced. Helm 4 and kubectl apply --server-side do not force by default. The other manager is
often kubectl scale, kubectl edit, an autoscaler, or a controller that fills in a certificate.`,
		Advice: "Leave the field out, give it the cluster's value, or apply with --force-conflicts.",
	})
	ServerSideRefused = Define(Entry{
		Code:    "server-side-refused",
		Summary: "Server-side apply refuses a list with a repeated or missing key.",
		Explanation: `Server-side apply merges lists by a key: variables by name, and ports by number and protocol. It refuses a list in
which two items have the same key. Helm 4, Flux and kubectl apply --server-side apply in this way. Client-side apply accepts such a list.`,
		Advice: "Keep one item for each key. A chart often repeats a variable that your values also set.",
	})
	PatchRefused = Define(Entry{
		Code:    "patch-refused",
		Summary: "Client-side apply cannot make a patch for the object.",
		Explanation: `Helm 3, Argo CD and kubectl apply compare the new manifest with the last one and with the cluster's object. That
fails for some lists in which two items have the same key, though the first install accepted them.`,
		Advice: "Keep one item for each key. If the cluster's object has the repeated item, remove it there first, with kubectl edit.",
	})
	ForceRefused = Define(Entry{
		Code:    "force-refused",
		Summary: "Helm refuses the flag for the way in which it applies the release.",
		Explanation: `Helm 4 upgrades a release in the way in which it was last applied. --force-conflicts is only for server-side apply,
and --force-replace is only for client-side apply.`,
		Advice: "Leave the flag out, or choose the way with --server-side=true or --server-side=false.",
	})
	DeletedInUse = Define(Entry{
		Code:    "deleted-in-use",
		Summary: "The install deletes an object that a workload still needs.",
		Explanation: `An upgrade or a prune deletes each object that has left the source. The installer does not ask who uses it, and
reports success. Pods that run go on for now, but the next pod is refused or does not start. The tokens of a deleted service account stop
working.`,
		Advice: "Keep the object in the source, mark it to be kept, or change the workload so that it does not need it.",
	})
	OwnersUnknown = defineGap(Entry{
		Code:    "owners-unknown",
		Summary: "It is not known which program has set the fields of an object.",
		Explanation: "An update removes the fields that the installer no longer sets, and keeps the fields of other programs. An " +
			"older snapshot does not say who set which field, and nor does a dump without managedFields. willrun then assumes that the " +
			"installer owns the object. It gives this gap where that assumption could change the result, as when a server-side apply " +
			"changes a field that another program may own.",
		Advice: "Take a new snapshot, or check against the live cluster.",
	})
	ValuesMisread = Define(Entry{
		Code:    "values-misread",
		Summary: "Helm refuses a values file as it is saved, or reads other values from it.",
		Explanation: `willrun reads a values file as it is meant, also in UTF-16 or with a tool's messages at its top, and checks those
values. Helm does not. Helm 3 also reads only the first document of a file.`,
		Advice: "Save the file as UTF-8 YAML, in one document and without a tool's messages.",
	})
)
