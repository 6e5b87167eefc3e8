package finding

// The codes that come from the configuration.
var (
	RequiredNodesUnselected = Define(Entry{
		Code:    "required-nodes-unselected",
		Summary: "A DaemonSet that must reach every node does not select some.",
		Explanation: `The configuration lists it under everyNode, and its node selector or affinity leaves nodes out. Kubernetes does not
count those nodes at all, so the DaemonSet looks healthy. Nodes that it selects and that taints keep it off are nodes-missed, which is then
an error too.`,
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
		Explanation: `The fault was mended, the object was renamed, or the entry is misspelt. An ignore that stays would hide the same fault
if it came back. It is reported only by a check of all inputs on all the clusters that the entry is for, and is no warning unless everything
was rendered.`,
		Advice: "Remove the entry, or correct it.",
	})
)
