package demo

var auditMemory = Story{
	Name:  "audit-memory",
	Title: "An audit that dies in every run, and is Ready again",
	Scenes: []Scene{
		{
			Narration: `No constraint shows a count of violations, and Gatekeeper's audit pod is Running and Ready. It restarts now and
				then. willrun joins the two symptoms:`,
			Command: "why -n gatekeeper-system --snapshot prod.yaml",
			Exit:    1,
		},
		{
			Narration: `The values had set the audit's request, in the belief that this was its memory. A check before the install says so.
				(The chart here is a small stand-in.)`,
			Command: "check chart -f values.yaml -n staging --create-namespace --snapshot prod.yaml",
		},
		{
			Narration: "For Gatekeeper to write its reports again, its audit needs more memory and smaller chunks:",
			Command:   "fix -n gatekeeper-system --snapshot prod.yaml",
		},
	},
}
