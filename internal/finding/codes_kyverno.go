package finding

// The codes of Kyverno's verdicts.
var (
	KyvernoDenies = Define(Entry{
		Code:    "kyverno-denies",
		Summary: "A Kyverno policy denies the object, or the pods that it makes.",
		Explanation: "Kyverno applies a rule about Pods to their controllers too, so the Deployment or Job itself is usually refused. " +
			"Where a policy selects by name or label, or switches that off, the workload is accepted and each of its pods is refused " +
			"afterwards. The finding is a warning where an exception or a setting that is not known may spare the object.",
		Advice: "Change the object so that it meets the rule, or ask the policy's owner for a PolicyException. `willrun fix` writes one " +
			"for that rule and that workload alone.",
	})
	KyvernoWarns = Define(Entry{
		Code:    "kyverno-warns",
		Summary: "The object violates a Kyverno policy that lets it through.",
		Explanation: "With the action Audit or Warn the request is accepted and the violation is reported. An enforced rule also lets " +
			"an update through if the old object violates it too, but it denies the new pods that follow.",
		Advice: "Meet the rule now, or agree on an exception before it is enforced.",
	})
)
