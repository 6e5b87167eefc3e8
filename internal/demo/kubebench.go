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
			Narration: "With a toleration for that one taint, and none for the edge node's:",
			Command:   "check job-tolerating.yaml --snapshot lab.yaml",
		},
	},
}
