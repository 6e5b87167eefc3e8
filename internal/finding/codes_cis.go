package finding

// The codes of `willrun cis report`.
var (
	ControlFailed = Define(Entry{
		Code:    "cis-control-failed",
		Summary: "A control of the CIS benchmark fails on some nodes.",
		Explanation: `kube-bench or trivy-operator has found it; willrun only gathers their results. kube-bench also fails a scored control
			whose audit command ends in an error, and the report says where that is the case.`,
		Advice: "Follow the benchmark's remediation, and scan again.",
	})
	NodeUnscanned = Define(Entry{
		Code:    "cis-node-unscanned",
		Summary: "A node has no benchmark result.",
		Explanation: `No Job, saved file or trivy-operator report gives a whole result for it, and the finding says why. It is a warning
where the node has a result, and another attempt has gone wrong.`,
		Advice: "Remove the cause, and run `willrun cis plan | kubectl apply -f -`. Leave out nodes that cannot be scanned with " +
			"--selector.",
	})
)
