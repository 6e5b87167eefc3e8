package finding

// The codes that come from the configuration.
var (
	RequiredNodesUnselected = Define(Entry{
		Code:    "required-nodes-unselected",
		Summary: "A DaemonSet that must reach every node does not select some.",
		Explanation: "Your configuration lists the DaemonSet under everyNode, but its node selector or affinity leaves nodes out. " +
			"Kubernetes does not count those nodes, so the DaemonSet looks healthy. If a taint keeps it off a node, you get the error " +
			"nodes-missed instead.",
		Advice: "Widen its node selector, or say with `nodes` in the everyNode entry which nodes it is for.",
	})
	IgnoreExpired = Define(Entry{
		Code:        "ignore-expired",
		Summary:     "An ignore of the configuration is past its date.",
		Explanation: `It holds to the end of the day of its expires, in UTC. What it ignored counts again.`,
		Advice:      "Mend what it ignored and remove it, or give it a later date.",
	})
	SettingUnused = Define(Entry{
		Code:    "setting-unused",
		Summary: "An ignore or an everyNode entry of the configuration matches nothing.",
		Explanation: "The fault was mended, the object was renamed, or the entry is misspelt. An old ignore would hide the same " +
			"fault if it came back. willrun reports this only when it checks all inputs on all the entry's clusters. It is only " +
			"information if some input could not be rendered.",
		Advice: "Remove the entry, or correct it.",
	})
)
