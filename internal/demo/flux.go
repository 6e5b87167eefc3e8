package demo

const fluxArguments = " extension.yaml --snapshot aks.yaml --policy-library policies --offline --assume assignment.json"

var fluxOnAKS = Story{
	Name:  "flux-on-aks",
	Title: "An extension that Azure Policy refuses a quarter of an hour later",
	Scenes: []Scene{
		{
			Narration: `One deployment makes an AKS cluster, assigns a policy against host paths, and installs the Flux extension. The
				extension's Deployments are accepted, but their pods are not, and two hours later the deployment times out. willrun
				turns the assignment into the constraint that the add-on will install, and admits the pods that the Deployments will
				make. (The manifests and the policy here are small stand-ins.)`,
			Command: "check" + fluxArguments,
			Exit:    1,
		},
		{
			Narration: `The add-on undoes any edit to its constraints, so the change belongs in Azure. The fix is an ARM template that
				splits the rule in a custom initiative: two paths in flux-system, and still none anywhere else.`,
			Command: "fix" + fluxArguments,
		},
	},
}
