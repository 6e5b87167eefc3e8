package finding

// The codes of the stages apply and create: what the API server refuses.
var (
	KindNotServed = Define(Entry{
		Code:    "kind-not-served",
		Summary: "The cluster does not serve this kind in this version.",
		Explanation: `The API server has no endpoint for the object: the version was removed, has not arrived, is switched off, or belongs
to a CRD that is not installed. kubectl and Helm say "no matches for kind". Helm resolves every kind before it sends
anything, so a CRD under templates/ does not serve objects of the same release; one under crds/ does.`,
		Advice: "Use a version that the cluster serves, or leave the object out.",
	})
	UnknownField = Define(Entry{
		Code:    "unknown-field",
		Summary: "The object has a field that its kind does not have.",
		Explanation: `kubectl and server-side apply refuse the whole object. Helm's client-side apply drops the field, and so does Flux
for a built-in kind; that is a warning. The usual causes are a misspelling, a block
indented under the wrong parent, and a CRD in the cluster that is older than the object.`,
		Advice: "Correct the field's spelling or indentation. For a custom resource, check that the cluster's CRD is new enough.",
	})
	WrongType = Define(Entry{
		Code:    "wrong-type",
		Summary: "A value is not of its field's type.",
		Explanation: `The API server cannot decode the object. YAML reads true, yes, on and 1.10 as booleans and numbers unless they are
quoted, and so does Helm's --set, while labels, annotations, selectors and environment values must be strings.`,
		Advice: "Give the field a value of its type.",
	})
	InvalidField = Define(Entry{
		Code:    "invalid-field",
		Summary: "A field breaks a rule of its kind.",
		Explanation: `The object fails Kubernetes' validation, or its CRD's schema or CEL rules. A pod can be invalid though its
Deployment is valid, because admission changes it first: a LimitRange's default limit may be below the pod's request.`,
		Advice: "Change the field as the message says.",
	})
	ImmutableField = Define(Entry{
		Code:    "immutable-field",
		Summary: "The object exists already, and the field cannot be changed.",
		Explanation: `Some fields are fixed when an object is created: a workload's selector, a Job's pod template, most of a StatefulSet
and of a claim, a Service's cluster IP. A first install works, and the upgrade fails.`,
		Advice: "Keep the old value, or delete the object first (with --cascade=orphan its pods stay).",
	})
	StoredVersionDropped = Define(Entry{
		Code:    "stored-version-dropped",
		Summary: "A CRD drops a version in which objects are stored.",
		Explanation: `The API server refuses a CRD that lacks a version listed in its status.storedVersions, since it could no longer read
those objects.`,
		Advice: "Migrate the stored objects to the new version, remove the old one from the CRD's status.storedVersions, then " +
			"upgrade.",
	})
	NamespaceMissing = Define(Entry{
		Code:    "namespace-missing",
		Summary: "The object's namespace does not exist.",
		Explanation: `Neither the cluster nor the input has the namespace. willrun goes on as if it were there and empty, to find the other
blockers.`,
		Advice: "Create the namespace, or add it to the input.",
	})
	NamespaceTerminating = Define(Entry{
		Code:    "namespace-terminating",
		Summary: "The object's namespace is being deleted.",
		Explanation: `A namespace in the phase Terminating takes no new object. It stays in that phase while any object in it has a
finalizer.`,
		Advice: "Wait until the namespace is gone (its status names what holds it), then create it again.",
	})
	ServiceAddressTaken = Define(Entry{
		Code:        "service-address-taken",
		Summary:     "Another Service has this node port or cluster IP.",
		Explanation: `A node port and a cluster IP each belong to one Service in the whole cluster, whatever the namespace and protocol.`,
		Advice:      "Choose another, or leave the field out so that a free one is picked.",
	})
	NodePortOutOfRange = Define(Entry{
		Code:    "node-port-out-of-range",
		Summary: "The node port is outside the default range.",
		Explanation: `The API server refuses a node port outside its --service-node-port-range. No object shows that setting, so this is a
warning and the verdict is unknown, unless the configuration states the range or another Service shows that it was widened.`,
		Advice: "Use a port from 30000 to 32767, unless the API server's range was widened.",
	})
	ObjectTooLarge = Define(Entry{
		Code:    "object-too-large",
		Summary: "The object is larger than the API server or etcd takes.",
		Explanation: `The API server reads a request of at most 3 MiB, and etcd stores at most 1.5 MiB unless its --max-request-bytes was
raised. A server-side dry run does not reach etcd, so it passes an object that the install then fails on.`,
		Advice: "Split the object, or keep the data outside the cluster. In a CRD, leave out the descriptions.",
	})
	OwnedByAnother = Define(Entry{
		Code:    "owned-by-another",
		Summary: "The object exists already and is not this release's.",
		Explanation: `Helm stops with "invalid ownership metadata" unless the existing object has the label
app.kubernetes.io/managed-by=Helm and the annotations meta.helm.sh/release-name and release-namespace of this release. Helm 3, and Helm 4
without server-side apply, also stop at a hook that is still there and has no before-hook-creation policy.`,
		Advice: "Switch the object off in the values or give it another name. Take it over only if its owner no longer needs it.",
	})
	CRDNotUpgraded = Define(Entry{
		Code:    "crd-not-upgraded",
		Summary: "The cluster's CRD differs from the chart's, and Helm will leave it.",
		Explanation: `Helm installs what is under crds/ only on a first install, and only if the cluster lacks it. Objects are validated
against the cluster's copy, and the operator may expect fields that it does not have. (Helm 4 applies them server-side on a first install,
which may conflict with whoever installed the cluster's copy.)`,
		Advice: "Apply the chart's CRDs first: helm show crds CHART | kubectl apply --server-side -f -",
	})
	ServiceAccountMissing = Define(Entry{
		Code:    "service-account-missing",
		Summary: "The pods' service account does not exist.",
		Explanation: `The workload is accepted and each of its pods is refused. A hook that runs before the install cannot use an account
that the install creates.`,
		Advice: "Create the service account in the pods' namespace, or name one that exists.",
	})
	PriorityClassMissing = Define(Entry{
		Code:    "priority-class-missing",
		Summary: "The pods' priority class does not exist.",
		Explanation: `The workload is accepted and each of its pods is refused. Only system-cluster-critical and system-node-critical exist
in every cluster.`,
		Advice: "Create the PriorityClass, or remove priorityClassName.",
	})
	RuntimeClassMissing = Define(Entry{
		Code:        "runtime-class-missing",
		Summary:     "The pods' runtime class does not exist.",
		Explanation: `The workload is accepted and each of its pods is refused.`,
		Advice:      "Create the RuntimeClass, or remove runtimeClassName.",
	})
	LimitRangeViolated = Define(Entry{
		Code:    "limit-range-violated",
		Summary: "Requests or limits are outside the namespace's LimitRange.",
		Explanation: `A LimitRange bounds each container, pod and claim of its namespace. It is applied to pods, so their workload is
accepted and has none.`,
		Advice: "Bring the requests and limits within the LimitRange.",
	})
	PodSecurityViolated = Define(Entry{
		Code:    "pod-security-violated",
		Summary: "The pods break their namespace's Pod Security level.",
		Explanation: `The namespace's label pod-security.kubernetes.io/enforce is applied to pods. Their workload is accepted with a
warning and never gets one. The warn and audit labels block nothing, and give a warning here.`,
		Advice: "Change the fields, or lower the namespace's level if the pods need them.",
	})
	QuotaNeedsResources = Define(Entry{
		Code:    "quota-needs-resources",
		Summary: "A quota demands requests or limits that a container lacks.",
		Explanation: `Where a ResourceQuota counts CPU or memory, every container must state them, init containers and hooks too, however
much of the quota is free.`,
		Advice: "Set these requests or limits on the containers, or give the namespace a LimitRange with defaults.",
	})
	QuotaExceeded = Define(Entry{
		Code:        "quota-exceeded",
		Summary:     "The namespace's quota has no room left.",
		Explanation: `The object or pod would take the namespace past a ResourceQuota. During a rolling update the old pods still count.`,
		Advice:      "Ask for less, or raise the ResourceQuota.",
	})
	AdmissionRefused = Define(Entry{
		Code:    "admission-refused",
		Summary: "One of the API server's own admission plugins refuses the request.",
		Explanation: `The message is the plugin's: for instance a node selector that contradicts the RuntimeClass's, a second default
PriorityClass, or a larger claim whose storage class cannot expand volumes.`,
		Advice: "Change the object as the message says.",
	})
	AdmissionPolicyViolated = Define(Entry{
		Code:    "admission-policy-violated",
		Summary: "The object violates a ValidatingAdmissionPolicy.",
		Explanation: `A CEL rule in the cluster fails for the object, or for the pods that its controller would create. A binding with the
action Deny gives an error; Warn and Audit give a warning.`,
		Advice: "Change the object to meet the policy, or ask its owner to exempt it in the binding.",
	})
	MutatingPolicyFailed = Define(Entry{
		Code:        "mutating-policy-failed",
		Summary:     "A policy that changes the object fails, and so refuses it.",
		Explanation: `A MutatingAdmissionPolicy whose expression or patch fails refuses the request, unless its failurePolicy is Ignore.`,
		Advice:      "Give the object what the policy's expression expects, or have the policy corrected.",
	})
	WebhookUnreachable = Define(Entry{
		Code:    "webhook-unreachable",
		Summary: "A webhook that fails closed has no backend.",
		Explanation: `The webhook matches the request, and its Service is gone or has no ready endpoint, so the API server answers "failed
calling webhook". Webhook configurations often outlive the add-on that made them.`,
		Advice: "Bring the webhook's backend up, or delete its configuration.",
	})
)
