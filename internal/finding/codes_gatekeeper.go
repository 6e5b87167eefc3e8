package finding

// The codes of Gatekeeper's verdicts.
var (
	GatekeeperDenies = Define(Entry{
		Code:    "gatekeeper-denies",
		Summary: "A Gatekeeper constraint denies the object, or the pods that it makes.",
		Explanation: "Most constraints match Pods. Without an ExpansionTemplate the Deployment or Job is accepted, and each pod " +
			"that its controller creates is refused afterwards. That shows only in the events of the ReplicaSet or Job, " +
			"and a server-side dry run passes.",
		Advice: "Change the workload so that it meets the constraint, or ask the policy's owner for the narrowest exception: " +
			"a parameter of the constraint before an excluded namespace.",
	})
	GatekeeperWarns = Define(Entry{
		Code:    "gatekeeper-warns",
		Summary: "The object violates a Gatekeeper constraint that only warns or audits.",
		Explanation: `With the action warn or dryrun, or Azure Policy's effect Audit, the request is accepted and the violation is recorded.
Such a constraint is often on its way to deny. Running pods survive that change, and their replacements are refused.`,
		Advice: "Meet the constraint now, or agree on an exception before it starts to deny.",
	})
	GatekeeperFailed = Define(Entry{
		Code:    "gatekeeper-failed",
		Summary: "One of Gatekeeper's mutators or ExpansionTemplates fails on the object.",
		Explanation: "Gatekeeper answers with an error when a mutator's location does not fit the object, when mutators keep undoing " +
			"each other, or when an ExpansionTemplate's source field is missing. The webhook did answer, so the request is refused " +
			"even with failurePolicy Ignore.",
		Advice: "Correct the mutator or ExpansionTemplate, or narrow it so that it does not apply to this object.",
	})
	GatekeeperPolicyInvalid = Define(Entry{
		Code:    "gatekeeper-policy-invalid",
		Summary: "Gatekeeper refuses, or cannot load, a template, constraint or mutator of the input.",
		Explanation: "Gatekeeper's webhook checks its own kinds: a template's name and schema, a constraint's selectors, parameters " +
			"and action, a mutator's location. A template whose Rego does not compile passes the webhook, but is never loaded, " +
			"and only its status says so.",
		Advice: "Correct the policy as the message says.",
	})
)
