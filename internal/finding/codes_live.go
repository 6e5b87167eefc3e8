package finding

// The codes of what only a real cluster can tell: its API server's dry runs, its release, and Helm's records in it.
var (
	WebhookDenied = Define(Entry{
		Code:    "webhook-denied",
		Summary: "An admission webhook objects to the request.",
		Explanation: `willrun sent the object to the API server as a dry run, which stores nothing, and a webhook such as Kyverno's
answered. The message is the webhook's own. It is a warning if the webhook only warns, or if the real request may get another answer:
because it comes from a controller that willrun could not impersonate, or after the input has changed the cluster.`,
		Advice: "Change the object as the message says, or ask the policy's owner for an exception.",
	})
	DryRunRefused = Define(Entry{
		Code:    "dry-run-refused",
		Summary: "The API server refuses the object because of its own configuration.",
		Explanation: `willrun sent the object to the API server as a dry run, which stores nothing. What refuses it is part of the server's
own configuration or of its platform: a Pod Security level for the whole cluster, a provider's own admission plugin, a PodSecurityPolicy, or
an admission plugin that is off by default.`,
		Advice: "Change the object as the message says, or ask the cluster's owner for an exemption.",
	})
	FieldTooNew = Define(Entry{
		Code:    "field-too-new",
		Summary: "The cluster's release does not have this field yet, or has it switched off.",
		Explanation: `An API server that is older than a field refuses the object under strict decoding, which kubectl and Helm ask for. One
that has the field behind a feature gate that is off drops it without a word, and the pod runs without it: a sidecar
becomes an init container that never ends. No object shows which gates are on, so that case is a warning.`,
		Advice: "Leave the field out on this cluster, or upgrade the cluster.",
	})
	ReleaseManifestUnserved = Define(Entry{
		Code:    "release-manifest-unserved",
		Summary: "The installed Helm release holds a kind that the cluster no longer serves.",
		Explanation: `Before an upgrade Helm resolves every object of the manifest that it stored last time. After a cluster upgrade has
removed one of those versions it fails with "current release manifest contains removed kubernetes api(s)", even if the new
chart is right.`,
		Advice: "Rewrite the stored manifest with the mapkubeapis plugin (`helm mapkubeapis RELEASE`), or put the missing CRD back.",
	})
	ReleaseStuck = Define(Entry{
		Code:    "release-stuck",
		Summary: "Helm will not upgrade the release in its present state.",
		Explanation: `A Helm run that is under way, or that was killed, leaves the release pending, and the next one fails with "another
operation is in progress". A release that is being uninstalled "has no deployed releases".`,
		Advice: "If no Helm run is under way, `helm rollback` to the last good revision, or uninstall a release that never had one.",
	})
)
