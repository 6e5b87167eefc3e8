package finding

// ClusterDomainDiffers is about a name in a container's arguments or variables.
var ClusterDomainDiffers = define(Entry{
	Code:    "cluster-domain-differs",
	Summary: "A container names a Service under cluster.local, and the cluster has another domain.",
	Explanation: `Many manifests spell out NAME.NAMESPACE.svc.cluster.local. The pod runs, and each lookup of that name fails. willrun takes the
domain from the Corefile in ConfigMap kube-system/coredns, and says nothing where there is none.`,
	Advice: "Set the chart's value for the cluster's domain, or end the name at .svc.",
})
