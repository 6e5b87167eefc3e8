package demo

var readyAndIdle = Story{
	Name:  "ready-and-idle",
	Title: "An exporter that is Ready, and that nothing scrapes",
	Scenes: []Scene{
		{
			Narration: `A team installs an exporter with its ServiceMonitor. The pod is Ready, and the dashboard stays empty. There is no
				event and no error in any log. Two things are wrong, and willrun finds both before the install:`,
			Command: "check exporter.yaml --snapshot prod.yaml",
			Exit:    1,
		},
		{
			Narration: "Each has one right answer. willrun makes the changes in memory, and checks again:",
			Command:   "fix exporter.yaml --snapshot prod.yaml",
		},
	},
}
