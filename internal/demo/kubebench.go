package demo

var kubeBench = Story{
	Name:  "kube-bench",
	Title: "A benchmark Job that never starts",
	Scenes: []Scene{
		{
			Narration: "A test starts kube-bench on the control plane, and times out. kubectl and its dry run both accept the Job.",
			Command:   "check job.yaml --snapshot lab.yaml",
			Exit:      1,
		},
		{
			Narration: "The fix tolerates that one taint, and not the edge node's. willrun makes it in memory and checks again:",
			Command:   "fix job.yaml --snapshot lab.yaml",
		},
	},
}

var everyNode = Story{
	Name:   "cis",
	Title:  "A benchmark result from every node",
	folder: kubeBench.Name,
	Scenes: []Scene{
		{
			Narration: `kube-bench's Job examines one node of six, whichever the scheduler picks. A result for every node takes a Job for
				each, with its own tolerations and targets. willrun writes them, and checks them first:`,
			Command: "cis plan --snapshot lab.yaml > jobs.yaml",
		},
		{
			Narration: `After kubectl apply, willrun reads the Jobs' logs. Here they are short made-up files. The control that fails is on
				the edge node, which kube-bench's own Jobs cannot reach:`,
			Command: "cis report results --snapshot lab.yaml",
			Exit:    1,
		},
	},
}
