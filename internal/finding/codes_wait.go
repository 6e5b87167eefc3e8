package finding

// The codes of `willrun wait`.
var (
	TimedOut = Define(Entry{
		Code:        "timed-out",
		Summary:     "`willrun wait` ran out of time.",
		Explanation: `The workload was not ready or complete at --timeout, or did not exist, and no other error explains that.`,
		Advice:      "Raise --timeout if it is only slow.",
	})
	CommandFailed = Define(Entry{
		Code:    "command-failed",
		Summary: "The command that `willrun wait` ran has failed.",
		Explanation: `It ended with another exit code than 0. The report shows the workloads that were made meanwhile as they were last
seen, even if the command has removed them since.`,
		Advice: "See the command's own output, and the findings above if there are any.",
	})
)
