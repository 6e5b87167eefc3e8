package demo

var kubeBench = Story{
	Name:  "kube-bench",
	Title: "A benchmark Job that never starts",
	Scenes: []Scene{
		{
			Narration: `A test suite starts kube-bench on the control plane and waits for its log. The Job tolerates the usual control-plane
				taints, but this cluster has a taint of its own. kubectl accepts the Job, and so does a server-side dry run. Twenty minutes
				later the suite ends in a traceback. willrun needs only the manifest and a snapshot:`,
			Command: "check job.yaml --snapshot lab.yaml",
			Exit:    1,
		},
		{
			Narration: "The fix tolerates that one taint, and not the edge node's. willrun makes it in memory and checks again:",
			Command:   "fix job.yaml --snapshot lab.yaml",
		},
		{
			Narration: `That Job still examines one node of six, whichever the scheduler picks. A result for every node takes a Job for
				each, with its own tolerations and targets. willrun writes them, and checks them first:`,
			Command: "cis plan --snapshot lab.yaml > jobs.yaml",
		},
		{
			Narration: `After kubectl apply, willrun reads the Jobs' logs. Here they are short made-up files. The control that fails is on
				the edge node, which none of the suite's Jobs could reach:`,
			Command: "cis report results --snapshot lab.yaml",
			Exit:    1,
		},
	},
}
