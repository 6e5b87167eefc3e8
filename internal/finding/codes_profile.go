package finding

// The codes of profiles: what operators and platforms do that no manifest shows.
var (
	SettingUnreadable = Define(Entry{
		Code:    "setting-unreadable",
		Summary: "An operator cannot decode one of its settings, so it makes no pod.",
		Explanation: `Charts pass many settings to their operator as JSON in a ConfigMap, where nothing checks them. A list that was given
with --set, or as an Argo CD parameter, arrives as a string. The operator's own pod may stay Ready while it logs the same error for ever.`,
		Advice: "Give the value the type that the operator needs.",
	})
	RestartNeeded = Define(Entry{
		Code:    "restart-needed",
		Summary: "A changed ConfigMap takes effect only after a restart.",
		Explanation: `The operator reads this ConfigMap once, when it starts. The change leaves its pod template as it is, so nothing
restarts it, and it goes on with the old settings. The pods that willrun predicts are those of the new ones.`,
		Advice: "Restart the operator after the change.",
	})
	AddonMisconfigured = Define(Entry{
		Code:    "addon-misconfigured",
		Summary: "An add-on's settings do not do what they seem to.",
		Explanation: `The finding comes from the add-on's profile, and its field "rule" names the rule. "willrun profiles NAME" shows it,
with its source.`,
		Advice: "Change the setting that the finding names.",
	})
	AddonCoverage = Define(Entry{
		Code:    "addon-coverage",
		Summary: "An add-on examines only some of the nodes.",
		Explanation: "A scanner reports on the node that its pod runs on, and says nothing about the other nodes. So a clean " +
			"result does not mean that the cluster is clean.",
		Advice: "Run it on each node that matters.",
	})
	MemoryCeiling = Define(Entry{
		Code:    "memory-ceiling",
		Summary: "An add-on's memory limit may be, or is, too low for its work.",
		Explanation: `A container is killed at its limit, whatever its request. Helm merges maps, so values that set only the request keep
the chart's limit. Gatekeeper's audit then dies in each run, is Ready again at once, and never writes a result. Its peak follows the largest
page that it lists, of any kind; --measure-pages estimates that.`,
		Advice: "Raise the limit, or lower what the add-on reads at once.",
	})
	OutcomeMissing = Define(Entry{
		Code:    "outcome-missing",
		Summary: "An add-on has not done its work.",
		Explanation: `A Ready pod proves little: trivy-operator can be Ready and scan no node, and Gatekeeper's audit can be Ready between
two kills. A profile names what shows the work, such as a report for every node. This is an error where its cause is known, and else a
warning.`,
		Advice: "Mend the cause. `willrun wait --for=outcome` waits for the rest.",
	})
	PlatformRule = Define(Entry{
		Code:    "platform-rule",
		Summary: "A rule of the platform stands in the way.",
		Explanation: `Managed and special distributions have rules that are in no API object. willrun recognises the platform by its nodes
and applies its defaults; "willrun profiles NAME" shows them, with their sources. If your cluster differs, name its platforms with
--platform, or none with --platform none.`,
		Advice: "Change the workload as the rule demands.",
	})
)
