package demo

const trivyCheck = " --snapshot installed/nodes.yaml --source https://charts.example=charts --offline"

var trivyOperator = Story{
	Name:  "trivy-operator",
	Title: "A scanner that is Ready, and scans only some nodes",
	Scenes: []Scene{
		{
			Narration: `Argo CD installs trivy-operator, and shows it Healthy. Yet the control and ingress nodes get no report. The pods
				that scan nodes are in no manifest: the operator makes them later. willrun knows that from its profile, and compares the
				nodes with their reports:`,
			Command: "why -n trivy-system --snapshot installed",
			Exit:    1,
		},
		{
			Narration: `The admin adds tolerations as a parameter, and a storage class. Argo CD hands the list to Helm as a string, so the
				operator could make no Job at all, and the storage value is behind a switch. (The chart here is a small stand-in.)`,
			Command: "check parameter.yaml" + trivyCheck,
			Exit:    1,
		},
		{
			Narration: "The fix moves the parameter to the Application's values, as a real list, and offers the switch:",
			Command:   "fix parameter.yaml" + trivyCheck,
		},
	},
}
