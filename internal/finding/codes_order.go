package finding

// The ways in which an install stops half way.
var (
	NeverHealthy = Define(Entry{
		Code:    "never-healthy",
		Summary: "The installer waits for an object that never becomes healthy",
		Explanation: "Argo CD's sync waves, Flux's wait and healthChecks, and a HelmRelease all wait until their objects are healthy. " +
			"Nothing that comes after them is installed until then. For example, a claim of a WaitForFirstConsumer class " +
			"stays Pending until a pod uses it, so a pod in a later wave is never created.",
		Advice: "Install the object together with what it needs, or do not wait for it.",
	})
	SettingNotModelled = defineGap(Entry{
		Code:    "setting-not-modelled",
		Summary: "An installer has a setting whose effect willrun cannot work out",
		Explanation: "Some settings of Argo CD and Flux depend on things that willrun does not see, such as a signature or " +
			"the status that an operator will write. The rest is checked as if the setting lets the install through.",
		Advice: "Check that setting on a test cluster.",
	})
)
