package finding

// The codes about nodes that do not exist yet.
var (
	NeedsNewNode = Define(Entry{
		Code:    "needs-new-node",
		Summary: "No existing node takes the pod, but a pool can add one.",
		Explanation: `The pod stays Pending until Karpenter or an autoscaler has started a node, which takes minutes. willrun goes by the
pool's labels, requirements, taints and limits. It does not ask the cloud which machines it has free, or whether the account may start
them.`,
		Advice: "Allow for the node's start in the installer's time-out. If no node comes, read the autoscaler's events and log.",
	})
	PoolCannotGrow = Define(Entry{
		Code:    "pool-cannot-grow",
		Summary: "The pool that could take the pod adds no more nodes.",
		Explanation: `A pool stops at its limits, which count the capacity of its nodes and not their pods' requests. Karpenter also passes
over a NodePool that is not ready, is being deleted, or has a fixed number of replicas.`,
		Advice: "Raise the pool's limit or repair the pool, or ask for less.",
	})
)
