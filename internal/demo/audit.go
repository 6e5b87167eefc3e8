package demo

var missingAudit = Story{
	Name:  "audit",
	Title: "The report that Gatekeeper's audit never wrote",
	Scenes: []Scene{
		{
			Narration: `Gatekeeper's audit pod is killed at its memory limit before each run ends, so no constraint shows a count of
				violations. That looks like a clean cluster. willrun evaluates the same templates, one object at a time:`,
			Command: "audit --snapshot prod.yaml",
			Exit:    1,
		},
		{
			Narration: "And what would Pod Security's baseline level refuse in the shop's namespace?",
			Command:   "audit --snapshot prod.yaml -n shop --pod-security baseline",
			Exit:      1,
		},
		{
			Narration: "For Gatekeeper to write its own reports again, its audit needs more memory and smaller chunks:",
			Command:   "fix deployment/gatekeeper-audit -n gatekeeper-system --snapshot gatekeeper.yaml",
		},
	},
}
